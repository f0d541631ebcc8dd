"""Counts with Hugging Face's tokenizers, for the peer tests and benchmarks.

Standard input has a JSON request, {"path": ..., "texts": [...]}. The reply
has the counts, and the seconds that loading and counting took on one thread.
"""

import json
import os
import sys
import time
from collections.abc import Callable

import tokenizers  # type: ignore[import-not-found]

os.environ["TOKENIZERS_PARALLELISM"] = "false"


def load(path: str) -> Callable[[str], int]:
    """Return a function that counts a text as tokpare does."""
    tokenizer = tokenizers.Tokenizer.from_file(path)
    if tokenizers.__version__.startswith("0."):
        tokenizer.encode_special_tokens = True
        return lambda text: len(tokenizer.encode_batch_fast([text], add_special_tokens=False)[0])
    tokenizers.set_max_threads(1)
    compiled = tokenizer.compile()
    return lambda text: len(compiled.encode(text, add_special_tokens=False, encode_special_tokens=True))


def main() -> None:
    request = json.load(sys.stdin.buffer)
    started = time.perf_counter()
    count = load(request["path"])
    loaded = time.perf_counter()
    counts = [count(text) for text in request["texts"]]
    counted = time.perf_counter()
    json.dump({"counts": counts, "load": loaded - started, "count": counted - loaded}, sys.stdout)


if __name__ == "__main__":
    main()
