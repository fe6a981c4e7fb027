"""Writes sample files past the page cache.

Filling the page cache costs more CPU than making the samples, and a dataset is written once and is
larger than memory. Direct writes wait for the disk, so a thread does them.
"""

import fcntl
import mmap
import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

_CHUNK_BYTES = 2 << 20
_CHUNKS = 4
_BLOCK_BYTES = 4096
# Below this the wait for the disk outweighs the saving.
_LEAST_DIRECT_BYTES = 128 << 10


def _write_chunk(path: str, offset: int, chunk: memoryview, size: int) -> None:
    with open(path, "r+b" if offset else "xb", buffering=0) as file:
        padded = size
        if size >= _LEAST_DIRECT_BYTES:
            with suppress(OSError, AttributeError):  # Not every file system has direct writes.
                fcntl.fcntl(file, fcntl.F_SETFL, os.O_DIRECT)
                padded += -size % _BLOCK_BYTES
        done = 0
        while done < padded:
            done += os.pwrite(file.fileno(), chunk[done:padded], offset + done)
        if padded > size:
            file.truncate(offset + size)


class BulkWriter:
    """Writes one new file after another. An error surfaces in a later call, or in `flush`."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        memory = mmap.mmap(-1, _CHUNKS * _CHUNK_BYTES, flags=mmap.MAP_PRIVATE)
        with suppress(OSError, AttributeError):  # Huge pages are far quicker to pin for the disk.
            memory.madvise(mmap.MADV_HUGEPAGE)
        whole = memoryview(memory)
        self._chunks = deque(
            whole[at : at + _CHUNK_BYTES] for at in range(0, len(whole), _CHUNK_BYTES)
        )
        self._writes: deque[Future[None]] = deque()
        self._path = ""
        self._offset = self._filled = 0

    def begin(self, path: str) -> None:
        """Starts a file, which must not exist."""
        self._path, self._offset = path, 0

    def write(self, data: memoryview) -> None:
        """Appends bytes to it."""
        while data:
            count = min(len(data), _CHUNK_BYTES - self._filled)
            self._chunks[0][self._filled : self._filled + count] = data[:count]
            self._filled += count
            data = data[count:]
            if self._filled == _CHUNK_BYTES:
                self.end()

    def end(self) -> None:
        """Sends what is waiting to the file."""
        job = (self._path, self._offset, self._chunks[0], self._filled)
        self._offset += self._filled
        self._filled = 0
        if job[1] == 0 and job[3] < _LEAST_DIRECT_BYTES:
            _write_chunk(*job)
        elif job[3]:
            self._writes.append(self._thread.submit(_write_chunk, *job))
            self._chunks.rotate(-1)
            if len(self._writes) == _CHUNKS:
                self._writes.popleft().result()

    def flush(self) -> None:
        """Waits until every ended file is written."""
        while self._writes:
            self._writes.popleft().result()

    def close(self) -> None:
        """Stops the thread."""
        self._thread.shutdown(cancel_futures=True)
