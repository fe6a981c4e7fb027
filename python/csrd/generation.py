"""Generates a dataset into a folder, with one flowgraph in each worker process."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from csrd.errors import InputError
from csrd.recording.layout import note_request, scenario_folder
from csrd.recording.manifest import claim_folder, describe
from csrd.recording.staging import remove_abandoned
from csrd.scenario.config import Config
from csrd.scenario.planner import Planner
from csrd.workers import run_tasks

_PLANS_CHECKED = 200
_BATCH = 8


@dataclass
class Totals:
    """What a run made."""

    scenarios: int = 0
    recordings: int = 0
    samples: int = 0
    kept: int = 0
    """Scenarios that were there already."""

    def __str__(self) -> str:
        made = f"{self.scenarios:,} scenarios, {self.recordings:,} recordings"
        kept = f"; {self.kept:,} scenarios were there already" * (self.kept > 0)
        return f"wrote {made}, {self.samples:,} samples{kept}"


@contextmanager
def _open_worker(
    dataset: Path, manifest: dict[str, Any]
) -> Iterator[Callable[[list[int]], Totals]]:
    from gnuradio import csrd as blocks

    from csrd.flowgraphs.runner import Runner
    from csrd.recording.writer import DatasetWriter

    blocks.silence_log()
    planner = Planner(Config.model_validate(manifest["config"]), manifest["seed"])
    with closing(DatasetWriter(dataset)) as writer, Runner(writer) as runner:

        def work(numbers: list[int]) -> Totals:
            plans = [planner.plan(number) for number in numbers]
            runner.run(plans)
            writer.publish(numbers)
            return Totals(
                len(plans),
                sum(plan.recordings for plan in plans),
                sum(plan.recordings * plan.sample_count for plan in plans),
            )

        yield work


def generate_dataset(
    config: Config,
    folder: Path,
    count: int,
    *,
    seed: int = 0,
    first: int = 1,
    jobs: int | None = None,
    on_progress: Callable[[int], None] = lambda _: None,
) -> Totals:
    """Writes scenarios `first` to `first + count - 1`, leaving those that are there already."""
    if not (find_spec("gnuradio") and find_spec("gnuradio.csrd")):
        raise InputError(
            "generating needs GNU Radio 3.10 and gr-csrd's blocks; see docs/install.md"
        )
    numbers = range(first, first + count)
    planner = Planner(config, seed)
    for number in numbers[:_PLANS_CHECKED]:  # So that a config that cannot fit writes nothing.
        planner.plan(number)
    manifest = describe(config, seed, planner.inputs.files)
    claim_folder(folder, manifest)
    note_request(folder, numbers)
    totals = Totals()

    def missing() -> Iterator[int]:
        for number in numbers:
            if scenario_folder(folder, number).exists():
                totals.kept += 1
                on_progress(1)
            else:
                yield number

    waiting = missing()
    batches = iter(lambda: list(itertools.islice(waiting, _BATCH)), [])
    try:
        for _, made in run_tasks(partial(_open_worker, folder, manifest), batches, jobs):
            totals.scenarios += made.scenarios
            totals.recordings += made.recordings
            totals.samples += made.samples
            on_progress(made.scenarios)
    finally:
        remove_abandoned(folder)
    return totals
