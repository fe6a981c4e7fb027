"""`csrd show`."""

from pathlib import Path
from typing import Annotated

import typer

from csrd.cli.options import Recordings


def show(
    dataset: Recordings,
    frame: Annotated[
        str, typer.Argument(help="Its index from 0, or a name such as Frame_000083_Rx_0001.")
    ] = "0",
    output: Annotated[Path, typer.Option("--output", "-o", help="The PNG to write.")] = Path(
        "frame.png"
    ),
    antenna: Annotated[int, typer.Option(min=1, help="The antenna or channel, from 1.")] = 1,
) -> None:
    """Draw one frame's spectrogram with its boxes."""
    from csrd.files.sealed import write_sealed
    from csrd.report.frame import draw_frame

    write_sealed(output, ".png", lambda: draw_frame(dataset, frame, antenna))
    typer.echo(f"Wrote {output}")
