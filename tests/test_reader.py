"""The reader: each messy form gives the clean result, or a message with the cause and the place."""

import bz2
import csv
import gzip
import io
import lzma
import subprocess
import sys
import tarfile
from decimal import Decimal
from unittest.mock import patch
from uuid import UUID

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from publishers import zipped

from domgen.data import reader, sources
from domgen.data.errors import DomgenError
from domgen.data.ingest.shortcuts import identifier_columns
from domgen.data.reader import Table
from domgen.data.sources import Source, find_sources

HEADER = "Protocol,Rate,Size,Label\n"
ROWS = "tcp,0.5,60,null\nudp,Infinity,,NA\ntcp,NaN,1500,Störung\nudp,-1250.25,7,NA\n"
CLEAN = HEADER + ROWS
NUMBERS = [[0.5, 60], [np.inf, np.nan], [np.nan, 1500], [-1250.25, 7]]
TEXT = [("tcp", "null"), ("udp", "NA"), ("tcp", "Störung"), ("udp", "NA")]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
FRAME = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False, na_values=["", "NaN"])


def table_of(content, name="day.csv"):
    content = content.encode() if isinstance(content, str) else content
    return Table(Source(None, name, len(content), lambda: io.BytesIO(content)))


def read(table):
    return table.read(table.numbers, [c for c in table.columns if c not in table.numbers])


def assert_clean(table):
    batch = read(table)
    assert table.columns == ["Protocol", "Rate", "Size", "Label"]
    np.testing.assert_array_equal(batch.numbers.to_numpy(), NUMBERS)
    assert batch.text.rows() == TEXT


FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": SEMICOLONS,
    "quoted decimal commas": FRAME.to_csv(index=False, decimal=","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "all quoted": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": SEMICOLONS.replace("\n", "\r\n").encode("cp1252"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Flows of Monday, 4 March\n\n" + CLEAN,
    "padded title": "Flows;;;\nExported by;Anna;;\n;;;\n" + SEMICOLONS,
    "title with a quotation mark": 'The 19" rack\n' + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "empty rows": "\n" + CLEAN.replace("NA\n", "NA\n\n,,,\n  \n"),
    "repeated header": CLEAN.replace("null\n", "null\n\ufeff" + HEADER),
    "padded names": " Protocol, Rate ,Size\u00a0,Label \n" + ROWS,
    "padded numbers": CLEAN.replace(",60,", ", 60 ,").replace("-1", "\u00a0−1"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the rows": HEADER + ROWS.replace("\n", ",\n"),
    "a semicolon after each row": HEADER + ROWS.replace("\n", ";\n"),
    "a semicolon after each line": CLEAN.replace("\n", ";\r\n").rstrip(),
    "a semicolon after a repeated header": (HEADER + CLEAN).replace("\n", ";\n"),
    "a semicolon after a separator": HEADER + ROWS.replace("\n", ",;\n"),
    "semicolons after tabs": CLEAN.replace(",", "\t").replace("\n", ";;\n"),
    "a semicolon after quotes": FRAME.to_csv(
        index=False, quoting=csv.QUOTE_ALL, lineterminator=";\n"
    ),
    "semicolons between and after cells": SEMICOLONS.replace("\n", ";\n"),
    "other words for missing": CLEAN.replace("NaN", "#N/A").replace(",,", ",?,"),
    "a rule below the header": HEADER + "---,---,---,---\n" + ROWS,
    "totals": CLEAN + "Total,,1567,\n",
    "cut-off last line": CLEAN + "tcp,0.",
    "cut off inside quotes": CLEAN + 'tcp,0.5,60,"No',
    "cut off inside the label": CLEAN + "tcp,0.5,60,N",
    "Parquet": FRAME.astype({"Label": "category", "Rate": "float32"}).to_parquet(),
    "Parquet of text": FRAME.astype(str).to_parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_give_the_clean_result(form):
    assert_clean(table_of(FORMS[form]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "day.csv is empty"),
        (" \r\n\r\n", "day.csv is empty"),
        (HEADER, "has a header but no rows"),
        (ROWS, "line 1: .* Add a header"),
        (CLEAN.replace("1500", "error"), "day.csv, line 4, column 'Size': 'error' is not a number"),
        ("Title\n\n" + CLEAN.replace("1500", "x"), "line 6, column 'Size'"),
        (CLEAN.replace("1500", '"1,500"'), "line 4, column 'Size': '1,500' .* thousands"),
        (SEMICOLONS.replace("1500", "1.500"), "line 4, column 'Size': '1.500' .* thousands"),
        ("a;b\n987;x\n1.234;y\n", "line 3, column 'a': '1.234' .* decimal mark"),
        (CLEAN.replace(",60", ""), "line 2: the row has 3 cells, not 4"),
        (CLEAN.replace("0.5", "0,5"), "line 2: the row has 5 cells, not 4"),
        (CLEAN.replace("Störung", '5" disk'), "line 4: a quotation mark"),
        (CLEAN.replace("null", '"null'), "line 2: a quotation mark is never closed"),
        (zipped({"xl/workbook.xml": "<a/>"}), "is a workbook or an archive"),
        (FRAME.to_parquet()[:-20], "Cannot read day.csv: it is damaged or cut off"),
        (FRAME.assign(Size=["1", "2", "x", "4"]).to_parquet(), "row 3, column 'Size'"),
        (",".join(f"c{i}" for i in range(10_001)), "10,001 columns. The limit is 10,000"),
        ("a" * 5_000_000, "line 1: the line is longer than the limit"),
        (HEADER + ROWS * 5000 + "a" * 2_000_000, "line 20002: the line is longer than the limit"),
    ],
    ids=lambda value: repr(value[-20:]),
)
def test_faults_are_named(content, message):
    with pytest.raises(DomgenError, match=message) as error:
        read(table_of(content))
    assert "\n" not in str(error.value)


def test_skipped_lines_are_counted():
    table = table_of(CLEAN + "\n" + CLEAN + ",,,\nudp,1")
    assert len(table.read()) == 8
    cut = "cut-off last line (day.csv, line 13)"
    assert table.skipped == {"empty row": 2, "repeated header": 1, cut: 1}


def test_a_short_and_a_long_row_do_not_cancel_when_only_the_label_is_read():
    table = table_of(CLEAN.replace(",60", "").replace("1500", "1,500") + ROWS)
    with pytest.raises(DomgenError, match="line 2: the row has 3 cells, not 4"):
        table.read(text=["Label"])


@pytest.mark.parametrize("form", FORMS)
def test_the_last_column_alone_reads_as_it_does_with_the_others(form):
    assert table_of(FORMS[form]).read(text=["Label"]).text.rows() == [row[1:] for row in TEXT]


def test_names_are_never_patterns_and_never_collide():
    table = table_of("^a.*$,*,x,x,x.1,,line\n1,2,3,4,5,6,7\n")
    assert table.columns == ["^a.*$", "*", "x", "x.2", "x.1", "column 6", "line"]
    batch = table.read(table.numbers[::-1], table.columns)
    assert batch.numbers.rows() == [(7, 6, 5, 4, 3, 2, 1)] and batch.text.rows() == [(*"1234567",)]


@pytest.mark.parametrize(("separator", "decimal"), [(",", "0.5"), (";", "0,5"), ("\t", "0,5")])
def test_a_first_decimal_and_accent_after_a_million_integers(separator, decimal):
    text = "n|label\n" + "7|a\n" * 10**6 + f"{decimal}|é\n"
    with patch.object(reader, "BLOCK_BYTES", 2**20):
        batch = read(table_of(text.replace("|", separator).encode("cp1252")))
    assert (batch.numbers["n"].sum(), batch.text["label"][-1]) == (7 * 10**6 + 0.5, "é")


def test_batches_come_before_the_file_is_read():
    stream = io.BytesIO((HEADER + ROWS * 20_000).encode())
    table = table_of(CLEAN)
    table.source = Source(None, "day.csv", 10**7, lambda: stream)
    with patch.object(reader, "BLOCK_BYTES", 10_000):
        batches = table.batches(["Rate"])
        assert len(next(batches)) > 0 and stream.tell() < 30_000


def test_parquet_columns_of_every_type():
    when = pd.to_datetime(["2024-03-04 08:00"])
    frame = pd.DataFrame({"on": [True], "at": when, "for": when - when, "all": [[1]], "n": [7]})
    table = table_of(frame.assign(empty=None, big=2**63 + 1).to_parquet())
    assert table.columns == ["on", "at", "for", "n", "empty", "big"]
    assert table.numbers == ["for", "n", "empty", "big"]
    assert table.read(text=["on", "n", "big"]).text.row(0) == ("true", "7", str(2**63 + 1))
    assert np.isnan(read(table).numbers["empty"][0])


def parquet_of(table):
    pq.write_table(table, content := io.BytesIO())
    return content.getvalue()


def test_parquet_types_that_polars_lacks_read_as_their_text():
    uuid, wide = "00010203-0405-0607-0809-0a0b0c0d0e0f", "1" + "0" * 45 + ".5"
    frame = pd.DataFrame(
        {
            "seen": pd.to_datetime(["2026-01-01 08:00-03:30", None]).as_unit("ms"),
            "quarter": pd.PeriodIndex(["2026Q1", None], freq="Q"),
            "span": pd.interval_range(0, 2),
        }
    )
    columns = {
        "key": pa.array([UUID(uuid).bytes, None], getattr(pa, "uuid", lambda: pa.binary(16))()),
        "wide": pa.array([Decimal(wide), None], pa.decimal256(60, 1)),
        "raw": pa.array([b"\xff", None], pa.binary(1)),
    }
    stored = pa.Table.from_pandas(frame)
    for name, cells in columns.items():
        stored = stored.append_column(name, cells)
    table = table_of(parquet_of(stored))
    assert table.columns == ["seen", "quarter", "key", "wide"] and table.numbers == ["wide"]
    assert table.head.rows() == [
        ("2026-01-01 08:00:00.000-03:30", "2026Q1", uuid, wide),
        (None,) * 4,
    ]
    np.testing.assert_equal(read(table).numbers["wide"].to_numpy(), [1e45, np.nan])
    assert identifier_columns(table.head) == {"seen": "is a time", "quarter": "is a time"}


def test_a_period_is_read_before_pandas_has_registered_its_type(tmp_path):
    pd.DataFrame({"month": pd.PeriodIndex(["2026-03"], freq="M")}).to_parquet(tmp_path / "a.pq")
    code = "from domgen.data.ingest.sampling import open_tables; "
    code += "print(open_tables('a.pq')[0].head.item())"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path).strip() == b"2026-03"


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_durations_are_seconds_in_text_and_in_parquet(unit):
    ticks = np.random.default_rng(0).integers(-(10**6), 10**7, 40)
    waits = pd.to_timedelta([*ticks, 0, 86_400, None], unit=unit).as_unit(unit)
    frame = pd.DataFrame({"wait": waits, "days": pd.to_timedelta(range(43, 0, -1), unit="D")})
    seconds = (frame / pd.Timedelta(1, "s")).to_numpy()
    found = []
    for content in [
        frame.to_csv(index=False),
        frame.to_csv(index=False, sep=";"),
        frame.to_parquet(),
    ]:
        table = table_of(content)
        assert table.numbers == ["wait", "days"] and not identifier_columns(table.head)
        found.append(read(table).numbers.to_numpy())
    np.testing.assert_allclose(found[0], seconds, rtol=1e-14)
    np.testing.assert_array_equal(found[1:], [found[0]] * 2)


def test_semicolons_that_belong_to_a_cell_stay():
    assert table_of("n,note\n1,a;\n2,b\n3,c\n").head["note"].to_list() == ["a;", "b", "c"]
    content = 'n,note\n1,"a;\nb;";\n2,c;d;\n3,e;\n'
    for size in range(1, len(content)):
        with patch.object(reader, "BLOCK_BYTES", size):
            assert read(table_of(content)).text["note"].to_list() == ["a;\nb;", "c;d", "e"]


@pytest.mark.parametrize("name", ["day.csv", "day.csv.gz", "day.parquet", "days.zip"])
def test_a_git_lfs_pointer_is_named(tmp_path, name):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 12345\n"
    (tmp_path / name).write_text(pointer)
    with pytest.raises(DomgenError, match=f"{name} is a Git LFS pointer"):
        Table(*find_sources(tmp_path))


def test_a_wider_table_is_not_cut_into_more_blocks():
    """Each block has a cost for every column, so more blocks would make the time quadratic."""

    def blocks(columns):
        header = ",".join(f"c{i}" for i in range(columns))
        table = table_of(header + "\n" + ("1," * (columns - 1) + "1\n") * 50)
        with patch.object(reader, "BLOCK_BYTES", 2**15):
            return len(list(table.blocks()))

    assert 1 < blocks(4000) <= blocks(1000)


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": lambda content: zipped({"in.zip": zipped({"a/day.csv.gz": gzip.compress(content)})}),
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_packed_files_whole_and_cut(tmp_path, suffix):
    path, packed = tmp_path / f"day.csv.{suffix}", PACKERS[suffix](CLEAN.encode())
    path.write_bytes(packed)
    (source,) = find_sources(path)
    assert_clean(Table(source))
    assert (source.stem, source.path) == ("day", path)
    path.write_bytes(packed[: len(packed) // 2])
    with pytest.raises(DomgenError, match=f"day.csv.{suffix}: it is damaged or cut off"):
        read(Table(find_sources(path)[0]))


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_packed_parquet(tmp_path, suffix):
    (tmp_path / f"a.parquet.{suffix}").write_bytes(PACKERS[suffix](FRAME.to_parquet()))
    FRAME.to_parquet(tmp_path / "b.parquet.gz", compression="gzip")  # only its pages are packed
    FRAME.to_parquet(tmp_path / "c.parquet.gzip", compression="gzip")
    assert [source.stem for source in find_sources(tmp_path)] == ["a", "b", "c"]
    for source in find_sources(tmp_path):
        assert_clean(Table(source))


def test_folders_globs_and_tar_files(tmp_path):
    for name in ["day10.csv", "day2.CSV", "[old]/a.tsv", "[old]/README.txt", ".hidden.csv"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(CLEAN.encode())
    (tmp_path / "[old]/loop").symlink_to(tmp_path)

    def stems(*paths):
        return [source.stem for source in find_sources(paths)]

    assert stems(tmp_path) == ["a", "day2", "day10"]
    assert stems(tmp_path / "day10.csv", tmp_path / "day*") == ["day10", "day2"]
    assert stems(tmp_path / "[old]/README.txt") == ["README"]
    with tarfile.open(tmp_path / "all.tgz", "w:gz") as archive:
        archive.add(tmp_path / "day10.csv", "./day10.csv")
    assert_clean(Table(find_sources(tmp_path / "all.tgz")[0]))
    (tmp_path / "empty").mkdir()
    with pytest.raises(DomgenError, match="holds no CSV"):
        stems(tmp_path / "empty")


def test_limits_on_archives(tmp_path, monkeypatch):
    content = CLEAN
    for depth in range(4):
        content = zipped({"inner.zip" if depth else "day.csv": content})
    (tmp_path / "deep.zip").write_bytes(content)
    with pytest.raises(DomgenError, match="limit of 3 nested archives"):
        find_sources(tmp_path / "deep.zip")
    monkeypatch.setattr(sources, "MAX_UNPACKED", 10**5)
    large = (HEADER + ROWS * 5000).encode()
    pd.DataFrame({"a": [1] * 10**5}).to_csv(tmp_path / "large.zip")
    with pytest.raises(DomgenError, match="large.zip unpacks to more than its limit"):
        find_sources(tmp_path / "large.zip")
    with pytest.raises(DomgenError, match="day.csv.gz unpacks to more than its limit"):
        read(table_of(gzip.compress(large), "day.csv.gz"))
    assert len(read(table_of(large))) == 20_000  # a file that is not packed has no limit


CELLS = st.text("ab0 ,;\t|\"'\n\réß€", max_size=8).map(lambda text: f"x{text}")


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(
    rows=st.lists(st.tuples(st.floats(), CELLS, st.integers(-999, 999)), min_size=1, max_size=12),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from(["", "Flows of Monday\n\n"]),
    block=st.sampled_from([32, 100, 2**20]),
)
@example([(0.0, "x\r,0", 0), (0.0, "x\r,", 0)], ";", ",", csv.QUOTE_MINIMAL, "utf-8", "", 32)
def test_what_is_written_is_read(rows, separator, mark, quoting, encoding, title, block):
    rows = [(0.5, "x", 1), *rows]
    text = io.StringIO(newline="")
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerow(["rate", "note", "size"])
    writer.writerows((repr(rate).replace(".", mark), note, size) for rate, note, size in rows)
    with patch.object(reader, "BLOCK_BYTES", block):
        table = table_of((title + text.getvalue()).encode(encoding))
        batch = table.read(["rate", "size"], ["note"])
    np.testing.assert_array_equal(batch.numbers.to_numpy(), [row[::2] for row in rows])
    assert batch.text["note"].to_list() == [row[1] for row in rows] and not table.skipped


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(
    form=st.sampled_from(sorted(FORMS)),
    place=st.floats(0, 1),
    lost=st.integers(0, 40),
    added=st.binary(max_size=3) | st.text(',;"\n\r\t .', max_size=4).map(str.encode),
)
def test_a_damaged_file_gives_rows_or_one_line_that_names_it(form, place, lost, added):
    content = FORMS[form].encode() if isinstance(FORMS[form], str) else FORMS[form]
    at = int(place * len(content))
    try:
        batch = read(table_of(content[:at] + added + content[at + lost :]))
    except DomgenError as error:
        assert "day.csv" in str(error) and "\n" not in str(error)
    else:
        assert {len(batch.numbers), len(batch.text)} <= {0, len(batch)}
