"""Keeps the generator's frames in memory."""

import weakref
from collections import defaultdict, deque
from functools import partial
from typing import NamedTuple

import numpy as np

from csrd.recording.metadata import Report
from csrd.recording.writer import Samples
from csrd.scenario.plan import Scenario


class RenderedFrame(NamedTuple):
    """What a receiver, counted from 0, heard: antennas x samples, and each antenna's report."""

    plan: Scenario
    receiver: int
    samples: Samples
    reports: list[Report]


# The allocator gives large blocks back to the system, and faulting them in again costs a third as
# much as filling them. So those of frames that nobody holds any more are kept, by size.
_POOLED_SAMPLES = range(1 << 15, 1 << 20)
_spare: defaultdict[int, deque[Samples]] = defaultdict(partial(deque, maxlen=16))


def _allocate(antennas: int, count: int) -> Samples:
    if antennas * count not in _POOLED_SAMPLES:
        return np.empty((antennas, count), np.complex64)
    size = 1 << (antennas * count - 1).bit_length()
    memory = _spare[size].pop() if _spare[size] else np.empty(size, np.complex64)
    samples = np.frombuffer(memory.data, np.complex64, antennas * count)
    weakref.finalize(samples, _spare[size].append, memory).atexit = False
    return samples.reshape(antennas, count)


class MemoryStore:
    """A `Store` that appends to `frames`."""

    def __init__(self) -> None:
        self.frames: list[RenderedFrame] = []

    def begin(self, plan: Scenario, receiver: int, antenna: int) -> None:
        """Makes room for a frame at its first antenna."""
        if antenna == 0:
            samples = _allocate(plan.receivers[receiver].antennas, plan.sample_count)
            self.frames.append(RenderedFrame(plan, receiver, samples, []))
        self._rest = self.frames[-1].samples[antenna]

    def write(self, samples: Samples) -> None:
        """Copies samples."""
        self._rest[: len(samples)] = samples
        self._rest = self._rest[len(samples) :]

    def end(self, report: Report) -> None:
        """Keeps the report."""
        self.frames[-1].reports.append(report)
