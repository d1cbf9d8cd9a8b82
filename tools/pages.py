"""Turn a notebook into a page of the site: run it, and drop what only the export needs."""

import ast
import contextlib
import re
from pathlib import Path
from typing import Any

from execnb.nbio import mk_cell, read_nb, write_nb
from execnb.shell import CaptureShell

HIDDEN = re.compile(r"^#\| ?(export|hide|default_exp\b.*)$", re.MULTILINE)
SHOWN = re.compile(r"^#\| ?exports\n", re.MULTILINE)
TITLE = re.compile(r"# (?P<title>.+)\n*(?P<summary>(?:>.*\n?)*)")


def only_imports(source: str) -> bool:
    with contextlib.suppress(SyntaxError):
        return all(isinstance(node, ast.Import | ast.ImportFrom) for node in ast.parse(source).body)
    return False


def faults(cells: list[Any]) -> list[str]:
    """The errors and warnings among the cells' outputs."""
    found = []
    for output in (output for cell in cells for output in cell.get("outputs", [])):
        if output["output_type"] == "error":
            found.append(f"{output['ename']}: {output['evalue']}")
        elif output.get("name") == "stderr" and "Warning" in (text := "".join(output["text"])):
            found.append(text)
    return found


def inline_html(cell: Any) -> None:
    """Pass HTML outputs as raw blocks. Otherwise Quarto loads scripts for them from the network."""
    for output in cell.get("outputs", []):
        if html := output.get("data", {}).pop("text/html", None):
            output["data"]["text/markdown"] = ["```{=html}\n", "".join(html), "\n```"]


def make_page(source: Path, target: Path, run: bool) -> list[str]:
    """Write the page for `source`, and return its faults."""
    notebook = read_nb(source)
    if run:
        with contextlib.chdir(source.parent):
            skip = re.compile(r"^#\| ?eval: false$", re.MULTILINE)
            CaptureShell().run_all(
                notebook, exc_stop=False, preproc=lambda cell: skip.search(cell.source)
            )
    found = faults(notebook.cells)
    exports = any(
        "default_exp" in cell.source for cell in notebook.cells if cell.cell_type == "code"
    )
    cells = []
    for cell in notebook.cells:
        if cell.cell_type == "code":
            if HIDDEN.search(cell.source) or (exports and only_imports(cell.source)):
                continue
            if exports and any("image/png" in each.get("data", {}) for each in cell.outputs):
                cell.source = f"#| code-fold: true\n{cell.source}"
            cell.source = SHOWN.sub("#| classes: exported\n", cell.source)
            inline_html(cell)
        cells.append(cell)

    heading = TITLE.match(cells[0].source)
    if heading is None:
        return [*found, "it does not open with a title"]
    summary = " ".join(line.lstrip("> ") for line in heading["summary"].splitlines())
    front = f"---\ntitle: |-\n  {heading['title']}\ndescription: |-\n  {summary}\n---"
    cells[0].source = cells[0].source[heading.end() :]
    notebook.cells = [mk_cell(front, "raw"), *cells]
    target.parent.mkdir(parents=True, exist_ok=True)
    if not found:
        write_nb(notebook, target)
    return found
