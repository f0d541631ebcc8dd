"""Requests to a child that may die, hang, or be left behind by a fork."""

from __future__ import annotations

import os
import threading
import time
import weakref
from collections import OrderedDict
from concurrent.futures import Future
from dataclasses import dataclass

from ._child import Child, Frame
from ._errors import TokpareError, error_of
from ._json import dumps

_TRIES = 3  # of a request that may be what kills the child, and of starting one
_PAUSE_SECONDS = 5  # after a child could not be started
_HELD_BYTES = 64 << 20
_OWNERS = 256  # whose lists of tools are remembered
_OPENING = 0  # the ID of a child's first frame


class Unavailable(TokpareError):
    """No answer came."""


@dataclass
class Request:
    id: int
    frame: Frame
    reply: Future[Frame]
    deaths: int = 0
    signs_of_life: int = 0  # the channel's, when it was sent


class Channel:
    """Starts a child when one is needed, and keeps all that a new one must be told."""

    def __init__(self, opening: Frame) -> None:
        self._opening = opening
        self._definitions: dict[str, dict[str, bytes]] = {}  # by owner, then by name
        self._held: OrderedDict[str, bytes] = OrderedDict()
        self._reset()
        _channels.add(self)

    def _reset(self) -> None:
        self._lock = threading.RLock()  # the collector may call close in a thread that holds it
        self._child: Child | None = None
        self._pending: dict[int, Request] = {}
        self._held_bytes = sum(map(len, self._held.values()))
        self._last_id = 0
        self._false_starts = 0
        self._signs_of_life = 0  # counts starts and replies
        self._paused_until = 0.0
        self._failure: TokpareError = Unavailable("tokpare ends as soon as it starts")

    @property
    def pid(self) -> int | None:
        child = self._child
        return child.pid if child else None

    def remember(self, owner: str, definitions: dict[str, bytes]) -> None:
        with self._lock:
            self._definitions[owner] = self._definitions.pop(owner, {}) | definitions
            if len(self._definitions) > _OWNERS:
                del self._definitions[next(iter(self._definitions))]

    def knows_tools_of(self, owner: str) -> bool:
        return owner in self._definitions

    def submit(self, frame: Frame) -> Request:
        with self._lock:
            self._last_id = self._last_id % 0xFFFFFFFF + 1
            request = Request(self._last_id, frame, Future())
            request.reply.set_running_or_notify_cancel()  # so that no waiter can cancel it under us
            packed = frame.pack(request.id)
            self._pending[request.id] = request
            if self._child:
                self._child.send(packed)
            else:
                self._start()
            request.signs_of_life = self._signs_of_life
            return request

    def give_up(self, request: Request, seconds: float) -> Unavailable:
        """Drop a request that is overdue, and a child that has been silent for as long."""
        with self._lock:
            overdue = self._pending.pop(request.id, None)
            if overdue and self._child and request.signs_of_life == self._signs_of_life:
                self._child.kill()
                self._restart()
        return Unavailable(f"tokpare gave no answer in {seconds:g} s")

    def close(self) -> None:
        """Return when the child has answered and recorded all that it was sent."""
        with self._lock:
            child = self._child
        if child:
            child.finish()
            child.wait()

    def _start(self) -> None:
        if time.monotonic() >= self._paused_until:
            try:
                self._child = Child(self._on_reply, self._on_exit)
            except (OSError, RuntimeError) as error:  # the latter for a thread, as the interpreter exits
                self._pause(Unavailable(f"tokpare cannot be started: {error}"))
        if not self._child:
            pending, self._pending = self._pending, {}
            for request in pending.values():
                request.reply.set_exception(type(self._failure)(*self._failure.args))
            return
        self._false_starts += 1
        self._signs_of_life += 1
        lists = (b"%b:[%b]" % (dumps(owner), b",".join(tools.values())) for owner, tools in self._definitions.items())
        self._child.send(self._opening._replace(arguments=b"{%b}" % b",".join(lists)).pack(_OPENING))
        for request in self._pending.values():
            self._child.send(request.frame.pack(request.id))

    def _restart(self) -> None:
        self._child = None
        if self._false_starts >= _TRIES:
            self._pause(Unavailable("tokpare ends as soon as it starts"))
        if self._pending:
            self._start()

    def _pause(self, failure: TokpareError) -> None:
        self._failure, self._false_starts, self._paused_until = failure, 0, time.monotonic() + _PAUSE_SECONDS

    def _on_reply(self, child: Child, id: int, reply: Frame) -> None:
        with self._lock:
            if child is not self._child:
                return
            self._false_starts = 0
            self._signs_of_life += 1
            if id == _OPENING and "error" in reply.head:
                self._pause(error_of(reply.head))
                self._restart()
            elif (request := self._pending.get(id)) and (handle := reply.head.get("need")):
                if entry := self._held.get(handle, b""):
                    self._held.move_to_end(handle)
                request.frame = request.frame._replace(head={**request.frame.head, "handle": handle}, held=entry)
                child.send(request.frame.pack(id))
            elif request:
                if reply.held:
                    self._hold(reply.head["handle"], reply.held)
                self._pending.pop(id).reply.set_result(reply)

    def _on_exit(self, child: Child) -> None:
        with self._lock:
            if child is not self._child:
                return
            # A request that kills every child is soon the oldest, so the others are not blamed.
            if not self._false_starts and (oldest := next(iter(self._pending.values()), None)):
                oldest.deaths += 1
                if oldest.deaths == _TRIES:
                    self._pending.pop(oldest.id).reply.set_exception(Unavailable("tokpare died on each try"))
            self._restart()

    def _hold(self, handle: str, entry: bytes) -> None:
        self._held_bytes += len(entry) - len(self._held.pop(handle, b""))
        self._held[handle] = entry
        while self._held_bytes > _HELD_BYTES:
            self._held_bytes -= len(self._held.popitem(last=False)[1])

    def _after_fork(self) -> None:
        if self._child:
            self._child.disown()
        self._reset()


_channels: weakref.WeakSet[Channel] = weakref.WeakSet()


def _after_fork() -> None:
    for channel in _channels:
        channel._after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
