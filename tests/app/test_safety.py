"""Whatever goes wrong, inputs and old outputs are left as they were."""

import json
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
    assert "input" in refused(line) and "input" in refused(line, "--overwrite")
    assert contents() == before


FIT = "fit in --label Label --benign Benign --method BenignOnly"
STUDY = "--quick --seeds 1 --workers 1 --methods BenignOnly"
EVALUATE = f"evaluate in --label Label --benign Benign {STUDY}"


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("predict m in -o day.csv", "day.csv"),
        ("predict m in -o day.parquet", "day.parquet"),
        (f"{FIT} -o day.dat", "day.dat"),
        ("calibrate m in -o notes", "notes"),
        ("data example demo", "demo/tomorrow.csv"),
        (EVALUATE, "results/in/scores.csv"),
        (EVALUATE, "results/in/tables/held-out.tex"),
        (
            f"run synthetic --protocols leave-one-family-out {STUDY}",
            "results/synthetic/manifest.json",
        ),
    ],
)
def test_a_users_file_needs_overwrite_but_an_empty_file_or_a_rerun_does_not(
    cli, folder, line, path
):
    path, mine = Path(path), b'{"outputs": ["manifest.json"], "versions": {}}'
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(mine)
    outcome = cli(line)
    assert outcome.status == 1 and f"{path} exists" in outcome.err and "--overwrite" in outcome.err
    assert path.read_bytes() == mine
    assert cli(line, "--overwrite").status == 0 and path.read_bytes() != mine
    assert cli(line).status == 0
    path.write_bytes(b"")
    assert cli(line).status == 0 and path.read_bytes()
    path.write_bytes(mine)
    assert cli(line).status == 1 and path.read_bytes() == mine


def test_a_model_and_predictions_do_not_replace_each_other(cli, refused, folder):
    shutil.copy("m", "other")
    assert cli("predict m in -o rows").status == 0
    assert "--overwrite" in refused("predict m in -o other")
    assert "--overwrite" in refused(f"{FIT} -o rows")


@pytest.mark.parametrize("name", ["new.csv", "new.tsv.gz", "new.parquet"])
def test_predict_knows_its_own_output(cli, refused, folder, name, monkeypatch, tmp_path):
    for options in ["--keep *", "--explain", "--keep Protocol"]:
        assert cli(f"predict m in -o {name} {options}").status == 0
    monkeypatch.setenv("DOMGEN_CACHE", str(tmp_path / "out.csv"))  # no cache can be kept there
    assert cli(f"predict m in -o {name} --keep Protocol").status == 0
    assert "--overwrite" in refused(f"predict m in -o {name}")  # it would lose a column


def test_predict_spares_a_table_that_looks_like_its_output(cli, refused, folder):
    Path("theirs.csv").write_text("Protocol,prediction,score,p_value\nTCP,Benign,0.5,0.5\n")
    assert cli("predict m in -o edited.csv").status == 0
    Path("edited.csv").write_text(Path("edited.csv").read_text().replace("Attack", "Benign", 1))
    before = contents()
    assert "not an earlier output" in refused("predict m in -o theirs.csv")
    assert "has changed since" in refused("predict m in -o edited.csv")
    assert contents() == before


def test_a_study_replaces_results_with_no_hashes_or_no_manifest_yet(cli, folder):
    assert cli(EVALUATE).status == 0
    manifest = Path("results/in/manifest.json")
    manifest.unlink()  # as when a study is stopped just before it
    assert cli(EVALUATE).status == 0
    record = json.loads(manifest.read_bytes())
    del record["output_hashes"]
    manifest.write_text(json.dumps(record))
    shutil.rmtree("results/in/.jobs")
    assert cli(EVALUATE).status == 0


def test_a_bad_row_late_in_the_input_leaves_the_old_output(refused, folder):
    Path("in/b.csv").write_text(Path("in/a.csv").read_text() + "oops,1,1,a,1,a,TCP,Benign\n")
    before = contents()
    assert "b.csv, line 3002" in refused("predict m in -o out.csv --overwrite")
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
        outcome = cli(line, "--overwrite")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert outcome.status == 1 and outcome.err == f"domgen: {line.split()[-1]}: File too large.\n"
    assert contents() == before


STALL = "import os, time; os.fsync = lambda _: time.sleep(60); "  # just before the rename


def wait_for_the_draft(job):
    while job.poll() is None and not any(p.stat().st_size for p in Path().glob(".out.csv.*")):
        time.sleep(0.05)


@posix
@pytest.mark.parametrize(
    ("send", "name", "status"),
    [
        ("kill", "SIGTERM", 143),
        ("killpg", "SIGTERM", 143),
        ("killpg", "SIGINT", 130),
        ("kill", "SIGKILL", -9),
    ],
)
def test_a_kill_leaves_the_old_file_and_no_other(folder, send, name, status):
    before = contents()
    listen = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    line = "predict m in -o out.csv --overwrite"
    with program(line, listen + STALL, start_new_session=True) as job:
        wait_for_the_draft(job)
        assert Path("out.csv").read_text() == "old"
        getattr(os, send)(job.pid, getattr(signal, name))
        assert (job.stderr.read(), job.wait()) == ("", status)
    assert contents() == before


@posix
def test_sigterm_leaves_no_draft_in_a_python_program(folder):
    before = contents()
    call = "import domgen; domgen.predict('m', 'in', output='out.csv', overwrite=True)"
    with subprocess.Popen([sys.executable, "-c", STALL + call]) as job:
        wait_for_the_draft(job)
        job.terminate()
        assert job.wait() == -signal.SIGTERM
    assert contents() == before


@posix
@pytest.mark.parametrize(
    ("failure", "status"),
    [
        ("bytearray(2**60)", 1),
        ("__import__('torch').empty(2**58)", 1),
        ("os.abort()", 134),  # as Polars does
        ("os._exit(1)", 1),  # as OpenBLAS does
        ("os.kill(os.getpid(), 9)", 137),  # as the kernel does at a container's limit
    ],
)
def test_running_out_of_memory_is_one_line(failure, status, tmp_path):
    fail = f"import domgen, os; domgen.list_datasets = lambda _: {failure}; "
    with program("data list", fail, cwd=tmp_path) as job:
        (line,) = job.stderr.readlines()
    assert job.returncode == status and "of memory" in line and "--max-rows" in line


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
