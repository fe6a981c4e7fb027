"""`csrd pack`."""

from pathlib import Path
from typing import Annotated

import typer

from csrd.cli.options import progress


def pack(
    dataset: Annotated[Path, typer.Argument(metavar="DIR", help="A generated dataset.")],
    shard_size: Annotated[int, typer.Option(min=1, help="Scenarios in an archive.")] = 100,
) -> None:
    """Turn a dataset's scenario folders into SigMF archives, in place."""
    from csrd.generation import packing

    with progress("Packing", None) as advance:
        count = packing.pack(dataset, shard_size, advance)
    print(f"{dataset}: packed {count:,} scenarios")
