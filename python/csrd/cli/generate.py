"""`csrd generate`."""

from pathlib import Path
from typing import Annotated

import typer

from csrd.cli.options import Jobs, progress


def generate(
    config: Annotated[
        str, typer.Argument(metavar="PRESET|FILE", help="A preset's name, or a YAML or JSON file.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The dataset's folder.")],
    count: Annotated[int, typer.Option("--scenarios", "-n", min=1, help="How many scenarios.")],
    seed: Annotated[int, typer.Option(min=0, max=2**63 - 1, help="Seeds the dataset.")] = 0,
    first: Annotated[int, typer.Option(min=1, help="The first scenario's number.")] = 1,
    jobs: Jobs = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Overrides a config key. Repeatable."),
    ] = None,
) -> None:
    """Generate labelled scenarios as SigMF recordings."""
    from csrd.generation import generate_dataset
    from csrd.scenario.loading import load_config

    resolved = load_config(config, settings or [])
    with progress("Generating", count) as advance:
        totals = generate_dataset(
            resolved, output, count, seed=seed, first=first, jobs=jobs, on_progress=advance
        )
    print(f"{output}: {totals}")
