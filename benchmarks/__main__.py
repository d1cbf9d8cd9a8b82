"""Run the benchmarks and print them: `python -m benchmarks [--save] [TOPIC...]`.

`--save` also writes each topic to nbs/results/benchmarks/, for the site's performance page.
"""

import argparse
import os
import platform
import subprocess
import sys
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

import pandas as pd
import psutil

from benchmarks.harness import ROOT, Result

TOPICS = [
    "information",
    "training",
    "reading",
    "esrand",
    "windows",
    "detector",
    "commands",
    "studies",
    "archives",
    "gpu",
]


def hardware(topic: str) -> str:
    import torch

    if topic == "gpu":
        return f"{torch.cuda.get_device_name()}, torch {torch.__version__}"
    described = Path("/proc/cpuinfo")
    lines = described.read_text().splitlines() if described.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    memory = psutil.virtual_memory().total / 2**30
    processor = next(names, platform.processor())
    return f"{os.cpu_count()} cores of {processor}, {memory:.0f} GiB, torch {torch.__version__}"


def describe(result: Result) -> str:
    parts = [f"{result.work} ({result.size}; {result.interface}): {result.seconds:.4g} s"]
    if result.baseline_seconds is not None:
        ratio = result.baseline_seconds / result.seconds
        parts.append(f"{ratio:.1f}x {result.baseline} ({result.baseline_seconds:.4g} s)")
    if result.peak_mb is not None:
        parts.append(f"peak {result.peak_mb:.0f} MB")
    return ", ".join(filter(None, [*parts, result.note]))


def run(topic: str, save: bool) -> None:
    results = []
    for result in import_module(f"benchmarks.{topic}").cases():
        print(describe(result), flush=True)
        results.append(asdict(result))
    if save and results:
        target = ROOT / "nbs" / "results" / "benchmarks" / f"{topic}.csv"
        target.parent.mkdir(exist_ok=True)
        table = pd.DataFrame(results).assign(hardware=hardware(topic))
        table.to_csv(target, index=False, float_format="%.4g")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", help=", ".join(TOPICS))
    parser.add_argument("--save", action="store_true")
    arguments = parser.parse_args()
    topics = arguments.topics or TOPICS
    if unknown := set(topics) - set(TOPICS):
        parser.error(f"no such topic: {', '.join(unknown)}")
    if len(topics) == 1:
        run(topics[0], arguments.save)
        return 0
    # A process for each topic, so that none inherits another's threads or memory.
    command = [sys.executable, "-m", "benchmarks", *["--save"] * arguments.save]
    return max(subprocess.call([*command, topic], cwd=ROOT) for topic in topics)


if __name__ == "__main__":
    sys.exit(main())
