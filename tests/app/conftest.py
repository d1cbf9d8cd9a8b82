"""Small generated tables, models trained on them, and the command line run in-process."""

import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

import domgen
from domgen.app.cli import execute


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    def rows(self):
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out), keep_default_na=False)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command line in an empty folder. Text is split at spaces; a list is taken as it is."""
    monkeypatch.chdir(tmp_path)

    def run(*parts):
        words = [
            w
            for p in parts
            for w in (p.split() if isinstance(p, str) else p if isinstance(p, list) else [p])
        ]
        status = execute(list(map(str, words)))
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def refused(cli):
    """Runs a command line that must fail with one line, and returns the line."""

    def run(*parts):
        outcome = cli(*parts)
        assert outcome.status != 0 and outcome.err.count("\n") == 1 and not outcome.out
        return outcome.err

    return run


@pytest.fixture(scope="session")
def make_flows():
    """Flows whose attacks each stand out in one column, beside columns that give them away."""

    def make(n=900, seed=0, families=("DoS", "Scan", "Bot"), shift=0.0):
        rng = np.random.default_rng(seed)
        labels = rng.permutation(np.resize([*["Benign"] * max(len(families), 1), *families], n))
        attack = labels != "Benign"
        values = rng.normal(20 + shift, 1, (n, 3)) + 6 * (labels[:, None] == ["DoS", "Scan", "Bot"])
        table = pd.DataFrame(values.round(4), columns=["Flow Byts/s", "Tot Fwd Pkts", "Idle Mean"])
        return table.assign(
            **{
                "Src IP": np.where(attack, "10.6.6.6", "10.0.0.1"),
                "Dst Port": np.where(attack, 80, rng.integers(1000, 2000, n)),
                "Timestamp": [f"2024-01-0{1 + a} 10:00:{i % 60:02}" for i, a in enumerate(attack)],
                "Protocol": rng.choice(["TCP", "UDP"], n),
                "Label": labels,
            }
        )

    return make


@pytest.fixture(scope="session")
def make_readings():
    """Each person sits, walks and runs for 200 rows. The activity sets the level and the spread."""

    def make(people=("ann", "bo", "cy"), seed=0):
        rng = np.random.default_rng(seed)
        pace = np.tile(np.repeat([0, 1, 2], 200), len(people))
        values = rng.normal(pace[:, None] * [2, -2, 0], 0.5 + 0.3 * pace[:, None])
        values[:, 1] += 4 * (pace == 1)
        return pd.DataFrame(values.round(4), columns=["ax", "ay", "az"]).assign(
            time=np.arange(len(pace)) / 50,
            person=np.repeat(people, 600),
            activity=np.array(["sit", "walk", "run"])[pace],
        )

    return make


@pytest.fixture(scope="session")
def kept(tmp_path_factory, make_flows, make_readings):
    """A folder with flows.csv and readings.csv, and flows.model and readings.model from them."""
    folder = tmp_path_factory.mktemp("kept")
    flows, readings = folder / "flows.csv", folder / "readings.csv"
    make_flows().to_csv(flows, index=False)
    make_readings().to_csv(readings, index=False)
    domgen.fit(flows, label="Label", benign="Benign", output=folder / "flows.model")
    domgen.fit(
        readings, label="activity", domain="person", window=20, output=folder / "readings.model"
    )
    return folder
