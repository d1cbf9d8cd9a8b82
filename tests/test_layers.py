"""Imports run one way, with no circle, and every public name exists."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import domgen

PACKAGE = Path(domgen.__file__).parent
BELOW = {
    "measures": set(),
    "training": {"measures"},
    "methods": {"training", "measures"},
    "data": set(),
    "study": {"methods", "training", "measures", "data"},
    "app": {"study", "methods", "training", "measures", "data"},
}


def imports(package):
    """For each module at any depth, the package's modules that it imports, anywhere in its text."""
    paths = {
        ".".join(path.relative_to(package.parent).with_suffix("").parts): path
        for path in package.rglob("*.py")
    }
    found = {module: set() for module in paths}
    for module, path in paths.items():
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                found[module] |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                home = resolve_name(
                    "." * node.level + (node.module or ""), module.rpartition(".")[0]
                )
                found[module] |= {home, *(f"{home}.{alias.name}" for alias in node.names)}
    return {module: names & paths.keys() for module, names in found.items()}


@pytest.mark.parametrize("layer", BELOW)
def test_a_layer_imports_only_those_below(layer):
    own = {name: used for name, used in imports(PACKAGE).items() if name.split(".")[1] == layer}
    forbidden = BELOW.keys() - BELOW[layer] - {layer}
    assert any(own.values())
    assert not {(a, b) for a, used in own.items() for b in used if b.split(".")[1] in forbidden}


def test_no_module_imports_itself_through_others():
    TopologicalSorter(imports(PACKAGE)).prepare()


def test_a_circle_is_found_in_folders_and_inside_functions(tmp_path):
    (tmp_path / "toy/deep").mkdir(parents=True)
    (tmp_path / "toy/a.py").write_text("from .deep import b\n")
    (tmp_path / "toy/deep/b.py").write_text("def later():\n    from ..a import thing\n")
    with pytest.raises(CycleError):
        TopologicalSorter(imports(tmp_path / "toy")).prepare()


def test_every_public_name_is_there_and_documented():
    assert len(dir(domgen)) > 20
    assert [name for name in dir(domgen) if not getattr(domgen, name).__doc__] == []
