"""What `domgen evaluate` tests on and recommends, and that a held-out domain has no say."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import domgen
from domgen.data.ingest.gather import gather
from domgen.data.ingest.roles import Roles
from domgen.data.ingest.sampling import open_tables
from domgen.study.protocols.families import Splitter, leave_out
from domgen.study.scores import where
from domgen.study.table_study import domain_splits

SMALL = {"quick": True, "seeds": 1, "tune": False, "workers": 1, "progress": False}
DETECT = {"label": "Label", "benign": "Benign"}

pytestmark = pytest.mark.usefixtures("cli")  # for its empty folder


def flows(sizes, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.repeat(list(sizes), list(sizes.values()))
    values = rng.normal(2.0 * (labels != "Benign")[:, None], 1, (len(labels), 3)).round(4)
    service = rng.choice(["http", "dns"], len(labels))
    return pd.DataFrame(values, columns=list("abc")).assign(service=service, Label=labels)


def test_runs_of_near_equal_flows_do_not_flatter_the_false_alarm_rate():
    benign = flows({"Benign": 150}).loc[np.repeat(range(150), 20)]
    benign[list("abc")] += np.random.default_rng(1).normal(0, 0.001, (3000, 3))
    pd.concat([benign, flows({"Flood": 200, "Scan": 200}, 1)]).to_csv("all.csv", index=False)
    dataset = gather(open_tables("all.csv"), Roles("Label", ["Benign"]), None).dataset
    split = leave_out(Splitter(dataset, 0), "Scan")
    shared_runs = set(split.train // 20) & set(split.test["Benign"] // 20)
    assert len(shared_runs) < 20  # of 150: only those that a cut falls in
    scores = domgen.evaluate("all.csv", methods="BenignOnly", **DETECT, **SMALL).scores
    assert where(scores, metric="false_alarm_rate")["value"].max() < 0.06


@pytest.mark.parametrize(
    "column",
    [
        lambda n: [f"app{i % 40}" for i in range(n)],  # crowds out the other values
        lambda n: [f"id{i}" for i in range(n)],  # looks like an identifier
        lambda n: ["hTTp", "HttP"] * (n // 2),  # makes letter case matter
    ],
)
@pytest.mark.parametrize("kind", ["flows", "table"])
def test_a_held_out_domain_changes_no_feature(kind, column):
    known = flows({"Benign": 300, "Flood": 100}).assign(site="north")
    found = []
    for change in ({}, {"service": column(1200), "a": 1.7e12 + np.arange(1200.0)}):
        new = flows({"Scan": 1200}, 1).assign(site="south", **change)
        pd.concat([new, known]).to_csv("all.csv", index=False)
        roles = Roles("Label", ["Benign"] * (kind == "flows"), domain="site")
        dataset = gather(open_tables("all.csv"), roles, None).dataset
        if kind == "flows":
            split = leave_out(Splitter(dataset, 0), "south")
        else:
            (split,) = domain_splits(dataset, "south", [0], 1000)
        found.append((split.features, split.train.tolist()))
    assert found[0] == found[1]
    assert found[0][0].names == ["a", "b", "c", "service=dns", "service=http"]
    assert list(dataset.X) != found[0][0].names  # all the rows together would choose otherwise


def test_a_coarse_sensor_scores_as_fit_and_predict_do(make_readings):
    table = make_readings().drop(columns="time")
    table[["ax", "ay", "az"]] = (table[["ax", "ay", "az"]] / 3).round()
    table.to_csv("all.csv", index=False)
    task = {"label": "activity", "domain": "person", "window": 20}
    scores = domgen.evaluate("all.csv", methods="WindowClassifier", **task, **SMALL).scores
    said = where(scores, held_out="cy", level="window", metric="accuracy")
    table.query("person != 'cy'").to_csv("train.csv", index=False)
    table.query("person == 'cy'").to_csv("test.csv", index=False)
    true = domgen.predict(domgen.fit("train.csv", **task), "test.csv").metrics["accuracy"]
    assert said["n"].tolist() == [30] and said["value"].item() == pytest.approx(true)


def test_a_coarse_table_is_tested_on_all_its_rows():
    answers = np.random.default_rng(0).integers(2, size=(900, 4))
    table = pd.DataFrame(answers, columns=list("pqrs")).assign(site=np.resize(list("abc"), 900))
    table.assign(ill=answers[:, 0] & answers[:, 1]).to_csv("all.csv", index=False)
    found = domgen.evaluate("all.csv", label="ill", domain="site", methods="BoostedTrees", **SMALL)
    scores = where(found.scores, role="unseen", metric="accuracy")
    assert scores["n"].tolist() == [300] * 3 and scores["value"].tolist() == [1] * 3


def test_the_files_of_one_family_are_held_out_together():
    Path("data").mkdir()
    for seed, name in enumerate(["Benign", "flood-syn", "flood-udp", "scan1", "scan2"]):
        rows = flows({name: 600 if name == "Benign" else 100}, seed)
        rows.drop(columns="Label").to_csv(f"data/{name}.csv", index=False)
    options = {"label": "@file", "benign": "Benign", "methods": "BenignOnly", **SMALL}
    assert set(domgen.evaluate("data", **options).scores["held_out"]) == {"flood", "scan"}
    assert domgen.evaluate("data", domain="@file", **options).scores["held_out"].nunique() == 4


def test_five_distinct_rows_are_too_few_to_tell():
    table = flows({"Benign": 600, "Flood": 5, "Scan": 5})
    pd.concat([table, *[table[600:]] * 100]).to_csv("all.csv", index=False)
    results = domgen.evaluate("all.csv", methods="BenignOnly", **DETECT, **SMALL)
    assert "too few rows to tell" in results.finding and "%" not in results.finding
    assert "Use" not in results.recommendation


def test_a_model_that_catches_nothing_is_not_recommended(kept):
    results = domgen.evaluate(kept / "flows.csv", methods="BoostedTrees", **DETECT, **SMALL)
    assert results.recommendation.startswith("No method can be recommended")
