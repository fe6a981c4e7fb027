"""Keeps scenarios out of sight until they are whole and on the disk.

Each writer has a hidden folder in the dataset, and a lock file beside it that it holds while it
lives. A folder whose lock is free was left by a dead process.
"""

import ctypes
import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from csrd.recording.contents import in_folders, in_shards, overlap
from csrd.recording.layout import MANIFEST, UNFINISHED, scenario_folder, scenario_name, shard_path


def remove_abandoned(dataset: Path) -> None:
    """Removes what dead writers left."""
    for path in dataset.glob(f"{UNFINISHED}*.lock"):
        with suppress(BlockingIOError, FileNotFoundError), path.open("r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # Where locks do not reach other machines the writer may live. After this rename it
            # fails and is retried, and cannot publish a scenario that is half deleted.
            with suppress(FileNotFoundError):
                path.with_suffix("").rename(path.with_suffix(".gone"))
            shutil.rmtree(path.with_suffix(".gone"), ignore_errors=True)
            path.unlink()


def _move(staged: Path, target: Path) -> None:
    target.parent.mkdir(exist_ok=True)
    try:
        staged.rename(target)
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
            raise
        shutil.rmtree(staged)


class Staging:
    """One writer's private folder inside a dataset."""

    def __init__(self, dataset: Path) -> None:
        self._dataset = dataset
        while True:
            descriptor, name = tempfile.mkstemp(".lock", UNFINISHED, dataset)
            self._lock = os.fdopen(descriptor)
            fcntl.flock(self._lock, fcntl.LOCK_EX)
            if Path(name).exists():  # Another run may have tidied it away before it was locked.
                break
            self._lock.close()
        self.folder = Path(name).with_suffix("")
        self.folder.mkdir()
        self.shard = self.folder / "shard"

    @contextmanager
    def _publishing(self) -> Iterator[None]:
        # A name must not reach the disk before its data. One call costs far less than one a file.
        if ctypes.CDLL(None, use_errno=True).syncfs(self._lock.fileno()):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), str(self._dataset))
        with (self._dataset / MANIFEST).open("r+") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            yield

    def publish_folders(self, numbers: range) -> None:
        """Moves finished scenarios into the dataset. One that is there already stays as it is."""
        with self._publishing():
            sharded = [span for span in in_shards(self._dataset) if overlap(span, numbers)]
            for number in numbers:
                staged = self.folder / scenario_name(number)
                if any(number in span for span in sharded):
                    shutil.rmtree(staged)
                else:
                    _move(staged, scenario_folder(self._dataset, number))

    def publish_folder(self, name: str) -> None:
        """Moves one finished folder to the top of the dataset, unless it is there already."""
        with self._publishing():
            _move(self.folder / name, self._dataset / name)

    def publish_shard(self, numbers: range, *, packing: bool = False) -> bool:
        """Moves the finished archive into the dataset, unless one of its scenarios is there."""
        with self._publishing():
            there = in_shards(self._dataset) + (
                [] if packing else in_folders(self._dataset, numbers)
            )
            if any(overlap(span, numbers) for span in there):
                self.shard.unlink()
                return False
            target = shard_path(self._dataset, numbers)
            target.parent.mkdir(exist_ok=True)
            self.shard.rename(target)
        with self._publishing():  # `csrd pack` is about to remove the only other copy.
            return True

    def close(self) -> None:
        """Removes the folder, and whatever was not published."""
        self._lock.close()
        remove_abandoned(self._dataset)
