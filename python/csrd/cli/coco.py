"""`csrd coco`."""

from csrd.cli import conversion as flags
from csrd.cli.options import Jobs, Recordings, Scheduler
from csrd.export.choices import DB_RANGE, WINDOW, Labels, Pixels


def coco(
    dataset: Recordings,
    output: flags.Out,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    size: flags.Size = flags.SIZE,
    stft: flags.Stft = flags.StftPreset.AUTO,
    window: flags.Window = WINDOW,
    window_length: flags.WindowLength = None,
    fft: flags.Fft = None,
    hop: flags.Hop = None,
    tile: flags.Tile = None,
    antenna: flags.Antenna = "1",
    pixels: flags.PixelsOption = Pixels.GREY,
    db_range: flags.DbRange = DB_RANGE,
    labels: flags.LabelsOption = Labels.CLASS,
) -> None:
    """Convert SigMF recordings to spectrograms with COCO boxes."""
    from csrd.export.coco import export_coco

    options = flags.image_options(
        size, stft, window, window_length, fft, hop, tile, antenna, pixels, db_range
    )
    with flags.converting(dataset) as (checked, advance):
        summary = export_coco(
            checked,
            output,
            options=options,
            labels=labels,
            jobs=jobs,
            scheduler=scheduler,
            advance=advance,
        )
    flags.print_summary(summary, output)
