"""`csrd coco`."""

from pathlib import Path
from typing import Annotated

import typer

from csrd.cli.options import Jobs, progress


def coco(
    dataset: Annotated[
        Path,
        typer.Argument(metavar="DIR", help="A folder of SigMF, one recording, or an archive."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="OUT", help="Folder for images and JSON.")
    ],
    jobs: Jobs = None,
) -> None:
    """Convert SigMF recordings to spectrograms with COCO boxes."""
    from csrd.export.coco import export_coco
    from csrd.export.survey import survey

    with progress("Checking", None) as advance:
        checked = survey(dataset, advance)
    with progress("Converting", checked.frames) as advance:
        summary = export_coco(checked, output, jobs=jobs, advance=advance)
    splits = ", ".join(f"{count} {split}" for split, count in summary.images.items())
    typer.echo(
        f"Wrote {sum(summary.images.values())} images ({splits}) "
        f"with {summary.boxes} boxes to {output}"
    )
    if summary.out_of_band:
        typer.echo(
            f"csrd: annotations outside the band shown have no box: {summary.out_of_band}", err=True
        )
