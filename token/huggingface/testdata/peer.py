"""Counts with Hugging Face's tokenizers, for the peer tests.

Standard input has a JSON request, {"path": ..., "texts": [...]}. The reply
has the counts.
"""

import json
import os
import sys
from collections.abc import Callable

import tokenizers  # type: ignore[import-not-found]

os.environ["TOKENIZERS_PARALLELISM"] = "false"


def load(path: str) -> Callable[[str], int]:
    """Return a function that counts a text as tokpare does."""
    tokenizer = tokenizers.Tokenizer.from_file(path)
    tokenizers.set_max_threads(1)
    compiled = tokenizer.compile()
    return lambda text: len(compiled.encode(text, add_special_tokens=False, encode_special_tokens=True))


def main() -> None:
    request = json.load(sys.stdin.buffer)
    count = load(request["path"])
    counts = [count(text) for text in request["texts"]]
    json.dump({"counts": counts}, sys.stdout)


if __name__ == "__main__":
    main()
