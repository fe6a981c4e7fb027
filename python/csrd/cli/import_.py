"""`csrd import`."""

from pathlib import Path
from typing import Annotated

import typer

from csrd.cli.options import Jobs, progress


def import_(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A folder with sequence_data/iq and anno.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="Folder for the recordings.")
    ],
    jobs: Jobs = None,
) -> None:
    """Convert the MATLAB generator's output to SigMF."""
    from csrd.importing.convert import find_sources, import_sources

    sources = find_sources(folder)
    with progress("Importing", len(sources)) as advance:
        summary = import_sources(sources, output, jobs=jobs, advance=advance)
    typer.echo(summary)
