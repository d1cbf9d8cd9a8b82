"""What users rely on in the detectors: the false-alarm rate, awkward input and clear refusals."""

import copy

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from domgen import BenignOnly, Detector, load_dataset
from domgen.methods.detector.synthetic_attacks import synthetic_attacks
from domgen.study.engine import Trial, run_trials
from domgen.study.protocols.detection import measure
from domgen.study.protocols.families import Splitter, leave_out
from domgen.study.registry import HISTOGRAM, entry
from domgen.study.splits import study_rows

QUICK = [Detector(0.05, trees=10, random_state=0), BenignOnly(0.05, random_state=0)]
each_detector = pytest.mark.parametrize("model", QUICK, ids=lambda model: type(model).__name__)


def flows(seed, benign=400, attacks=100):
    X = np.random.default_rng(seed).lognormal(size=(benign + attacks, 4))
    X[benign:, 0] *= 100
    return X, np.arange(len(X)) >= benign


@each_detector
@pytest.mark.parametrize("copies", [1, 5])
def test_new_benign_rows_raise_alarms_at_the_rate_asked(model, copies):
    rates = []
    for seed in range(15):
        X, y = flows(seed)
        fitted = clone(model).fit(np.tile(X, (copies, 1)), np.tile(y, copies))
        rates.append(fitted.predict(flows(100 + seed, 1000, 0)[0]).mean())
    least = 0.025 if isinstance(model, Detector) else 0.03  # a mean of four forests errs low
    assert least < np.mean(rates) < 0.055


def test_no_row_is_scored_for_the_threshold_by_a_forest_that_saw_it(monkeypatch):
    def seen_by(forests, rows):
        seen = set().union(*(forest[0] for forest in forests))
        return {"trees": np.isin(rows[:, 0], list(seen)) * 1.0, "known": np.zeros(len(rows))}

    monkeypatch.setattr(Detector, "_grow", lambda _, benign, *rest: [set(benign[:, 0])])
    monkeypatch.setattr("domgen.methods.detector.forests._tree_parts", seen_by)
    X, y = flows(0)
    fitted = Detector(0.05).fit(X, y)
    assert len(fitted.calibration_) == 400 and fitted.offset_ == 0
    assert fitted.decision_function(X[~y].astype(np.float32)).min() == 1


def test_no_row_is_scored_for_the_threshold_by_a_model_that_saw_it():
    class Spy(BenignOnly):
        def _learn(self, benign, *rest):
            self.seen = set(benign[:, 0])

        def _score(self, rows):
            return np.array([float(value in self.seen) for value in rows[:, 0]])

    X, y = flows(0)
    fitted = Spy(0.05).fit(X, y)
    assert len(fitted.calibration_) == len(fitted.seen) == 400
    assert fitted.offset_ == 0 and not fitted.calibration_.any()


def with_heartbeat(seed, benign):
    """Six benign flows in ten are one row, and so are half of the attacks."""
    X, y = flows(seed, benign)
    X[np.random.default_rng(seed).random(len(X)) < np.where(y, 0.5, 0.6)] = [90.0, 1, 1, 1]
    return X, y


@each_detector
def test_the_rate_counts_flows_and_a_common_row_is_no_alarm(model):
    rates = []
    for seed in range(5):
        fitted = clone(model).fit(*with_heartbeat(seed, 1500))
        assert not fitted.predict([[90.0, 1, 1, 1]])[0]
        X, y = with_heartbeat(100 + seed, 3000)
        rates.append(fitted.predict(X[~y]).mean())
    assert np.mean(rates) == pytest.approx(0.045, abs=0.015)


@each_detector
def test_the_rate_holds_on_new_runs_of_near_equal_flows(model):
    def runs(seed):
        rows = np.repeat(flows(seed, 300, 0)[0], 10, axis=0)
        return rows * np.random.default_rng(seed).normal(1, 0.001, rows.shape)

    rates = [clone(model).fit(runs(seed)).predict(runs(100 + seed)).mean() for seed in range(5)]
    assert np.mean(rates) == pytest.approx(0.05, abs=0.02)


def test_a_table_with_more_columns_than_rows():
    X = np.random.default_rng(0).normal(size=(60, 1200))
    assert Detector(0.1, trees=2, random_state=0).fit(X).predict(X + 1e9).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@each_detector
def test_gaps_and_extremes_give_finite_scores(model, dtype):
    X, y = flows(0)
    X = np.c_[X, np.full(len(X), np.nan), np.ones(len(X))].astype(dtype)
    X[::9, 1], X[::13, 2], X[::17, 3] = np.nan, np.inf, -np.inf
    largest = np.finfo(dtype).max
    odd = np.array([np.full(6, v) for v in (np.nan, np.inf, -np.inf, largest, -largest, 0)], dtype)
    fitted = clone(model).fit(X, y)
    assert np.isfinite(fitted.decision_function(np.r_[X, odd])).all()
    assert fitted.predict(X[y]).mean() > 0.5
    if isinstance(fitted, Detector):
        assert len(fitted.explain(odd)) == len(odd)


@each_detector
def test_refusals_say_what_is_needed(model):
    X, y = flows(0, benign=30)
    with pytest.raises(ValueError, match="at least 38 distinct benign rows.*not 30"):
        clone(model).fit(X, y)
    with pytest.raises(ValueError, match="distinct benign rows.*not 0"):
        clone(model).fit(X[y], y[y])
    with pytest.raises(ValueError, match="y must be 0 for benign and 1 for an attack, not -1"):
        clone(model).fit(X, np.where(y, -1, 1))


def test_a_benign_row_s_domain_is_ignored():
    X, y = flows(0)
    families = np.resize(["scan", "flood"], len(X)).astype(object)
    scores = [
        clone(QUICK[0]).fit(X, y, domains).decision_function(X)
        for domains in (families, np.where(y, families, None), np.where(y, families, "Benign"))
    ]
    np.testing.assert_array_equal(scores[0], scores[1])
    np.testing.assert_array_equal(scores[0], scores[2])


def test_a_flood_does_not_crowd_out_a_small_family():
    rng = np.random.default_rng(0)
    attacks, families = rng.normal(size=(30_100, 2)), np.repeat([0, 1], [30_000, 100])
    attacks[families == 1] += 1000
    crosses, _ = synthetic_attacks(rng.normal(size=(300, 2)), attacks, families, rng)
    assert (crosses > 100).any(
        axis=1
    ).mean() > 0.03  # a 300th of the rows, and a 19th of the donors


def test_benign_rows_alone_catch_and_explain_a_broken_relation():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(2300, 5)), columns=["sent", "received", *"abc"])
    rows["received"] = rows["sent"] + 0.05 * rows["received"]
    odd = rows[2000:].assign(received=-rows["received"]).query("abs(sent) > 0.7")
    model = Detector(trees=60, random_state=0).fit(rows[:2000])
    assert model.predict(odd).mean() > 0.9
    assert np.mean([set(r) == {"sent", "received"} for r in model.explain(odd, top=2)]) > 0.9


def traffic(n, seed=0, shift=(0, 0, 0, 0, 0)):
    return np.exp(np.random.default_rng([seed, n]).normal(np.add(shift, 6), 0.5, (n, 5)))


FLOOD, THEFT, NEW_SITE = (4, 4, 0, 0, 0), (0, 0, 0, 4, 4), (2, 2, -2, 0, 0)


def with_floods(benign):
    return np.r_[benign, traffic(400, shift=FLOOD)], np.arange(len(benign) + 400) >= len(benign)


def dirty(shift, site=(0, 0, 0, 0, 0)):
    """3,000 rows, of which every fiftieth is an attack."""
    rows = traffic(3000, shift=site)
    rows[::50] = traffic(60, shift=np.add(shift, site))
    return rows


def recall_at_1pct(model, attacks, benign):
    return np.mean(
        model.decision_function(attacks) > np.quantile(model.decision_function(benign), 0.99)
    )


@pytest.mark.parametrize("attacks", [False, True])
def test_a_group_among_unlabelled_rows_is_set_aside(attacks):
    X, y = with_floods(dirty(THEFT)) if attacks else (dirty(THEFT), None)
    model = Detector(trees=40, random_state=0).fit(X, y, unlabelled=attacks or None)
    assert set(range(0, 3000, 50)) <= set(model.set_aside_) and len(model.set_aside_) < 66
    assert model.predict(traffic(300, 1, THEFT)).mean() > 0.95
    assert 0.003 < model.predict(traffic(5000, 1)).mean() < 0.016
    assert model.rate_with_suspects_ == pytest.approx(0.03, abs=0.002)


def test_a_group_that_is_labelled_benign_counts_and_hides_no_attack():
    model = Detector(trees=40, random_state=0).fit(*with_floods(dirty(THEFT)))
    assert len(model.suspects_) >= 60 and not len(model.set_aside_)
    rate = 0.98 * model.predict(traffic(5000, 1)).mean()
    assert rate + 0.02 * model.predict(traffic(500, 1, THEFT)).mean() < 0.015
    assert model.predict(traffic(300, 1, FLOOD)).mean() > 0.95
    assert recall_at_1pct(model, traffic(300, 1, THEFT), traffic(5000, 1)) > 0.9


def test_clean_rows_have_no_suspects_and_bad_marks_are_refused():
    assert not len(Detector(trees=2, random_state=0).fit(traffic(3000)).suspects_)
    with pytest.raises(ValueError, match="each of the 300 rows"):
        Detector().fit(traffic(300), unlabelled=[True])


@pytest.mark.parametrize(
    "site", [traffic(300, 2, NEW_SITE), dirty(THEFT, NEW_SITE)], ids=["few", "dirty"]
)
def test_calibrate_learns_a_new_site_and_keeps_the_attacks(site):
    model = Detector(trees=40, random_state=0).fit(*with_floods(traffic(2000)))
    later, flood, near = (
        traffic(5000, 3, NEW_SITE),
        traffic(300, 3, FLOOD),
        traffic(300, 3, (2, 2, 1, 0, 0)),
    )
    moved = copy.deepcopy(model).calibrate(site, threshold_only=True)
    assert (moved.decision_function(later) == model.decision_function(later)).all()
    assert model.predict(later).mean() > 0.5 > moved.predict(later).mean()

    model.calibrate(site)
    assert model.predict(later).mean() < 0.025
    assert model.predict(flood).mean() > 0.95 and model.predict(near).mean() > 0.75
    assert model.nearest_family(flood).count("attack") > 270


def test_a_refused_calibration_changes_nothing():
    model = Detector(trees=2, random_state=0).fit(traffic(500))
    before = joblib.hash(model)
    with pytest.raises(ValueError, match="at least 999 benign rows"):
        model.calibrate(traffic(500, 1), 0.001)
    assert joblib.hash(model) == before


def share_of_alarms_removed(model, rows, benign, columns):
    """By giving each row the values of a benign row in its `columns`."""
    changed = rows.copy()
    for row, other, own in zip(changed, benign, columns, strict=False):
        row[own] = other[own]
    return 1 - model.predict(changed).mean()


def test_putting_back_the_named_columns_removes_more_alarms_than_random_ones():
    model = Detector(trees=40, random_state=0).fit(*with_floods(traffic(2000)))
    rows = np.r_[traffic(100, 1, FLOOD), traffic(100, 1, THEFT)]
    rows, rng = rows[model.predict(rows) == 1], np.random.default_rng(0)
    named = [[int(name[1:]) for name in names] for names in model.explain(rows, top=2)]
    random = [rng.choice(5, 2, replace=False) for _ in rows]
    removed = [share_of_alarms_removed(model, rows, traffic(200), each) for each in (named, random)]
    assert removed[0] > 0.9 and removed[1] < 0.25


def test_real_rows_an_unseen_flood_that_plain_trees_miss(shared):
    dataset = load_dataset("cicids2018", shared / "data")
    split = leave_out(Splitter(dataset, 100), "LOIC")
    found = {
        (name, record["domain"], record["metric"]): record["value"]
        for name in ("Detector", HISTOGRAM)
        for record in run_trials(study_rows(dataset), [Trial(entry(name), {}, split)], {}, measure)
    }
    recall = found["Detector", "LOIC", "recall_at_1pct"]
    assert recall > 0.8 and recall > found[HISTOGRAM, "LOIC", "recall_at_1pct"]
    assert found["Detector", "Benign", "false_alarm_rate"] < 0.025
