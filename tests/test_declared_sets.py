"""Data sets that are declared outside the package."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from publishers import flows

from domgen import list_datasets, load_dataset, run_study
from domgen.data.datasets.catalogue import DATASETS, Declaration, register_dataset
from domgen.data.errors import DomgenError
from domgen.data.reader import Batch, Table

OFFICE = Declaration(
    "Office traffic",
    "flows",
    "the office",
    label="verdict",
    labels={"ok": "Benign", "syn": "DoS", "udp": "DoS", "nmap": "Scan"},
    shortcuts={"Rate": "was set by the attack's script"},
)
WRISTS = Declaration(
    "Wrist sensors",
    "recordings",
    files=r"data_\d+_watch\.txt",
    header=["subject", "activity", "x", "y", "z"],
    label="activity",
    labels={"A": "walking", "B": "jogging"},
    domain="subject",
    max_rows=None,
)


@pytest.fixture(autouse=True)
def forget_declarations():
    known = set(DATASETS)
    yield
    for name in set(DATASETS) - known:
        del DATASETS[name]


def write(folder, name, text):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(text)


def test_a_set_of_flows_is_loaded_and_studied_by_name(tmp_path):
    register_dataset("office", OFFICE)
    with pytest.raises(DomgenError, match="office are missing. Get a copy"):
        load_dataset("office", tmp_path)
    for label in ["ok", "syn", "udp", "nmap", "unsure"]:
        rows = flows(label.replace("ok", "Benign"), 400, 39).iloc[:, 2:8].assign(verdict=label)
        write(tmp_path, f"office/{label}.csv", rows.to_csv(index=False))
    data = load_dataset("office", tmp_path, max_rows=100)
    assert data.domains.tolist() == ["Benign"] * 100 + ["DoS"] * 200 + ["Scan"] * 100
    assert data.y.sum() == 300 and data.X.shape[1] == 5 and list(data.shortcuts) == ["Rate"]
    assert data.rows_left_out == {"unknown label 'unsure'": 400, "not drawn into the sample": 1200}
    assert "present: 5 files" in list_datasets(tmp_path)["status"].iloc[-1]

    options = {"methods": "BoostedTrees", "seeds": 1, "quick": True, "workers": 1}
    results = run_study("office", data_dir=tmp_path, results_dir=tmp_path / "results", **options)
    assert {"DoS", "Scan"} <= set(results.scores["held_out"])
    assert "Office traffic" in results.report.read_text()

    register_dataset("office", replace(OFFICE, labels={"ok": "Benign", "syn": "Flood"}))
    assert set(load_dataset("office", tmp_path, max_rows=100).domains) == {"Benign", "Flood"}


def test_recordings_with_no_header(tmp_path):
    register_dataset("wrists", WRISTS)
    for subject in (10, 9):
        rows = [f"{subject},{code},{i * i},0.5,-1;\n" for i, code in enumerate("AACAB")]
        write(tmp_path, f"wrists/data_{subject}_watch.txt", "".join(rows))
    data = load_dataset("wrists", tmp_path)
    assert list(data.X) == ["x", "y", "z"] and data.X["x"].tolist() == [0, 1, 9, 16] * 2
    assert data.domains.tolist() == ["9"] * 4 + ["10"] * 4
    assert data.y.tolist() == ["walking", "walking", "walking", "jogging"] * 2
    assert data.recordings.tolist() == [0, 0, 1, 2, 3, 3, 4, 5]
    assert data.rows_left_out == {"no activity": 2} and not data.excerpt


def from_intervals(block):
    source = next(source for source in block.sources if source.stem == "labels")
    names = ["user", "activity", "first", "last"]
    labels, rows = np.zeros(len(block.rows)), np.array(block.rows) + 1
    for user, activity, first, last in Table(source, names).read(names).numbers.rows():
        labels[(user == int(block["user"])) & (first <= rows) & (rows <= last)] = activity
    return labels


class TwoSensors:
    """An accelerometer's file beside its gyroscope's."""

    columns, skipped = ["ax", "ay", "gx", "gy"], {}

    def __init__(self, source, sources):
        twin = next(other for other in sources if other.name == source.name.replace("acc", "gyro"))
        self.source, self.halves = source, [(source, ["ax", "ay"]), (twin, ["gx", "gy"])]

    def blocks(self):
        acc, gyro = (Table(source, names).read(names).numbers for source, names in self.halves)
        yield acc.hstack(gyro)

    def parse(self, block, numbers=(), text=()):
        return Batch(block.select(numbers), pl.DataFrame(), len(block))


def test_labels_as_intervals_and_sensors_in_two_files(tmp_path):
    declaration = Declaration(
        "Waists",
        "recordings",
        files=r"acc_(?P<user>\d)\.txt",
        open_table=TwoSensors,
        label=from_intervals,
        labels={1: "walking", 2: "lying"},
        domain="user",
        features=TwoSensors.columns,
    )
    register_dataset("waists", declaration)
    write(tmp_path, "waists/labels.txt", "1 1 2 3\n1 2 5 5\n2 2 1 2\n")
    for sensor, sign in [("acc", 1), ("gyro", -1)]:
        for user in (1, 2):
            rows = "".join(f"{sign * row} {user}\n" for row in range(1, 7))
            write(tmp_path, f"waists/{sensor}_{user}.txt", rows)
    data = load_dataset("waists", tmp_path)
    assert data.X["ax"].tolist() == (-data.X["gx"]).tolist() == [2, 3, 5, 1, 2]
    assert data.y.tolist() == ["walking"] * 2 + ["lying"] * 3
    assert data.recordings.tolist() == [0, 0, 1, 2, 2]


@pytest.mark.parametrize(
    ("name", "declaration", "message"),
    [
        ("dsa", WRISTS, "domgen's own"),
        ("../wrists", WRISTS, "folder's name"),
        ("wrists", replace(WRISTS, domain=""), "with a `domain`"),
        ("office", replace(OFFICE, labels={"ok": "Normal"}), "benign label"),
    ],
)
def test_a_faulty_declaration_is_refused(name, declaration, message):
    with pytest.raises(DomgenError, match=message):
        register_dataset(name, declaration)
