"""Prints the median and best milliseconds of each way to shape a JSON file. BenchmarkLibraryRatio runs it."""

import asyncio
import json
import statistics
import subprocess
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from tokpare import Shaper


async def main() -> None:
    shaper, text = Shaper(), Path(sys.argv[1]).read_text()
    value = json.loads(text)
    ways: dict[str, Callable[[], object]] = {
        "text": lambda: shaper.text("list", text),
        "value": lambda: shaper.text("list", value),
        "async": lambda: shaper.atext("list", value),
        "command": lambda: subprocess.run(["tokpare", "shape"], input=text.encode(), capture_output=True, check=True),
    }
    times: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(5):
        for name, way in ways.items():
            end = time.perf_counter() + 0.2
            while (start := time.perf_counter()) < end:
                if isinstance(result := way(), Awaitable):
                    await result
                times[name].append(1000 * (time.perf_counter() - start))
    medians = {name: statistics.median(each) for name, each in times.items()}
    print(json.dumps(medians | {f"{name}-best": min(each) for name, each in times.items()}))


asyncio.run(main())
