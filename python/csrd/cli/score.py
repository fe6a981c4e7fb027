"""`csrd score`."""

from pathlib import Path
from typing import Annotated

import typer

from csrd.cli.options import AsJson
from csrd.errors import InputError


def score(
    results: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="COCO detections, or a classifier's CSV."),
    ] = None,
    coco: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The COCO export that a detector ran on.")
    ] = None,
    split: Annotated[str, typer.Option(help="train, val or test.")] = "test",
    energy: Annotated[
        bool, typer.Option("--energy", help="Score the energy detector instead of a file.")
    ] = False,
    snr_step: Annotated[
        float, typer.Option(metavar="DB", min=0.01, max=1000, help="Width of an SNR group.")
    ] = 10,
    as_json: AsJson = False,
) -> None:
    """Score a detector or a classifier, overall and by SNR."""
    import msgspec

    from csrd.scoring.accuracy import score_classifier
    from csrd.scoring.detections import read_detections
    from csrd.scoring.precision import score_detector
    from csrd.scoring.predictions import read_predictions
    from csrd.scoring.tables import classifier_tables, detector_tables
    from csrd.scoring.truth import read_truth

    if energy == (results is not None):
        raise InputError("give either a file to score or --energy")
    suffix = results.suffix.lower() if results else ""
    if results and (suffix in (".csv", ".tsv") or not (coco or suffix.startswith(".json"))):
        accuracy = score_classifier(read_predictions(results), snr_step)
        typer.echo(msgspec.json.encode(accuracy) if as_json else classifier_tables(accuracy))
        return
    if coco is None:
        raise InputError("a detector is scored against a COCO export; add --coco DIR")
    truth = read_truth(coco, split)
    if results:
        detections = read_detections(results, truth)
    else:
        from csrd.scoring.baseline import run_baseline

        detections = run_baseline(coco, split, truth)
    scores = score_detector(truth, detections, snr_step)
    typer.echo(msgspec.json.encode(scores) if as_json else detector_tables(scores))
