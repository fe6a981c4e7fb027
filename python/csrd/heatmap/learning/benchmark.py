"""Fits the baselines on the training split, and scores them and trivial predictors on test."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from csrd.heatmap.anatomy import PARTS
from csrd.heatmap.capture import Capture, LabelSet
from csrd.heatmap.learning.forward import Scatterers
from csrd.heatmap.learning.inverse import PartLookup
from csrd.heatmap.learning.metrics import MeanIou, Nmse, echo_delays
from csrd.heatmap.learning.samples import HeatmapFromSensors, Sample, Samples, SemanticsFromHeatmap
from csrd.heatmap.learning.splits import SplitBy, split_captures

_FRAMES_A_CAPTURE = 4

Advance = Callable[[int], None]
Pairs = Iterator[tuple[Capture, Sample]]


class Scores(NamedTuple):
    """By predictor, with the baseline last."""

    forward: dict[str, Nmse]
    inverse: dict[str, MeanIou]

    def __str__(self) -> str:
        row = "{:<32}{:>16}{:>16}".format
        return "\n".join(
            [
                row("Heatmap from camera and lidar", "magnitude NMSE", "complex NMSE"),
                *(
                    row(f"  {name}", f"{nmse.magnitude_db:.2f} dB", f"{nmse.complex_db:.2f} dB")
                    for name, nmse in self.forward.items()
                ),
                "These are of the echoes, without the direct path. Their phase is lost in the",
                "lidar's range noise, so no predictor here can beat 0 dB of complex NMSE.",
                "",
                row("Body parts from heatmap", "mean IoU", "whole-body IoU"),
                *(
                    row(f"  {name}", f"{iou.mean:.3f}", f"{iou.foreground:.3f}")
                    for name, iou in self.inverse.items()
                ),
            ]
        )


def _pairs(samples: Samples, advance: Advance) -> Pairs:
    for sample in samples:
        yield samples.capture(sample["capture"]), sample
        advance(1)


def _score_forward(train: Samples, test: Samples, advance: Advance) -> dict[str, Nmse]:
    mean = np.zeros(train.shape, np.float32)

    def training() -> Pairs:
        for capture, sample in _pairs(train, advance):
            mean[:] += np.abs(sample["heatmap"]) * echo_delays(capture.grid) / len(train)
            yield capture, sample

    model = Scatterers(training())
    scores = {name: Nmse() for name in ("zeros", "mean training magnitude", "lidar scatterers")}
    for capture, sample in _pairs(test, advance):
        guesses = np.zeros_like(mean), mean, model.predict(capture, sample)
        echoes = echo_delays(capture.grid)
        for score, guess in zip(scores.values(), guesses, strict=True):
            score.add(guess[..., echoes], sample["heatmap"][..., echoes])
    return scores


def _score_inverse(train: Samples, test: Samples, advance: Advance) -> dict[str, MeanIou]:
    seen: Counter[int] = Counter()

    def training() -> Pairs:
        for capture, sample in _pairs(train, advance):
            voxels = np.flatnonzero(target := sample["target"].ravel())
            seen.update((voxels * len(PARTS) + target[voxels]).tolist())
            yield capture, sample

    model = PartLookup(training())
    commonest = np.zeros(train.shape, np.uint8)
    keys = np.array([key for key, _ in seen.most_common()], np.int64)
    voxels, first = np.unique(keys // len(PARTS), return_index=True)
    commonest.reshape(-1)[voxels] = keys[first] % len(PARTS)
    names = "nothing", "each voxel's commonest part", "moving energy and lookup"
    scores = {name: MeanIou(len(PARTS)) for name in names}
    for capture, sample in _pairs(test, advance):
        guesses = np.zeros_like(commonest), commonest, model.predict(capture, sample)
        for score, guess in zip(scores.values(), guesses, strict=True):
            score.add(guess, sample["target"])
    return scores


class Benchmark:
    """Both tasks on one split. Without `every`, it takes a few frames of each capture."""

    def __init__(
        self, folder: str | Path, by: SplitBy, every: int | None = None, labels: LabelSet = "twin"
    ) -> None:
        train, _, test = split_captures(folder, by)
        every = every or -(-len(Capture(train[0])) // _FRAMES_A_CAPTURE)
        self._by, self._every = by, every
        Samples([train[0], test[0]], labels)  # Refuses splits whose heatmaps differ in shape.
        self._forward = [HeatmapFromSensors(each, labels, every) for each in (train, test)]
        self._inverse = [
            SemanticsFromHeatmap(each, labels, every, moving=True) for each in (train, test)
        ]
        self.steps = sum(map(len, [*self._forward, *self._inverse]))

    def __str__(self) -> str:
        train, test = (f"{len(s):,} frames of {len(s.folders):,} captures" for s in self._forward)
        return (
            f"Split by {self._by}, with {self._forward[0].labels} labels and one frame in "
            f"{self._every:,}.\nFitted on {train}, and scored on {test}."
        )

    def run(self, advance: Advance = lambda _: None) -> Scores:
        """Calls `advance` for each of its `steps`."""
        return Scores(
            _score_forward(self._forward[0], self._forward[1], advance),
            _score_inverse(self._inverse[0], self._inverse[1], advance),
        )
