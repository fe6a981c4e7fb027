"""Checks a dataset's metadata before anything is written."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from csrd.errors import InputError
from csrd.recording.discovery import find_frames
from csrd.recording.reader import open_recording


class Survey(NamedTuple):
    """A dataset in which every recording opens. `families` has a key for each label in use."""

    path: Path
    frames: int
    families: dict[str, str | None]


def survey(path: Path, advance: Callable[[int], None] = lambda count: None) -> Survey:
    """Opens every recording under `path`, or raises `InputError` for the first that is bad."""
    frames = 0
    families: dict[str, str | None] = {}
    for frame in find_frames(path):
        for files in frame.antennas:
            for burst in open_recording(files).annotations:
                families[burst.label] = families.get(burst.label) or burst.family
        frames += 1
        advance(1)
    if not frames:
        raise InputError(f"{path}: no .sigmf-meta files or .sigmf archives are in it")
    return Survey(path, frames, families)
