"""Reading a CIC folder into a sample, beside parsing each of its files and keeping nothing."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.harness import FULL, Result, best_time, peak_mb, real_rows
from domgen.data.audit import audit
from domgen.data.datasets.catalogue import cache_folder
from domgen.data.datasets.loading import load_dataset
from domgen.data.reader import Table
from domgen.data.sources import find_sources

FILE_MB = 70  # about the size of a published file of CICIoT2023


def generated_rows(rows: int = 20_000) -> pd.DataFrame:
    """39 columns like CICIoT2023's: a third in full precision, the rest short. 34 labels."""
    rng = np.random.default_rng(0)
    names = ["Protocol Type", "Header_Length", "syn_flag_number", "Tot size"]
    names += [f"feature {i}" for i in range(35)]
    values = rng.lognormal(0, 2, (rows, 39))
    values[:, 13:] = values[:, 13:].round(1)
    labels = ["BENIGN", *(f"DDOS-{a}{b}" for a in "ABC" for b in "ABCDEFGHIJK")]
    shares = 0.8 ** np.arange(34)  # a few floods make up most of the published rows
    return pd.DataFrame(values, columns=names).assign(
        Label=rng.choice(labels, rows, p=shares / shares.sum())
    )


def rows_like(name: str) -> pd.DataFrame | None:
    """The first real rows of each labelled file of a set, shuffled."""
    folder = real_rows(name)
    files = sorted(folder.rglob("*.csv*"))[:10] if folder else []
    tables = [t for file in files if "Label" in (t := pd.read_csv(file, nrows=20_000))]
    return pd.concat(tables, join="inner").sample(frac=1, random_state=0) if tables else None


def write_folder(folder: Path, rows: pd.DataFrame, megabytes: int) -> list[Path]:
    header, body = rows.to_csv(index=False).encode().split(b"\n", 1)
    size = min(megabytes, FILE_MB) * 10**6
    body = (body * (size // len(body) + 1))[:size].rpartition(b"\n")[0]
    folder.mkdir()
    files = [folder / f"Merged{i:03}.csv" for i in range(max(megabytes // FILE_MB, 1))]
    for file in files:
        file.write_bytes(b"\n".join([header, body, b""]))
    return files


def first_read(name: str, data_dir: str) -> None:
    shutil.rmtree(cache_folder() / "samples", ignore_errors=True)
    load_dataset(name, data_dir)


def stream(folder: str) -> None:
    for table in map(Table, find_sources(folder)):
        for _ in table.batches(table.numbers, ["Label"]):
            pass


def folder_cases(name: str, rows: pd.DataFrame, kind: str, megabytes: int) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as root, patch.dict(os.environ, DOMGEN_CACHE=root):
        files = write_folder(Path(root, name), rows, megabytes)
        size = f"{megabytes:,} MB, {rows.shape[1]} columns, {kind}"
        repeats = 3 if megabytes < 500 else 1
        pandas = best_time(lambda: [len(pd.read_csv(file)) for file in files], repeats)
        schema = dict.fromkeys(rows, pl.String) | dict.fromkeys(
            rows.select_dtypes("number"), pl.Float64
        )
        polars = best_time(lambda: [len(pl.read_csv(f, schema=schema)) for f in files], repeats)
        note = f"polars.read_csv, given the types: {polars:.2f} s"
        peak = peak_mb(first_read, name, root)
        seconds = best_time(lambda: first_read(name, root), repeats)
        work = "Reading a CIC folder into a sample"
        yield Result(work, size, seconds, "pandas.read_csv", pandas, peak, note=note)
        seconds = best_time(lambda: load_dataset(name, root))
        yield Result("Reading it again, from the cache", size, seconds, "pandas.read_csv", pandas)
        if kind == "generated rows" and megabytes < 10_000:
            folder = str(Path(root, name))
            seconds, peak = best_time(lambda: stream(folder), repeats), peak_mb(stream, folder)
            yield Result(
                "Streaming every row", size, seconds, "pandas.read_csv", pandas, peak, note=note
            )
            data = load_dataset(name, root)
            yield Result(
                "Auditing the sample", f"{len(data.X):,} rows", best_time(lambda: audit(data), 1)
            )


def cases() -> Iterator[Result]:
    generated = generated_rows()
    for megabytes in [14, 140, 1400] + [14_000] * FULL:
        yield from folder_cases("ciciot", generated, "generated rows", megabytes)
    for name in ("ciciot", "cicids2018"):
        if (rows := rows_like(name)) is not None:
            yield from folder_cases(name, rows, f"an excerpt of {name}, repeated", 700)
