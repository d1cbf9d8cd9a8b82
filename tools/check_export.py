"""Fail unless domgen/ is exactly what `make export` writes, with no file more or less."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parent.parent


def modules(project: Path) -> dict[Path, bytes]:
    paths = [*project.glob("domgen/**/*.py"), *project.glob("domgen/templates/*")]
    return {path.relative_to(project): path.read_bytes() for path in paths}


def out_of_step(project: Path) -> list[Path]:
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        shutil.copy(project / "settings.ini", scratch)
        shutil.copytree(project / "nbs", scratch / "nbs", ignore=shutil.ignore_patterns("results"))
        subprocess.run([Path(sys.executable).with_name("nbdev_export")], cwd=scratch, check=True)
        shutil.copytree(project / "nbs/study/report/templates", scratch / "domgen/templates")
        exported, committed = modules(scratch), modules(project)
    return sorted(
        name for name in exported | committed if exported.get(name) != committed.get(name)
    )


if __name__ == "__main__":
    if stale := out_of_step(ROOT):
        names = ", ".join(map(str, stale))
        sys.exit(f"Not what the notebooks export: {names}. Run `make export`; delete any orphan.")
    print("domgen/ equals the notebooks' export")
