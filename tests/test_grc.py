"""The GRC definitions and flowgraphs."""

import ast
import subprocess
from pathlib import Path

import gnuradio.csrd
import yaml

ROOT = Path(__file__).parents[1]
GENERATOR = ROOT / "python/csrd/flowgraphs/generator.grc"


def compile_flowgraph(path, folder):
    subprocess.run(["grcc", "-o", folder, path], check=True, capture_output=True, timeout=120)
    return folder / f"{yaml.safe_load(path.read_text())['options']['parameters']['id']}.py"


def wiring(path):
    """The statements that build blocks and connect them, which every version of grcc agrees on."""
    lines = {ast.unparse(node) for node in ast.walk(ast.parse(path.read_text()))}
    return {
        line
        for line in lines
        if line.startswith("self.") and ("= csrd." in line or "connect(" in line)
    }


def test_the_committed_generator_is_what_grcc_makes(tmp_path):
    committed = wiring(GENERATOR.with_suffix(".py"))
    assert len(committed) > 20
    assert wiring(compile_flowgraph(GENERATOR, tmp_path)) == committed


def test_every_block_has_a_definition():
    blocks = {
        name for name in gnuradio.csrd.__all__ if isinstance(getattr(gnuradio.csrd, name), type)
    }
    assert {yaml.safe_load(path.read_text())["id"] for path in ROOT.glob("grc/*.block.yml")} == {
        f"csrd_{name}" for name in blocks
    }
