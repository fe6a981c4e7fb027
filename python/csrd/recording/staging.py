"""Keeps scenarios out of sight until they are whole."""

import errno
import shutil
import uuid
from pathlib import Path

from csrd.recording.layout import UNFINISHED, scenario_folder, scenario_name


class Staging:
    """One writer's private folder inside a dataset."""

    def __init__(self, dataset: Path) -> None:
        self._dataset = dataset
        self.folder = dataset / UNFINISHED / uuid.uuid4().hex
        self.folder.mkdir(parents=True)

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
        shutil.rmtree(self.folder)
