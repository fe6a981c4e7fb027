"""Imports point one way, lazy ones included."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1] / "python"
# From the bottom up. A part may import those of its own layer and below.
LAYERS = [
    "errors arrays decibels draws configs files tables workers cluster",
    "waveforms propagation maps",
    "recording scenario payloads",
    "flowgraphs",
    "generation dataset export importing report audit scoring challenge hil heatmap pytorch",
    "cli",
]
HEIGHT = {part: height for height, layer in enumerate(LAYERS) for part in layer.split()}
FEATURES = LAYERS[-2].split()


def imports(folder):
    """Each module under a folder, with each dotted name that it imports."""
    for path in sorted((ROOT / folder).rglob("*.py")):
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from ((module, each.name) for each in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from ((module, f"{node.module}.{each.name}") for each in node.names)


def part(name):
    """The package or module directly in `csrd`, if the name lies in one."""
    top, inner, *_ = f"{name}.".split(".")
    return inner if top == "csrd" and not inner.startswith("__") else None


INSIDE = [(a, b) for a, b in imports("csrd") if part(a) and part(b) and part(a) != part(b)]


def test_no_part_imports_a_higher_layer():
    assert [(a, b) for a, b in INSIDE if HEIGHT[part(a)] < HEIGHT[part(b)]] == []


def test_no_features_import_each_other_in_a_circle():
    order = TopologicalSorter()
    for a, b in INSIDE:
        if part(a) in FEATURES:
            order.add(part(a), part(b))
    order.prepare()


def test_blocks_import_no_feature_but_the_radios():
    found = {part(b) for _, b in imports("gnuradio") if part(b) in (*FEATURES, "cli")}
    assert found <= {"hil"}


@pytest.mark.parametrize(
    ("library", "users"),
    [("gnuradio", {"flowgraphs", "hil"}), ("torch", {"pytorch"}), ("typer", {"cli"})],
)
def test_a_library_stays_in_its_parts(library, users):
    assert {part(a) for a, b in imports("csrd") if b.partition(".")[0] == library} <= users


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("csrd.audit.dataset", {"gnuradio", "csrd.scenario.planner"}),
        ("csrd.scoring.baseline, csrd.scoring.tables", {"gnuradio", "torch"}),
        ("csrd.heatmap.annotation.annotator", {"gnuradio", "csrd.heatmap.simulation"}),
    ],
)
def test_what_a_reader_never_loads(module, absent):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert set(module.split(", ")) <= loaded
    assert not absent & loaded
