import asyncio
import gc
import os
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

from test_shaper import CAPPED, ROWS, handle_in

from tokpare import Shaper


def send(shaper: Shaper, number: int) -> None:
    assert shaper.pid
    os.kill(shaper.pid, number)


def ends(pid: int) -> bool:
    """An orphan may stay a zombie, where nothing reaps it."""
    for _ in range(2000):
        state = subprocess.run(["/bin/ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
        if state.strip()[:1] in ("", "Z"):
            return True
        time.sleep(0.01)
    return False


class Process(unittest.TestCase):
    def test_kills_lose_none_of_1000_tasks(self) -> None:
        async def run(shaper: Shaper) -> list[str]:
            send(shaper, signal.SIGSTOP)  # so that all are waiting
            tasks = [asyncio.ensure_future(shaper.atext("t", ROWS[: 20 + n % 99])) for n in range(1000)]
            await asyncio.sleep(0)
            send(shaper, signal.SIGKILL)
            await tasks[100]
            send(shaper, signal.SIGKILL)
            return await asyncio.gather(*tasks)

        with Shaper() as shaper, self.assertNoLogs("tokpare"):
            want = [shaper.text("t", ROWS[: 20 + n]) for n in range(99)]
            self.assertEqual(asyncio.run(run(shaper)), [want[n % 99] for n in range(1000)])

    def test_a_kill_loses_no_call_from_threads(self) -> None:
        def call(n: int) -> str:
            if n == 500:
                send(shaper, signal.SIGKILL)
            return shaper.text("t", ROWS[: 20 + n % 99])

        with Shaper() as shaper, self.assertNoLogs("tokpare"), ThreadPoolExecutor(64) as pool:
            want, first = [call(n) for n in range(99)], shaper.pid
            self.assertEqual(list(pool.map(call, range(1000))), [want[n % 99] for n in range(1000)])
            self.assertNotEqual(shaper.pid, first)

    def test_handles_and_definitions_outlive_the_child(self) -> None:
        with Shaper({**CAPPED, "tools": {"find": {"definition": "brief"}}}) as shaper:
            shaper.tools([{"name": "find", "description": "Find. At length.", "inputSchema": {}}], owner="ann")
            handle = handle_in(shaper.text("t", ROWS))
            send(shaper, signal.SIGKILL)
            self.assertEqual(shaper.tokpare_more(handle, jq="length"), "500")
            self.assertIn("At length", shaper.intercept("tokpare_describe", {"tool": "find"}, owner="ann").answer or "")

    def test_a_hung_child_is_replaced(self) -> None:
        self.addCleanup(signal.signal, signal.SIGPIPE, signal.signal(signal.SIGPIPE, signal.SIG_DFL))
        with Shaper(timeout=1) as shaper:
            send(shaper, signal.SIGSTOP)
            with self.assertLogs("tokpare"):
                self.assertEqual(shaper.text("t", "x" * 1_000_000), "x" * 1_000_000)
            self.assertIsNone(shaper.pid)

    def test_without_a_binary_results_go_on_with_one_warning(self) -> None:
        for binary in "/absent/tokpare", "/bin/sh":
            with mock.patch.dict(os.environ, TOKPARE_BINARY=binary), self.assertLogs("tokpare") as logs:
                shaper = Shaper()
                self.assertEqual([shaper.text(f"t{n}", {"a": n}) for n in (1, 2)], ['{"a":1}', '{"a":2}'])
            self.assertEqual(len(logs.output), 1, logs.output)

    def test_a_fork_has_its_own_child_and_the_handles(self) -> None:
        with Shaper(CAPPED) as shaper:
            handle, first = handle_in(shaper.text("t", ROWS)), shaper.pid
            if (fork := os.fork()) == 0:
                os._exit(shaper.tokpare_more(handle, jq="length") != "500" or shaper.pid == first)
            self.assertEqual(os.waitpid(fork, 0)[1], 0)
            send(shaper, signal.SIGINT)  # as Ctrl-C would
            self.assertEqual((shaper.tokpare_more(handle, jq="length"), shaper.pid), ("500", first))

    def test_the_child_ends_with_its_parent(self) -> None:
        leaves_a_fork = "os.fork() or sys.stdin.read(); os.kill(os.getpid(), 9)"
        for ending in "pass", "os.kill(os.getpid(), 9)", leaves_a_fork:
            script = f"import os, sys, tokpare; s = tokpare.Shaper(); print(s.pid, flush=True); {ending}"
            with subprocess.Popen(
                [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
            ) as parent:
                assert parent.stdout
                self.assertTrue(ends(int(parent.stdout.readline())), ending)

    def test_the_child_ends_with_its_shaper(self) -> None:
        pid = Shaper().pid
        gc.collect()
        self.assertTrue(pid and ends(pid))

    def test_a_restart_keeps_the_policy(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            (policy := Path(folder, "policy.yaml")).write_text("version: 1\ndefault: {max_tokens: 200}\n")
            with Shaper(policy) as shaper:
                before = shaper.text("t", ROWS)
        with shaper:
            self.assertEqual(shaper.text("t", ROWS), before)
