"""Run the study of each data set that is present and each experiment, or those that are named.

Their results are kept in nbs/results/. Work that was stopped resumes. A finished study starts
afresh, so its manifest has its whole time.
"""

import gzip
import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

import papermill

from domgen.data.datasets.catalogue import DATASETS
from domgen.data.datasets.loading import load_dataset
from domgen.data.errors import DomgenError
from tools import experiments

ROOT = Path(__file__).parent.parent
KEPT, WORK = ROOT / "nbs" / "results", ROOT / "results"
EXPERIMENTS = [  # pages of nbs/guides
    path.stem
    for path in sorted(ROOT.glob("nbs/guides/*.ipynb"))
    if "tools.experiments" in path.read_text("utf-8")
]


def keep(name: str) -> None:
    """Copy a finished study's notebook, scores, summary, verdicts and manifest to nbs/results/."""
    folder = KEPT / name
    folder.mkdir(exist_ok=True)
    for file in ("verdicts.csv", "manifest.json"):
        shutil.copy(WORK / name / file, folder)
    summary = "held-out.csv" if DATASETS[name].kind == "flows" else "levels.csv"
    shutil.copy(WORK / name / "tables" / summary, folder / "summary.csv")
    scores = gzip.compress((WORK / name / "scores.csv").read_bytes(), mtime=0)
    (folder / "scores.csv.gz").write_bytes(scores)

    # The page gets its own title, and shows the report rather than the code that called for it.
    notebook = json.loads((WORK / f"{name}.ipynb").read_bytes())
    files = ", ".join(f"[{path.name}]({name}/{path.name})" for path in sorted(folder.iterdir()))
    title, *code = notebook["cells"]
    code = [cell for cell in code if cell["cell_type"] == "code"]
    title["source"] = f"# {DATASETS[name].title}"
    source = f"This is [run.ipynb](../run.ipynb), from `make results DATASET={name}`. Data: {files}"
    ending: dict[str, Any] = {"cell_type": "markdown", "id": "files", "source": source}
    for number, cell in enumerate(cells := [title, *code, ending]):
        cell |= {"id": f"cell-{number}", "metadata": {}}
        if cell["cell_type"] == "code":
            cell["source"] = "#| echo: false\n" + "".join(cell["source"]).removeprefix(
                "#| eval: false\n"
            )
            cell["outputs"] = [each for each in cell["outputs"] if each["output_type"] != "stream"]
    notebook |= {"cells": cells, "metadata": {"kernelspec": notebook["metadata"]["kernelspec"]}}
    text = json.dumps(notebook, indent=1, ensure_ascii=False)
    (KEPT / f"{name}.ipynb").write_text(text + "\n", encoding="utf-8")


def run_study(name: str) -> None:
    papermill.execute_notebook(
        ROOT / "nbs" / "run.ipynb",
        WORK / f"{name}.ipynb",
        {"dataset": name},
        cwd=ROOT,
        progress_bar=False,
    )
    keep(name)
    shutil.rmtree(WORK / name / ".jobs")


def run_experiment(name: str) -> None:
    page, scores = ROOT / "nbs" / "guides" / f"{name}.ipynb", WORK / "experiments"
    os.environ[experiments.RUN_INTO] = str(scores)
    papermill.execute_notebook(page, WORK / page.name, cwd=page.parent, progress_bar=False)
    shutil.rmtree(experiments.KEPT / name, ignore_errors=True)
    experiments.KEPT.mkdir(exist_ok=True)
    shutil.move(scores / name, experiments.KEPT / name)


def main() -> None:
    WORK.mkdir(exist_ok=True)
    for name in sys.argv[1:] or [*DATASETS, *EXPERIMENTS]:
        print(f"Running {name}", flush=True)
        try:
            if name in EXPERIMENTS:
                run_experiment(name)
            else:
                load_dataset(name)
                run_study(name)
        except (DomgenError, papermill.PapermillExecutionError) as error:
            missing = isinstance(error, DomgenError) or error.ename == "DomgenError"
            if sys.argv[1:] or not missing:
                sys.exit(str(error))
            print(f"Skipped {name}: {getattr(error, 'evalue', error)}")


if __name__ == "__main__":
    main()
