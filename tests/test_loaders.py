"""The published sets, on generated files in each layout and on real rows."""

import gzip
import hashlib
import os
import shutil
import subprocess
import sys
import zipfile
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from publishers import COLUMNS, IDS2018, IOMT, IOT, flows, write_dataset, zipped
from scipy.stats import kstest

from domgen.data import reader
from domgen.data.audit import audit
from domgen.data.columns import column_key
from domgen.data.datasets import cache, loading
from domgen.data.datasets.catalogue import DATASETS
from domgen.data.datasets.loading import load_dataset
from domgen.data.errors import DomgenError

SHORTCUTS = {
    39: {"Number", "Tot sum", "ack_count", "syn_count", "fin_count", "rst_count"},
    45: {"Number", "Weight", "IAT"},
    46: {"Number", "Weight", "IAT"},
}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DOMGEN_CACHE", str(tmp_path / "cache"))


def counts(values):
    return Counter(values.tolist())


def rows_of(table):
    return sorted(map(tuple, table.to_numpy()))


def place(source, data_dir, name):
    (data_dir / name).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, data_dir / name)


@pytest.mark.parametrize(
    ("name", "options", "layout"),
    [
        ("ciciomt", {"layout": 39}, 39),
        ("ciciomt", {"layout": 45}, 45),
        ("ciciomt", {"layout": 45, "kaggle": "csv"}, 45),
        ("ciciomt", {"layout": 45, "kaggle": "parquet"}, 45),
        ("ciciot", {"release": "first"}, 46),
        ("ciciot", {"release": "merged"}, 39),
        ("ciciot", {"release": "per-attack"}, 39),
    ],
)
def test_iot_layouts(tmp_path, name, options, layout):
    write_dataset(name, tmp_path, rows=5, **options)
    data = load_dataset(name, tmp_path)
    assert len(COLUMNS[layout]) == layout
    assert list(data.X) == [c for c in COLUMNS[layout] if c not in SHORTCUTS[layout]]
    assert set(data.shortcuts) == set(data.columns_left_out) == SHORTCUTS[layout]
    labels, seeds = (IOMT, [0, 1]) if name == "ciciomt" else (IOT, [2, 3])
    for family in set(labels.values()):
        written = [flows(x, 5, layout, s) for x in labels if labels[x] == family for s in seeds]
        assert rows_of(data.X[data.domains == family]) == rows_of(pd.concat(written)[list(data.X)])
    assert np.array_equal(data.y, data.domains != "Benign") and data.excerpt
    cut = {f"cut-off last line (XSS/XSS{i}.pcap.csv, line 7)": 1 for i in ("", 1)}
    assert data.rows_left_out == (cut if "per-attack" in options.values() else {})


@pytest.mark.parametrize("kaggle", [False, True])
def test_cicids2018(tmp_path, kaggle):
    write_dataset("cicids2018", tmp_path, rows=20, kaggle=kaggle)
    data = load_dataset("cicids2018", tmp_path)
    attacks = {family: 20 for day in IDS2018.values() for family in day.values()}
    assert counts(data.domains) == {"Benign": 140, "Benign (20 February)": 20, **attacks}
    assert data.y.sum() == 20 * len(attacks)
    assert data.rows_left_out == {"negative duration": 8, "repeated header": 8}
    assert np.isinf(data.X["Flow Byts/s"]).sum() == data.X["Flow Byts/s"].isna().sum() == 8
    identifying = {"Dst Port", "Timestamp", "Flow ID", "Src IP", "Src Port", "Dst IP"}
    assert set(data.columns_left_out) == identifying and not identifying & set(data.X)
    bot = data.shortcuts["Timestamp"][data.domains == "Bot"]
    assert set(bot) == {pd.Timestamp("2018-03-02 10:00").timestamp()}
    with_shortcuts = load_dataset("cicids2018", tmp_path, shortcuts=True)
    assert list(with_shortcuts.X) == [*data.X, "Dst Port", "Timestamp"]


def test_combined_set(tmp_path):
    write_dataset("ciciot", tmp_path, rows=5, release="first")
    with pytest.raises(DomgenError, match="ciciomt are missing.*iomt-dataset-2024"):
        load_dataset("ciciot+ciciomt", tmp_path)
    write_dataset("ciciomt", tmp_path, rows=5, layout=39)
    with pytest.raises(DomgenError, match="ciciomt has 39 features, but ciciot has 46"):
        load_dataset("ciciot+ciciomt", tmp_path)
    assert not (tmp_path / "cache").exists()  # both were refused before any work
    write_dataset("ciciomt", tmp_path, rows=5, layout=45)
    data = load_dataset("ciciot+ciciomt", tmp_path, shortcuts=True)
    assert set(data.X) == set(COLUMNS[45]) - {"IGMP"}
    assert counts(data.origins) == {"ciciot": 80, "ciciomt": 70}


def test_the_sample_is_uniform_seeded_and_independent(tmp_path, monkeypatch):
    folder = tmp_path / "ciciomt"
    folder.mkdir()
    for name, rows in {
        "DDoS-UDP1": range(1000),
        "DDoS-UDP2": range(1000, 9000),
        "DoS": [0],
    }.items():
        lines = "".join(f"{i},6,0,60\n" for i in rows)
        header = "Header_Length,Protocol Type,syn_flag_number,Tot size\n"
        (folder / f"{name}_train.pcap.csv").write_text(header + lines)

    def drawn(**options):
        shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        data = load_dataset("ciciomt", tmp_path, **options)
        assert sum(f.rows for f in data.files) == len(data.X) + sum(data.rows_left_out.values())
        return data.X["Header_Length"][data.domains == "DDoS"].tolist()

    first = drawn(max_rows=600)
    assert len(set(first)) == 600 and kstest(first, "uniform", (0, 9000)).pvalue > 0.01
    assert drawn(max_rows=600, seed=1) != first
    assert drawn(full=True) == list(range(9000))
    (folder / "Benign.csv").write_text(header + lines)
    monkeypatch.setattr(reader, "BLOCK_BYTES", 5000)
    assert drawn(max_rows=600) == first


def test_unusable_rows_are_counted_by_cause(tmp_path):
    (tmp_path / "ciciot").mkdir()
    table = flows("XSS", 4, 39).assign(Label=[" xss ", "", "Teardrop", "BENIGN"])
    table.to_csv(tmp_path / "ciciot/Merged01.csv")  # with pandas' row numbers
    data = load_dataset("ciciot", tmp_path)
    assert data.rows_left_out == {"no label": 1, "unknown label 'Teardrop'": 1}
    assert data.domains.tolist() == ["Benign", "Web"] and data.X.shape[1] == 33


def test_an_archive_beside_its_files_is_read_once(tmp_path):
    write_dataset("ciciomt", tmp_path, rows=5)
    once = load_dataset("ciciomt", tmp_path)
    archive = shutil.make_archive(tmp_path / "CSV", "xztar", tmp_path / "ciciomt")
    place(archive, tmp_path, "ciciomt/CSV.tar.xz")
    both = load_dataset("ciciomt", tmp_path)
    assert both.X.equals(once.X) and "a second copy" in both.notes[0]
    digest = hashlib.sha256((tmp_path / "CSV.tar.xz").read_bytes()).hexdigest()
    assert [(f.name, f.sha256, f.rows) for f in both.files] == [("CSV.tar.xz", digest, 70)]


def test_files_of_the_published_size_are_no_excerpt(tmp_path, monkeypatch):
    monkeypatch.setitem(DATASETS, "ciciomt", replace(DATASETS["ciciomt"], published_rows=60))
    write_dataset("ciciomt", tmp_path, rows=5)
    assert not load_dataset("ciciomt", tmp_path, max_rows=2).excerpt
    for file in list(tmp_path.rglob("ARP*")):
        file.unlink()
    data = load_dataset("ciciomt", tmp_path)
    assert data.excerpt and "no row of Spoofing" in data.notes[-1]


@pytest.mark.parametrize(
    ("name", "runs", "left_out"),
    [
        ("dsa", 1, {"subject p8's copy of p4": 250}),
        ("hhar", 2, {"no activity": 2000}),
        ("opportunity", 2, {"no activity": 1000}),
        (
            "pamap2",
            1,
            {
                "no activity": 100,
                "subject 104's single reading of running": 1,
                "subject 109, who did one activity": 250,
            },
        ),
    ],
)
def test_activity_sets(tmp_path, monkeypatch, name, runs, left_out):
    expected = write_dataset(name, tmp_path)
    data = load_dataset(name, tmp_path)
    assert set(zip(data.domains, data.y, strict=True)) == set(expected)
    assert data.rows_left_out == left_out and data.excerpt and len(data.files) == 1
    assert len(set(data.recordings)) == runs * len(expected) and all(np.diff(data.recordings) >= 0)

    while archives := list(tmp_path.rglob("*.zip")):  # the same files, unpacked
        with zipfile.ZipFile(archives[0]) as archive:
            archive.extractall(archives[0].parent)
        archives[0].unlink()
    monkeypatch.setattr(reader, "BLOCK_BYTES", 100_000)
    first = load_dataset(name, tmp_path, max_rows=130)
    for (subject, activity), readings in expected.items():
        for found, size in [(data, None), (first, 130)]:
            rows = found.X[(found.domains == subject) & (found.y == activity)]
            np.testing.assert_array_equal(rows, readings[:size])


def test_a_missing_segment_ends_a_recording(tmp_path):
    write_dataset("dsa", tmp_path, subjects=[2], segments=4)
    (archive,) = tmp_path.rglob("*.zip")
    shutil.unpack_archive(archive, archive.parent)
    archive.unlink()
    (tmp_path / "dsa/data/a01/p2/s02.txt").unlink()
    data = load_dataset("dsa", tmp_path, max_rows=300)
    assert np.bincount(data.recordings).tolist() == [125, 175, 300, 300]
    assert len(data.files) == 9  # later segments are not opened


def test_the_papers_subset_is_the_default(tmp_path):
    write_dataset("dsa", tmp_path, subjects=[2], segments=9)
    assert set(counts(load_dataset("dsa", tmp_path).y).values()) == {1000}
    assert set(counts(load_dataset("dsa", tmp_path, full=True).y).values()) == {1125}


@pytest.mark.parametrize("name", [name for name in DATASETS if not DATASETS[name].generate])
def test_missing_data_says_what_to_do(tmp_path, name):
    first = name.split("+")[0]
    advice = f"domgen data download {name}" if DATASETS[name].downloads else "https://"
    for _ in ("no folder", "a folder of other files"):
        with pytest.raises(DomgenError, match=advice) as error:
            load_dataset(name, tmp_path)
        assert str(tmp_path / first) in str(error.value)
        (tmp_path / first).mkdir(exist_ok=True)
        (tmp_path / first / "other.csv").write_text("a,b\n1,2\n")


def test_the_cache_notices_changes(tmp_path, monkeypatch):
    write_dataset("ciciot", tmp_path, rows=5)
    reads, read_set = [], loading.read_set
    monkeypatch.setattr(loading, "read_set", lambda *a: reads.append(1) or read_set(*a))

    def is_read_again():
        before = len(reads)
        load_dataset("ciciot", tmp_path)
        return len(reads) > before

    fresh, again = load_dataset("ciciot", tmp_path), load_dataset("ciciot", tmp_path)
    assert len(reads) == 1
    for name, value in vars(fresh).items():
        np.testing.assert_array_equal(value, getattr(again, name))

    file = tmp_path / "ciciot/Merged01.csv"
    stat = file.stat()
    file.write_text(file.read_text().replace("1", "2"))
    os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))  # the same size and date
    assert is_read_again() and not is_read_again()
    (tmp_path / "ciciot/Merged02.csv").unlink()
    assert is_read_again() and not is_read_again()
    (stored,) = (tmp_path / "cache").rglob("*.npz")
    stored.write_bytes(stored.read_bytes()[:-100])
    assert is_read_again() and not is_read_again()
    (tmp_path / "reader.py").write_text("# other code")
    monkeypatch.setattr(cache.resources, "files", lambda package: tmp_path)
    assert is_read_again() and not is_read_again()
    monkeypatch.setenv("DOMGEN_CACHE", str(file))  # where nothing can be written
    assert is_read_again() and is_read_again()


def test_the_catalogue_is_light():
    code = "import sys, domgen.data.datasets.catalogue; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "polars", "pyarrow", "requests"} & set(loaded)


def test_real_ciciomt_and_its_audit(shared):
    data = load_dataset("ciciomt", shared / "data")
    families = {"DDoS": 30000, "DoS": 20000, "Recon": 10054, "Spoofing": 5000, "MQTT": 21747}
    assert counts(data.domains) == {"Benign": 5000, **families}
    with gzip.open(shared / "data/ciciomt/test/Benign_test.pcap.csv.gz") as file:
        reference = pd.read_csv(file)
    np.testing.assert_allclose(data.X[data.y == 0], reference[list(data.X)], rtol=1e-11)
    tables = audit(data).tables
    assert tables["Rows shared between domains"].iloc[0].tolist() == ["DDoS", "DoS", 1057]
    separating = tables["Columns that alone separate the classes"].set_index("column")
    assert separating.loc["Number", "separates"] == "DDoS, DoS"


@pytest.mark.parametrize(
    ("name", "shape", "domains"), [("ciciot", (6473, 33), 8), ("cicids2018", (66772, 77), 13)]
)
def test_real_flows(shared, name, shape, domains):
    data = load_dataset(name, shared / "data")
    assert (data.X.shape, len(set(data.domains)), data.rows_left_out) == (shape, domains, {})


def test_real_dsa(shared):
    data = load_dataset("dsa", shared / "data")
    assert data.X.shape == (150_000, 45) and len(set(data.y)) == 19
    assert data.X.isna().all(axis=1).sum() == 800 and not data.X.dropna().duplicated().any()


def test_real_spellings_of_cicids2018_pool(shared, tmp_path):
    files = sorted(shared.glob("formats/cicids2018-*/*"))
    for file in files:
        place(file, tmp_path, f"cicids2018/{file.name}")
    data = load_dataset("cicids2018", tmp_path)
    tables = [pd.read_csv(f) if f.suffix == ".csv" else pd.read_parquet(f) for f in files]
    pooled = pd.concat(table.rename(columns=column_key) for table in tables)
    pooled = pooled[pooled["flowduration"] >= 0]
    assert data.X.shape == (len(pooled), 77)
    for column in data.X:
        np.testing.assert_allclose(np.sort(data.X[column]), np.sort(pooled[column_key(column)]))


def test_real_formats(shared, tmp_path):
    formats = shared / "formats"
    shutil.copytree(formats / "ciciomt-45", tmp_path / "ciciomt", copy_function=shutil.copyfile)
    data = load_dataset("ciciomt", tmp_path)
    assert set(data.domains) == {"Spoofing"} and set(data.shortcuts) == SHORTCUTS[45]

    for file in (formats / "hhar").iterdir():  # re-saved, tab-separated and as published
        place(file, tmp_path, "hhar/Phones_accelerometer.csv")
        reference = pd.read_csv(file, sep=None, engine="python").dropna().groupby("gt").head(2000)
        np.testing.assert_allclose(load_dataset("hhar", tmp_path).X, reference[list("xyz")])

    place(formats / "pamap2/two_rows.dat", tmp_path, "pamap2/subject101.dat")
    data = load_dataset("pamap2", tmp_path)
    assert data.y.tolist() == ["ascending stairs"] and data.X.shape == (1, 39)
    assert data.X.loc[0, ["hand_temperature", "ankle_mag_z"]].tolist() == [33.8125, -18.4615]

    with pytest.raises(DomgenError, match="no rows to use .* with no activity"):
        load_dataset("opportunity", formats)
    drill = np.loadtxt(formats / "opportunity/S1-Drill.dat")
    drill[:, 243] = 2
    (tmp_path / "opportunity").mkdir()
    np.savetxt(tmp_path / "opportunity/S1-Drill.dat", drill, "%g")
    data = load_dataset("opportunity", tmp_path)
    assert data.X.shape == (len(drill), 113) and set(data.y) == {"walk"}
    legend = (formats / "opportunity/column_names.txt").read_text().splitlines()
    described = [line for c in data.X for line in legend if line.startswith(f"Column: {c[7:]} ")]
    assert len(described) == 113 and not any("Quaternion" in line for line in described)


def test_hapt_labels_rows_by_interval_counting_from_one(tmp_path):
    def readings(start):
        return "".join(f"{start + i} 0.5 -1\n" for i in range(1, 11)).encode()

    members = {
        "RawData/acc_exp01_user01.txt": readings(0),
        "RawData/acc_exp02_user01.txt": readings(100),
        "RawData/acc_exp03_user02.txt": readings(200),
        "RawData/gyro_exp01_user01.txt": readings(900),
        "RawData/labels.txt": b"1 1 5 2 4\n1 1 7 5 6\n1 1 4 7 8\n2 1 5 9 10\n3 2 1 1 3\n",
        "activity_labels.txt": b"1 WALKING\n",
    }
    (tmp_path / "hapt").mkdir()
    (tmp_path / "hapt/hapt.zip").write_bytes(zipped(members))
    data = load_dataset("hapt", tmp_path)
    assert data.X["x"].tolist() == [2, 3, 4, 7, 8, 109, 110, 201, 202, 203]
    assert counts(data.y) == {"standing": 5, "sitting": 2, "walking": 3}
    assert counts(data.domains) == {"01": 7, "02": 3} and data.excerpt
    assert data.recordings.tolist() == [0, 0, 0, 1, 1, 2, 2, 3, 3, 3]


@pytest.mark.parametrize("time", ["", "90426708196641,"])
def test_wisdm_with_and_without_its_times(tmp_path, time):
    lines = "".join(f"1600,{code},{time}{i},0.5,-1;\n" for i, code in enumerate("AAMS"))
    members = {
        f"wisdm-dataset/raw/{device}/{sensor}/data_1600_{sensor}_{device}.txt": lines.encode()
        for device in ("phone", "watch")
        for sensor in ("accel", "gyro")
    }
    (tmp_path / "wisdm").mkdir()
    (tmp_path / "wisdm/wisdm.zip").write_bytes(zipped({"wisdm-dataset.zip": zipped(members)}))
    data = load_dataset("wisdm", tmp_path)
    assert data.X.to_numpy().tolist() == [[i, 0.5, -1] for i in range(4)]
    assert data.y.tolist() == ["walking", "walking", "kicking a ball", "folding clothes"]


@pytest.mark.parametrize(("name", "people", "gravity"), [("hapt", 15, 1), ("wisdm", 24, 9.8)])
def test_real_additions(name, people, gravity, shared):
    data = load_dataset(name, shared / "data")
    assert len(set(data.domains)) == people and len(set(data.y)) == 6 and data.excerpt
    size = np.linalg.norm(data.X, axis=1)
    assert np.median(size[data.y == "sitting"]) == pytest.approx(gravity, rel=0.05)
    assert size[data.y == "walking"].std() > 3 * size[data.y == "sitting"].std()
