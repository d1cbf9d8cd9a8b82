"""Dirty training traffic, a new site, drift, and evaluation by time, through the commands."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import domgen
from domgen.data import reader
from domgen.study.scores import where

LEVELS = {"Benign": (3, 6, 9), "Flood": (8, 3, 9), "Theft": (3, 11, 14)}
SMALL = "--set trees=30"


def flows(n, label="Benign", seed=0, slower=0.0):
    rng = np.random.default_rng([seed, n])
    values = rng.lognormal(np.add(LEVELS[label], [0, 0, slower]), 0.5, (n, 3)).round(2)
    table = pd.DataFrame(values, columns=["packets", "size", "gap"])
    return table.assign(src_ip=f"10.0.0.{len(label)}", Label=label)


def dirty(**options):
    """3,000 flows, of which every fiftieth is a theft."""
    table = flows(3000, **options)
    table.iloc[::50] = flows(60, "Theft", **options).to_numpy()
    return table.infer_objects()


def alarms(model, table):
    return (domgen.load(model).predict(table, check=False) == "Attack").mean()


def test_fit_sets_aside_unlabelled_suspects_and_writes_them(cli, monkeypatch):
    monkeypatch.setattr(reader, "BLOCK_BYTES", 20_000)
    table = dirty().drop(columns="Label")
    table[:1000].to_csv("a.csv", index=False)
    table[1000:].to_csv("b.csv", index=False)
    said = cli("fit a.csv b.csv -o m --suspects odd.csv", SMALL).out
    assert "60 have no label, and were set aside" in said
    assert "1% without them, and 2.98% with them" in said
    odd = pd.read_csv("odd.csv")
    assert odd["suspect_row"].tolist() == [*range(1, 1000, 50), *range(1, 2000, 50)]
    assert (
        odd["set_aside"].all() and odd["suspect_file"].tolist() == ["a.csv"] * 20 + ["b.csv"] * 40
    )
    pd.testing.assert_frame_equal(odd[table.columns], table[::50].reset_index(drop=True))
    assert alarms("m", flows(300, "Theft", 1)) > 0.95


def test_only_rows_without_a_label_are_set_aside(cli):
    table = dirty().assign(Label=np.where(np.arange(3000) < 1500, "Benign", ""))
    pd.concat([table, flows(300, "Flood")]).to_csv("a.csv", index=False)
    said = cli("fit a.csv --assume-benign -o m", SMALL).out
    assert "30 have no label" in said and "30 are taken as benign, and count" in said


def test_suspects_never_replace_a_model_or_a_user_s_file(cli, refused):
    flows(600).drop(columns="Label").to_csv("a.csv", index=False)
    Path("notes.csv").write_text("mine")
    assert "of its own" in refused("fit a.csv -o m --suspects m --overwrite")
    assert "also an input" in refused("fit a.csv -o m --suspects a.csv --overwrite")
    assert "Detector" in refused("fit a.csv -o m --suspects s.csv --method BenignOnly")
    assert cli("fit a.csv -o m --suspects notes.csv", SMALL).status == 1
    assert Path("notes.csv").read_text() == "mine"
    assert cli("fit a.csv -o m --suspects s.csv", SMALL).status == 0
    assert pd.read_csv("s.csv").shape == (0, 7)


def test_every_column_that_may_be_a_label_is_named_at_once(refused):
    words = {name: np.resize(["a", "b"], 300) for name in ("service", "state", "flags")}
    flows(300).drop(columns="Label").assign(**words).to_csv("a.csv", index=False)
    assert "'service', 'state' or 'flags' may be one" in refused("fit a.csv -o m")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("home") / "train.csv"
    pd.concat([flows(2000), flows(400, "Flood")]).to_csv(path, index=False)
    options = {"label": "Label", "benign": "Benign", "settings": {"trees": 30}}
    domgen.fit(path, output=path.with_name("m"), **options)
    path.unlink()  # calibrate must not need it
    return path.with_name("m")


def test_calibrate_relearns_from_dirty_traffic(cli, refused, model):
    dirty(seed=1, slower=3).drop(columns="Label").to_csv("site.csv", index=False)
    said = cli("calibrate", model, "site.csv -o new --suspects odd.csv").out
    assert "learnt what is normal" in said and "60 have no label" in said
    assert pd.read_csv("odd.csv")["suspect_row"].tolist() == list(range(1, 3000, 50))
    later = flows(4000, seed=2, slower=3)
    assert alarms(model, later) > 0.5 and 0.002 < alarms("new", later) < 0.02
    assert min(alarms("new", flows(300, name, 2, slower=3)) for name in ("Flood", "Theft")) > 0.9

    later.to_csv("later.csv", index=False)
    assert list(domgen.predict(model, "later.csv").moved) == ["gap"]
    assert not domgen.predict("new", "later.csv").moved
    assert "trained on site.csv" in refused("calibrate new site.csv -o again")


@pytest.mark.parametrize(
    ("rows", "option", "cause"), [(900, "--threshold-only", "as asked"), (150, "", "needs 198")]
)
def test_calibrate_says_when_only_the_threshold_moves(cli, model, rows, option, cause):
    flows(rows, seed=1, slower=1).to_csv("site.csv", index=False)
    assert cause in cli("calibrate", model, "site.csv -o new", option).out
    old, new = (domgen.predict(each, "site.csv") for each in (model, "new"))
    assert old.table["score"].equals(new.table["score"])
    assert new.metrics["false_alarm_rate"] <= 0.01 < old.metrics["false_alarm_rate"]


def test_predict_ends_with_the_drift_and_explains_with_values(cli, model):
    pd.concat([flows(1000, seed=1, slower=-1), flows(5, "Flood", 1)]).to_csv("a.csv", index=False)
    outcome = cli("predict", model, "a.csv --explain")
    rows, (share, columns) = outcome.rows(), outcome.err.splitlines()[-2:]
    assert f"{(rows['prediction'] == 'Attack').mean():.2%} of the rows. Expected: 1%" in share
    assert columns.startswith("Columns that moved most since training: 'gap' (lower in 6")
    low, high = flows(2000)["packets"].quantile([0.025, 0.975])
    for said, packets in zip(
        rows["explanation"][-5:], flows(5, "Flood", 1)["packets"], strict=True
    ):
        seen, start, end = re.search(r"packets = (\S+) \(usually (\S+) to (\S+)\)", said).groups()
        np.testing.assert_allclose(np.float64([seen, start, end]), [packets, low, high], rtol=0.02)
    assert rows["explanation"][-5:].str.endswith("; like Flood").sum() >= 4


def weeks(spelling):
    """Ten days of flows in a shuffled file. On the last two, benign traffic is slower."""
    days = [
        pd.concat([flows(200, seed=d, slower=3 * (d > 7)), flows(40, "Flood", d)])
        for d in range(10)
    ]
    table = pd.concat(days, ignore_index=True)
    when = pd.Timestamp("2024-03-08") + pd.to_timedelta(table.index // 240, "D")
    return table.assign(Timestamp=when.strftime(spelling)).sample(frac=1, random_state=0)


BY_TIME = {"label": "Label", "benign": "Benign", "by_time": True, "seeds": 1, "workers": 1}


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y %H:%M", "%m/%d/%y", "%s"])
def test_by_time_shows_when_the_false_alarms_rise(cli, spelling):
    weeks(spelling).to_csv("a.csv", index=False)
    results = domgen.evaluate("a.csv", methods="Detector", progress=False, **BY_TIME)
    rates = where(results.scores, metric="false_alarm_rate")
    assert rates["n"].tolist() == [200] * 5
    assert (rates["value"][:3] < 0.04).all() and (rates["value"][3:] > 0.5).all()
    assert (where(results.scores, metric="accuracy")["value"] > 0.9).all()
    assert "2024-03-12" in results.finding and "2024-03-16" in results.recommendation


def test_by_time_lets_later_rows_influence_nothing(cli):
    table = weeks("%Y-%m-%d")
    found = []
    for factor in (1, 1000):
        table.loc[table["Timestamp"] > "2024-03-13", "size"] *= factor
        table.to_csv("a.csv", index=False)
        scores = domgen.evaluate("a.csv", methods="Detector,BoostedTrees", **BY_TIME).scores
        found.append(where(scores, domain="Period 1").reset_index(drop=True))
    pd.testing.assert_frame_equal(*found)


def test_by_time_without_times_or_attacks_and_what_it_refuses(cli, refused):
    flows(1000).drop(columns="Label").to_csv("a.csv", index=False)
    outcome = cli("evaluate a.csv --by-time --seeds 1 --workers 1")
    assert "row's number" in outcome.err and "flows up to 500" in outcome.out
    flows(300).assign(Timestamp="2024-03-08").to_csv("b.csv", index=False)
    assert "too few rows" in cli("evaluate b.csv --benign Benign --by-time").err
    assert "not a time" in refused("evaluate b.csv --benign Benign --time src_ip")
    assert "--benign" in refused("evaluate b.csv --label Label --domain src_ip --by-time")
