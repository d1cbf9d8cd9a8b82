"""Measure the false-alarm rate that `domgen fit` and `domgen predict` deliver, as CSV.

    python -m tools.false_alarms SET... > nbs/results/ablations/false_alarms.csv

A SET is a published data set below DOMGEN_DATA, or a Parquet file of flows in their order of
arrival, with a column `label` in which benign rows are `Benign`.
"""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import domgen

SPLITS, FAMILY_ROWS = 10, 3000


def flows_of(name: str) -> pd.DataFrame:
    if name.endswith(".parquet"):
        table = pd.read_parquet(name)
    else:
        data = domgen.load_dataset(name)
        table = data.X.assign(label=np.where(data.y == 1, data.domains, "Benign"))
    places = table.sample(frac=1, random_state=0).groupby("label").cumcount().sort_index()
    return table[(table["label"] == "Benign") | (places < FAMILY_ROWS)]


def splits(benign: NDArray[np.bool_]) -> Iterator[tuple[str, int, NDArray[np.bool_]]]:
    """Each split's kind, seed and test rows: a random half, or a quarter of the benign flows."""
    quarter = 4 * (benign.cumsum() - 1) // benign.sum()
    for seed in range(SPLITS):
        half = np.random.default_rng(seed).random(len(benign)) < 0.5
        yield "random half", seed, half
        if seed < 4:
            yield "stretch", seed, np.where(benign, quarter == seed, half)


def measure(name: str, folder: Path) -> Iterator[dict[str, Any]]:
    table = flows_of(name)
    benign = (table["label"] == "Benign").to_numpy()
    for kind, seed, test in splits(benign):
        table[~test].to_parquet(folder / "train.parquet", index=False)
        table[test].to_parquet(folder / "test.parquet", index=False)
        model = domgen.fit(folder / "train.parquet", label="label", benign="Benign", seed=seed)
        said = domgen.predict(model, folder / "test.parquet")
        scores, is_benign = said.table["score"].to_numpy(), benign[test]
        low, high = model.estimator.rate_interval_
        above = scores[~is_benign] > np.quantile(scores[is_benign], 0.99)
        yield {
            "dataset": Path(name).stem,
            "split": kind,
            "seed": seed,
            "benign_flows": int(is_benign.sum()),
            "false_alarm_rate": said.metrics["false_alarm_rate"],
            "low": low,
            "high": high,
            "caught": said.metrics.get("recall"),
            "caught_at_1pct": above.mean() if len(above) else None,
        }


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        found = [row for name in sys.argv[1:] for row in measure(name, Path(scratch))]
    pd.DataFrame(found).to_csv(sys.stdout, index=False, float_format="%.5f")
