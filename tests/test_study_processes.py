"""Studies across processes: killed, doubled, on a Dask cluster on loopback, and under papermill."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pytest

from domgen import DomgenError, load_dataset, run_study
from domgen.study.runner import Job, run_jobs

NOTEBOOK = Path(__file__).parent.parent / "nbs" / "run.ipynb"
OPTIONS = {
    "quick": True, "seeds": 5, "methods": "BoostedTrees,BenignOnly",
    "protocols": "leave-one-family-out", "progress": False,
}  # fmt: skip


@contextmanager
def started(*arguments, cwd=None):
    """A Python process, killed with all its children when the block ends."""
    command, quiet = [sys.executable, *map(str, arguments)], subprocess.DEVNULL
    with subprocess.Popen(command, cwd=cwd, stdin=quiet, start_new_session=True) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def study_process(folder, workers=1):
    options = OPTIONS | {"results_dir": str(folder), "workers": workers}
    return started("-c", f"import domgen; domgen.run_study('synthetic', **{options!r})")


def wait_for(condition):
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def finished_jobs(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("synthetic/.jobs/*.json")}


def scores_in(folder):
    return (folder / "synthetic" / "scores.csv").read_bytes()


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """The folder of an undisturbed study."""
    folder = tmp_path_factory.mktemp("reference")
    run_study("synthetic", results_dir=folder, workers=1, **OPTIONS)
    return folder


def test_seeds_differ_from_each_other(reference):
    scores = pd.read_csv(reference / "synthetic" / "scores.csv")
    assert scores.groupby("seed")["value"].mean().nunique() == 5


def test_a_killed_study_resumes_and_gives_the_same_scores(reference, tmp_path):
    with study_process(tmp_path):
        wait_for(lambda: finished_jobs(tmp_path))
    saved = finished_jobs(tmp_path)
    assert len(saved) < len(finished_jobs(reference))
    run_study("synthetic", results_dir=tmp_path, workers=1, **OPTIONS)
    assert saved.items() < finished_jobs(tmp_path).items()  # none was done again
    assert scores_in(tmp_path) == scores_in(reference)


def test_a_damaged_job_file_is_redone(tmp_path):
    jobs = [Job("text", str)]
    run_jobs(jobs, 12345, tmp_path, workers=1)
    (path,) = tmp_path.glob("*.json")
    whole = path.read_bytes()
    for damaged in [b"", b"\xff\0", b"[]", b"{}", whole[:-5], whole.replace(b"12345", b"12346")]:
        path.write_bytes(damaged)
        assert run_jobs(jobs, 12345, tmp_path, workers=1) == (["12345"], {})
        assert path.read_bytes() == whole


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_workers_end_when_their_parent_is_killed(tmp_path, name):
    code = """if True:
        import os, pathlib, time
        from domgen.study.runner import Job, run_jobs

        def stall(folder):
            (folder / f"{os.getpid()}.pid").touch()
            time.sleep(600)

        run_jobs([Job("a", stall), Job("b", stall)], pathlib.Path(), pathlib.Path(), workers=2)
    """

    def has_ended(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    with started("-c", code, cwd=tmp_path) as parent:
        wait_for(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
        children = psutil.Process(parent.pid).children(recursive=True)
        parent.send_signal(getattr(signal, name))
        wait_for(lambda: all(map(has_ended, children)))


def test_two_studies_at_once_do_not_corrupt_each_other(reference, tmp_path):
    with study_process(tmp_path) as first, study_process(tmp_path) as second:
        assert first.wait() == second.wait() == 0
    assert scores_in(tmp_path) == scores_in(reference)
    assert (tmp_path / "synthetic" / "report.html").read_text().endswith("</html>\n")
    assert all(json.loads(path.read_bytes()) for path in finished_jobs(tmp_path))
    assert not list(tmp_path.rglob("*.part"))


def test_a_job_that_kills_its_process_is_named_and_the_rest_finish(tmp_path):
    jobs = [Job("fatal", os._exit), Job("size", abs), Job("text", str)]
    results, failures = run_jobs(jobs, 3, tmp_path, workers=2)
    assert results == [None, 3, "3"] and list(failures) == ["fatal"]


@pytest.fixture
def cluster(tmp_path_factory):
    """A client of a scheduler on loopback, and its two workers, each in a folder of its own."""
    distributed = pytest.importorskip("distributed")
    contact = tmp_path_factory.mktemp("scheduler") / "address.json"
    loopback = [
        "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0",
        "--scheduler-file", contact,
    ]  # fmt: skip
    with ExitStack() as stack:
        stack.enter_context(started("-m", "dask", "scheduler", "--port", 0, *loopback))
        worker = ["-m", "dask", "worker", "--nthreads", 1, "--no-nanny", *loopback]
        homes = [tmp_path_factory.mktemp("worker") for _ in range(2)]
        workers = [stack.enter_context(started(*worker, cwd=home)) for home in homes]
        wait_for(contact.exists)
        client = stack.enter_context(distributed.Client(scheduler_file=contact, timeout=120))
        client.wait_for_workers(2, timeout=120)
        yield client, workers, homes


def test_a_cluster_gives_the_local_scores_even_if_a_worker_is_killed(
    cluster, reference, tmp_path, monkeypatch
):
    client, workers, homes = cluster
    monkeypatch.chdir(tmp_path)  # a relative path would land elsewhere on a worker
    options = {"scheduler": client.scheduler.address, **OPTIONS}
    run_study("synthetic", results_dir="whole", **options)
    assert scores_in(Path("whole")) == scores_in(reference)
    assert not [path for home in homes for path in home.iterdir()]

    assert min(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 0
    for log in client.get_worker_logs().values():  # the data arrived once, for both rounds of jobs
        assert sum("Starting Worker plugin domgen" in line for _, line in log) == 1
    assert "domgen" not in str(client.run(lambda dask_worker: list(dask_worker.plugins)))

    with ThreadPoolExecutor(1) as pool:
        study = pool.submit(run_study, "synthetic", results_dir="halved", **options)
        wait_for(lambda: len(finished_jobs(Path("halved"))) > 2 or study.done())
        workers[0].kill()
        assert len(finished_jobs(Path("halved"))) < len(finished_jobs(reference))
        study.result()
    assert scores_in(Path("halved")) == scores_in(reference)


def test_an_address_that_is_no_address_is_one_clear_error(tmp_path):
    pytest.importorskip("distributed")
    with pytest.raises(DomgenError, match="no Dask scheduler"):
        run_study("synthetic", results_dir=tmp_path, scheduler="nonsense://", **OPTIONS)


def papermill(*arguments, cwd, **parameters):
    given = [part for name, value in parameters.items() for part in ("-p", name, str(value))]
    command = [sys.executable, "-m", "papermill", NOTEBOOK, *arguments, *given]
    return subprocess.run(
        command, cwd=cwd, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )


def outputs_of(notebook):
    return [
        output for cell in nbformat.reads(notebook, 4).cells for output in cell.get("outputs", [])
    ]


def test_papermill_on_two_cores_gives_the_scores_of_one_process_and_a_tidy_page(tmp_path):
    options = {"quick": True, "seeds": 1, "methods": "MTLSRED,DMTAE", "protocols": "paper"}
    done = papermill("out.ipynb", cwd=tmp_path, dataset="synthetic", workers=2, **options)
    assert done.returncode == 0, done.stderr
    assert "Study:" in done.stderr  # progress reaches the terminal
    outputs = outputs_of((tmp_path / "out.ipynb").read_text())
    assert {output.output_type for output in outputs} == {"display_data"}
    assert "MI penalty" in outputs[0].data["text/html"] and str(tmp_path) not in str(outputs)
    assert any("image/png" in output.data for output in outputs)
    run_study("synthetic", results_dir=tmp_path / "python", workers=1, progress=False, **options)
    assert scores_in(tmp_path / "results") == scores_in(tmp_path / "python")


def test_papermill_without_an_output_path_evaluates_a_users_files(tmp_path):
    data = load_dataset("synthetic", max_rows=200)
    data.X.assign(Label=data.domains).to_csv(tmp_path / "flows.csv", index=False)
    own = {"files": "flows.csv", "label": "Label", "benign": "Benign"}
    done = papermill(cwd=tmp_path, quick=True, seeds=1, methods="BenignOnly", workers=1, **own)
    assert done.returncode == 0, done.stderr
    assert "Use BenignOnly" in outputs_of(done.stdout)[-1].data["text/html"]
    assert (tmp_path / "results" / "flows" / "report.html").exists()


def test_papermill_takes_numbers_as_names(tmp_path):
    data = load_dataset("synthetic", max_rows=200)
    data.X.assign(**{"0": data.y, "1": data.domains}).to_csv(tmp_path / "0", index=False)
    own = {"files": 0, "label": 0, "benign": 0, "domain": 1, "results_dir": 2026}
    done = papermill(cwd=tmp_path, quick=True, seeds=1, methods="BenignOnly", workers=1, **own)
    assert done.returncode == 0, done.stderr
    scores = pd.read_csv(tmp_path / "2026" / "0" / "scores.csv")
    assert set(scores["held_out"].dropna()) == set(data.domains[data.y == 1])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"datset": "ciciomt"}, "unknown parameter datset: choose from dataset, data_dir"),
        ({"dataset": "cicomt"}, "synthetic, shortcut, ciciomt, ciciot"),
        ({"dataset": 2018}, "synthetic, shortcut, ciciomt, ciciot"),
    ],
)
def test_papermill_refuses_a_misspelling_and_lists_the_valid_names(parameters, message, tmp_path):
    done = papermill("out.ipynb", cwd=tmp_path, **parameters)
    assert done.returncode and message in done.stderr and not (tmp_path / "results").exists()
