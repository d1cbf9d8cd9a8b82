"""Fitting, scoring and explaining with Detector, beside LightGBM at its defaults."""

from collections.abc import Iterator
from functools import partial

from lightgbm import LGBMClassifier

from benchmarks.harness import FULL, Result, best_time, peak_mb
from benchmarks.samples import Sample, random_flows, real_flows
from domgen.methods.detector.detector import Detector

RIVAL = "LGBMClassifier"
COLUMNS = 77  # as many as CICFlowMeter gives


def fit_once(n: int) -> None:
    Detector(random_state=0).fit(*random_flows(n, COLUMNS))


def compared(sample: Sample, rows: str, *, score: bool, peak: float | None) -> Iterator[Result]:
    X, y = sample[:2]
    ours, theirs = Detector(random_state=0), LGBMClassifier(random_state=0, verbose=-1)
    size = f"{len(X):,} rows of {X.shape[1]} columns, {rows}"
    seconds, baseline = (best_time(partial(model.fit, X, y), 1) for model in (ours, theirs))
    note = f"{1e6 * seconds / len(X):.0f} µs a row"
    yield Result("Fit Detector", size, seconds, RIVAL, baseline, peak, note=note)
    if score:
        seconds, baseline = (best_time(partial(m.predict, X)) for m in (ours, theirs))
        note = f"{len(X) / seconds:,.0f} rows a second"
        yield Result("Score with Detector", size, seconds, RIVAL, baseline, note=note)
        seconds, baseline = (best_time(partial(m.predict, X[:100])) for m in (ours, theirs))
        yield Result("Score with Detector", f"100 of these, {rows}", seconds, RIVAL, baseline)
        seconds = best_time(partial(ours.explain, X), 2)
        note = f"{len(X) / seconds:,.0f} rows a second"
        yield Result("Explain with Detector", size, seconds, note=note)


def cases() -> Iterator[Result]:
    for n in (2000, 20_000, 200_000, *([1_000_000] if FULL else [])):
        peak = peak_mb(fit_once, n)
        yield from compared(random_flows(n, COLUMNS), "random", score=n == 20_000, peak=peak)
    if (real := real_flows(20_000)) is not None:
        yield from compared(real, "real flows", score=True, peak=None)
