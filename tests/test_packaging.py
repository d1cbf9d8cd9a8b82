"""The installed package works away from the checkout, without the development tools."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# The dependencies are borrowed from this environment, so the tools are hidden by name.
WITHOUT_TOOLS = """
import sys
tools = "nbdev fastcore execnb IPython ipykernel jupyter_client nbformat papermill distributed"
sys.modules.update(dict.fromkeys(tools.split()))
import domgen
assert domgen.__file__.startswith(sys.argv.pop(1)), domgen.__file__
from importlib.metadata import distribution
distribution("domgen").entry_points["domgen"].load()()
"""


def run(*command, **options):
    done = subprocess.run([*map(str, command)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def project(tmp_path):
    copy = tmp_path / "project"
    shutil.copytree(ROOT / "domgen", copy / "domgen", ignore=shutil.ignore_patterns("__pycache__"))
    for name in [
        "setup.py",
        "settings.ini",
        "pyproject.toml",
        "MANIFEST.in",
        "README.md",
        "LICENSE",
    ]:
        shutil.copy(ROOT / name, copy)
    return copy


def templates(root):
    return {path.name for path in root.glob("domgen/templates/*")}


def wheel(project):
    run(sys.executable, "-m", "build", "--no-isolation", project)  # an sdist, then its wheel
    return next(project.glob("dist/*.whl"))


def git_url(project):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *step, cwd=project)
    return f"git+{project.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_runs_a_study(source, project, tmp_path):
    target = tmp_path / "installed"
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
    ]
    run(*pip, "--target", target, source(project))
    assert templates(target) == templates(ROOT) > set()
    study = [
        "run",
        "synthetic",
        "--quick",
        "--methods",
        "DMTAE",
        "--protocols",
        "paper",
        "--workers",
        "1",
    ]
    environment = os.environ | {"PYTHONPATH": str(target)}
    printed = run(
        sys.executable, "-c", WITHOUT_TOOLS, target, *study, cwd=tmp_path, env=environment
    )
    assert "report.html" in printed
    assert "DMTAE" in (tmp_path / "results" / "synthetic" / "report.html").read_text(
        encoding="utf-8"
    )


def test_the_version_is_the_same_everywhere():
    import domgen

    assert f"version = {domgen.__version__}\n" in (ROOT / "settings.ini").read_text()
    assert f"version: {domgen.__version__}\n" in (ROOT / "CITATION.cff").read_text()
