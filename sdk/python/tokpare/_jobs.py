"""What each operation sends, and makes of the reply. The sync and async forms share these."""

from __future__ import annotations

import json
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypedDict, TypeVar

from ._channel import Channel
from ._child import Frame
from ._json import dump_arguments, dumps, exact_float

T = TypeVar("T")
Arguments = Mapping[str, Any] | str | None  # a string holds them as JSON
Definition = dict[str, Any]
MORE = "tokpare_more"


class Call(TypedDict, total=False):
    """What else is known of a call. Every member may be left out."""

    description: str | None
    """The tool's own. Like its name and arguments, it can show that a result is a file, not to be respelled."""
    id: str | None
    """The one that the model gave the call. A call that is shaped twice under it is recorded once."""
    owner: str | None
    """The only user who may redeem the call's handles."""
    session: str | None
    """The conversation, for the record."""
    client: str | None
    """An MCP client's name for itself, which says whether it shows its model text or structured data."""
    seconds: float | None
    """How long the tool took, for the record."""


@dataclass(frozen=True)
class Interception:
    """What to do with a call, before its tool runs."""

    answer: str | None = None
    """If set, do not run the tool: give the model this, and do not shape it."""
    is_error: bool = False
    arguments: dict[str, Any] | None = None
    """If set, run the tool with these, which lack any that the policy added. Shape its result under the model's."""


@dataclass(frozen=True)
class Fix:
    line: int
    count: int
    kind: str
    message: str


@dataclass(frozen=True)
class Repaired:
    value: Any
    format: str
    fixes: list[Fix]


@dataclass(frozen=True)
class Job(Generic[T]):
    request: Callable[[], Frame]
    read: Callable[[Frame], T]
    fallback: Callable[[], T] | None = None  # without one, a failure is raised


def _head(op: str, tool: str, call: Call) -> dict[str, Any]:
    if unknown := call.keys() - Call.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    return {**call, "op": op, "tool": tool}


def _utf8(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _string(data: bytes) -> str:
    return data.decode(errors="replace")


def _printed(value: Any) -> str:
    try:
        return str(value)
    except Exception:  # as for one nested too deeply; reprlib shows what it can
        return reprlib.repr(value)


def text(tool: str, value: Any, arguments: Arguments, call: Call) -> Job[str]:
    head, body = _head("text", tool, call), None

    def request() -> Frame:
        nonlocal body
        if isinstance(value, (bytes, bytearray, memoryview)):
            body = bytes(value)
        else:
            body = _utf8(value) if isinstance(value, str) else dumps(value)
        return Frame(head, dump_arguments(arguments), body)

    def original() -> str:
        if isinstance(value, str):
            return value
        return _printed(value) if body is None else _string(body)

    return Job(request, lambda reply: original() if reply.head.get("same") else _string(reply.body), original)


def _json_or_same(original: T) -> Callable[[Frame], T]:
    return lambda reply: original if reply.head.get("same") else json.loads(reply.body, parse_float=exact_float)


def result(tool: str, result: dict[str, Any], arguments: Arguments, call: Call) -> Job[dict[str, Any]]:
    head = _head("result", tool, call)
    return Job(lambda: Frame(head, dump_arguments(arguments), dumps(result)), _json_or_same(result), lambda: result)


def tools(channel: Channel, definitions: list[Definition], call: Call) -> Job[list[Definition]]:
    head = _head("tools", "", call)

    def request() -> Frame:
        each = [(definition["name"], dumps(definition)) for definition in definitions]
        channel.remember(call.get("owner") or "", dict(each))
        return Frame(head, body=b"[" + b",".join(text for _, text in each) + b"]")

    return Job(request, _json_or_same(definitions), lambda: definitions)


def intercept(tool: str, arguments: Arguments, call: Call) -> Job[Interception]:
    head = _head("intercept", tool, call)

    def read(reply: Frame) -> Interception:
        if reply.head.get("answered"):
            return Interception(_string(reply.body), reply.head.get("isError", False))
        return Interception(arguments=json.loads(reply.arguments) if reply.arguments else None)

    return Job(lambda: Frame(head, dump_arguments(arguments)), read, Interception)


def more(handle: str, offset: int | None, limit: int | None, fields: Sequence[str] | None, jq: str | None) -> Job[str]:
    arguments = {"handle": handle, "offset": offset, "limit": limit, "fields": fields, "jq": jq}
    job = intercept(MORE, arguments, {})
    return Job(job.request, lambda reply: own_answer(job.read(reply)), lambda: own_answer(Interception()))


def own_answer(interception: Interception) -> str:
    """Return what to tell a model that called one of tokpare's own tools."""
    if interception.answer is None:
        return "this tool has no answer now; call the original tool again"
    return interception.answer


def count(text: str) -> Job[int]:
    return Job(lambda: Frame({"op": "count"}, body=_utf8(text)), lambda reply: reply.head["detail"])


def encode(value: Any, format: str) -> Job[str]:
    return Job(lambda: Frame({"op": "encode", "format": format}, body=dumps(value)), lambda reply: _string(reply.body))


def decode(text: str, format: str, parse_float: Callable[[str], Any]) -> Job[Any]:
    return Job(
        lambda: Frame({"op": "decode", "format": format}, body=_utf8(text)),
        lambda reply: json.loads(reply.body, parse_float=parse_float),
    )


def repair(text: str, schema: Any, recount: bool, parse_float: Callable[[str], Any]) -> Job[Repaired]:
    if hasattr(schema, "model_json_schema"):
        schema = schema.model_json_schema()

    def read(reply: Frame) -> Repaired:
        detail = reply.head["detail"]
        fixes = [Fix(fix["line"], fix["count"], fix["kind"], fix["message"]) for fix in detail["fixes"]]
        return Repaired(json.loads(reply.body, parse_float=parse_float), detail["format"], fixes)

    head = {"op": "repair", "recount": recount}
    return Job(lambda: Frame(head, b"" if schema is None else dumps(schema), _utf8(text)), read)
