"""The studies of HHAR, OPPORTUNITY and PAMAP2, on generated archives of the publishers' size.

Each archive has its publisher's layout and known defects. The readings are synthetic, so only the
time and the memory mean anything. Without DOMGEN_BENCH_FULL a study has one seed and no search.
"""

import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import polars as pl
from numpy.typing import NDArray

from benchmarks.harness import FULL, Result
from benchmarks.studies import command

Members = Iterator[tuple[str, pl.DataFrame]]


def readings(subject: int, labels: NDArray[np.intp], channels: int) -> NDArray[np.float32]:
    """Noisy waves, whose level and pace depend on the activity, and a little on the subject."""
    rng, shared = np.random.default_rng([subject, len(labels)]), np.random.default_rng(0)
    level, pace = shared.normal(size=(2, labels.max() + 1, channels)).astype(np.float32)
    own = np.random.default_rng(subject).normal(0, 0.5, channels).astype(np.float32)
    wave = np.sin(pace[labels] * np.arange(len(labels), dtype=np.float32)[:, None] / 5)
    noise = rng.standard_normal(wave.shape, dtype=np.float32)
    return np.asarray(level[labels] + own + wave + noise / 2)


def hhar() -> Members:
    """13 million rows of nine people and eight phones, with jumbled clocks and `null` labels."""
    names, parts = pl.Series(["stand", "sit", "walk", "null", "stairsup", "stairsdown", "bike"]), []
    for subject, user in enumerate("abcdefghi"):
        for phone, rate in enumerate([200, 200, 150, 150, 100, 100, 50, 50]):
            labels = np.repeat(np.arange(7), 207 * rate)
            index = np.arange(len(labels))
            clock = 1424696633908 + index * 1000 // rate - index % 7 * 9
            front = {"Index": index % 50_000, "Arrival_Time": clock, "Creation_Time": clock * 10**6}
            axes = dict(zip("xyz", readings(subject, labels, 3).T, strict=True))
            tags = {"User": user, "Model": f"m{phone // 2}", "Device": f"m{phone // 2}_{phone}"}
            parts.append(pl.DataFrame(front | axes | tags | {"gt": names[labels]}))
    yield "Activity recognition exp/Phones_accelerometer.csv", pl.concat(parts)
    yield "Activity recognition exp/Phones_gyroscope.csv", parts[0]
    yield "__MACOSX/Activity recognition exp/._Phones_accelerometer.csv", parts[0].clear()


def opportunity() -> Members:
    """870,000 rows of 250 columns, in short activities, with channels lost for long stretches."""
    rng = np.random.default_rng(0)
    for subject in range(1, 5):
        for run in ["ADL1", "ADL2", "ADL3", "ADL4", "ADL5", "Drill"]:
            rows = 57_500 if run == "Drill" else 32_000
            codes = rng.choice([0, 1, 2, 4, 5], 1000, p=[0.19, 0.4, 0.23, 0.15, 0.03])
            labels = np.repeat(codes, rng.geometric(1 / 230, 1000))[:rows]
            table = (300 * readings(subject, labels, 250)).round()
            table[:, 0], table[:, 243], table[:, 244:] = np.arange(rows) * 33, labels, 0
            for first in 1 + 3 * rng.choice(12, 4):
                table[rng.integers(rows) :, first : first + 3] = np.nan
            table[:, 34:37] = np.nan if subject == 2 else table[:, 34:37]
            table[-400:, 1:243] = np.nan
            yield f"OpportunityUCIDataset/dataset/S{subject}-{run}.dat", pl.from_numpy(table)


def pamap2() -> Members:
    """2.9 million rows, with lacking activities, dropouts and a sparse heart rate."""
    lacking = {103: [5, 6, 7, 24], 104: [24], 107: [24], 109: range(1, 24)}
    for subject in range(101, 110):
        done = [a for a in [*range(1, 8), 12, 13, 16, 17, 24] if a not in lacking.get(subject, [])]
        lengths = [1 if (subject, a) == (104, 5) else 21_500 for a in done]
        labels = np.concatenate(
            [np.repeat([0, a], [10_300, n]) for a, n in zip(done, lengths, strict=True)]
        )
        table, index = readings(subject, labels, 54), np.arange(len(labels))
        table[:, 0], table[:, 1] = index / 100, labels
        table[index % 11 > 0, 2] = table[index % 700 < 3, 3:20] = np.nan
        yield f"PAMAP2_Dataset/Protocol/subject{subject}.dat", pl.from_numpy(table)
        yield f"PAMAP2_Dataset/Optional/subject{subject}.dat", pl.from_numpy(table[:5000])


def write_archive(folder: Path, members: Members, inner: str | None) -> int:
    """Writes a zip file, inside another if it has an `inner` name, and returns its text's bytes."""
    folder.mkdir()
    path, text = folder / (inner or "archive.zip"), folder / "member"
    with ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, table in members:
            commas = name.endswith(".csv")
            table.write_csv(text, include_header=commas, separator="," if commas else " ")
            archive.write(text, name)
        size = sum(member.file_size for member in archive.infolist())
    text.unlink()
    if inner:
        with ZipFile(folder / "archive.zip", "w", ZIP_DEFLATED, compresslevel=0) as outer:
            outer.write(path, inner)
        path.unlink()
    return size


SETS: dict[str, tuple[Callable[[], Members], str | None]] = {
    "opportunity": (opportunity, None),
    "hhar": (hhar, "Activity recognition exp.zip"),
    "pamap2": (pamap2, "PAMAP2_Dataset.zip"),
}


def cases() -> Iterator[Result]:
    work = "A whole study" if FULL else "A study of every method, with one seed and no search"
    options = [] if FULL else ["--seeds", "1", "--no-tune"]
    with TemporaryDirectory() as folder, patch.dict(os.environ, DOMGEN_CACHE=f"{folder}/cache"):
        for name, (members, inner) in SETS.items():
            written = write_archive(Path(folder, name), members(), inner)
            seconds, peak = command(name, f"{folder}/results", "--data-dir", folder, *options)
            size = f"{name}, a synthetic archive of {written / 1e9:.1f} GB of text, first read"
            yield Result(work, size, seconds, peak_mb=peak, interface="command line")
            shutil.rmtree(Path(folder, name))
