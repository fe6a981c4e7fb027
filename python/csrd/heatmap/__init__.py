"""Semantically annotated RF heatmaps: a simulated sounder, and an annotator for anyone's files."""

from importlib.util import find_spec

from csrd.errors import InputError


def require_mesh_libraries() -> None:
    """Says what is missing where the `heatmap` extra is not installed."""
    if missing := [name for name in ("trimesh", "embreex", "skimage") if not find_spec(name)]:
        raise InputError(
            f"heatmaps need {', '.join(missing)}; in gr-csrd's source, run pip install '.[heatmap]'"
        )
