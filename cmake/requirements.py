"""The Python packages that gr-csrd needs beside this Python's GNU Radio.

As a script, prints them and those of the extras named. As a plug-in, adds to a wheel's metadata.
"""

import subprocess
import sys
import tomllib
from pathlib import Path

_HAS_OLD_GNURADIO = """
import importlib.util, numpy
assert numpy.__version__.startswith("1.") and importlib.util.find_spec("gnuradio.gr")
"""


def limits():
    """Keeps pip from upgrading NumPy under bindings that were compiled for version 1."""
    # -I undoes pip's build isolation, which hides the packages that are installed.
    probe = [sys.executable, "-I", "-c", _HAS_OLD_GNURADIO]
    if subprocess.run(probe, check=False, capture_output=True).returncode:
        return []
    return ["numpy<2", "pyarrow<26"]  # Later PyArrows need NumPy 2, but do not declare it.


class Metadata:
    """Hooks for scikit-build-core. A source archive may be built anywhere, so it has no limits."""

    def build_state(self, state):
        self.is_source = state == "sdist"

    def dynamic_metadata(self, settings, project):
        return {"dependencies": [] if self.is_source else limits()}

    def dynamic_wheel(self, settings):
        return {"dependencies": True}


if __name__ == "__main__":
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    extras = [line for name in sys.argv[1:] for line in project["optional-dependencies"][name]]
    print(*project["dependencies"], *extras, *limits(), sep="\n")
