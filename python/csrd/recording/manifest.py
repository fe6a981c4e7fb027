"""The manifest, which says how a dataset was made and guards its folder against other datasets."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import xxhash

from csrd import __version__
from csrd.errors import InputError
from csrd.recording.layout import MANIFEST
from csrd.recording.staging import Staging
from csrd.scenario.config import Config

FORMAT = "gr-csrd"
FORMAT_VERSION = 1


def _file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_64).hexdigest()


def describe(config: Config, seed: int, input_files: Iterable[Path]) -> dict[str, Any]:
    """The manifest's contents. Nothing in it depends on when or where the dataset is made."""
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "generator_version": __version__,
        "seed": seed,
        "input_files": {str(path): _file_hash(path) for path in input_files},
        "config": config.model_dump(mode="json"),
    }


def read_manifest(dataset: Path) -> dict[str, Any]:
    """Reads the manifest of one of our datasets."""
    path = dataset / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except ValueError:
        manifest = None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise InputError(f"{path} is not a gr-csrd manifest")
    return manifest


def _differences(found: object, wanted: object, key: str = "") -> Iterator[str]:
    if isinstance(found, dict) and isinstance(wanted, dict):
        for name in found | wanted:
            inner = f"{key}.{name}".removeprefix(".").removeprefix("config.")
            yield from _differences(found.get(name), wanted.get(name), inner)
    elif found != wanted:
        yield f"{key} is {json.dumps(found)} there and {json.dumps(wanted)} here"


def claim_folder(dataset: Path, manifest: dict[str, Any]) -> None:
    """Starts a dataset in the folder, or checks that the one there has this very manifest."""
    if dataset.exists() and not dataset.is_dir():
        raise InputError(f"{dataset} is not a folder")
    path = dataset / MANIFEST
    others = [*dataset.glob("*.sigmf*"), *dataset.glob("[0-9]*-[0-9]*000")]
    if not path.exists():
        if others:
            raise InputError(f"{dataset} holds {others[0].name} but no manifest; use a new folder")
        dataset.mkdir(parents=True, exist_ok=True)
        with closing(Staging(dataset)) as staging, (staging.folder / MANIFEST).open("x") as draft:
            draft.write(json.dumps(manifest, indent=2) + "\n")
            draft.flush()
            os.fsync(draft)
            with suppress(FileExistsError):  # A link never replaces another run's manifest.
                os.link(draft.name, path)
    if differences := list(_differences(read_manifest(dataset), manifest)):
        raise InputError(
            f"{dataset} holds another dataset: {'; '.join(differences[:4])}. Use a new folder"
        )
