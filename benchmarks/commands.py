"""The commands that work on a user's files, beside what a script with pandas would do."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import polars as pl

import domgen
from benchmarks.harness import FULL, Result, best_time, run_command

DOMGEN = [sys.executable, "-c", "from domgen.app.cli import main; main()"]
COLUMNS, FAMILIES, CHUNK = 80, ["DoS", "Scan", "Bot", "Web"], 50_000

# Both baselines use the same model as domgen, so they differ in reading, preparing and writing.
PANDAS_PREDICT = """
import sys, pandas as pd, domgen
model, source, output = sys.argv[1:]
detector = domgen.load(model).estimator
for i, rows in enumerate(pd.read_csv(source, chunksize=100_000)):
    scores = detector.decision_function(rows[detector.feature_names_in_])
    found = pd.DataFrame({"prediction": scores > detector.threshold_, "score": scores})
    found.to_csv(output, mode="a" if i else "w", header=not i, index=False)
"""


def write_flows(path: Path, rows: int, seed: int = 0) -> Path:
    """Heavy-tailed columns, two thirds of them whole numbers."""
    rng = np.random.default_rng(seed)
    levels = np.random.default_rng(0).normal(3, 1, (len(FAMILIES) + 1, COLUMNS))
    with path.open("wb") as file:
        for start in range(0, rows, CHUNK):
            kinds = rng.choice(
                len(levels), min(rows - start, CHUNK), p=[0.8, 0.05, 0.05, 0.05, 0.05]
            )
            values = rng.lognormal(levels[kinds], 2).round(4).T
            columns = {f"x{j}": x.astype(int) if j % 3 else x for j, x in enumerate(values)}
            columns["Label"] = np.array(["Benign", *FAMILIES])[kinds]
            pl.DataFrame(columns).write_csv(file, include_header=not start)
    return path


def pandas_fit(source: Path) -> None:
    rows = pd.read_csv(source)
    labels = rows.pop("Label")
    domgen.Detector(random_state=0).fit(rows, labels != "Benign", domains=labels)


def pandas_calibrate(model: Path, source: Path) -> None:
    rows = pd.read_csv(source).query("Label == 'Benign'").drop(columns="Label")
    domgen.load(model).estimator.calibrate(rows)


def training(folder: Path, rows: int) -> Iterator[Result]:
    """`fit`, `audit` and `calibrate`, each through Python and the command line."""
    source, site = (
        write_flows(folder / "train.csv", rows),
        write_flows(folder / "site.csv", rows, 1),
    )
    model, moved, size = folder / "flows.model", folder / "site.model", f"{rows:,} x {COLUMNS}"
    roles, options = (
        {"label": "Label", "benign": "Benign"},
        ["--label", "Label", "--benign", "Benign"],
    )
    work: list[tuple[str, list[str | Path], partial[object], partial[None] | None]] = [
        (
            "fit",
            [source, *options, "-o", model],
            partial(domgen.fit, source, output=model, **roles),
            partial(pandas_fit, source),
        ),
        ("audit", [source, *options], partial(domgen.audit, source, **roles), None),
        (
            "calibrate",
            [model, site, "-o", moved],
            partial(domgen.calibrate, model, site, output=moved),
            partial(pandas_calibrate, model, site),
        ),
    ]
    for name, arguments, ours, theirs in work:
        seconds, peak = run_command([*DOMGEN, name, *arguments])
        yield Result(f"domgen {name}", size, seconds, peak_mb=peak, interface="command line")
        baseline = ("pandas, and the same Detector", best_time(theirs, 1)) if theirs else ("", None)
        yield Result(f"domgen {name}", size, best_time(ours, 1), *baseline)


def predicting(folder: Path, rows: int) -> Result:
    source, output = write_flows(folder / "tomorrow.csv", rows, 2), folder / "out.csv"
    model = folder / "flows.model"
    baseline, _ = run_command([sys.executable, "-c", PANDAS_PREDICT, model, source, output])
    theirs = pl.read_csv(output)["score"]
    seconds, peak = run_command([*DOMGEN, "predict", model, source, "-o", output, "--overwrite"])
    np.testing.assert_allclose(pl.read_csv(output)["score"], theirs, rtol=1e-4, atol=1e-4)
    return Result(
        "domgen predict",
        f"{rows:,} x {COLUMNS}",
        seconds,
        "pandas in chunks, and the same Detector",
        baseline,
        peak,
        "command line",
        f"{rows / seconds:,.0f} rows a second",
    )


def cases() -> Iterator[Result]:
    seconds, peak = min(run_command([*DOMGEN, "--help"]) for _ in range(5))
    yield Result("domgen --help", "", seconds, peak_mb=peak, interface="command line")
    with TemporaryDirectory() as name:
        folder = Path(name)
        for rows in (2000, 200_000, 20_000) if FULL else (2000, 20_000):
            yield from training(folder, rows)  # the last model is the one that predicts
        for rows in (5000, 50_000, 500_000, 5_000_000) if FULL else (5000, 50_000, 500_000):
            yield predicting(folder, rows)
