from __future__ import annotations

from typing import Any


class TokpareError(Exception):
    """Any failure of this library's."""


class PolicyError(TokpareError, ValueError):
    """A policy is wrong. The message has each fault, with its line and column."""


class DecodeError(TokpareError, ValueError):
    """A text is not valid in its notation."""

    line: int
    column: int
    path: str = ""


class Refusal(DecodeError):
    """A reply cannot be mended. The message is fit to send back to the model."""

    reason: str


def error_of(head: dict[str, Any]) -> TokpareError:
    """Return the exception for a reply that reports a failure."""
    kinds = {"policy": PolicyError, "syntax": DecodeError, "refusal": Refusal}
    error = kinds.get(head.get("kind", ""), TokpareError)(head["error"])
    vars(error).update(head.get("detail", {}))
    return error
