"""A framework's list of texts and media as one MCP result, so that a cap holds for all its texts together."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any


def to_result(parts: Sequence[Any], text_of: Callable[[Any], str | None]) -> dict[str, Any]:
    """Media stays behind. Each block says which part it stands for, and shaping keeps such members."""
    texts = enumerate(map(text_of, parts))
    return {"content": [{"type": "other" if text is None else "text", "text": text, "part": i} for i, text in texts]}


def from_result(parts: Sequence[Any], result: dict[str, Any], with_text: Callable[[Any, str], Any]) -> list[Any]:
    """with_text is given None as the part for a text that was added, such as a notice."""
    shaped = []
    for block in result["content"]:
        part = parts[block["part"]] if "part" in block else None
        shaped.append(with_text(part, block["text"]) if block["type"] == "text" else part)
    return shaped


def text_of_block(part: Any) -> str | None:
    """Read a string, or the form that most frameworks have taken from providers."""
    if isinstance(part, dict) and part.get("type") == "text":
        part = part.get("text")
    return part if isinstance(part, str) else None


def block_with_text(part: Any, text: str) -> dict[str, Any]:
    return {**(part if isinstance(part, dict) else {}), "type": "text", "text": text}
