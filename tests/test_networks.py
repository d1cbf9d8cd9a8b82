"""The stacked networks: independence of members, and their place in scikit-learn."""

from itertools import count

import numpy as np
import pandas as pd
import pytest
import sklearn
import torch
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from domgen import (
    CORAL,
    DANN,
    DMTAE,
    IRM,
    MMDAE,
    MTLSRED,
    NSAE,
    GroupDRO,
    Mixup,
    PlainNetwork,
    fit_many,
)
from domgen.training import loop, replay

rng = np.random.default_rng(0)
y, domains = rng.integers(2, size=400), rng.integers(4, size=400)
X = np.exp(rng.normal(size=(400, 6)) + 2 * y[:, None] + domains[:, None] / 2)
SMALL = {"steps": 50, "batch_size": 40, "dtype": "float64", "device": "cpu"}


@pytest.fixture
def replays(monkeypatch):
    """Each `Replay` that the training loop makes."""
    made = []

    def watched(function):
        made.append(replay.Replay(function))
        return made[-1]

    monkeypatch.setattr(loop, "Replay", watched)
    return made


def test_no_member_depends_on_its_neighbours():
    networks = [
        *(MTLSRED(beta, random_state=seed, **SMALL) for seed in (0, 1) for beta in (0.1, 2)),
        *(
            MTLSRED(width=w, width_rule=r, random_state=0, **SMALL)
            for w in (0.5, 3)
            for r in ("fixed", "learned")
        ),
        *(MMDAE(beta, random_state=2, **SMALL) for beta in (1, 5)),
        *(CORAL(beta, random_state=2, **SMALL) for beta in (1, 5)),
        *(NSAE(decoders="per-domain", random_state=seed, **SMALL) for seed in (0, 1)),
        *(DMTAE(epochs=epochs, top_k=3, random_state=0, **SMALL) for epochs in (4, 6)),
        PlainNetwork(random_state=0, **SMALL),
        *(
            kind(w, random_state=3, **SMALL)
            for kind in (DANN, GroupDRO, IRM, Mixup)
            for w in (0.1, 1, 2)
        ),
        *(
            MTLSRED(b, information=i, random_state=3, **SMALL)
            for i in ("conditional", "domain")
            for b in (1, 2, 3)
        ),
    ]
    some = np.flatnonzero(domains > 0)
    rows = [some if k > 3 and k % 2 else np.arange(400) for k in range(len(networks))]
    for stacked, own in zip(fit_many(networks, X, y, domains, rows), rows, strict=True):
        alone = clone(stacked).fit(X[own], y[own], domains[own])
        np.testing.assert_allclose(stacked.transform(X), alone.transform(X), atol=1e-6, rtol=0)
        np.testing.assert_allclose(stacked.history_["loss"], alone.history_["loss"], atol=1e-6)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (MTLSRED, {}),
        (MTLSRED, {"width_rule": "learned"}),
        (MTLSRED, {"width_rule": "fixed", "batch_size": 301}),  # in tiles
        (MMDAE, {}),
        (CORAL, {}),
        (MTLSRED, {"information": "conditional"}),
        (MTLSRED, {"information": "domain"}),
        (DANN, {}),
        (IRM, {}),
        (Mixup, {}),
        (NSAE, {"decoders": "per-domain"}),
    ],
)
def test_a_replayed_step_is_the_step_itself(kind, options, replays):
    class Unrecorded(kind):
        pass

    replayed, plain = (
        fit_many([each(b, random_state=0, **SMALL | options) for b in (0.1, 2)], X, y, domains)[1]
        for each in (kind, Unrecorded)
    )
    assert [each.failed for each in replays] == [False]
    for name, curve in plain.history_.items():
        np.testing.assert_allclose(replayed.history_[name], curve, atol=1e-9, rtol=0)
    np.testing.assert_allclose(replayed.transform(X), plain.transform(X), atol=1e-9, rtol=0)


@pytest.mark.parametrize("broken", ["import", "recording", "replaying"])
def test_a_failed_replay_trains_the_same_model(broken, replays, monkeypatch):
    model = MTLSRED(random_state=0, **SMALL | {"dtype": "float32"})
    expected = clone(model).fit(X, y)
    again, calls = replay._again, count()

    def fail_half_way():
        if next(calls) > 30:
            raise RuntimeError("this version of torch differs")

    def while_recording(*call):
        fail_half_way()
        return again(*call)

    def while_replaying(*call):
        repeat = again(*call)
        return lambda: (fail_half_way(), repeat())

    if broken == "import":
        monkeypatch.delattr("torch.utils._python_dispatch.TorchDispatchMode")
    else:
        faulty = while_recording if broken == "recording" else while_replaying
        monkeypatch.setattr(replay, "_again", faulty)
    model.fit(X, y)
    assert [each.failed for each in replays] == [False, True]
    np.testing.assert_equal(model.weights_, expected.weights_)
    np.testing.assert_equal(model.history_, expected.history_)


@pytest.mark.parametrize("kind", [PlainNetwork, DMTAE, MTLSRED, MMDAE, CORAL, NSAE])
def test_replay_is_declared_and_not_inherited(kind, replays):
    namespace = {"__module__": kind.__module__}
    type("Subclass", (kind,), namespace)(**SMALL).fit(X, y)
    assert not replays
    kind(**SMALL).fit(X, y)
    assert [each.failed for each in replays] == [False]


def test_a_subclass_may_write_its_own_constructor():
    class Constant(CORAL):
        def __init__(self, level=1.0, steps=5):
            super().__init__(steps=steps)
            self.level = level

        def _penalty(self, parameters, batch, z, rebuilt, settings):
            return z.new_full([len(z)], self.level)

    fitted = fit_many([clone(Constant(level)) for level in (1.0, 2.0)], X, y)
    assert [model.history_["penalty"].tolist() for model in fitted] == [[1] * 5, [2] * 5]


def test_a_users_penalty_runs_at_every_step():
    schedule = iter(range(SMALL["steps"]))

    class Rising(CORAL):
        def _penalty(self, parameters, batch, z, rebuilt, settings):
            return z.new_full([len(z)], next(schedule))

    penalties = Rising(**SMALL).fit(X, y).history_["penalty"]
    assert penalties.tolist() == list(range(SMALL["steps"]))


def test_a_diverged_member_is_named_and_harms_nobody():
    options = SMALL | {"dtype": "float32", "random_state": 0}
    networks = [MTLSRED(reconstruction=weight, **options) for weight in (0.6, 1e39)]
    with pytest.warns(ConvergenceWarning, match="Network 1,"):
        sound, broken = fit_many(networks, X, y)
    assert broken.diverged_ and not sound.diverged_
    np.testing.assert_allclose(sound.transform(X), clone(sound).fit(X, y).transform(X), atol=1e-3)
    with pytest.raises(ValueError, match="diverged"):
        broken.predict(X)


def test_rows_outside_a_members_subset_change_nothing():
    changed = X.copy()
    changed[300:] = 1e9
    a, b = (
        fit_many([MTLSRED(top_k=3, random_state=0, **SMALL)], table, y, rows=[np.arange(300)])[0]
        for table in (X, changed)
    )
    np.testing.assert_array_equal(a.transform(X), b.transform(X))


def test_domains_are_routed_through_a_pipeline_and_a_search():
    pipeline = make_pipeline(FunctionTransformer(), MMDAE(random_state=0, **SMALL))
    with sklearn.config_context(enable_metadata_routing=True):
        search = GridSearchCV(
            pipeline, {"mmdae__beta": [0.1, 1]}, cv=GroupKFold(2), error_score="raise"
        )
        search.fit(X, y, domains=domains, groups=domains)
    assert search.best_score_ > 0.8
    assert search.best_estimator_[-1].history_["penalty"].min() > 0  # zero without domains


def test_a_search_passes_domains_without_routing_too():
    search = GridSearchCV(CORAL(random_state=0, **SMALL), {"beta": [1]}, cv=2, error_score="raise")
    assert search.fit(X, y, domains=domains).best_estimator_.history_["penalty"].min() > 0


@pytest.mark.parametrize(
    "labels",
    [
        y.astype(bool),
        10 * y - 3,
        np.array(["no", "yes"])[y],
        pd.Series(y).map({0: "a", 1: "b"}).astype("category"),
    ],
    ids=["bool", "int", "str", "category"],
)
def test_labels_of_any_type_come_back(labels):
    table = pd.DataFrame(X, columns=list("abcdef"))
    model = MTLSRED(random_state=0, **SMALL).fit(table, labels, [f"site {d}" for d in domains])
    assert (model.predict(table) == np.asarray(labels)).mean() > 0.9
    with pytest.raises(ValueError, match="feature names"):
        model.predict(table[list("fedcba")])


def test_fitting_leaves_torch_as_it_was():
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    with torch.no_grad():
        assert DMTAE(random_state=0, **SMALL).fit(X, y).score(X, y) > 0.9
    assert torch.equal(torch.get_rng_state(), state) and torch.get_num_threads() == threads


def test_verbose_shows_progress_on_standard_error(capfd):
    DMTAE(verbose=True, **SMALL).fit(X, y)
    printed = capfd.readouterr()
    assert "Training" in printed.err and not printed.out


@pytest.mark.parametrize(
    "argument",
    [
        {"beta": -1},
        {"width": 0},
        {"width_rule": "auto"},
        {"epochs": 0},
        {"scaling": "x"},
        {"device": "tpu"},
    ],
)
def test_a_bad_argument_is_named(argument):
    with pytest.raises(ValueError, match=f"{next(iter(argument))} must be"):
        MTLSRED(**argument).fit(X, y)
