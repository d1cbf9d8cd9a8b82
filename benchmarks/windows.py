"""WindowClassifier beside extra trees, and how it and the baselines grow with the rows."""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.decomposition import KernelPCA
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import scale
from sklearn.svm import LinearSVC

import domgen
from benchmarks.esrand import Array, Rows, generated
from benchmarks.harness import FULL, Result, best_time, peak_mb, real_rows
from domgen.methods.windows import window_statistics

RIVAL = "200 extra trees on window statistics"


def classifier(train: Rows, windows: Array, test: Array, test_windows: Array) -> Array:
    """The label given to each test window."""
    model = domgen.WindowClassifier().fit(*train, windows=windows)
    return np.asarray(model.predict(test, test_windows)[first_rows(test_windows)])


def trees(train: Rows, windows: Array, test: Array, test_windows: Array) -> Array:
    model = ExtraTreesClassifier(200, n_jobs=-1, random_state=0)
    model.fit(window_statistics(train[0], windows), train[1][first_rows(windows)])
    return np.asarray(model.predict(window_statistics(test, test_windows)))


def first_rows(windows: Array) -> Array:
    return np.unique(windows, return_index=True)[1]


def folds(
    method: Callable[..., Array], rows: Rows, windows: Array, count: int
) -> tuple[float, int]:
    """Seconds and errors over the first `count` subjects, each held out in turn."""
    (X, y, subjects), errors, start = rows, 0, time.perf_counter()
    for subject in np.unique(subjects)[:count]:
        out = subjects == subject
        given = method((X[~out], y[~out], subjects[~out]), windows[~out], X[out], windows[out])
        errors += int((given != y[out][first_rows(windows[out])]).sum())
    return time.perf_counter() - start, errors


def one_fold(each: int, method: Callable[..., Array] = classifier) -> float:
    rows = generated(each)
    return folds(method, rows, domgen.cut_windows(125, *rows[1:]), 1)[0]


def classifier_cases() -> Iterator[Result]:
    if folder := real_rows("dsa"):
        dsa = domgen.load_dataset("dsa", folder.parent)
        rows = np.ascontiguousarray(dsa.X), dsa.y, dsa.domains
        windows = domgen.cut_windows(125, dsa.recordings)
        ours, theirs = (folds(method, rows, windows, 8) for method in (classifier, trees))
        yield Result(
            "WindowClassifier: all eight folds", f"DSA, {len(windows):,} rows", ours[0],
            RIVAL, theirs[0],
            note=f"{ours[1]} errors in {windows.max() + 1:,} windows; the trees make {theirs[1]}",
        )  # fmt: skip
    for each in (125, 1000, 10_000) if FULL else (125, 1000):
        yield Result(
            "WindowClassifier: fit, and predict one subject", f"synthetic, {152 * each:,} rows",
            one_fold(each), RIVAL, one_fold(each, trees), peak_mb(one_fold, each),
        )  # fmt: skip


def overlapping(each: int) -> Rows:
    """Synthetic rows whose classes overlap, as single readings do. Separable ones are too easy."""
    X, y, subjects = generated(each)
    return scale(X + 3 * np.random.default_rng(1).normal(size=X.shape)), y, subjects


def fit_baseline(name: str, each: int) -> float:
    model, rows = getattr(domgen, name)(), overlapping(each)
    return best_time(partial(model.fit, *rows), 1)


def baseline_cases() -> Iterator[Result]:
    warnings.simplefilter("ignore", ConvergenceWarning)  # its label says so
    # The nearest thing in scikit-learn, and the most rows at which it is worth waiting for.
    others: dict[str, tuple[str, Any, int]] = {
        "UDICA": ("exact KernelPCA", KernelPCA(20, kernel="rbf", eigen_solver="arpack"), 3000),
        "UndoBias": (
            "LinearSVC on the pooled hinge, stopped at 1,000 passes",
            LinearSVC(loss="hinge"),
            30_000,
        ),
    }
    for name in "DICA", "UDICA", "ContractiveAutoencoder", "UndoBias", "LRESVM":
        for each in (17, 170, 1700) if FULL or name != "UndoBias" else (17, 170):
            label, other, most = others.get(name, ("", None, 0))
            compared = 152 * each <= most
            yield Result(
                f"{name}.fit", f"synthetic, {152 * each:,} rows", fit_baseline(name, each),
                label if compared else "",
                best_time(partial(other.fit, *overlapping(each)[:2]), 1) if compared else None,
                peak_mb(fit_baseline, name, each) if FULL or each == 170 else None,
            )  # fmt: skip


def cases() -> Iterator[Result]:
    yield from classifier_cases()
    yield from baseline_cases()
