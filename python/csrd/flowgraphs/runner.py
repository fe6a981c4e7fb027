"""Keeps the generator flowgraph running, and feeds it plans."""

import queue
import re
from collections.abc import Sequence
from typing import Self

from gnuradio import csrd as blocks
from gnuradio import gr

from csrd.errors import RunError
from csrd.flowgraphs.generator import generator
from csrd.recording.writer import Store
from csrd.scenario.plan import Scenario

# Each hop between blocks costs a thread switch a buffer.
_BUFFER_ITEMS = 65536


class Runner:
    """One long-lived graph, whose recordings go to `store`. Use it in a `with` statement."""

    def __init__(self, store: Store) -> None:
        self._events: queue.SimpleQueue[Exception | None] = queue.SimpleQueue()
        self._graph = generator(config="", folder="")
        self._source = self._graph.scenario_source
        self._graph.sigmf_sink.redirect(store, self._events.put)
        for block in vars(self._graph).values():
            if isinstance(block, gr.block) and block.output_signature().max_streams() == 1:
                block.set_min_output_buffer(0, _BUFFER_ITEMS)
        blocks.on_block_error(self._block_failed)

    def __enter__(self) -> Self:
        self._graph.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._source.finish()
        self._graph.stop()
        self._graph.wait()

    def _block_failed(self, message: str) -> None:
        found = re.match(r"ERROR thread\[.*?<block (.*?)\(\d+\)>\]: (.*)", message)
        self._events.put(
            RunError("the {} block failed: {}".format(*found.groups()) if found else message)
        )

    def run(self, plans: Sequence[Scenario]) -> None:
        """Returns when the store has taken all recordings of these plans."""
        self._source.submit(plans)
        for _ in plans:
            if error := self._events.get():
                raise error
