"""Projects surfaces into a heatmap's voxels."""

from collections.abc import Iterator, Mapping
from functools import cache

import numpy as np

from csrd.heatmap.arrays import Floats, Integers, Mask
from csrd.heatmap.geometry import Mesh, area_normals, dot, lattice
from csrd.heatmap.grid import Grid
from csrd.heatmap.labels import TYPES, Labels

# Surfaces are sampled at least this finely, in voxels, so only clipped corners can be missed.
_SPACING = 0.5
_SAMPLES_AT_ONCE = 1 << 18
# No small triangle spans this many degrees, unless it straddles the seam behind the array.
_SEAM_DEG = 90


@cache
def _weights(cuts: int) -> Floats:
    return lattice(cuts).mean(0).astype(np.float32)


def _samples(grid: Grid, mesh: Mesh) -> Iterator[tuple[Integers, Integers, Floats]]:
    """Batches of voxels, with the face and barycentric weights of a point in each."""
    # Axis x corner x face. Voxel n spans n to n + 1 here.
    corners = (grid.locate(mesh.vertices).T + 0.5).astype(np.float32).take(mesh.faces.T, 1)
    low, high = corners.min(1), corners.max(1)
    shape = np.array(grid.shape)[:, None]
    near = ((high >= 0) & (low < shape)).all(0)
    near &= (high[0] - low[0]) * grid.angle_step_deg < _SEAM_DEG
    cuts = np.ceil((high - low).max(0) / _SPACING).astype(np.int32).clip(1) * near
    for count in np.flatnonzero(np.bincount(cuts)[1:]) + 1:
        weights, alike = _weights(int(count)), np.flatnonzero(cuts == count)
        for faces in np.array_split(alike, -(-len(alike) * len(weights) // _SAMPLES_AT_ONCE)):
            cell = np.floor(weights @ corners.take(faces, 2)).astype(np.int32).reshape(3, -1)
            flat = (cell[0] * grid.shape[1] + cell[1]) * grid.shape[2] + cell[2]
            flat[((cell < 0) | (cell >= shape)).any(0)] = -1
            # A face's samples mostly share voxels, so repeats are dropped at once.
            flat = flat.reshape(len(weights), -1)
            fresh = flat >= 0
            fresh[1:] &= flat[1:] != flat[:-1]
            sample, face = np.nonzero(fresh)
            yield flat[fresh], faces[face], weights[sample]


def voxelise(grid: Grid, meshes: Mapping[int, Mesh]) -> Labels:
    """The voxels that objects' surfaces cross. Of several in one voxel, a lit one wins.

    Delay is taken to be linear across a triangle, so edges should be under a few centimetres.
    """
    batches = [tuple(np.empty(0, kind) for kind in TYPES)]
    for number, mesh in meshes.items():
        corners = mesh.corners()
        normals = area_normals(corners)
        height = dot(normals, corners[0])
        lit = (normals @ grid.receiver_m > height) & (normals @ grid.transmitter_m > height)
        for voxels, faces, weights in _samples(grid, mesh):
            rows = _winners(voxels, lit[faces])
            u, v = np.rint(weights[rows, 1:].T * 255)
            face = faces[rows]
            batches.append(
                (voxels[rows], np.full(len(rows), number), mesh.parts[face], face, u, v, lit[face])
            )
    columns = zip(zip(*batches, strict=True), TYPES, strict=True)
    labels = Labels._make(np.concatenate(column).astype(kind) for column, kind in columns)
    return labels.where(_winners(labels.voxel, labels.lit))


def _winners(voxels: Integers, lit: Mask) -> Integers:
    """One row for each voxel, in order."""
    keys = np.sort(
        voxels.astype(np.int64) << 33 | (~lit).astype(np.int64) << 32 | np.arange(len(lit))
    )
    return np.asarray(keys[np.diff(keys >> 33, prepend=-1) > 0] & 0xFFFFFFFF)
