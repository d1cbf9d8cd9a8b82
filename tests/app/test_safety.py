"""Whatever goes wrong, inputs and old outputs are left as they were."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path

import pytest

from domgen.app.cli import execute

MAIN = "from domgen.app.cli import main; main()"
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def program(line, before="", **options):
    command = [sys.executable, "-c", before + MAIN, *line.split()]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def folder(cli, kept, make_flows):
    Path("in").mkdir()
    make_flows(3000, seed=1).to_csv("in/a.csv", index=False)
    shutil.copy(kept / "flows.model", "m")
    Path("out.csv").write_text("old")


@pytest.mark.parametrize(
    "line",
    [
        "predict m in/a.csv -o in/../in/a.csv",
        "predict m in -o in/a.csv",
        "predict m in/*.csv -o soft",
        "predict m soft -o hard",
        "predict m in -o m",
        "fit in --label Label -o in/a.csv",
        "fit in --label Label -o out.csv",
        "calibrate m in -o m",
        "calibrate m in -o hard",
        "evaluate in --label Label --benign Benign --results-dir in",
        "evaluate in/a.csv --label Label --benign Benign --results-dir . --name in",
    ],
)
def test_no_command_overwrites_its_input(refused, folder, line):
    Path("soft").symlink_to("in/a.csv")
    Path("hard").hardlink_to("in/a.csv")
    before = contents()
    message = refused(line)
    assert "input" in message or "looks like a table" in message
    assert contents() == before


def test_a_bad_row_late_in_the_input_leaves_the_old_output(refused, folder):
    Path("in/b.csv").write_text(Path("in/a.csv").read_text() + "oops,1,1,a,1,a,TCP,Benign\n")
    before = contents()
    assert "b.csv, line 3002" in refused("predict m in -o out.csv")
    assert contents() == before


@posix
@pytest.mark.parametrize(
    "line",
    ["predict m in -o out.csv", "predict m in -o out.parquet", "calibrate m in -o old.model"],
)
def test_a_full_disk_leaves_the_old_file(cli, folder, line):
    import resource

    Path(line.split()[-1]).write_text("old")
    before, limits = contents(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4000, limits[1]))  # a write past this fails
    try:
        outcome = cli(line)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert outcome.status == 1 and outcome.err == f"domgen: {line.split()[-1]}: File too large.\n"
    assert contents() == before


@posix
def test_a_kill_leaves_the_old_file(folder):
    before = contents()
    stall = "import os, time; os.fsync = lambda _: time.sleep(60); "  # just before the rename
    with program("predict m in -o out.csv", stall) as job:
        while job.poll() is None and not any(p.stat().st_size for p in Path().glob(".out.csv.*")):
            time.sleep(0.05)
        assert Path("out.csv").read_text() == "old"
        job.send_signal(signal.SIGTERM)
        assert (job.stderr.read(), job.wait()) == ("", 143)
    assert contents() == before


def test_a_closed_pipe_ends_quietly(folder):
    with program("predict m in --keep *", stdout=subprocess.PIPE) as job:
        assert job.stdout.readline().startswith("Flow Byts/s,")
        job.stdout.close()
        assert job.stderr.read() == ""


def test_help_loads_no_numerical_library():
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr)); "
    with program("--help", report, stdout=subprocess.PIPE) as job:
        printed, loaded = job.communicate()
    assert job.returncode == 0 and "calibrate" in printed and "typer" in loaded.split()
    assert not {"numpy", "pandas", "polars", "torch", "sklearn"} & set(loaded.split())


def test_standard_output_is_not_appended_to_an_input(folder):
    before = contents()
    with Path("in/a.csv").open("a") as file, redirect_stdout(file):
        status = execute(["predict", "m", "in"])
    assert status == 1 and contents() == before
