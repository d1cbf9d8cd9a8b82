"""WindowClassifier on awkward input, and against extra trees on real recordings."""

import numpy as np
import pytest
import sklearn
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score

from domgen import WindowClassifier, cut_windows, load, load_dataset, save
from domgen.study.rivals import WindowTrees

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def tones(seed=0, channels=3, sizes=(24,) * 72):
    """Windows of three activities, which differ only in pitch, by four people in turn."""
    rng = np.random.default_rng(seed)
    windows = np.repeat(np.arange(len(sizes)), sizes)
    y = windows % 3
    phase = np.cumsum(0.5 + 0.8 * y)[:, None] + np.arange(channels)
    return np.sin(phase) + rng.normal(size=phase.shape) / 5, y, windows // 3 % 4, windows


@pytest.fixture(scope="module")
def model():
    return WindowClassifier().fit(*tones())


def test_a_window_is_judged_alone(model):
    X, _, _, windows = tones(1, sizes=(24, 1, 7, 100, 24, 2, 24))
    X[windows == 4, 1] = X[:3] = np.nan
    together = model.predict_proba(X, windows)
    for window in np.unique(windows):
        rows = windows == window
        alone = model.predict_proba(X[rows], windows[rows])
        np.testing.assert_allclose(alone, together[rows], atol=1e-5)
    np.testing.assert_allclose(together.sum(axis=1), 1)


def test_windows_may_be_interleaved_and_named(model):
    X, _, _, windows = tones(1)
    order = np.argsort(np.arange(len(X)) % 24, kind="stable")
    mixed = model.predict_proba(X[order], np.char.add("w", windows.astype(str))[order])
    np.testing.assert_allclose(mixed, model.predict_proba(X, windows)[order], atol=1e-5)


def test_padding_changes_nothing(model):
    X = tones(1)[0][:24]
    padded = np.pad(X, [(5, 200), (0, 0)], constant_values=np.nan)
    expected = model.predict_proba(X, np.zeros(24))[0]
    np.testing.assert_allclose(model.predict_proba(padded, np.zeros(229))[0], expected)


def test_an_empty_window_gets_the_priors():
    X, y, people, windows = tones()
    kept = (y > 0) | (people == 0)  # 6, 24 and 24 windows
    model = WindowClassifier().fit(X[kept], y[kept], people[kept], windows[kept])
    p = model.predict_proba(np.full((24, 3), np.nan), np.zeros(24))
    np.testing.assert_allclose(p[0], [0.2, 0.4, 0.4])


def test_units_change_nothing():
    (X, *rest), (new, _, _, windows) = tones(), tones(1)
    first, second = (
        WindowClassifier().fit(X * unit, *rest).predict_proba(new * unit, windows)
        for unit in (2.0**-30, 2.0**40)
    )
    np.testing.assert_allclose(first, second, atol=1e-6)


def spoil(X, how):
    rng = np.random.default_rng(0)
    if how == "dead and constant channels":
        return np.c_[np.full(len(X), np.nan), X, np.full(len(X), 0.1)]
    if how == "a slow channel":
        return np.c_[X, np.where(np.arange(len(X)) % 11, np.nan, rng.normal(size=len(X)))]
    if how == "a channel lost for long stretches":
        return np.where(np.arange(len(X))[:, None] // 300 % 3 == np.arange(3), np.nan, X)
    if how == "infinities":
        return np.where(rng.random(X.shape) < 0.05, np.inf, X)
    return np.where(rng.random(X.shape) < 0.001, 3e38, X).astype(np.float32)


@pytest.mark.parametrize(
    "how",
    [
        "dead and constant channels",
        "a slow channel",
        "a channel lost for long stretches",
        "infinities",
        "wild readings",
    ],
)
def test_spoilt_channels(how):
    (X, *rest), (new, y, _, windows) = tones(), tones(1)
    model = WindowClassifier().fit(spoil(X, how), *rest)
    assert model.score(spoil(new, how), y, windows) > 0.9


@pytest.mark.parametrize(
    ("channels", "sizes"),
    [(1, (24,) * 36), (110, (12,) * 12), (3, (24,) * 9), (3, (1, 40, 24, 30, 18, 2, 60) * 9)],
    ids=["one channel", "110 channels", "nine windows", "unequal lengths"],
)
def test_shapes(channels, sizes):
    model = WindowClassifier().fit(*tones(0, channels, sizes))
    X, y, _, windows = tones(1, channels, (max(sizes),) * 12)
    assert model.score(X, y, windows) > 0.9


def test_one_window_a_class_is_enough_to_fit():
    X, y, people, windows = tones(sizes=(24,) * 3)
    assert WindowClassifier().fit(X, y, people, windows).score(X, y, windows) == 1


def test_ids_may_restart_for_each_person_and_activity(model):
    X, y, people, windows = tones()
    restarted = WindowClassifier().fit(X, y, people, windows // 12)
    assert restarted.lengths_ == model.lengths_
    assert restarted.score(X, y, windows) == 1


def test_a_cap_keeps_rare_classes():
    X, y, people, windows = tones(sizes=(24,) * 300)
    kept = (y == 0) | (windows < 12)
    model = WindowClassifier(max_windows=15).fit(X[kept], y[kept], people[kept], windows[kept])
    assert model.score(X, y, windows) > 0.9


def test_quantiles_tell_rare_extreme_levels_apart():
    windows = np.arange(200 * 10) // 10
    y = np.select([windows < 4, windows < 8], [1, 2], 0)
    X, new = 10.0 * y[:, None] + np.random.default_rng(0).normal(size=(2, len(y), 1))
    whole, without = (
        WindowClassifier(without=parts)
        .fit(X, y, windows=windows)
        .score(new[:80], y[:80], windows[:80])
        for parts in ((), ("quantiles",))
    )
    assert whole == 1 > without


def test_meaningless_labels_give_modest_probabilities():
    rng, (X, y, people, windows) = np.random.default_rng(0), tones(sizes=(24,) * 240)
    model = WindowClassifier().fit(rng.normal(size=X.shape), y, people, windows)
    assert model.predict_proba(rng.normal(size=X.shape), windows).max(axis=1).mean() < 0.45


def test_cross_validation_routes_windows():
    X, y, people, _ = tones()
    routed = {"groups": people, "domains": people, "windows": cut_windows(24, y)}
    with sklearn.config_context(enable_metadata_routing=True):
        scores = cross_val_score(WindowClassifier(), X, y, cv=LeaveOneGroupOut(), params=routed)
    assert scores.min() > 0.9


def test_a_saved_model_answers_alike(model, tmp_path):
    X, _, _, windows = tones(1, sizes=(24, 5, 1, 24))
    X[:24, 0] = np.nan
    save(model, tmp_path / "model")
    restored = load(tmp_path / "model").predict_proba(X, windows)
    np.testing.assert_allclose(restored, model.predict_proba(X, windows))


@pytest.mark.parametrize(
    "settings",
    [{"shrinkage": 0}, {"shrinkage": 2}, {"without": "motion"}, {"max_windows": 0.5}],
    ids=str,
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} must be"):
        WindowClassifier(**settings).fit(*tones())


def test_fewer_errors_than_extra_trees_on_real_people(shared):
    dsa = load_dataset("dsa", shared / "data")
    right_arm, windows = dsa.X.to_numpy()[:, 9:18], cut_windows(125, dsa.recordings)
    ours = rival = 0
    for own in (dsa.domains == "p1", dsa.domains == "p2"):
        train, test = ((right_arm[rows], dsa.y[rows]) for rows in (~own, own))
        model = WindowClassifier(random_state=0).fit(*train, dsa.domains[~own], windows[~own])
        ours += model.score(*test, windows[own])
        rival += WindowTrees(random_state=0).fit(*train, windows[~own]).score(*test, windows[own])
    assert ours > rival
