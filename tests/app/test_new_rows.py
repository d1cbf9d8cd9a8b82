"""Files that are unlike the training rows, and rows that must not calibrate a detector."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import domgen

KINDS = {"Benign": (2.5, 9), "Flood": (7, 3), "Scan": (-2, 4)}


def flows(n, label="Benign", seed=0):
    rng = np.random.default_rng([seed, len(label)])
    packets, gap = (np.ceil(rng.lognormal(mean, 0.7, n)) for mean in KINDS[label])
    size = rng.lognormal(6, 0.3, n)
    columns = {"duration": packets * gap, "packets": packets, "bytes": (packets * size).round()}
    service = rng.choice(["http", "dns", "ssh"], n)
    return pd.DataFrame(columns).assign(size=size.round(2), service=service, Label=label)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "train.csv"
    pd.concat([flows(1500), flows(300, "Flood")]).to_csv(path, index=False)
    options = {"label": "Label", "benign": "Benign", "settings": {"trees": 30}}
    domgen.fit(path, output=path.with_name("m"), **options)
    return path.with_name("m")


def test_a_certain_change_of_unit_is_undone(cli, model):
    new = flows(400, seed=1)
    new.to_csv("a.csv", index=False)
    in_seconds = new.assign(duration=new["duration"] / 1e6)
    in_seconds.to_csv("b.csv", index=False)
    same, converted = (cli("predict", model, name) for name in ("a.csv", "b.csv"))
    assert converted.out == same.out and "'duration' had another unit" in converted.err
    loaded = domgen.load(model)
    assert (loaded.decision_function(in_seconds) == loaded.decision_function(new)).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"bytes": np.nan}, "'bytes' is empty in 100% of the rows, and was in 0%"),
        ({"service": None}, "'service' is empty"),
        ({"bytes": lambda t: t["bytes"] / 1024}, "'bytes' held whole numbers around"),
        ({"duration": lambda t: t["duration"] // 1000}, "'duration' held whole numbers"),
        ({"size": lambda t: t["size"] * 1000}, "'size' held numbers around"),
    ],
)
def test_a_faulty_export_stops_before_any_row_is_written(cli, refused, model, change, message):
    flows(400, seed=1).to_csv("good.csv", index=False)
    (faulty := flows(400, seed=2).assign(**change)).to_csv("bad.csv", index=False)
    assert message in refused("predict", model, "good.csv bad.csv")
    assert message in refused("calibrate", model, "bad.csv -o new")
    assert len(cli("predict", model, "bad.csv --no-check").rows()) == 400
    with pytest.raises(domgen.DomgenError, match="unlike the training rows"):
        domgen.load(model).predict(faulty)


def test_attacks_alone_are_scored_and_so_is_a_fault_after_the_start(cli, model):
    scan = flows(400, "Scan", 1).assign(duration=np.nan, service=None)
    for attacks in (scan, flows(400, "Flood", 1)):
        attacks.to_csv("a.csv", index=False)
        assert (cli("predict", model, "a.csv").rows()["prediction"] == "Attack").mean() > 0.8
    pd.concat([flows(2000, seed=1), flows(3000).assign(bytes=np.nan)]).to_csv("a.csv", index=False)
    assert len(cli("predict", model, "a.csv").rows()) == 5000


def test_the_profile_holds_no_training_row(model):
    sizes = {array.shape for array in vars(domgen.load(model).profile).values()}
    assert max(max(shape) for shape in sizes) < 50


def test_a_score_that_is_not_a_number_is_never_benign(model, monkeypatch, tmp_path):
    flows(30).to_csv(tmp_path / "a.csv", index=False)
    monkeypatch.setattr(domgen.Detector, "_score", lambda _, rows: np.full(len(rows), np.nan))
    assert domgen.predict(model, tmp_path / "a.csv").counts == {"Attack": 30}

    rows = pd.concat([flows(50), flows(50, "Flood")])
    classifier = domgen.UndoBias().fit(rows[["packets"]], rows["Label"])
    classifier.coef_ = classifier.coef_ * np.nan
    assert domgen.predict(classifier, tmp_path / "a.csv").counts == {"unknown": 30}


def test_a_header_alone_gives_an_empty_result(cli, model):
    flows(30).to_csv("rows.csv", index=False)
    flows(0).to_csv("none.csv", index=False)
    options = "--explain --keep service"
    header = cli("predict", model, "rows.csv", options).out.splitlines(keepends=True)[0]
    outcome = cli("predict", model, "none.csv", options)
    assert (outcome.status, outcome.out) == (0, header) and "Predicted 0 rows." in outcome.err
    assert cli("predict", model, "none.csv -o out.parquet").status == 0
    assert list(pd.read_parquet("out.parquet")) == ["prediction", "score", "p_value"]


@pytest.mark.parametrize("column", ["Class", "verdict"])
def test_calibrate_finds_the_labels_under_another_name(cli, model, column):
    site = pd.concat([flows(1200, seed=1), flows(300, "Flood", 1)])
    site.to_csv("a.csv", index=False)
    site.rename(columns={"Label": column}).to_csv("b.csv", index=False)
    named, renamed = (domgen.calibrate(model, name).estimator for name in ("a.csv", "b.csv"))
    assert len(renamed.calibration_) == 1200 and renamed.threshold_ == named.threshold_


def test_calibrate_refuses_attacks_that_nothing_labels(cli, refused, model):
    site = pd.concat([flows(1200, seed=1), flows(300, "Flood", 1)])
    site.drop(columns="Label").to_csv("bare.csv", index=False)
    site.assign(target=(site.pop("Label") == "Flood") * 1).to_csv("coded.csv", index=False)
    assert "seem to include attacks" in refused("calibrate", model, "bare.csv -o new")
    assert "'target' may hold them" in refused("calibrate", model, "coded.csv -o new")
    assert not Path("new").exists()
    assert (
        "1,200 benign" in cli("calibrate", model, "coded.csv -o new --label target --benign 0").out
    )
    assert "1,500 benign" in cli("calibrate", model, "bare.csv -o new --assume-benign").out


def test_calibrate_takes_no_missing_label_for_a_benign_one(cli, model):
    site = pd.concat([flows(1200, seed=1), flows(300, "Flood", 1).assign(Label="NA")])
    site.to_csv("a.csv", index=False)
    assert "1,200 benign" in cli("calibrate", model, "a.csv -o new").out
