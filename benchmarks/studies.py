"""Whole studies through each interface, and the parts of them that grow with the rows."""

import json
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import train_test_split

from benchmarks.harness import FULL, ROOT, Result, best_time, peak_mb, real_rows, run_command
from benchmarks.samples import random_flows
from benchmarks.training import STEPS, plain_seconds
from domgen.data.dataset import Dataset
from domgen.data.datasets.synthetic import synthetic
from domgen.study.protocols.families import Splitter, leave_out
from domgen.study.scores import ranking_metrics

PAPER = "DMTAE,MMDAE,NSAE,CORAL,MTLSRED"


def metrics(n: int) -> Result:
    benign, attack = np.random.default_rng(0).normal([[0], [1]], size=(2, n))
    truth, scores = np.repeat([0, 1], n), np.concatenate([benign, attack])

    def usual() -> tuple[float, float, float]:
        recall = float((attack > np.quantile(benign, 0.99)).mean())
        return roc_auc_score(truth, scores), average_precision_score(truth, scores), recall

    ours = best_time(partial(ranking_metrics, benign, attack))
    return Result(
        "AUROC, AUPRC and recall", f"{2 * n:,} rows", ours, "scikit-learn", best_time(usual)
    )


def split(data: Dataset) -> None:
    leave_out(Splitter(data, seed=0), "Unseen A")


def usual_split(data: Dataset) -> None:
    distinct = data.X.assign(family=data.domains).drop_duplicates()
    unseen = distinct["family"] == "Unseen A"
    train, _ = train_test_split(distinct[~unseen], train_size=0.5, random_state=0)
    distinct[unseen].merge(train, on=list(data.X.columns), how="left", indicator=True)


def split_once(rows: int) -> None:
    split(synthetic(rows))


def splitting(rows: int) -> Result:
    data = synthetic(rows)
    ours, usual = (best_time(partial(each, data), 1) for each in (split, usual_split))
    size, peak = f"{len(data.X):,} rows", peak_mb(split_once, rows)
    return Result("Splitting distinct rows", size, ours, "pandas and scikit-learn", usual, peak)


def command(name: str, folder: str, *options: str) -> tuple[float, float]:
    domgen = Path(sys.executable).with_name("domgen")
    return run_command([domgen, "run", name, "--results-dir", folder, *options])


def one_setting(name: str, methods: str, one_fit: float) -> Result:
    """The paper's protocol at one setting: 4 shares and 5 seeds of each method."""
    with TemporaryDirectory() as folder:
        options = ["--methods", methods, "--protocols", "paper", "--no-tune"]
        seconds, peak = command(name, folder, *options)
    count = len(methods.split(","))
    return Result(
        f"The paper's table for {count} methods, with its report", f"{name}, {20 * count} networks",
        seconds, "Plain PyTorch, training alone", one_fit, peak, "command line",
        "The baseline is a timed fit with MI and one without, multiplied up, over the cores.",
    )  # fmt: skip


def each_interface(rows: int) -> Iterator[Result]:
    """One quick study of `rows` rows of each family, from a new process of each kind."""
    work, size = "A quick study", f"synthetic, {len(synthetic(rows).X):,} rows"
    with TemporaryDirectory() as folder:
        given = {"results_dir": f"{folder}/python", "quick": True, "max_rows": rows}
        call = f"import domgen; domgen.run_study('synthetic', **{given!r})"
        python, peak = run_command([sys.executable, "-c", call])
        yield Result(work, size, python, peak_mb=peak)

        seconds, peak = command("synthetic", folder, "--quick", "--max-rows", str(rows))
        yield Result(work, size, seconds, "run_study in Python", python, peak, "command line")

        parameters = json.dumps(given | {"results_dir": f"{folder}/papermill"})
        notebook = [str(ROOT / "nbs/run.ipynb"), f"{folder}/out.ipynb", "-y", parameters]
        seconds, peak = run_command([sys.executable, "-m", "papermill", *notebook])
        yield Result(work, size, seconds, "run_study in Python", python, peak, "papermill")


def cases() -> Iterator[Result]:
    yield from map(metrics, (300, 3000, 30_000))
    yield from map(splitting, (1000, 10_000, 100_000 if FULL else 30_000))

    for rows in (200, 2000, 20_000):
        yield from each_interface(rows)

    name = "ciciomt" if real_rows("ciciomt") else "synthetic"
    with TemporaryDirectory() as folder:
        for work in ("A quick study", "The same study again, from its saved jobs"):
            seconds, peak = command(name, folder, "--quick")
            yield Result(work, name, seconds, peak_mb=peak, interface="command line")

    sample, cores = random_flows(6000), joblib.cpu_count()
    with_mi, without = (plain_seconds(sample, beta) * 1000 / STEPS * 20 / cores for beta in (2, 0))
    yield one_setting(name, PAPER, with_mi + 4 * without)
    if not FULL:
        return
    yield one_setting(name, "DMTAE,MTLSRED", with_mi + without)
    if real_rows("dsa"):
        with TemporaryDirectory() as folder:
            seconds, peak = command("dsa", folder, "--quick")
            yield Result("A quick study", "dsa", seconds, peak_mb=peak, interface="command line")
