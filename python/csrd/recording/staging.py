"""Keeps scenarios out of sight until they are whole.

Each writer has a hidden folder in the dataset, and a lock file beside it that it holds while it
lives. A folder whose lock is free was left by a dead process.
"""

import errno
import fcntl
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from csrd.recording.layout import UNFINISHED, scenario_folder, scenario_name


def remove_abandoned(dataset: Path) -> None:
    """Removes what dead writers left."""
    for path in dataset.glob(f"{UNFINISHED}*.lock"):
        with suppress(BlockingIOError, FileNotFoundError), path.open("r+") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(path.with_suffix(""), ignore_errors=True)
            path.unlink()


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

    def publish(self, numbers: list[int]) -> None:
        """Moves finished scenarios into the dataset. One that is there already stays as it is."""
        for number in numbers:
            staged = self.folder / scenario_name(number)
            target = scenario_folder(self._dataset, number)
            target.parent.mkdir(exist_ok=True)
            try:
                staged.rename(target)
            except OSError as error:
                if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                    raise
                shutil.rmtree(staged)

    def close(self) -> None:
        """Removes the folder, and whatever was not published."""
        self._lock.close()
        remove_abandoned(self._dataset)
