"""One tokpare process, and the frames that cross its pipes. internal/relay/sidecar describes them."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import struct
import subprocess
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

from ._errors import TokpareError

PROTOCOL = 1
_PREFIX = struct.Struct("<5I")
_MAX_FRAME_BYTES = 1 << 30
_EXIT_SECONDS = 10  # for writing the last records


class Frame(NamedTuple):
    head: dict[str, Any]
    arguments: bytes = b""
    body: bytes = b""
    held: bytes = b""

    def pack(self, id: int) -> bytes:
        parts = (json.dumps(self.head).encode(), self.arguments, self.body, self.held)
        if sum(map(len, parts)) > _MAX_FRAME_BYTES:
            raise TokpareError("it is over the limit of 1 GiB")
        return b"".join((_PREFIX.pack(id, *map(len, parts)), *parts))


@cache
def _installed_binary() -> str:
    from importlib.metadata import distributions  # slow to import

    name, site = "tokpare.exe" if os.name == "nt" else "tokpare", Path(__file__).parent.parent
    recorded = [f.locate() for d in distributions(name="tokpare", path=[str(site)]) for f in d.files or ()]
    # pip install --target puts scripts elsewhere than it records.
    for path in (site / "bin" / name, site / "Scripts" / name, *(Path(str(f)) for f in recorded)):
        if path.name == name and path.is_file():
            return str(path)
    raise FileNotFoundError("the tokpare binary is missing; install the wheel again, or set TOKPARE_BINARY")


class Child:
    """Each pipe has a thread, so that no caller blocks on one, or is interrupted in the middle of a frame."""

    def __init__(self, on_reply: Callable[[Child, int, Frame], None], on_exit: Callable[[Child], None]) -> None:
        self._process = subprocess.Popen(
            [os.environ.get("TOKPARE_BINARY") or _installed_binary(), "sidecar"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,  # a buffer's lock could be left held, by a fork or at exit
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert self._process.stdin and self._process.stdout
        self._stdin, self._stdout = self._process.stdin, self._process.stdout
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self.pid = self._process.pid
        threading.Thread(target=self._write, name="tokpare-write", daemon=True).start()
        threading.Thread(target=self._read, args=(on_reply, on_exit), name="tokpare-read", daemon=True).start()

    def send(self, packed: bytes) -> None:
        self._outbox.put(packed)

    def finish(self) -> None:
        """Have it answer what it was sent, and exit."""
        self._outbox.put(None)

    def wait(self) -> None:
        try:
            self._process.wait(_EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self.kill()

    def kill(self) -> None:
        self._process.kill()

    def disown(self) -> None:
        """Let go of it in a fork, whose copies of the pipes would keep it alive."""
        self._stdin.close()
        self._stdout.close()
        self._process.returncode = 0

    def _write(self) -> None:
        if hasattr(signal, "pthread_sigmask"):  # or a program that restored SIGPIPE would die with the child
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGPIPE})
        # Should a write fail, the reader finds the process gone.
        with contextlib.suppress(OSError), self._stdin:
            while (packed := self._outbox.get()) is not None:
                rest = memoryview(packed)
                while rest:
                    rest = rest[self._stdin.write(rest) :]

    def _read(self, on_reply: Callable[[Child, int, Frame], None], on_exit: Callable[[Child], None]) -> None:
        try:
            with contextlib.suppress(EOFError, OSError, ValueError), self._stdout:
                while True:
                    id, *sizes = _PREFIX.unpack(self._read_exactly(_PREFIX.size))
                    head, arguments, body, held = map(self._read_exactly, sizes)
                    on_reply(self, id, Frame(json.loads(head), arguments, body, held))
        finally:
            self.finish()
            self.wait()
            on_exit(self)

    def _read_exactly(self, size: int) -> bytes:
        chunks = []
        while size:
            if not (chunk := self._stdout.read(min(size, 1 << 16))):
                raise EOFError
            chunks.append(chunk)
            size -= len(chunk)
        return b"".join(chunks)
