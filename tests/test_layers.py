"""Imports run one way, and every public name exists."""

import ast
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


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            parts = (node.module or "").split(".")
            if node.level == 2:
                yield parts[0]
            elif node.level == 0 and parts[0] == "domgen":
                yield from parts[1:2]


@pytest.mark.parametrize("layer", BELOW)
def test_a_layer_imports_only_those_below(layer):
    modules = list((PACKAGE / layer).glob("*.py"))
    assert len(modules) > 1
    wrong = {
        (path.name, other)
        for path in modules
        for other in imported_layers(path)
        if other in BELOW and other not in BELOW[layer] | {layer}
    }
    assert not wrong


def test_every_public_name_is_there_and_documented():
    assert len(dir(domgen)) > 20
    assert [name for name in dir(domgen) if not getattr(domgen, name).__doc__] == []
