"""The two ways to hold scenarios' files: loose in folders, or in one SigMF archive."""

import os
import tarfile
from pathlib import Path

from csrd.recording.bulk import BulkWriter


class Folders:
    """Files under `root`."""

    def __init__(self, bulk: BulkWriter, root: Path) -> None:
        self._bulk, self._root, self._folder = bulk, str(root), ""
        self.write, self.end = bulk.write, bulk.end

    def begin(self, name: str, size: int) -> None:
        """Makes the file's folder too, if it is a new one."""
        if (folder := name.partition("/")[0]) != self._folder:
            os.mkdir(f"{self._root}/{folder}")
            self._folder = folder
        self._bulk.begin(f"{self._root}/{name}")


class Archive:
    """A tar file that holds no time or owner, so that it is the same in every run."""

    def __init__(self, bulk: BulkWriter, path: Path) -> None:
        self._bulk, self._padding = bulk, 0
        self.write = bulk.write
        bulk.begin(str(path))

    def begin(self, name: str, size: int) -> None:
        """Writes the member's header."""
        member = tarfile.TarInfo(name)
        member.size = size
        self._bulk.write(memoryview(member.tobuf(tarfile.PAX_FORMAT)))
        self._padding = -size % tarfile.BLOCKSIZE

    def end(self) -> None:
        """Pads the member."""
        self._bulk.write(memoryview(bytes(self._padding)))

    def close(self) -> None:
        """Ends the archive."""
        self._bulk.write(memoryview(bytes(2 * tarfile.BLOCKSIZE)))
        self._bulk.end()


def add_file(container: Folders | Archive, name: str, contents: bytes) -> None:
    """Adds a whole file, whose name has one folder in it."""
    container.begin(name, len(contents))
    container.write(memoryview(contents))
    container.end()
