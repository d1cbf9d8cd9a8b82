"""`domgen predict` and `domgen calibrate`."""

from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import domgen
from domgen.app.predict import whole_windows
from domgen.data import reader
from domgen.data.ingest.labels import Tag
from domgen.data.ingest.sampling import open_tables


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(reader, "BLOCK_BYTES", 3000)


def test_one_row_out_for_each_row_in(cli, kept, make_flows, small_batches):
    flows = make_flows(300, seed=1).assign(serial=range(300))
    flows.loc[5, "Flow Byts/s"], flows.loc[6, "Idle Mean"], flows.loc[7, "Protocol"] = (
        np.inf,
        np.nan,
        "GRE",
    )
    flows.to_csv("a.csv", index=False)
    outcome = cli("predict", kept / "flows.model", "a.csv a.csv --keep @file,serial")
    rows, model = outcome.rows(), domgen.load(kept / "flows.model")
    assert list(rows) == ["file", "serial", "prediction", "score", "p_value"]
    assert rows["serial"].tolist() == list(range(300))
    np.testing.assert_allclose(rows["score"], model.decision_function(flows), rtol=1e-5, atol=1e-6)
    alarms = rows["prediction"] == "Attack"
    assert alarms.equals(rows["p_value"] <= 0.01)
    assert f"recall {alarms[flows['Label'] != 'Benign'].mean():.4f}" in outcome.err


def test_columns_are_matched_by_name(cli, refused, kept, make_flows):
    flows, model = make_flows(100, seed=1), kept / "flows.model"
    flows.to_csv("a.csv", index=False)
    long = {"Flow Byts/s": " Flow Bytes/s", "Tot Fwd Pkts": "TOTAL_FWD_PACKETS"}
    other = flows.rename(columns=long).drop(columns=["Label", "Src IP"]).assign(extra="x")
    other.iloc[:, ::-1].to_csv("b.csv", sep=";", decimal=",", index=False)
    assert cli("predict", model, "a.csv").rows().equals(cli("predict", model, "b.csv").rows())
    flows.drop(columns="Idle Mean").to_csv("c.csv", index=False)
    assert "c.csv has no column 'Idle Mean'" in refused("predict", model, "a.csv c.csv")
    flows.assign(Protocol=6).to_csv("d.csv", index=False)
    assert "where the model knows 'tcp'" in refused("predict", model, "d.csv")


def test_the_three_cicflowmeter_spellings_share_a_model(cli, shared):
    formats = shared / "formats"
    cli(
        "fit",
        formats / "cicids2018-long-names",
        "--label Label --benign Benign --method BoostedTrees --set trees=10 -o m",
    )
    result = domgen.predict("m", [formats / "cicids2018-80", formats / "cicids2018-snake-case"])
    alarms = result.by_label.set_index("label")["alarms"]
    assert alarms["SSH-Bruteforce"] > 0.8 and alarms["Benign"] < 0.1


def test_text_stays_text_in_csv_and_is_untouched_in_parquet(cli, make_flows):
    flows = make_flows().replace({"DoS": "=cmd()", "Scan": "-1"})
    flows.assign(**{"@note": "+A1", "delta": -2.5, "agent": "007", "score": 3}).to_csv(
        "a.csv", index=False
    )
    cli("fit a.csv --label Label --method UndoBias -o m")
    keep = "--keep @note,delta,agent,score"
    lines = cli("predict m a.csv", keep).out.splitlines()
    assert lines[0] == "'@note,delta,agent,input_score,prediction,score"
    assert {line.rpartition(",")[0] for line in lines[1:]} == {
        f"'+A1,-2.5,007,3,{label}" for label in ("'=cmd()", "-1", "Bot", "Benign")
    }
    cli("predict m a.csv -o out.parquet", keep)
    rows = pd.read_parquet("out.parquet")
    assert rows.iloc[0, :4].tolist() == ["+A1", -2.5, "007", 3] and "=cmd()" in set(
        rows["prediction"]
    )


def test_explain_names_the_column_behind_an_alarm(cli, refused, kept, make_flows):
    make_flows(200, seed=1).to_csv("a.csv", index=False)
    rows = cli("predict", kept / "flows.model", "a.csv --explain --keep Label").rows()
    assert (rows.query("prediction == 'Benign'")["explanation"] == "").all()
    assert rows.query("Label == 'Scan'")["explanation"].str.startswith("Tot Fwd Pkts").mean() > 0.8
    assert "Detector" in refused(
        "predict", kept / "readings.model", kept / "readings.csv", "--explain"
    )


def test_scores_on_training_rows_say_so_and_odd_labels_lose_no_prediction(cli, kept, make_flows):
    assert "flatter the model" in cli("predict", kept / "flows.model", kept / "flows.csv").err
    make_flows(1200).assign(Label=range(1200)).to_csv("a.csv", index=False)
    outcome = cli("predict", kept / "flows.model", "a.csv")
    assert len(outcome.rows()) == 1200 and "Not scored" in outcome.err


def test_a_cut_off_last_line_is_reported(cli, kept, make_flows):
    Path("a.csv").write_text(make_flows(50).to_csv(index=False)[:-40])
    outcome = cli("predict", kept / "flows.model", "a.csv")
    assert len(outcome.rows()) == 49 and "cut-off last line (a.csv, line 51)" in outcome.err


def test_windows_ignore_labels_and_batches_but_not_people_or_files(
    cli, kept, make_readings, monkeypatch
):
    readings, model = make_readings(("di", "ed"), seed=1)[7:], kept / "readings.model"
    readings.to_csv("a.csv", index=False)
    readings.drop(columns="activity").to_csv("b.csv", index=False)
    whole = cli("predict", model, "a.csv").rows()
    assert (whole["prediction"] == readings["activity"].to_numpy()).mean() > 0.9
    assert whole["window"].tolist() == domgen.cut_windows(20, readings["person"]).tolist()
    assert whole["prediction"].tolist() == domgen.load(model).predict(readings).tolist()

    monkeypatch.setattr(reader, "BLOCK_BYTES", 5000)
    pd.testing.assert_frame_equal(cli("predict", model, "b.csv").rows(), whole, rtol=1e-4)
    readings[:30].to_csv("c.csv", index=False)
    readings[30:60].to_csv("d.csv", index=False)
    assert (
        cli("predict", model, "c.csv d.csv").rows().groupby("window").size().tolist()
        == [20, 10] * 2
    )


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(
    runs=st.lists(st.integers(1, 40), min_size=1, max_size=5),
    length=st.integers(2, 12),
    step=st.integers(1, 30),
)
def test_any_batches_give_the_same_windows(tmp_path_factory, runs, length, step):
    people = np.repeat([f"p{i}" for i in range(len(runs))], runs)
    path = tmp_path_factory.getbasetemp() / "runs.csv"
    pd.DataFrame({"x": range(len(people)), "person": people}).to_csv(path, index=False)
    (table,) = open_tables(path)
    whole = table.read(["x"], ["person"])
    parts = zip(whole.numbers.iter_slices(step), whole.text.iter_slices(step), strict=True)
    batches = (reader.Batch(numbers, text, len(numbers)) for numbers, text in parts)
    sizes, seen = [], []
    for batch, ids in whole_windows(batches, length, Tag("person", table)):
        sizes += np.bincount(ids).tolist()
        seen += batch.numbers["x"].to_list()
    assert sizes == np.bincount(domgen.cut_windows(length, people)).tolist()
    assert seen == list(range(len(people)))


def test_people_who_alternate_are_refused(refused, kept, make_readings):
    make_readings().sample(frac=1, random_state=0).to_csv("a.csv", index=False)
    assert "Sort the rows" in refused("predict", kept / "readings.model", "a.csv")


def test_an_estimator_saved_from_python_can_predict(cli, refused, make_readings):
    readings = make_readings()
    readings.to_csv("a.csv", index=False)
    X, y = readings[["ax", "ay"]], readings["activity"]
    domgen.save(estimator := domgen.UndoBias().fit(X, y), "named")
    assert cli("predict named a.csv").rows()["prediction"].tolist() == estimator.predict(X).tolist()
    domgen.save(domgen.UndoBias().fit(X.to_numpy(), y), "bare")
    assert "no column names" in refused("predict bare a.csv")
    assert "not a domgen model" in refused("predict a.csv named")


def test_calibrate_restores_the_rate_at_a_new_site(cli, kept, make_flows):
    cli("fit", kept / "flows.csv", "--label Label --benign Benign --method BenignOnly -o old")
    make_flows(3000, seed=1, shift=2).to_csv("site.csv", index=False)
    make_flows(3000, seed=2, shift=2).to_csv("later.csv", index=False)
    printed = cli("calibrate old site.csv -o new --false-alarm-rate 0.05").out
    assert "1,500 benign rows" in printed and "not labelled benign: 1,500" in printed
    old, new = (domgen.predict(name, "later.csv") for name in ("old", "new"))
    assert old.metrics["false_alarm_rate"] > 0.2 and 0.03 < new.metrics["false_alarm_rate"] < 0.07
    assert old.table["score"].equals(new.table["score"])


def test_calibrate_leaves_the_model_that_it_was_given(cli, kept, make_flows):
    make_flows(families=(), seed=3).drop(columns="Label").to_csv("site.csv", index=False)
    model = domgen.load(kept / "flows.model")
    before = joblib.hash(model)
    assert joblib.hash(domgen.calibrate(model, "site.csv")) != before == joblib.hash(model)


def test_what_calibrate_refuses(refused, kept, make_flows):
    model = kept / "flows.model"
    make_flows(50, seed=1, families=()).to_csv("few.csv", index=False)
    make_flows(seed=1).replace("Benign", "fine").to_csv("other.csv", index=False)
    assert "at least 99 benign rows, not 50" in refused("calibrate", model, "few.csv -o m")
    assert "'fine'" in refused("calibrate", model, "other.csv -o m")
    assert "trained on" in refused("calibrate", model, kept / "flows.csv", "-o m")
    assert "no threshold" in refused("calibrate", kept / "readings.model", "few.csv -o m")
    assert not Path("m").exists()
