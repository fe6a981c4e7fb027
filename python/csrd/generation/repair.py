"""Makes damaged and missing scenarios again."""

import shutil
import tempfile
from collections.abc import Set
from pathlib import Path

from csrd.flowgraphs.edited import Flowgraph
from csrd.generation.recipe import load_planner
from csrd.generation.run import Options, Run
from csrd.recording.contents import in_shards, joined
from csrd.recording.layout import MANIFEST, is_ours, scenario_folder, shard_path


def repair(
    dataset: Path, damaged: Set[int], jobs: int | None = None, flowgraph: Flowgraph | None = None
) -> int:
    """Returns how many scenarios were made. A shard is made again whole."""
    planner = load_planner(dataset / MANIFEST, flowgraph=flowgraph)
    shards = [span for span in in_shards(dataset) if any(number in damaged for number in span)]
    loose = set(damaged).difference(*shards)
    spans = joined(range(number, number + 1) for number in loose)
    # Refuses another generator before anything is moved.
    Run(planner, dataset, spans, Options(), flowgraph)

    # What is damaged is kept until its replacement is there.
    aside = Path(tempfile.mkdtemp(prefix=".csrd-damaged-", dir=dataset))
    paths = [shard_path(dataset, span) for span in shards]
    paths += [scenario_folder(dataset, number) for number in loose]
    moved = {path.rename(aside / path.name): path for path in paths if path.exists()}
    # Scenarios of a lost shard go back into shards, if that is how the dataset is kept.
    size = (
        None
        if any(dataset.glob("*/Frame_*")) or len(moved) > len(shards)
        else max(map(len, [*in_shards(dataset), *shards]), default=None)
    )
    made = (
        Run(planner, dataset, spans, Options(jobs, shard_size=size), flowgraph).execute().scenarios
    )
    if shards:
        options = Options(jobs, shard_size=max(span.stop for span in shards))
        made += Run(planner, dataset, shards, options, flowgraph).execute().scenarios
    for old, new in moved.items():
        for file in old.iterdir() if old.is_dir() else ():
            if not is_ours(file.name):
                file.rename(new / file.name)
    shutil.rmtree(aside)
    return made
