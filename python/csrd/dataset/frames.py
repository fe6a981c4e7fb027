"""A dataset's frames by index, and its bursts by id."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from csrd.arrays import Samples
from csrd.dataset.baseband import Sampling, cut_out
from csrd.dataset.classes import class_families
from csrd.dataset.splits import SPLITS, Split
from csrd.dataset.table import load_table
from csrd.errors import InputError
from csrd.recording.discovery import find_frames
from csrd.recording.reader import Annotation, Recording, open_recording


@dataclass(frozen=True)
class StoredFrame:
    """What one receiver heard. The labels are its first antenna's; `recordings` has every one's."""

    name: str
    split: Split
    scenario: int | None
    receiver: int | None
    sample_rate_hz: float
    bursts: tuple[Annotation, ...] = field(repr=False)
    recordings: tuple[Recording, ...] = field(repr=False)

    def read(self, start: int = 0, stop: int | None = None) -> Samples:
        """Samples from `start` up to `stop`, as samples x antennas."""
        parts = [recording.read(start, stop) for recording in self.recordings]
        return parts[0] if len(parts) == 1 else np.hstack(parts)


class Cutout(NamedTuple):
    """One burst at baseband, as samples x antennas, with its labels."""

    iq: Samples
    sample_rate_hz: float
    burst: Annotation


class Dataset:
    """Frames in order of name. It holds no open file, so it can be forked and pickled."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._frames = list(find_frames(self.path))
        if not self._frames:
            raise InputError(f"{path}: no .sigmf-meta files or .sigmf archives are in it")
        table, notes = load_table(self.path, self._frames)
        self.bursts: pa.Table = table
        self.class_names = tuple(class_families(notes.families))
        self._splits = notes.splits
        self._places = np.column_stack([table[name].to_numpy() for name in ("frame", "place")])

    def __repr__(self) -> str:
        return f"<Dataset {self.path}: {len(self)} frames, {len(self.bursts)} bursts>"

    def __len__(self) -> int:
        return len(self._frames)

    def __iter__(self) -> Iterator[StoredFrame]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> StoredFrame:
        frame = self._frames[index]
        first, *_ = recordings = tuple(map(open_recording, frame.antennas))
        if len({(each.sample_count, each.sample_rate_hz) for each in recordings}) > 1:
            raise InputError(f"{frame.name}: its antennas differ in length or sample rate")
        return StoredFrame(
            frame.name,
            self._splits[index],
            first.scenario,
            first.receiver,
            first.sample_rate_hz,
            first.annotations,
            recordings,
        )

    def indices(self, split: Split | None = None) -> list[int]:
        """The frames of one split, or of all."""
        if split not in (None, *SPLITS):
            raise InputError(f"split is {split!r}; it must be one of {', '.join(SPLITS)}")
        return [index for index, own in enumerate(self._splits) if split in (None, own)]

    def cut(
        self,
        burst_id: int,
        *,
        length: int | None = None,
        rate_hz: float | None = None,
        oversampling: float | None = None,
    ) -> Cutout:
        """The burst with this `id` in `bursts`, centred on 0 Hz and filtered to its band.

        Its rate is `rate_hz`, or `oversampling` times its bandwidth, and it is cropped or padded
        to `length`. A `length` alone stretches it to fit. With none it keeps the stored rate.
        """
        sampling = Sampling(length, rate_hz, oversampling)
        index, place = self._places[burst_id]
        frame = self[index]
        burst = frame.bursts[place]
        return Cutout(*cut_out(frame.read, frame.sample_rate_hz, burst, sampling), burst)


def open_dataset(path: str | os.PathLike[str]) -> Dataset:
    """Opens a folder of SigMF, one recording or an archive, or raises `InputError`."""
    return Dataset(Path(path))
