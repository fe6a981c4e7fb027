"""Transforms, directions and triangle meshes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from csrd.heatmap.arrays import Floats, Integers


def transform(rotation_rad: ArrayLike = (0, 0, 0), shift: ArrayLike = (0, 0, 0)) -> Floats:
    """The 4 x 4 matrix that turns by a rotation vector, then shifts."""
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_rotvec(np.array(rotation_rad, float)).as_matrix()
    matrix[:3, 3] = shift
    return matrix


def apply(matrix: Floats, points: Floats) -> Floats:
    """Points, moved by a 4 x 4 matrix."""
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def dot(first: Floats, second: Floats) -> Floats:
    """Along the last axis."""
    return np.asarray(np.einsum("...i,...i", first, second))


def length(vectors: Floats) -> Floats:
    """Along the last axis."""
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: Floats) -> Floats:
    """A zero vector stays zero."""
    return vectors / np.maximum(length(vectors), 1e-30)[..., None]


def direction(azimuth_rad: ArrayLike, elevation_rad: ArrayLike) -> Floats:
    """Unit vectors. Azimuth turns from x to the left, and elevation is upward."""
    azimuth, elevation = np.broadcast_arrays(azimuth_rad, elevation_rad)
    level = np.cos(elevation)
    return np.stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)], -1)


def angles(vectors: Floats) -> tuple[Floats, Floats]:
    """Azimuth and elevation in radians."""
    x, y, z = np.moveaxis(vectors, -1, 0)
    return np.arctan2(y, x), np.arctan2(z, np.sqrt(x * x + y * y))


def pixel_of(vectors: Floats, width_px: int) -> Floats:
    """Where directions lie in an equirectangular panorama, from its top left corner."""
    azimuth, elevation = angles(vectors)
    return np.stack([np.pi - azimuth, np.pi / 2 - elevation], -1) * (width_px / (2 * np.pi))


def ray_of(pixels: Floats, width_px: int) -> Floats:
    """The inverse of `pixel_of`."""
    across, down = np.moveaxis(pixels, -1, 0) * (2 * np.pi / width_px)
    return direction(np.pi - across, np.pi / 2 - down)


class Mesh(NamedTuple):
    """Triangles, anticlockwise from outside. `parts` has each face's index in `anatomy.PARTS`."""

    vertices: Floats
    faces: Integers
    parts: Integers

    def corners(self) -> Floats:
        """Corner x face x coordinate."""
        return self.vertices.take(self.faces.T, 0)

    def moved(self, matrix: Floats) -> "Mesh":
        """A copy under a 4 x 4 transform."""
        return self._replace(vertices=apply(matrix, self.vertices))


def area_normals(corners: Floats) -> Floats:
    """Each face's outward normal, as long as its area."""
    return np.cross(corners[1] - corners[0], corners[2] - corners[0]) / 2


def lattice(cuts: int) -> Floats:
    """Barycentric corners of the cuts x cuts equal pieces of a triangle: corner x piece x 3."""
    cells = [(i, j) for i in range(cuts) for j in range(cuts - i)]
    upright = [((i, j), (i + 1, j), (i, j + 1)) for i, j in cells]
    flipped = [((i + 1, j), (i + 1, j + 1), (i, j + 1)) for i, j in cells if i + j < cuts - 1]
    pieces = np.array(upright + flipped).swapaxes(0, 1) / cuts
    return np.concatenate([1 - pieces.sum(-1, keepdims=True), pieces], -1)
