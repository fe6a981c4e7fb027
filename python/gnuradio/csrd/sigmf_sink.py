"""The block that ends the generator."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from gnuradio import gr

from csrd.errors import RunError
from csrd.recording.manifest import claim_folder, describe
from csrd.recording.writer import DatasetWriter, Samples, Store
from csrd.scenario.plan import Scenario

from .csrd_python import read_tag
from .scenario_source import RECORD_KEY


class sigmf_sink(gr.sync_block):
    """Writes the generator's frames, with their labels, as a SigMF dataset in `folder`."""

    def __init__(self, folder: str) -> None:
        super().__init__("sigmf_sink", [np.complex64], None)
        self._folder = Path(folder).expanduser()
        self._writer: DatasetWriter | None = None
        self._store: Store | None = None
        self._notify: Callable[[Exception | None], None] | None = None
        self._left = 0

    def redirect(self, store: Store, notify: Callable[[Exception | None], None]) -> None:
        """Sends recordings to `store`, and calls `notify` after each scenario or with an error."""
        self._store, self._notify = store, notify

    def work(self, input_items: Any, _: Any) -> int:
        """Cuts the input into recordings."""
        try:
            self._take(input_items[0])
        except Exception as error:
            if not self._notify:
                raise
            self._notify(error)
            return -1
        return len(input_items[0])

    def stop(self) -> bool:
        """Drops a scenario that was cut short."""
        if self._writer:
            self._writer.close()
            self._writer = self._store = None
        return True

    def _take(self, samples: Samples) -> None:
        read, done = self.nitems_read(0), 0
        tags = iter(self.get_tags_in_window(0, 0, len(samples), RECORD_KEY))
        while done < len(samples):
            if self._left == 0:
                tag = next(tags, None)
                self._begin(read_tag(tag.value) if tag and tag.offset == read + done else None)
            assert self._store
            count = min(self._left, len(samples) - done)
            self._store.write(samples[done : done + count])
            done += count
            self._left -= count
            if self._left == 0:
                self._store.end(self._segment.report)
                self._end()

    def _begin(self, segment: Any) -> None:
        if segment is None or segment.burst >= 0 or segment.receiver < 0:
            raise RunError(
                "the SigMF sink got samples that are not the start of a frame; "
                "outside the generator, use the SigMF recorder"
            )
        self._segment, self._left = segment, segment.length
        plan: Scenario = segment.plan
        receiver, antenna = segment.receiver, segment.antenna
        last = (receiver + 1, antenna + 1) == (len(plan.receivers), segment.antennas)
        self._finishing = plan.number if last else None
        if not self._store:
            claim_folder(self._folder, describe(plan.config, plan.dataset_seed, plan.input_files))
            self._store = self._writer = DatasetWriter(self._folder)
        self._store.begin(plan, receiver, antenna)

    def _end(self) -> None:
        if self._finishing is None:
            return
        if self._writer:
            self._writer.publish(range(self._finishing, self._finishing + 1))
        if self._notify:
            self._notify(None)
