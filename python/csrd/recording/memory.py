"""Keeps the generator's frames in memory."""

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


class MemoryStore:
    """A `Store` that appends to `frames`."""

    def __init__(self) -> None:
        self.frames: list[RenderedFrame] = []

    def begin(self, plan: Scenario, receiver: int, antenna: int) -> None:
        """Makes room for a frame at its first antenna."""
        if antenna == 0:
            samples = np.empty((plan.receivers[receiver].antennas, plan.sample_count), np.complex64)
            self.frames.append(RenderedFrame(plan, receiver, samples, []))
        self._rest = self.frames[-1].samples[antenna]

    def write(self, samples: Samples) -> None:
        """Copies samples."""
        self._rest[: len(samples)] = samples
        self._rest = self._rest[len(samples) :]

    def end(self, report: Report) -> None:
        """Keeps the report."""
        self.frames[-1].reports.append(report)
