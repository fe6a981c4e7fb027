"""`csrd import`."""

from pathlib import Path
from typing import Annotated

import typer

from csrd.cli.options import Jobs, progress
from csrd.errors import InputError


def import_(
    folder: Annotated[
        Path,
        typer.Argument(
            metavar="DIR", help="A folder with sequence_data/iq and anno, or .tim and truth files."
        ),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="Folder for the recordings.")
    ],
    jobs: Jobs = None,
) -> None:
    """Convert the MATLAB generator's output or a CSPB download to SigMF."""
    from csrd.importing.convert import find_sources, import_sources

    sources = find_sources(folder)
    # The import would take an export's truth file for its own leftover, and remove it.
    if sources[0].path.suffix == ".tim" and output.resolve() == folder.resolve():
        raise InputError(f"{output} is the folder being imported; choose another output folder")
    with progress("Importing", len(sources)) as advance:
        summary = import_sources(sources, output, jobs=jobs, advance=advance)
    typer.echo(summary)
