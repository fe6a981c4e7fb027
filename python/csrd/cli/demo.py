"""`csrd demo`."""

from pathlib import Path
from typing import Annotated

import typer

from csrd.cli.coco import coco
from csrd.cli.generate import generate

_SCENARIOS = 30


def demo(
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for everything.")] = Path(
        "csrd-demo"
    ),
) -> None:
    """Generate a small dataset, convert it to COCO and draw it."""
    from csrd.export.output import open_output
    from csrd.export.picture import save_gallery

    dataset, converted, picture = output / "sigmf", output / "coco", "spectrograms.png"
    with open_output(output, [""]) as files:
        files.check_free(picture)
        generate("csrd2025", dataset, _SCENARIOS)
        coco(dataset, converted)
        save_gallery(converted, files.scratch / picture)
        files.add(picture, files.scratch / picture)
    print(f"\nRecordings:   {dataset}\nCOCO dataset: {converted}\nPicture:      {output / picture}")
