"""Finds the planner for a preset, a config or another dataset's manifest."""

from collections.abc import Sequence
from pathlib import Path

from csrd.errors import InputError
from csrd.recording.manifest import describe, differences, manifest_in
from csrd.scenario.loading import load_config
from csrd.scenario.planner import Planner


def load_planner(
    name: str | Path, overrides: Sequence[str] = (), seed: int | None = None
) -> Planner:
    """A manifest gives its own seed, and unless it is changed, must give its own dataset."""
    config = load_config(name, overrides)
    manifest = manifest_in(Path(name)) if Path(name).is_file() else None
    planner = Planner(config, (manifest or {}).get("seed", 0) if seed is None else seed)
    if manifest and not overrides:
        ours = describe(config, manifest["seed"], planner.inputs.files)
        if difference := next(differences(manifest, ours), None):
            raise InputError(f"{name}: this dataset cannot be made again: {difference}")
    return planner
