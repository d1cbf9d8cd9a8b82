"""Score each part of Detector with each attack family held out in turn, as CSV.

    python -m tools.detector_ablation SET... > nbs/results/ablations/detector.csv

A SET is a published data set below DOMGEN_DATA.
"""

import sys
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier

from domgen.data.dataset import Dataset
from domgen.data.datasets.loading import load_dataset
from domgen.data.ingest.families import BENIGN
from domgen.methods.detector.benign_only import BenignOnly
from domgen.methods.detector.detector import PARTS, Detector
from domgen.methods.inputs import Codes, Floats
from domgen.study.scores import ranking_metrics
from domgen.study.splits import ENOUGH, Split, Splitter

# The score is a sum, so one fit gives the score without each part. Leaving out the crosses needs a
# second fit. The rival is scikit-learn's boosted trees at their defaults, on the same rows. It
# needs no threshold, so it also trains on the benign rows that `Detector` holds back.
RIVAL = "HistGradientBoostingClassifier"


class WithoutCrosses(Detector):
    def _crosses(
        self, benign: Floats, donors: Floats, blend: float, rng: np.random.Generator
    ) -> Floats:
        return benign[:0]


def fold_scores(X: Floats, y: Codes, split: Split) -> Iterator[tuple[str, str, str, float, int]]:
    """The variant, domain, metric, value and row count of each measurement of one fold."""
    benign, attacks = X[split.test[BENIGN]], X[split.test[split.held_out]]
    train, labels, test, seed = X[split.train], y[split.train], np.r_[benign, attacks], split.seed
    detector = Detector(random_state=seed).fit(train, labels, split.domains)
    parts = detector.evidence(test)
    whole = np.sum(list(parts.values()), axis=0)
    scores = {"Detector": whole, "trees alone": parts["trees"]}
    for part in PARTS:
        scores[f"without {part}"] = np.sum([parts[p] for p in PARTS if p != part], axis=0)
    others = {
        "without crosses": WithoutCrosses(random_state=seed).fit(train, labels, split.domains),
        "Detector, benign rows only": Detector(random_state=seed).fit(train[labels == 0]),
        "BenignOnly": BenignOnly(random_state=seed).fit(train, labels),
    }
    scores |= {name: model.decision_function(test) for name, model in others.items()}
    rival = HistGradientBoostingClassifier(random_state=seed)  # it cannot bin an infinity
    scores[RIVAL] = rival.fit(train.clip(-1e300, 1e300), labels).decision_function(
        test.clip(-1e300, 1e300)
    )
    for variant, score in scores.items():
        metrics = ranking_metrics(score[: len(benign)], score[len(benign) :])
        for metric in ("recall_at_1pct", "auroc"):
            yield variant, split.held_out, metric, metrics[metric], len(attacks)

    yield "Detector", BENIGN, "false_alarm_rate", detector.predict(benign).mean(), len(benign)
    for day in sorted(split.test.keys() - {BENIGN, split.held_out}):
        known, new = np.array_split(X[split.test[day]], 2)
        rate = (detector.decision_function(new) > 0).mean()  # zero is the threshold that fit set
        yield "Detector", day, "false_alarm_rate", rate, len(new)
        rate = detector.calibrate(known).predict(new).mean()
        yield "Detector, calibrated", day, "false_alarm_rate", rate, len(new)


def ablate(dataset: Dataset, seeds: Iterable[int]) -> pd.DataFrame:
    """One row for each measurement, for every seed and held-out family."""
    X = dataset.X.to_numpy(np.float64)
    rows: list[tuple[Any, ...]] = []
    for seed in seeds:
        splitter = Splitter(dataset, seed)
        for family in splitter.families:
            if len(splitter.rows[family]) >= ENOUGH:
                scores = fold_scores(X, dataset.y, splitter.leave_out(family))
                rows += [(dataset.name, seed, family, *score) for score in scores]
    columns = ["dataset", "seed", "held_out", "variant", "domain", "metric", "value", "n"]
    return pd.DataFrame(rows, columns=columns)


if __name__ == "__main__":
    tables = [ablate(load_dataset(name), range(5)) for name in sys.argv[1:]]
    pd.concat(tables).to_csv(sys.stdout, index=False, float_format="%.5f")
