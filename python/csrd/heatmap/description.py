"""A capture's `capture.json`, which says what was recorded, when and from where."""

import json
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
import numpy as np
from msgspec import Meta, Struct

from csrd.errors import InputError
from csrd.heatmap.anatomy import KEYPOINTS
from csrd.heatmap.grid import Grid

T = TypeVar("T")

DESCRIPTION = "capture.json"
MOST_VOXELS = 200_000_000

Finite = Annotated[float, Meta(ge=-1e12, le=1e12)]
Positive = Annotated[float, Meta(gt=0, le=1e12)]
Count = Annotated[int, Meta(ge=1, le=100_000)]
ObjectId = Annotated[int, Meta(ge=1, le=255)]
Point = tuple[Finite, Finite, Finite]
Row = tuple[Finite, Finite, Finite, Finite]
Matrix = tuple[Row, Row, Row, Row]
Kind = Literal["person", "robot", "marker", "furniture", "wall", "floor", "ceiling"]


class Record(Struct, forbid_unknown_fields=True):
    """An object of the file."""


class Sensor(Record):
    """`pose` takes points from the sensor's frame to the world's."""

    pose: Matrix

    def __post_init__(self) -> None:
        matrix = np.array(self.pose)
        turn = matrix[:3, :3]
        rigid = np.allclose(turn @ turn.T, np.eye(3), atol=0.01) and np.linalg.det(turn) > 0
        if not (rigid and np.array_equal(matrix[3], [0, 0, 0, 1])):
            raise ValueError("pose must hold a rotation, a shift in its last column, then 0 0 0 1")


class Sounder(Sensor):
    """The recording has a channel for each element, and `taps` samples for each frame."""

    recording: str
    transmitter_m: Point
    elements_m: Annotated[list[Point], Meta(min_length=1, max_length=16384)]
    start_s: Finite
    frame_period_s: Positive
    taps: Count
    first_delay_s: Finite = 0
    azimuths: Count = 90
    elevations: Count = 50
    angle_step_deg: Positive = 1
    delay_step_s: Annotated[float, Meta(ge=1e-15, le=1e12)] = 6.25e-11

    def grid(self, tap_rate_hz: float) -> Grid:
        """The voxels of its heatmaps."""
        delays = max(round(self.taps / tap_rate_hz / self.delay_step_s), 1)
        if self.azimuths * self.elevations * delays > MOST_VOXELS:
            raise InputError(
                f"{self.azimuths} azimuths, {self.elevations} elevations and {delays:,} delays are "
                f"over {MOST_VOXELS:,} voxels"
            )
        return Grid(
            (self.azimuths, self.elevations, delays),
            self.angle_step_deg,
            self.first_delay_s,
            self.delay_step_s,
            np.array(self.pose),
            np.array(self.transmitter_m),
        )


class Scan(Record):
    """A point cloud in the lidar's frame."""

    file: str
    time_s: Finite


class Lidar(Sensor):
    """Its scans."""

    scans: Annotated[list[Scan], Meta(min_length=1)]


class BodyMesh(Record):
    """One person as posed in one image, in any frame, with COCO's keypoints in that frame."""

    person: ObjectId
    file: str
    keypoints: Annotated[list[Point], Meta(min_length=len(KEYPOINTS), max_length=len(KEYPOINTS))]


class Image(Record):
    """An equirectangular panorama. `id` is its `image_id` in the keypoint file."""

    id: int
    file: str
    time_s: Finite
    labels: str | None = None
    meshes: list[BodyMesh] = msgspec.field(default_factory=list)

    def __post_init__(self) -> None:
        if len({mesh.person for mesh in self.meshes}) < len(self.meshes):
            raise ValueError("each mesh of an image must have a `person` number of its own")


class Camera(Sensor):
    """Its images, and the COCO keypoint file of them all."""

    keypoints: str
    images: Annotated[list[Image], Meta(min_length=1)]


class Marker(Record):
    """A metal sphere: roughly where it is in the world, and its centre in the panoramas."""

    position_m: Point
    radius_m: Positive
    pixel: tuple[Finite, Finite]


class Item(Record):
    """What an object number in the labels stands for."""

    id: ObjectId
    name: str
    kind: Kind


class Description(Record, kw_only=True):
    """The whole file. All times are on one clock."""

    format_version: Literal[1] = 1
    subject: Count = 1
    placement: Count = 1
    sounder: Sounder
    lidar: Lidar
    camera: Camera
    markers: list[Marker] = msgspec.field(default_factory=list)
    objects: list[Item] = msgspec.field(default_factory=list)


def read_json(path: Path, kind: type[T]) -> T:
    """A file's contents, checked against a type."""
    try:
        return msgspec.convert(json.loads(path.read_bytes()), kind, strict=False)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None


def encode_json(record: object) -> bytes:
    """A file's contents. Arrays become lists."""
    return msgspec.json.encode(record, enc_hook=lambda value: value.tolist()) + b"\n"
