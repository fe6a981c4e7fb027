"""Annotates captures: poses from markers, a twin of each person, then the voxels' labels."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from csrd.errors import InputError
from csrd.export.output import open_output
from csrd.heatmap.annotation.extrinsics import calibrate
from csrd.heatmap.annotation.keypoints import read_keypoints
from csrd.heatmap.annotation.lifting import LEAST_KEYPOINTS, Scans, lift
from csrd.heatmap.annotation.refinement import refine
from csrd.heatmap.annotation.similarity import scale_of
from csrd.heatmap.arrays import Floats
from csrd.heatmap.body_meshes import Figure, read_figure
from csrd.heatmap.capture import Capture
from csrd.heatmap.description import DESCRIPTION, encode_json
from csrd.heatmap.geometry import ray_of
from csrd.heatmap.labels import LabelWriter
from csrd.heatmap.registration import ANNOTATION, REGISTRATION, TWIN_LABELS, Fit, Registration
from csrd.heatmap.twin import Twin, period_of
from csrd.heatmap.voxels import voxelise
from csrd.workers import run_tasks

# A reconstruction's scale is loose, but no looser than this unless its units are wrong.
_SCALES = (0.2, 5)
_STATURES_M = (0.8, 2.3)
_LEAST_SUPPORT = 0.6


class Summary(NamedTuple):
    """What became of a capture. `skipped` counts its unusable meshes by cause."""

    folder: Path
    frames: int
    registration: Registration
    skipped: Counter[str]

    def __str__(self) -> str:
        labelled = sum(stop - start for start, stop in self.registration.labelled)
        markers = self.registration.markers_used
        return (
            f"{self.folder}: labelled {labelled:,} of {self.frames:,} frames from "
            f"{len(self.registration.fits):,} meshes and "
            + (f"{markers} markers" if markers else "the stated poses")
            + (f"; left out {_causes(self.skipped)}" if self.skipped else "")
        )


class _Placed(NamedTuple):
    fit: Fit
    time_s: float
    figure: Figure
    rays: Floats


def _causes(skipped: Counter[str]) -> str:
    return "; ".join(f"{count:,} where {cause}" for cause, count in skipped.most_common())


def _check_clocks(capture: Capture) -> None:
    path, images = capture.folder / DESCRIPTION, capture.description.camera.images
    clocks = {
        "frames": capture.frame_times_s,
        "scans": capture.scan_times_s,
        "images": capture.image_times_s,
    }
    starts = [times_s.min() - period_of(times_s) / 2 for times_s in clocks.values()]
    stops = [times_s.max() + period_of(times_s) / 2 for times_s in clocks.values()]
    if max(starts) > min(stops):
        spans = ", ".join(
            f"{name} from {t.min():.3f} to {t.max():.3f} s" for name, t in clocks.items()
        )
        raise InputError(f"{path}: the clocks do not overlap: it has {spans}. Put all on one clock")
    if min(len({image.id for image in images}), len({image.time_s for image in images})) < len(
        images
    ):
        raise InputError(f"{path}: two images have the same id or time")


class _Registrar:
    """Finds the twins of one capture."""

    def __init__(self, capture: Capture) -> None:
        camera = capture.description.camera
        self._capture, self._period_s = capture, period_of(capture.image_times_s)
        self.people = {mesh.person for image in camera.images for mesh in image.meshes}
        if not self.people:
            raise InputError(f"{capture.folder / DESCRIPTION}: no image has a mesh")
        self._pixels = read_keypoints(capture.folder / camera.keypoints, self.people)
        height_px, self._width_px, _ = capture.image(0).shape
        if height_px != self._width_px // 2:
            raise InputError(
                f"{capture.folder / camera.images[0].file} is {self._width_px} x {height_px}; a "
                "panorama must cover the whole sphere, and so be twice as wide as high"
            )
        self.poses = calibrate(capture, self._width_px)
        self._scans = Scans(capture, self.poses.lidar_pose)
        self.skipped: Counter[str] = Counter()

    def _place(self, person: int) -> Iterator[_Placed]:
        folder, camera = self._capture.folder, self.poses.camera_pose
        for image in sorted(self._capture.description.camera.images, key=lambda each: each.time_s):
            if not (entry := next((mesh for mesh in image.meshes if mesh.person == person), None)):
                continue
            figure = read_figure(folder, entry)
            pixels = self._pixels.get((image.id, person), np.empty((0, 2)))
            rays = ray_of(pixels, self._width_px) @ camera[:3, :3].T
            clouds = [self._scans.points(index) for index in self._scans.around(image.time_s)]
            if np.isfinite(pixels[:, 0]).sum() < LEAST_KEYPOINTS:
                self.skipped[f"too few keypoints were detected (under {LEAST_KEYPOINTS})"] += 1
            elif not clouds:
                self.skipped["no scan is near in time"] += 1
            elif not (lifted := lift(figure, rays, camera[:3, 3], clouds)):
                self.skipped["too few keypoints agree with the mesh and the lidar"] += 1
            elif not _STATURES_M[0] < (moved := figure.moved(lifted[0])).stature < _STATURES_M[1]:
                self.skipped["the lidar's depth gives no human size"] += 1
            elif not _SCALES[0] < scale_of(lifted[0]) < _SCALES[1]:
                raise InputError(
                    f"{folder / entry.file} is about {figure.stature:.4g} units tall, for a person "
                    f"of {moved.stature:.2f} m; give it and its keypoints in units near a metre"
                )
            else:
                fit = Fit(image.id, person, lifted[0].tolist(), int(lifted[1].sum()))
                yield _Placed(fit, image.time_s, moved, rays)

    def _twin(self, person: int, placed: Sequence[_Placed]) -> Twin:
        if not placed:
            raise InputError(
                f"{self._capture.folder}: no mesh of person {person} can be registered: "
                + _causes(self.skipped)
            )
        _, times_s, figures, _ = zip(*placed, strict=True)
        return Twin(np.array(times_s), figures, self._period_s)

    def register(self, person: int) -> tuple[Twin, list[Fit]]:
        """Only fits that the lidar confirms are kept."""
        placed = list(self._place(person))
        rough, rays = self._twin(person, placed), [each.rays for each in placed]
        corrections, support = refine(
            rough, rays, self.poses.camera_pose[:3, 3], self._scans, self._period_s
        )
        for index, (each, correction) in enumerate(zip(placed, corrections, strict=True)):
            each.fit.transform = (correction @ np.array(each.fit.transform)).tolist()
            placed[index] = each._replace(figure=each.figure.moved(correction))
        placed = list(compress(placed, support >= _LEAST_SUPPORT))
        self.skipped += {"the lidar sees no such surface then": len(support) - len(placed)}
        return self._twin(person, placed), [each.fit for each in placed]


def annotate(folder: str | Path) -> Summary:
    """Writes a capture's `annotation` folder, and replaces only what an earlier run put there."""
    capture = Capture(folder)
    _check_clocks(capture)
    with open_output(capture.folder, [ANNOTATION]) as output:
        for name in (TWIN_LABELS, REGISTRATION):
            output.check_free(name)
        registrar = _Registrar(capture)
        registered = {person: registrar.register(person) for person in sorted(registrar.people)}
        twins = {person: twin for person, (twin, _) in registered.items()}
        # Where one person is unknown, labelling the others would call that person background.
        known = np.all([twin.covers(capture.frame_times_s) for twin in twins.values()], 0)
        if not known.any():
            raise InputError(
                f"{folder}: at no frame's time is every person registered in neighbouring images"
                + (f"; left out {_causes(registrar.skipped)}" if registrar.skipped else "")
            )
        with closing(LabelWriter(output.scratch / "labels")) as labels:
            for frame in np.flatnonzero(known).tolist():
                meshes = {n: twin.at(capture.frame_times_s[frame]) for n, twin in twins.items()}
                labels.add(frame, voxelise(capture.grid, meshes))
        edges = np.flatnonzero(np.diff(known, prepend=0, append=0)).tolist()
        registration = Registration(
            lidar_pose=registrar.poses.lidar_pose.tolist(),
            camera_pose=registrar.poses.camera_pose.tolist(),
            markers_used=registrar.poses.markers_used,
            fits=[fit for _, fits in registered.values() for fit in fits],
            labelled=list(zip(edges[::2], edges[1::2], strict=True)),
        )
        output.add(TWIN_LABELS, output.scratch / "labels")
        output.add_text(REGISTRATION, encode_json(registration).decode())
    return Summary(capture.folder, len(capture), registration, registrar.skipped)


@contextmanager
def _open_worker() -> Iterator[Callable[[Path], list[Summary | InputError]]]:
    def work(folder: Path) -> list[Summary | InputError]:
        try:
            return [annotate(folder)]
        except InputError as error:  # In a list, so that it does not end the run.
            return [error]

    yield work


def annotate_all(folders: Sequence[Path], jobs: int | None) -> Iterator[Summary | InputError]:
    """A capture that is refused does not stop the others."""
    with closing(run_tasks(_open_worker, folders, jobs)) as outcomes:
        yield from (outcome for _, [outcome] in outcomes)
