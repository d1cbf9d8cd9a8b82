"""Model files from every format version still open, whole. tools/keep_models.py adds to them."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import domgen
from domgen.app.model_file import FORMAT, PARTS
from domgen.methods.detector.alarms import fitted_copy
from domgen.methods.windows import WindowEstimator
from domgen.study.registry import trainable

MODELS = Path(__file__).parent / "models"
KEPT = sorted(MODELS.glob("format-*/*.model"))
each_file = pytest.mark.parametrize(
    "path", KEPT, ids=lambda path: f"{path.parent.name}/{path.stem}"
)


def test_every_storable_class_and_every_format_has_a_file():
    assert {path.parent.name for path in KEPT} == {f"format-{n + 1}" for n in range(FORMAT)}
    stored = b"".join(path.read_bytes() for path in KEPT)
    assert {name.decode() for name in re.findall(rb'"class": "(\w+)"', stored)} == {
        *PARTS,
        *trainable(),
    }


@each_file
def test_a_kept_model_gives_its_scores(path):
    expected, model = json.loads(path.with_suffix(".json").read_bytes()), domgen.load(path)
    rows, close = path.with_name("rows.csv"), {"rtol": 1e-3, "atol": 1e-4}
    assert str(model) == expected["account"]
    table = domgen.predict(model, rows, explain="explanation" in expected["table"]).table.fillna("")
    pd.testing.assert_frame_equal(
        table, pd.DataFrame(expected["table"]), check_dtype=False, **close
    )
    X = model.prepare(pd.read_csv(rows))[:4]
    if hasattr(model.estimator, "single_rows"):
        model.estimator.set_params(single_rows=True)
    for output, values in expected["first_rows"].items():
        np.testing.assert_allclose(getattr(model.estimator, output)(X), values, **close)
    if model.detects:
        assert len(domgen.calibrate(model, rows).estimator.calibration_) == 10


@each_file
def test_the_same_model_trained_today_comes_back_exactly(path, tmp_path):
    kept = domgen.load(path)
    rows = pd.read_csv(path.with_name("train.csv"))
    X, y = kept.prepare(rows), (rows["kind"] != "calm") if kept.detects else rows["kind"]
    windows = {"windows": np.arange(len(X)) // 10}
    fitted = fitted_copy(kept.estimator, X, y, domains=rows["site"], **windows)
    domgen.save(fitted, tmp_path / "model")
    loaded = domgen.load(tmp_path / "model")
    ids = windows if isinstance(fitted, WindowEstimator) else {}
    assert (loaded.decision_function(X, **ids) == fitted.decision_function(X, **ids)).all()
    assert (loaded.predict(X, **ids) == fitted.predict(X, **ids)).all()


def test_a_detector_of_format_1_moves_only_its_threshold_until_it_is_fitted_again(tmp_path):
    path, rows = MODELS / "format-1/Detector.model", MODELS / "format-1/train.csv"
    site = pd.read_csv(rows).assign(c=lambda table: table["c"] + 1)
    site.to_csv(tmp_path / "site.csv", index=False)
    moved = domgen.calibrate(path, tmp_path / "site.csv", output=tmp_path / "moved")
    assert "it needs a new `domgen fit`" in str(moved) and moved.estimator.threshold_ != 0
    old, new = (
        domgen.predict(each, rows, explain=True).table for each in (path, tmp_path / "moved")
    )
    assert old["score"].equals(new["score"])

    detector, X = moved.estimator, moved.prepare(site)
    assert isinstance(detector, domgen.Detector)
    assert list(detector.evidence(X)) == ["trees", "distance", "rarity", "excess"]
    fresh = domgen.Detector(**detector.get_params()).fit(X, site["kind"] != "calm")
    assert type(detector.fit(X, site["kind"] != "calm")) is domgen.Detector
    assert (detector.decision_function(X) == fresh.decision_function(X)).all()


@pytest.mark.parametrize(
    "labels",
    [[7, -2], [0.0, 1.0], [False, True], ["null", "ü\n"], np.array(["a", "b"], dtype=object)],
)
def test_labels_keep_their_type(labels, tmp_path):
    X, y = np.arange(8.0)[:, None], np.repeat(labels, 4)
    days = np.array(["2024-01-01", "2024-01-02"] * 4, dtype="datetime64[D]")
    domgen.save(domgen.UndoBias().fit(X, y, domains=days), tmp_path / "model")
    predicted = domgen.load(tmp_path / "model").predict(X)
    assert predicted.dtype == y.dtype and (predicted == y).all()


def test_a_model_from_a_gpu_opens_without_one(tmp_path):
    X, y = np.arange(8.0)[:, None], [0, 1] * 4
    network = domgen.PlainNetwork(steps=2, device="cpu", random_state=0).fit(X, y)
    scores = network.decision_function(X)
    domgen.save(network.set_params(device="cuda:3"), tmp_path / "model")
    loaded = domgen.load(tmp_path / "model")
    assert loaded.device == "auto" and (loaded.decision_function(X) == scores).all()
