"""Answers one request on stdin with llguidance's or jsonschema's view of it."""

import json
import random
import sys

import jsonschema
import llguidance

END = 256


class Bytes:
    """A tokenizer whose token N is byte N."""

    eos_token_id = END
    bos_token_id = None
    tokens = [bytes([b]) for b in range(256)] + [b"<end>"]
    special_token_ids = [END]

    def __call__(self, text):
        return list(text.encode() if isinstance(text, str) else text)


TOKENIZER = llguidance.LLTokenizer(llguidance.TokenizerWrapper(Bytes()))
WEIGHTS = {**dict.fromkeys(range(128, 256), 0.05), **dict.fromkeys(b'\n,":]', 12), END: 12}


def accepts(start, text):
    matcher = start.deep_copy()
    return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()


def draw(start, rng):
    matcher, text = start.deep_copy(), bytearray()
    while len(text) < 2000:
        allowed = [token for token, bias in enumerate(matcher.compute_logit_bias()) if bias]
        if matcher.is_error():
            sys.exit(f"a dead end after {text!r}: {matcher.get_error()}")
        (token,) = rng.choices(allowed, [WEIGHTS.get(token, 1) for token in allowed])
        if token == END:
            return text.decode()
        matcher.consume_token(token)
        text.append(token)
    return None


def answer(case):
    if "lark" not in case:
        validator = jsonschema.Draft202012Validator(case["schema"])
        return {"accepted": [validator.is_valid(json.loads(text)) for text in case["texts"]]}
    start = llguidance.LLMatcher(TOKENIZER, llguidance.LLMatcher.grammar_from_lark(case["lark"]), log_level=0)
    if start.is_error():
        sys.exit(start.get_error())
    rng = random.Random(1)
    samples = [draw(start, rng) for _ in range(case["samples"])]
    return {"accepted": [accepts(start, text) for text in case["texts"]], "samples": [s for s in samples if s is not None]}


json.dump([answer(case) for case in json.load(sys.stdin)], sys.stdout)
