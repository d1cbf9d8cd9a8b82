"""ESRand on streams, on awkward groups, and on a GPU."""

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.svm import LinearSVC

import domgen
from domgen.methods.esrand import esrand, fourier_projection

RNG = np.random.default_rng(0)
SUBJECTS, CODES = np.divmod(np.arange(1800) // 200, 3)
Y = np.array(["lie", "run", "sit"])[CODES]
X = RNG.normal(size=(1800, 3)) * (1 + 2 * np.eye(3)[CODES]) + 4 * CODES[:, None]
X += SUBJECTS[:, None] / 3
WINDOWS = np.arange(1800) // 25


def model(**settings):
    return domgen.ESRand(**{"n_components": 40, "random_state": 0, **settings})


def stream(estimator, chunks, rows=None):
    for part in np.array_split(np.arange(len(X)) if rows is None else rows, chunks):
        estimator.partial_fit(X[part], Y[part], domains=SUBJECTS[part])
    return estimator


def assert_same_ellipsoids(first, second):
    ours, theirs = first.ellipsoids_, second.ellipsoids_
    assert list(ours) == list(theirs)
    for group, ellipsoid in ours.items():
        assert_allclose(ellipsoid.mean, theirs[group].mean, atol=1e-6)
        assert_allclose(ellipsoid.covariance, theirs[group].covariance, atol=1e-7)


@pytest.mark.parametrize("classifier", ["knn", "svm"])
def test_a_stream_can_be_used_and_stored_halfway(classifier, tmp_path):
    halfway = stream(model(classifier=classifier), 3, np.arange(900))
    halfway.predict(X, WINDOWS)
    domgen.save(halfway, tmp_path / "model")
    resumed = stream(domgen.load(tmp_path / "model"), 3, np.arange(900, 1800))
    whole = model(classifier=classifier).fit(X, Y, SUBJECTS)
    assert_same_ellipsoids(resumed, whole)
    assert_allclose(resumed.decision_function(X, WINDOWS), whole.decision_function(X, WINDOWS))


def test_a_prepared_stream_holds_no_rows_and_ignores_their_order():
    streamed = stream(model().prepare(X), 17, np.random.default_rng(1).permutation(len(X)))
    assert streamed.held_ == []
    assert_same_ellipsoids(streamed, model().fit(X, Y, SUBJECTS))


def test_a_long_stream_lets_go_of_its_rows(monkeypatch):
    monkeypatch.setattr(esrand, "HELD", 3 * 600)
    streamed = stream(model(), 9)
    assert streamed.held_ == []
    assert_same_ellipsoids(streamed, stream(model().prepare(X[:600]), 1))


def test_a_missing_class_and_a_class_of_one_row():
    kept = ~((SUBJECTS == 0) & (Y == "run"))
    rows, labels = np.r_[X[kept], [[-20, -20, -20]]], np.r_[Y[kept], ["fall"]]
    for classifier in ("knn", "svm"):
        fitted = model(classifier=classifier).fit(rows, labels, np.r_[SUBJECTS[kept], 1])
        assert len(fitted.ellipsoids_) == 9
        assert fitted.predict(rows[-1:]).tolist() == ["fall"]
        assert fitted.score(X, Y, WINDOWS) > 0.9


def test_missing_rows_change_nothing():
    gaps = np.arange(0, 1800, 7)
    rows = np.insert(X, gaps, np.nan, axis=0)
    labels, subjects, windows = (np.insert(a, gaps, a[gaps]) for a in (Y, SUBJECTS, WINDOWS))
    clean, gappy = model().fit(X, Y, SUBJECTS), model().fit(rows, labels, subjects)
    assert_same_ellipsoids(gappy, clean)
    scores = gappy.decision_function(rows, windows)[np.isfinite(rows[:, 0])]
    assert_allclose(scores, clean.decision_function(X, WINDOWS), atol=1e-5)


def test_a_window_is_judged_alone():
    fitted = model().fit(pd.DataFrame(X), pd.Series(Y), pd.Series(SUBJECTS).map("abc".__getitem__))
    ids = np.random.default_rng(2).geometric(0.08, len(X))  # scattered, of 1 to 150 rows
    together = fitted.decision_function(X, ids)
    for window in np.unique(ids):
        alone = fitted.decision_function(X[ids == window], ids[ids == window])
        assert_allclose(together[ids == window], alone, rtol=1e-3)


def test_the_svm_is_trained_on_the_foci():
    fitted = model(classifier="svm", dtype="float64").fit(X, Y, SUBJECTS)
    foci = np.vstack([ellipsoid.foci for ellipsoid in fitted.ellipsoids_.values()])
    labels = np.repeat([label for label, _ in fitted.ellipsoids_], 2)
    plain = LinearSVC(C=fitted.C, dual=False, tol=1e-10).fit(foci, labels)
    centres = fitted.transform(X).reshape(-1, 25, 40).mean(axis=1)
    scores = fitted.decision_function(X, WINDOWS)[::25]
    assert_allclose(scores, plain.decision_function(centres), atol=1e-2)


def test_neighbours_vote():
    distances, labels = np.array([[1.0, 2, 3, 9], [3, 9, 2, 8]]), np.array([0, 1, 1, 2])
    winners = [esrand.nearest_scores(distances, labels, k).argmax(axis=1) for k in (1, 3)]
    assert np.array(winners).tolist() == [[0, 1], [1, 1]]


def test_more_draws_lower_the_objective():
    values = [model(n_components=3, n_draws=n).fit(X, Y, SUBJECTS).objective() for n in (1, 4, 12)]
    assert values[0] >= values[1] >= values[2] and values[0] > values[2]


def assert_agrees_with_the_cpu(make_other):
    lengths = [np.arange(len(X)) // n for n in (1, 25, 200)]
    on_cpu = model(device="cpu").fit(X, Y, SUBJECTS)
    expected = [on_cpu.decision_function(X, windows) for windows in lengths]
    other = make_other(clone(on_cpu)).fit(X, Y, SUBJECTS)
    assert isinstance(other.projection_.features(X), torch.Tensor)
    assert_same_ellipsoids(other, on_cpu)
    for windows, scores in zip(lengths, expected, strict=True):
        assert_allclose(other.decision_function(X, windows), scores, rtol=2e-3, atol=1e-4)


def test_tensors_give_what_arrays_do(monkeypatch):
    def through_torch(estimator):
        monkeypatch.setattr(fourier_projection, "to_device", lambda rows, _: torch.tensor(rows))
        return estimator

    assert_agrees_with_the_cpu(through_torch)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_gives_what_the_cpu_does():
    assert_agrees_with_the_cpu(lambda estimator: estimator.set_params(device="auto"))


def test_on_real_rows_the_major_axis_beats_the_printed_equation(shared):
    data = domgen.load_dataset("dsa", shared / "data")
    new = np.isin(data.domains, ["p1", "p2"])
    bags = domgen.cut_windows(1000, data.domains[new], data.y[new])

    def accuracy(**settings):
        fitted = domgen.ESRand(random_state=0, **settings)
        fitted.fit(data.X[~new], data.y[~new], data.domains[~new])
        return fitted.score(data.X[new], data.y[new], windows=bags)

    assert accuracy() > max(0.7, accuracy(segments="minor", coverage=None))
