"""`domgen evaluate` reports what `fit` and `predict` deliver on the same rows.

Each case draws its own file: the sizes, the noise, the gaps, the repeats and a text column.
"""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score, roc_auc_score

import domgen
from domgen.data.ingest.gather import gather
from domgen.data.ingest.roles import Roles
from domgen.data.ingest.sampling import open_tables
from domgen.study.protocols.families import QUICK, Splitter, leave_out
from domgen.study.scores import where
from domgen.study.table_study import domain_splits

pytestmark = pytest.mark.usefixtures("cli")  # for its empty folder
SMALL = {"quick": True, "seeds": 1, "tune": False, "workers": 1, "progress": False}


def drawn(rng, labels):
    """Overlapping classes in 3 to 5 columns, with gaps."""
    codes, width = pd.factorize(labels)[0], rng.integers(3, 6)
    centres = rng.normal(size=(codes.max() + 1, width)) * rng.uniform(0.5, 1)
    values = (centres[codes] + rng.normal(size=(len(labels), width))).round(4)
    values[rng.random(values.shape) < rng.uniform(0, 0.03)] = np.nan
    return pd.DataFrame(values).add_prefix("c").assign(label=labels)


def with_text_and_repeats(rng, table):
    table = table.assign(service=rng.choice(["http", "dns", "ssh"], len(table)))
    return table.iloc[rng.integers(len(table), size=len(table) * 3 // 2)].reset_index(drop=True)


def evaluated(table, method, task):
    """The scores of `evaluate`, and the data set that it read."""
    table.to_csv("all.csv", index=False)
    scores = domgen.evaluate("all.csv", methods=method, **task, **SMALL).scores
    roles = Roles(**task | {"benign": [task["benign"]] if "benign" in task else []})
    return scores, gather(open_tables("all.csv"), roles, None).dataset


def delivered(train, test, method, task, **settings):
    """The rows that `predict` writes for `test`, after `fit` on `train`."""
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    smaller = {"steps": 100, "landmarks": 200, "exemplars": 100, "n_components": 50}
    known = getattr(domgen, method)().get_params()
    settings = {name: smaller[name] for name in smaller if name in known} | settings
    model = domgen.fit("train.csv", method=method, settings=settings, **task)
    return domgen.predict(model, "test.csv").table


@pytest.mark.parametrize(
    ("seed", "method"), list(enumerate(["Detector", "BenignOnly", "BoostedTrees", "CORAL"]))
)
def test_flows(seed, method):
    rng, task = np.random.default_rng(seed), {"label": "label", "benign": "Benign"}
    sizes = rng.integers([800, 150, 150], [1100, 300, 300])
    table = drawn(rng, np.repeat(["Benign", "Flood", "Scan"], sizes))
    table.loc[table["label"] != "Benign", ["c0", "c1"]] += 3
    table = with_text_and_repeats(rng, table)
    scores, dataset = evaluated(table, method, task)
    said = where(scores, held_out="Scan").set_index(["domain", "metric"])["value"]

    split = leave_out(Splitter(dataset, 0, QUICK), "Scan")
    test = table.iloc[np.concatenate(list(split.test.values()))]
    given = delivered(table.iloc[split.train], test, method, task)
    attack, alarm = (test["label"] == "Scan").to_numpy(), given["prediction"] == "Attack"
    assert said["Benign", "false_alarm_rate"] == pytest.approx(alarm[~attack].mean())
    assert said["Scan", "accuracy"] == pytest.approx(alarm[attack].mean())
    assert 0.6 < said["Scan", "auroc"] < 1
    assert said["Scan", "auroc"] == pytest.approx(roc_auc_score(attack, given["score"]), abs=1e-4)


@pytest.mark.parametrize(("seed", "method"), list(enumerate(["BoostedTrees", "MMDAE", "DMTAE"])))
def test_tables(seed, method):
    rng, task = np.random.default_rng(seed), {"label": "label", "domain": "site"}
    table = drawn(rng, rng.choice(list("uvw")[: 2 + seed % 2], rng.integers(600, 900)))
    table = with_text_and_repeats(rng, table.assign(site=rng.choice(list("abc"), len(table))))
    scores, dataset = evaluated(table, method, task)
    said = where(scores, held_out="c", role="unseen").set_index("metric")["value"]

    (split,) = domain_splits(dataset, "c", [0], 1500)
    test = table.iloc[split.test["c"]]
    given = delivered(table.iloc[split.train], test, method, task)["prediction"]
    assert 0.4 < said["accuracy"] == pytest.approx(accuracy_score(test["label"], given))
    assert (
        1
        > said["balanced_accuracy"]
        == pytest.approx(balanced_accuracy_score(test["label"], given))
    )


@pytest.mark.parametrize(
    ("seed", "method", "variant", "settings"),
    [
        (0, "WindowClassifier", "", {}),
        (1, "ESRand", "1nn", {"width": 2.0}),
        (2, "DICA", "1nn", {"head": "1nn"}),
        (3, "DICA", "svm", {}),
        (4, "UndoBias", "", {}),
    ],
)
def test_recordings(seed, method, variant, settings, monkeypatch):
    rng = np.random.default_rng(seed)
    task = {"label": "label", "domain": "person", "window": (window := int(rng.integers(3, 6)))}
    lengths = rng.integers(120, 200, size=9)  # so some windows hold two activities
    table = drawn(rng, np.repeat(np.tile(["lie", "sit", "run"], 3), lengths))
    table["person"] = np.repeat(np.repeat(["ann", "bob", "cy"], 3), lengths)
    monkeypatch.setattr("domgen.study.recording_study.THINNING", 1)  # fit is given every row
    scores = evaluated(table, method, task)[0]
    said = where(scores, held_out="cy", variant=variant, level="window", metric="accuracy")

    test = table.query("person == 'cy'")
    given = delivered(table.query("person != 'cy'"), test, method, task, **settings)["prediction"]
    windows = test.assign(given=given.to_numpy()).groupby(
        domgen.cut_windows(window, test["person"])
    )
    right = windows["given"].first() == windows["label"].agg(lambda labels: labels.mode()[0])
    assert said["n"].item() == len(right) and 1 / 3 < said["value"].item() < 1
    assert said["value"].item() == pytest.approx(right.mean())
