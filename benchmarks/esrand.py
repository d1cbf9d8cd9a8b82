"""ESRand and its measures, beside the plain way to write each."""

import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import cophenet, leaves_list, linkage
from scipy.spatial.distance import cdist, squareform
from scipy.stats import chi2
from sklearn.kernel_approximation import RBFSampler
from sklearn.preprocessing import MinMaxScaler

import domgen
from benchmarks.harness import FULL, Result, best_time, in_turns, peak_mb, real_rows
from domgen.methods.esrand.projected import Projected

Array = NDArray[Any]
Rows = tuple[Array, Array, Array]  # readings, activities and subjects


def generated(each: int, seed: int = 0) -> Rows:
    """Synthetic rows in DSA's shape: `each` of 19 activities by 8 subjects, in 45 channels."""
    subjects, y = np.divmod(np.arange(8 * 19 * each) // each, 19)
    X = np.random.default_rng(seed).normal(size=(len(y), 45))
    mean, spread = np.random.default_rng(0).normal(size=(2, 19, 45))
    X *= np.exp(spread / 2)[y]
    X += mean[y]
    return X, y, subjects


def recordings(each: int) -> tuple[Rows, str]:
    """DSA at its own size if it is there, and otherwise synthetic rows, with their name."""
    if each != 1000 or (folder := real_rows("dsa")) is None:
        return generated(each), "synthetic"
    data = domgen.load_dataset("dsa", folder.parent)
    whole = data.X.notna().all(axis=1).to_numpy()
    y, subjects = (np.unique(ids[whole], return_inverse=True)[1] for ids in (data.y, data.domains))
    return (np.ascontiguousarray(data.X[whole]), y, subjects), "DSA"


def plain_foci(points: Array) -> Array:
    values, vectors = np.linalg.eigh(np.cov(points.T))
    length = np.sqrt(chi2.ppf(0.95, len(values)) * (values[-1] - values[0])) / 2
    return np.array([points.mean(axis=0) + sign * length * vectors[:, -1] for sign in (1, -1)])


def plain_distance(a: Array, b: Array) -> float:
    d = cdist(a, b)
    return float(d.min(axis=0).sum() + d.min(axis=1).sum()) / 4


def plain(train: Rows, test: Array, windows: Array) -> Array:
    X, y, subjects = train
    scaler = MinMaxScaler().fit(X)
    X = scaler.transform(X)
    sampler = RBFSampler(gamma=1 / (8 * X.var(axis=0).sum()), n_components=200, random_state=0)
    Z, new = sampler.fit_transform(X), sampler.transform(scaler.transform(test))
    groups = y * 8 + subjects
    known = {group: plain_foci(Z[groups == group]) for group in np.unique(groups)}
    given = np.empty(len(test), dtype=int)
    for window in np.unique(windows):
        foci = plain_foci(new[windows == window])
        nearest = min((plain_distance(foci, other), group) for group, other in known.items())
        given[windows == window] = nearest[1] // 8
    return given


def ours(train: Rows, test: Array, windows: Array) -> Array:
    model = domgen.ESRand(200, device="cpu", random_state=0).fit(*train)
    return np.asarray(model.predict(test, windows=windows))


def with_cae(train: Rows, test: Array, head: str) -> None:
    """Eight passes over the rows, as in the study's Figure 4."""
    cae = domgen.ContractiveAutoencoder(steps=8 * len(train[0]) // 200, device="cpu")
    Projected(cae, head).fit(*train).predict(test)


def one_fold(each: int) -> tuple[Rows, Array, Array, str]:
    """The training rows, the first subject's rows and their classes, and the size in words."""
    (X, y, subjects), name = recordings(each)
    out = subjects == 0
    return (X[~out], y[~out], subjects[~out]), X[out], y[out], f"{name}, {len(X):,} rows"


def fit_and_predict(each: int) -> None:
    ours(*one_fold(each)[:3])


def stream(chunks: int) -> None:
    """Chunks of 100,016 rows, each with every activity of every subject."""
    model, (X, y, subjects) = domgen.ESRand(200, device="cpu", random_state=0), generated(658)
    for _ in range(chunks):
        model.partial_fit(X, y, domains=subjects)
    model.predict(X[:125], windows=np.zeros(125))


def plain_ivat(D: Array) -> Array:
    tree = linkage(squareform(D, checks=False), "single")
    order = leaves_list(tree)
    return np.asarray(squareform(cophenet(tree))[np.ix_(order, order)])


def distances(n: int) -> Array:
    points = np.random.default_rng(0).normal(size=(n, 10))
    return np.asarray(cdist(points, points))


def run_ivat(n: int) -> None:
    domgen.ivat(distances(n))


def ellipsoids(n: int, h: int) -> list[Any]:
    rng = np.random.default_rng(0)
    shapes = [domgen.Ellipsoid.fit(rng.normal(size=(2 * h, h))) for _ in range(20)]
    return [domgen.Ellipsoid(rng.normal(size=h), shapes[i % 20].covariance, 2) for i in range(n)]


def run_focal(n: int, h: int) -> None:
    domgen.pairwise_focal_distances(ellipsoids(n, h))


def plain_pairwise(foci: Array) -> Array:
    d = np.array([[cdist(foci[:, i], foci[:, j]) for j in (0, 1)] for i in (0, 1)])
    return np.asarray((d.min(axis=0).sum(axis=0) + d.min(axis=1).sum(axis=0)) / 4)


def esrand_cases() -> Iterator[Result]:
    for each in (100, 1000, 10_000) if FULL else (100, 1000):
        train, test, labels, size = one_fold(each)
        peak = peak_mb(fit_and_predict, each)
        for unit, ids in {"bags": labels, "windows": domgen.cut_windows(125, labels)}.items():
            fast, slow = (partial(version, train, test, ids) for version in (ours, plain))
            right = [np.mean(version() == labels) for version in (fast, slow)]
            seconds, baseline = in_turns(*(partial(best_time, f, 1) for f in (fast, slow)))
            yield Result(
                f"ESRand, h = 200: fit, and predict {unit}", size, seconds,
                "RBFSampler, np.cov, eigh and a loop", baseline, peak,
                note="{:.0%} right, and {:.0%} with the baseline's random draw".format(*right),
            )  # fmt: skip
        if each <= 1000:
            yield Result(
                "ESRand, h = 200: fit, and predict windows", size, seconds,
                "CAE and a linear SVM", best_time(partial(with_cae, train, test, "svm"), 1), peak,
            )  # fmt: skip
    for chunks in (1, 10, 100):
        start = time.perf_counter()
        peak, rows = peak_mb(stream, chunks), chunks * 100_016
        yield Result(
            "ESRand.partial_fit", f"synthetic, {rows:,} rows", time.perf_counter() - start,
            peak_mb=peak, note="a new process, with its imports",
        )  # fmt: skip


def measure_cases() -> Iterator[Result]:
    for n in (500, 5000, 15_000) if FULL else (500, 5000):
        D = distances(n)
        yield Result(
            "iVAT", f"n = {n:,}", best_time(partial(domgen.ivat, D)),
            "SciPy's single linkage and cophenet", best_time(partial(plain_ivat, D), 1),
            peak_mb(run_ivat, n),
        )  # fmt: skip
    for n, h in [(500, 20), (5000, 20), (5000, 200), *([(15_000, 20)] if FULL else [])]:
        shapes = ellipsoids(n, h)
        start = time.perf_counter()
        foci = np.array([shape.foci for shape in shapes])
        finding = time.perf_counter() - start
        yield Result(
            "Pairwise focal distances", f"{n:,} ellipsoids, h = {h}",
            best_time(partial(domgen.pairwise_focal_distances, shapes), 2),
            "cdist between the foci", best_time(partial(plain_pairwise, foci), 1),
            peak_mb(run_focal, n, h), note=f"finding the foci first takes {finding:.2f} s",
        )  # fmt: skip


def cases() -> Iterator[Result]:
    yield from esrand_cases()
    yield from measure_cases()
