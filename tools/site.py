"""Build the site in _docs/: run the notebooks, render them with Quarto, and check the result.

With --changed, only the notebooks edited since the last build are run again.
"""

import os
import re
import shutil
import subprocess
import sys
import tarfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from tools.links import broken
from tools.pages import make_page

ROOT = Path(__file__).parent.parent
NBS, STAGE, SITE, TOOLS = (ROOT / name for name in ("nbs", "_proc", "_docs", ".tools"))
KATEX = "katex@0.16.22"


def program(name: str, package: str, home: str) -> list[str]:
    """The command that runs a program: from PATH, or else from conda-forge, kept in .tools/."""
    if shutil.which(name):
        return [name]
    manager = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if manager is None:
        sys.exit(
            f"The site needs {name}. Install it from {home}, or install micromamba to fetch it."
        )
    prefix = TOOLS / name
    if not (prefix / "bin" / name).exists():
        subprocess.run(
            [manager, "create", "-qy", "-p", prefix, "-c", "conda-forge", package], check=True
        )
    return [manager, "run", "-p", str(prefix), name]


def fetch_katex() -> Path:
    """KaTeX is served with the site, so that equations need no network."""
    folder = TOOLS / KATEX
    if not folder.exists():
        TOOLS.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=TOOLS) as scratch:
            npm = program("npm", "nodejs", "https://nodejs.org")
            subprocess.run([*npm, "pack", "--silent", KATEX], cwd=scratch, check=True)
            with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
                archive.extractall(scratch, filter="data")
            Path(scratch, "package", "dist").rename(folder)
    return folder


def configuration() -> str:
    """_quarto.yml, with each notebook that it does not list placed after the last of its folder."""
    text = (ROOT / "_quarto.yml").read_text(encoding="utf-8")
    for path in sorted(NBS.glob("**/[!.]*.ipynb")):
        name = path.relative_to(NBS).as_posix()
        if f"- {name}\n" in text or ".ipynb_checkpoints" in name:
            continue
        entries = list(re.finditer(r"(?m)^( +- )([\w/+-]+\.ipynb)\n", text))
        alike = [entry for entry in entries if Path(entry[2]).parent == Path(name).parent]
        last = (alike or entries)[-1]
        text = f"{text[: last.end()]}{last[1]}{name}\n{text[last.end() :]}"
    return text


def stage_pages(changed_only: bool) -> list[str]:
    listed = dict.fromkeys(re.findall(r"[\w/+-]+\.ipynb", configuration()))
    present = {name for name in listed if (NBS / name).exists()}
    faults = [f"{name}: in _quarto.yml, but not in nbs/" for name in listed.keys() - present]
    with ProcessPoolExecutor() as pool:
        jobs = {
            name: pool.submit(
                make_page, NBS / name, STAGE / name, run=not name.startswith("results/")
            )
            for name in listed
            if name in present and not (changed_only and is_current(name))
        }
        print(f"Running {len(jobs)} notebooks", flush=True)
        return faults + [f"{name}: {fault}" for name, job in jobs.items() for fault in job.result()]


def is_current(name: str) -> bool:
    return (STAGE / name).exists() and (STAGE / name).stat().st_mtime > (NBS / name).stat().st_mtime


def main() -> None:
    quarto = program("quarto", "quarto", "https://quarto.org/docs/get-started/")
    katex, changed_only = fetch_katex(), "--changed" in sys.argv
    if not changed_only:
        shutil.rmtree(STAGE, ignore_errors=True)
    with TemporaryDirectory() as empty:  # the pages must need no data set and no cache
        threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
        os.environ |= threads | {"DOMGEN_DATA": empty, "DOMGEN_CACHE": empty}
        if faults := stage_pages(changed_only):
            sys.exit("\n".join(faults))

    skipped = shutil.ignore_patterns("*.ipynb", ".*", "_quarto.yml", "__pycache__", "templates")
    shutil.copytree(NBS, STAGE, ignore=skipped, dirs_exist_ok=True)
    (STAGE / "_quarto.yml").write_text(configuration(), encoding="utf-8")
    subprocess.run([*quarto, "render", "--quiet"], cwd=STAGE, check=True)
    shutil.rmtree(SITE, ignore_errors=True)
    (STAGE / "_site").rename(SITE)
    shutil.copytree(
        katex, SITE / "katex", ignore=shutil.ignore_patterns("contrib", "*.ttf", "*.woff")
    )
    if faults := broken(SITE):
        sys.exit("\n".join(faults))
    print(
        f"Built {len(list(SITE.rglob('*.html')))} pages in {SITE.name}/. `make serve` shows them."
    )


if __name__ == "__main__":
    main()
