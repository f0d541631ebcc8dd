from __future__ import annotations

import logging
import os
import weakref
from collections.abc import Callable, Coroutine, Mapping
from concurrent import futures
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, ParamSpec, TypeVar, overload

from . import _jobs
from ._channel import Channel, Unavailable
from ._child import PROTOCOL, Frame
from ._decorator import decorate
from ._errors import PolicyError, error_of
from ._jobs import Arguments, Call, Definition, Interception, Job, Repaired
from ._json import dumps

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

P = ParamSpec("P")
T = TypeVar("T")
_log = logging.getLogger("tokpare")
_MAX_WARNINGS = 1000
_START_SECONDS = 30


class Shaper:
    """Applies one policy, through one tokpare process. Share it among threads, tasks and forks.

    Each method has an async form, whose name starts with "a". Those that shape never fail: the
    original goes on, and the logger "tokpare" is told once of each cause.

    Args:
        policy: A policy file's path, or its content as a mapping. By default, what is safe for any tool.
        server: Chooses among the policy's servers, and names these tools in the record.
        recall: How the model gets what was left out: by the tool tokpare_more, by running "tokpare more", or never.
        shared_handles: Keep what was left out where other processes find it, not in this one's memory.
        tokenizer: o200k_base, cl100k_base or the path of a tokenizer.json.
        db: Record measurements in this file or postgres:// URL; True is the default store.
        capture: Also record recent arguments and results.
        labels: The user, host or environment to record.
        timeout: The seconds after which a call to the process is given up.

    Raises:
        PolicyError: The policy cannot be read, or is wrong.
        TokpareError: Another setting is.
    """

    def __init__(
        self,
        policy: str | os.PathLike[str] | Mapping[str, Any] | None = None,
        *,
        server: str = "",
        recall: Literal["tool", "shell", "never"] = "tool",
        shared_handles: bool = False,
        tokenizer: str | os.PathLike[str] = "",
        db: str | os.PathLike[str] | bool | None = None,
        capture: bool = False,
        labels: Mapping[Literal["user", "host", "environment"], str] | None = None,
        timeout: float = 30,
    ) -> None:
        policy_name, policy_text = _read_policy(policy)
        settings = {
            "protocol": PROTOCOL,
            "policyName": policy_name,
            "server": server,
            "recall": recall,
            "sharedHandles": shared_handles,
            # A later process may start in another directory.
            "tokenizer": os.path.abspath(tokenizer) if os.path.exists(tokenizer) else os.fspath(tokenizer),
            "db": _locate_store(db),
            "capture": capture,
            "labels": dict(labels or {}),
        }
        self._timeout = timeout
        self._warned: dict[str, object] = {}
        self._channel = Channel(Frame(settings, body=policy_text))
        weakref.finalize(self, self._channel.close)
        try:
            self._ask(Frame({"op": "count"}), max(timeout, _START_SECONDS))
        except Unavailable as error:
            self._warn_of(error)

    def close(self) -> None:
        """Write the last records, and end the process. A later call starts another."""
        self._channel.close()

    async def aclose(self) -> None:
        import asyncio

        await asyncio.to_thread(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    def __deepcopy__(self, _: object) -> Self:
        return self  # frameworks copy their tools, and a copy must know the same handles

    @property
    def pid(self) -> int | None:
        """The ID of the tokpare process, while there is one."""
        return self._channel.pid

    def text(self, tool: str, value: Any, arguments: Arguments = None, **call: Unpack[Call]) -> str:
        """Return what to show the model of a tool's result: a text, or any value that JSON can hold.

        Pass the call's arguments and the tool's description, so that a file is seen to be one and kept verbatim.
        """
        return self._run(_jobs.text(tool, value, arguments, call))

    async def atext(self, tool: str, value: Any, arguments: Arguments = None, **call: Unpack[Call]) -> str:
        return await self._arun(_jobs.text(tool, value, arguments, call))

    def result(
        self, tool: str, result: dict[str, Any], arguments: Arguments = None, **call: Unpack[Call]
    ) -> dict[str, Any]:
        """Shape an MCP CallToolResult. If nothing changes, the same object is returned."""
        return self._run(_jobs.result(tool, result, arguments, call))

    async def aresult(
        self, tool: str, result: dict[str, Any], arguments: Arguments = None, **call: Unpack[Call]
    ) -> dict[str, Any]:
        return await self._arun(_jobs.result(tool, result, arguments, call))

    def tools(self, definitions: list[Definition], **call: Unpack[Call]) -> list[Definition]:
        """Shape definitions, which have MCP's name, description and inputSchema.

        The list may lose hidden tools, and gain tokpare's own, which `intercept` answers.
        """
        return self._run(_jobs.tools(self._channel, definitions, call))

    async def atools(self, definitions: list[Definition], **call: Unpack[Call]) -> list[Definition]:
        return await self._arun(_jobs.tools(self._channel, definitions, call))

    def intercept(self, tool: str, arguments: Arguments = None, **call: Unpack[Call]) -> Interception:
        """Look at a call before its tool runs."""
        return self._run(_jobs.intercept(tool, arguments, call))

    async def aintercept(self, tool: str, arguments: Arguments = None, **call: Unpack[Call]) -> Interception:
        return await self._arun(_jobs.intercept(tool, arguments, call))

    def tokpare_more(
        self,
        handle: str,
        offset: int | None = None,
        limit: int | None = None,
        fields: list[str] | None = None,
        jq: str | None = None,
    ) -> str:
        """Get what was omitted from an earlier tool result. To count, sum, filter or search, use jq, not paging.

        Args:
            handle: From the result's notice
            offset: Records or lines to skip
            limit: The most to return
            fields: Only these fields of each record, as dotted paths; * is all
            jq: Run over the whole original result; text is an array of its lines
        """
        return self._run(_jobs.more(handle, offset, limit, fields, jq))

    @overload
    def tool(self, function: Callable[P, Coroutine[Any, Any, Any]]) -> Callable[P, Coroutine[Any, Any, str]]: ...

    @overload
    def tool(self, function: Callable[P, Any]) -> Callable[P, str]: ...

    def tool(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Decorate a function so that it returns shaped text. Offer `tokpare_more` beside it if the policy caps."""
        return decorate(self, function)

    def count(self, text: str) -> int:
        """Return a text's tokens."""
        return self._run(_jobs.count(text))

    async def acount(self, text: str) -> int:
        return await self._arun(_jobs.count(text))

    def encode(self, value: Any, format: str = "toon") -> str:
        """Write a value as "toon", "dense", or any other format of "tokpare convert"."""
        return self._run(_jobs.encode(value, format))

    async def aencode(self, value: Any, format: str = "toon") -> str:
        return await self._arun(_jobs.encode(value, format))

    def decode(
        self, text: str, format: Literal["toon", "dense"] = "toon", *, parse_float: Callable[[str], Any] = float
    ) -> Any:
        """Read a text, or raise DecodeError. Integers are exact; pass parse_float=Decimal for the rest to be."""
        return self._run(_jobs.decode(text, format, parse_float))

    async def adecode(
        self, text: str, format: Literal["toon", "dense"] = "toon", *, parse_float: Callable[[str], Any] = float
    ) -> Any:
        return await self._arun(_jobs.decode(text, format, parse_float))

    def repair(
        self, reply: str, schema: Any = None, *, recount: bool = False, parse_float: Callable[[str], Any] = float
    ) -> Repaired:
        """Read a model's reply and mend the faults that have one reading, or raise Refusal.

        The schema is a JSON Schema or a Pydantic model's class. recount accepts fewer items than a header declares.
        """
        return self._run(_jobs.repair(reply, schema, recount, parse_float))

    async def arepair(
        self, reply: str, schema: Any = None, *, recount: bool = False, parse_float: Callable[[str], Any] = float
    ) -> Repaired:
        return await self._arun(_jobs.repair(reply, schema, recount, parse_float))

    def _ask(self, frame: Frame, timeout: float) -> Frame:
        request = self._channel.submit(frame)
        try:
            return request.reply.result(timeout)
        except futures.TimeoutError:
            raise self._channel.give_up(request, timeout) from None

    async def _aask(self, frame: Frame) -> Frame:
        import asyncio  # slow to import, and not every program has it

        request = self._channel.submit(frame)
        try:
            return await asyncio.wait_for(asyncio.wrap_future(request.reply), self._timeout)
        except asyncio.TimeoutError:
            raise self._channel.give_up(request, self._timeout) from None

    def _run(self, job: Job[T]) -> T:
        try:
            return self._read(job, self._ask(job.request(), self._timeout))
        except Exception as error:
            return self._fall_back(job, error)

    async def _arun(self, job: Job[T]) -> T:
        try:
            return self._read(job, await self._aask(job.request()))
        except Exception as error:
            return self._fall_back(job, error)

    def _read(self, job: Job[T], reply: Frame) -> T:
        if "error" in reply.head:
            raise error_of(reply.head)
        for warning in reply.head.get("warnings", ()):
            self._warn(warning)
        return job.read(reply)

    def _fall_back(self, job: Job[T], error: Exception) -> T:
        if not job.fallback:
            raise error
        self._warn_of(error)
        return job.fallback()

    def _warn_of(self, error: Exception) -> None:
        self._warn(f"results go on unshaped where this happens: {error}")

    def _warn(self, message: str) -> None:
        first = object()  # setdefault is atomic, and a lock could be left held by a fork
        if len(self._warned) < _MAX_WARNINGS and self._warned.setdefault(message, first) is first:
            _log.warning("tokpare: %s", message)


def _read_policy(policy: str | os.PathLike[str] | Mapping[str, Any] | None) -> tuple[str, bytes]:
    """It is read once, since a policy that changed in mid-conversation would break the prompt cache."""
    if policy is None:
        return "", b""
    if isinstance(policy, Mapping):
        return "policy", dumps(policy)
    try:
        return os.fspath(policy), Path(policy).read_bytes()
    except OSError as error:
        raise PolicyError(f"{policy}: {error.strerror}") from error


def _locate_store(db: str | os.PathLike[str] | bool | None) -> str | None:
    if not db:
        return None
    if db is True:
        return ""
    return os.fspath(db) if "://" in os.fspath(db) else os.path.abspath(db)
