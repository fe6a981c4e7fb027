"""Turns a dataset's scenario folders into SigMF archives, in place."""

import shutil
import tarfile
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from csrd.errors import InputError
from csrd.recording.bulk import BulkWriter
from csrd.recording.containers import Archive
from csrd.recording.contents import cut, in_folders, in_shards, overlap, without
from csrd.recording.layout import is_ours, scenario_folder, shard_path
from csrd.recording.manifest import read_manifest
from csrd.recording.staging import Staging


def _files(dataset: Path, number: int) -> list[Path]:
    """In the order that the generator writes them: a collection follows its recordings."""
    files = list(scenario_folder(dataset, number).iterdir())
    if other := next((file for file in files if not is_ours(file.name)), None):
        raise InputError(f"{other} was not written by gr-csrd; move it before packing")
    return sorted(files, key=lambda file: file.name.replace(".sigmf-collection", "~"))


def _is_in_shard(dataset: Path, number: int, shard: range) -> bool:
    with tarfile.open(shard_path(dataset, shard)) as archive:
        names = set(archive.getnames())
        for file in _files(dataset, number):
            name = f"{file.parent.name}/{file.name}"
            member = archive.extractfile(name) if name in names else None
            if not member or member.read() != file.read_bytes():
                return False
    return True


def pack(dataset: Path, shard_size: int, advance: Callable[[int], None] = lambda _: None) -> int:
    """Returns how many scenarios were packed. If it is stopped, it may be run again."""
    read_manifest(dataset)
    loose, shards = in_folders(dataset), in_shards(dataset)
    for numbers in loose:
        for number in numbers:
            _files(dataset, number)
    packed = 0
    with closing(Staging(dataset)) as staging, closing(BulkWriter()) as bulk:

        def remove(number: int) -> None:
            folder = scenario_folder(dataset, number)
            shutil.rmtree(folder.rename(staging.folder / folder.name))
            with suppress(OSError):
                folder.parent.rmdir()

        for shard in shards:
            for number in (n for span in loose if overlap(span, shard) for n in shard if n in span):
                if not _is_in_shard(dataset, number, shard):
                    raise InputError(
                        f"{scenario_folder(dataset, number)} differs from its copy in a shard"
                    )
                remove(number)
        for numbers in cut((gap for span in loose for gap in without(span, shards)), shard_size):
            archive = Archive(bulk, staging.shard)
            for file in (file for number in numbers for file in _files(dataset, number)):
                archive.begin(f"{file.parent.name}/{file.name}", file.stat().st_size)
                with file.open("rb") as stream:
                    while part := stream.read(1 << 20):
                        archive.write(memoryview(part))
                archive.end()
            archive.close()
            bulk.flush()
            if staging.publish_shard(numbers, packing=True):
                for number in numbers:
                    remove(number)
                packed += len(numbers)
            advance(len(numbers))
    return packed
