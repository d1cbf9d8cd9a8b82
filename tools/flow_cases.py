"""The sets of flows on which Detector is measured, and their splits with one family held out.

Beside the published sets, DOMGEN_DATA must hold the files that `OWN` and `LOGS` name.
"""

import gzip
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import joblib
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from domgen.data.dataset import Dataset
from domgen.data.datasets.loading import load_dataset
from domgen.data.ingest.families import BENIGN
from domgen.data.ingest.gather import gather
from domgen.data.ingest.roles import Roles
from domgen.data.ingest.sampling import open_tables
from domgen.study.protocols.families import Splitter, leave_out
from domgen.study.scores import ranking_metrics
from domgen.study.splits import ENOUGH, study_rows

DESIGN_SETS = ["ciciomt", "ciciot", "cicids2018", "nf-bot-iot", "nsl-kdd"]
OWN = {  # a file, its column of labels, and its benign label
    "nf-bot-iot": ("own/nf-bot-iot.csv.gz", "Attack", "Benign"),
    "nsl-kdd": ("own/nsl-kdd.csv.gz", "attack", "normal"),
}
LOGS = {
    "iot23": "logs/iot23/*",
    "iot23-34-1": "logs/iot23/34-1*",
    "iot23-42-1": "logs/iot23/42-1*",
    "iot23-mix": "own/iot23-mix.tsv.gz",
    "ctu-normal-40": "logs/ctu-normal/40-*",
    "ctu-normal-42": "logs/ctu-normal/42-*",
    "ctu-sme-11": "logs/ctu-sme-11/*2023-02-20*",
}


def single_flows(path: Path) -> pd.DataFrame:
    """A labelled Zeek log without addresses, ports and times. `label` is Benign or a family."""
    text = gzip.decompress(path.read_bytes()).decode().replace("#fields\t", "")
    text = re.sub(r"^#.*\n", "", text, flags=re.MULTILINE).replace("|", "\t").replace("   ", "\t")
    table = pd.read_csv(io.StringIO(text), sep="\t", na_values="-", low_memory=False)
    kind, family = table["label"].str.lower(), table.filter(regex="^detailed").iloc[:, 0]
    named = family.fillna("Malicious").where(kind == "malicious", BENIGN)
    flows = table.loc[:, "proto":"resp_ip_bytes"].drop(columns=["local_orig", "local_resp"])
    return flows.assign(label=named)[kind.isin(["benign", "malicious"])]


def flow_table(name: str) -> pd.DataFrame:
    """A set's flows in the order of its files, with a column `label`."""
    root = Path(os.environ["DOMGEN_DATA"])
    if name in LOGS:
        return pd.concat(map(single_flows, sorted(root.glob(LOGS[name]))), ignore_index=True)
    if name in OWN:
        file, label, benign = OWN[name]
        table = pd.read_csv(root / file)
        return table.rename(columns={label: "label"}).replace({"label": {benign: BENIGN}})
    data = load_dataset(name)
    return data.X.assign(label=np.where(data.y == 1, data.domains, BENIGN))


@cache
def flow_set(name: str) -> Dataset:
    """A set as `domgen run` or `domgen evaluate` reads it."""
    if name in OWN:
        file, label, benign = OWN[name]
        tables = open_tables(Path(os.environ["DOMGEN_DATA"], file))
        return gather(tables, Roles(label, [benign]), 20_000, name=name).dataset
    if name not in LOGS:
        return load_dataset(name)
    with TemporaryDirectory() as folder:
        flow_table(name).to_parquet(Path(folder, "flows.parquet"), index=False)
        return gather(open_tables(folder), Roles("label", [BENIGN]), 20_000, name=name).dataset


Values = NDArray[Any]


@dataclass(frozen=True)
class Case:
    """Training rows, and test rows: held-out `benign` flows, and the `unseen` family's rows."""

    seed: int
    X: Values
    y: Values
    domains: Values
    benign: Values
    unseen: Values
    known: dict[str, Values]  # other rows of each training family

    def recall(self, score: Callable[[Values], Values]) -> float:
        return ranking_metrics(score(self.benign), score(self.unseen))["recall_at_1pct"]

    def dirty(self, with_unseen: bool) -> Self:
        """With 2% attacks among the benign rows, evenly from the known families, or from all."""
        rng, count = np.random.default_rng(self.seed), int((self.y == 0).sum())
        large = [name for name, rows in self.known.items() if len(rows) >= ENOUGH // 10]
        each = max(round(0.02 * count / (len(large) + with_unseen)), 1)
        own = [np.flatnonzero((self.y == 1) & (self.domains == name)) for name in large]
        moved = np.concatenate([rng.permutation(rows)[:each] for rows in own])
        first, unseen = np.split(self.unseen, [each * with_unseen])
        hidden = rng.permutation(np.vstack([self.X[moved], first]))
        places, kept = (
            rng.integers(count, size=len(hidden)),
            np.delete(np.arange(len(self.y)), moved),
        )
        X = np.insert(self.X[kept], places, hidden, axis=0)
        y, domains = np.insert(self.y[kept], places, 0), np.insert(self.domains[kept], places, "")
        return replace(self, X=X, y=y, domains=domains, unseen=unseen)


def cases(dataset: Dataset, seed: int) -> Iterator[tuple[str, Case]]:
    """The study's split for each family with enough distinct rows."""
    splitter, data = Splitter(dataset, seed), study_rows(dataset)
    for family in splitter.families:
        split = leave_out(splitter, family)
        if len(split.test[family]) >= ENOUGH:
            X, train = data.under(split.features).X, split.train
            known = {name: X[rows] for name, rows in split.validation.items() if name != BENIGN}
            tests = X[split.test[BENIGN]], X[split.test[family]]
            yield family, Case(seed, X[train], data.y[train], split.domains, *tests, known)


def measured(
    measure: Callable[[Case], dict[str, float]], names: Sequence[str], seeds: Iterable[int]
) -> pd.DataFrame:
    """Each value that `measure` names, for each set, seed and held-out family."""

    def job(name: str, seed: int) -> list[tuple[Any, ...]]:
        return [
            (name, seed, family, len(case.unseen), *pair)
            for family, case in cases(flow_set(name), seed)
            for pair in measure(case).items()
        ]

    columns = ["dataset", "seed", "held_out", "n", "variant", "value"]
    return pd.DataFrame(for_each(job, names, seeds), columns=columns)


def for_each(
    job: Callable[[Any, int], list[Any]], names: Sequence[Any], seeds: Iterable[int]
) -> list[Any]:
    """The rows of `job` for each name and seed, one job a core."""
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        found = joblib.Parallel(-1)(joblib.delayed(job)(n, seed) for seed in seeds for n in names)
    return [row for rows in found for row in rows]
