"""Runs a library with a Python interface in turn with a Go benchmark.

The arguments are the library's name and its vocabulary. The first line of input
is a JSON array of texts. After that, "load" makes a fresh instance, "edit"
puts a new number before each text, and "run" works through the texts. Each gets
one line in reply: the size of the results.
"""

import json
import sys
from collections.abc import Callable, Sized
from typing import Any


def load(name: str, vocabulary: str) -> Callable[[Any], Sized]:
    library = __import__(name)
    if name == "gigatoken":
        return library.Tokenizer.from_tiktoken(vocabulary).encode
    if name == "tokenizers":
        library.set_max_threads(1)
        compiled = library.Tokenizer.from_file(vocabulary).compile()
        return lambda text: compiled.encode(text, add_special_tokens=False, encode_special_tokens=True)
    return library.dumps


def main() -> None:
    name, vocabulary = sys.argv[1:]
    originals = json.loads(sys.stdin.buffer.readline())

    def prefixed(prefix: str) -> list[Any]:
        # The other libraries are quickest on bytes.
        return [prefix + text if name == "tokenizers" else (prefix + text).encode() for text in originals]

    work, texts = load(name, vocabulary), prefixed("")
    for number, command in enumerate(sys.stdin.buffer):
        size = 0
        if command == b"load\n":
            work = load(name, vocabulary)
        elif command == b"edit\n":
            texts = prefixed(f"{number} ")
        else:
            size = sum(len(work(text)) for text in texts)
        print(size, flush=True)


if __name__ == "__main__":
    main()
