"""The ablations measure what they say."""

import numpy as np

from domgen import Detector, load_dataset
from domgen.data.ingest.families import BENIGN
from domgen.study.scores import ranking_metrics
from domgen.study.splits import Splitter
from tools.detector_ablation import fold_scores
from tools.window_ablation import RIVAL, WHOLE, View, ablate, turned


def test_the_parts_of_detector_add_up_to_its_score():
    dataset = load_dataset("synthetic", max_rows=200)
    X, split = dataset.X.to_numpy(), Splitter(dataset, 0).leave_out("Unseen A")
    found = {
        (variant, metric): value
        for variant, _, metric, value, _ in fold_scores(X, dataset.y, split)
    }

    model = Detector(random_state=0).fit(X[split.train], dataset.y[split.train], split.domains)
    direct = ranking_metrics(
        *(model.decision_function(X[split.test[n]]) for n in (BENIGN, "Unseen A"))
    )
    assert found["Detector", "auroc"] == direct["auroc"] != found["without crosses", "auroc"]
    assert found["Detector", "false_alarm_rate"] < 0.05


def test_only_the_part_that_relates_channels_tells_in_step_from_opposed():
    rng = np.random.default_rng(0)
    windows = np.arange(80 * 20) // 20
    y, noise = windows % 2, rng.normal(size=len(windows))
    X = np.c_[noise, (2 * y - 1) * noise] + rng.normal(size=(len(y), 2)) / 10
    scores = ablate([View("synthetic", X, y, windows // 40, windows)], seeds=1, jobs=1)
    assert (scores.windows == 80).all() and (scores.people == 2).all()
    errors = scores.set_index(["condition", "variant"]).errors
    assert errors["as recorded", WHOLE] <= 2 and errors["as recorded", "no spectrum"] <= 2
    assert errors["as recorded", "no ellipsoid"] > 20 and errors["as recorded", RIVAL] > 10
    assert errors["one row", WHOLE] < errors["one row", "no waves"]


def test_turning_a_sensor_keeps_its_magnitude():
    X = np.random.default_rng(0).normal(size=(6, 18))
    moved = turned(X, np.arange(6) // 3)
    np.testing.assert_allclose(
        *(np.linalg.norm(each.reshape(-1, 3), axis=1) for each in (X, moved))
    )
    assert not np.allclose(X, moved, atol=0.1)
