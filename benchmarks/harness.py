"""What the benchmarks share: timing, peak memory and the row that each case reports."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).parent.parent
FULL = bool(os.environ.get("DOMGEN_BENCH_FULL"))  # also run the cases that take many minutes


@dataclass(frozen=True)
class Result:
    """One piece of work, timed beside its baseline where it has one."""

    work: str
    size: str
    seconds: float
    baseline: str = ""
    baseline_seconds: float | None = None
    peak_mb: float | None = None
    interface: str = "Python"  # or "command line", or "papermill"
    note: str = ""


def real_rows(name: str) -> Path | None:
    """The folder of a data set below DOMGEN_DATA, if it is there."""
    root = os.environ.get("DOMGEN_DATA")
    return Path(root, name) if root and Path(root, name).exists() else None


def best_time(work: Callable[[], object], repeats: int = 3, at_least: float = 0.3) -> float:
    """The shortest of `repeats` runs, or of as many more as fit in `at_least` seconds."""
    times: list[float] = []
    while len(times) < repeats or sum(times) < at_least:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def in_turns(*timings: Callable[[], float], rounds: int = 3) -> list[float]:
    """The least result of each timing. They take turns, so a busy spell favours none of them."""
    results = [[timing() for timing in timings] for _ in range(rounds)]
    return [min(times) for times in zip(*results, strict=True)]


def run_command(command: Sequence[str | Path]) -> tuple[float, float]:
    """Seconds and peak resident MB of a command, its child processes included."""
    start, peak = time.perf_counter(), 0
    quiet = subprocess.DEVNULL
    with psutil.Popen([str(part) for part in command], stdin=quiet, stdout=quiet, cwd=ROOT) as job:
        while job.poll() is None:
            try:
                family = [job, *job.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            except psutil.NoSuchProcess:  # it ended between two looks
                pass
            time.sleep(0.01 if time.perf_counter() - start < 2 else 0.1)
    if job.returncode:
        raise subprocess.CalledProcessError(job.returncode, job.args)
    return time.perf_counter() - start, peak / 1e6


def peak_mb(function: Callable[..., object], *arguments: object) -> float:
    """Peak resident MB of a new process that calls a module's `function` with JSON `arguments`."""
    name = function.__name__
    call = f"from {function.__module__} import {name}; {name}(*json.loads(sys.argv[1]))"
    return run_command([sys.executable, "-c", f"import json, sys; {call}", json.dumps(arguments)])[
        1
    ]
