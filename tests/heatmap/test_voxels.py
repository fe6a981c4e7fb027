"""Bistatic geometry, voxel labels and similarity fits."""

from contextlib import closing

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import maximum_filter, minimum_filter

from csrd.heatmap.annotation.similarity import fit_without_outliers, umeyama
from csrd.heatmap.body_meshes import Figure
from csrd.heatmap.geometry import Mesh, apply, length, pixel_of, ray_of, transform, unit
from csrd.heatmap.grid import Grid
from csrd.heatmap.labels import LabelReader, LabelWriter
from csrd.heatmap.twin import Twin
from csrd.heatmap.voxels import voxelise

POSE = transform((0.05, -0.1, 0.4), (1, -2, 1.1))
GRID = Grid((90, 50, 640), 1, 0, 6.25e-11, POSE, apply(POSE, np.array([0.1, 0.9, 0.2])))
CENTRE = apply(POSE, np.array([3, 0.6, -0.3]))
seeds = st.integers(0, 2**32).map(np.random.default_rng)


def mesh_of(shape):
    return Mesh(np.array(shape.vertices), shape.faces, np.ones(len(shape.faces), np.uint8))


def ball(centre=CENTRE):
    return mesh_of(trimesh.creation.icosphere(5, 0.3).apply_translation(centre))


def overlap(first, second):
    return len(np.intersect1d(first, second)) / len(np.union1d(first, second))


@given(seeds)
def test_a_voxel_has_its_direction_and_delay_and_leads_back_to_the_place(rng):
    local = rng.uniform([0.3, -4, -2], [6, 4, 2])
    place = apply(POSE, local)
    azimuth, elevation, delay = GRID.locate(place)
    assert azimuth - 44.5 == pytest.approx(np.degrees(np.arctan(local[1] / local[0])))
    assert elevation - 24.5 == pytest.approx(np.degrees(np.arcsin(local[2] / length(local))))
    travel = length(local) + length(place - GRID.transmitter_m)
    assert delay * 6.25e-11 * 299_792_458 == pytest.approx(travel)
    assert GRID.place(GRID.locate(place)) == pytest.approx(place)


@given(seeds)
def test_a_panorama_has_forward_in_the_middle_and_left_on_the_left(rng):
    assert pixel_of(np.eye(3), 2200)[:2].tolist() == [[1100, 550], [550, 550]]
    vector = unit(rng.normal(size=3))
    assert ray_of(pixel_of(vector, 2200), 2200) == pytest.approx(vector)


def test_a_spheres_voxels_match_the_analytic_shell():
    labels = voxelise(GRID, {7: ball()})
    low = np.rint(GRID.locate(CENTRE)).astype(int) - [9, 9, 40]
    # Each voxel as 5 x 5 x 5 points, corners included. The shell passes where signs differ.
    fine = np.moveaxis(np.indices((73, 73, 321)), 0, -1) / 4 + low - 0.5
    inside = length(GRID.place(fine) - CENTRE) < 0.3
    crossed = (maximum_filter(inside, 5) != minimum_filter(inside, 5))[2::4, 2::4, 2::4]
    shell = np.ravel_multi_index((np.argwhere(crossed) + low).T, GRID.shape)
    assert overlap(labels.voxel, shell) > 0.9
    assert np.isin(labels.voxel, shell).mean() > 0.99
    assert (set(labels.object), set(labels.part)) == ({7}, {1})
    nearer = length(GRID.place(np.c_[np.unravel_index(labels.voxel, GRID.shape)]) - POSE[:3, 3])
    assert labels.lit[nearer < length(CENTRE - POSE[:3, 3]) - 0.1].all()
    assert not labels.lit[nearer > length(CENTRE - POSE[:3, 3]) + 0.05].any()


def test_a_shifted_twin_lowers_the_overlap():
    true = voxelise(GRID, {1: ball()}).voxel
    shifted = [
        voxelise(GRID, {1: ball(CENTRE + m * POSE[:3, 0])}).voxel for m in (0, 0.01, 0.03, 0.1)
    ]
    overlaps = [overlap(true, each) for each in shifted]
    assert overlaps == sorted(overlaps, reverse=True)
    assert overlaps[0] == 1 > overlaps[1]
    assert overlaps[-1] < 0.25


@pytest.mark.parametrize(
    "mesh", [ball(), mesh_of(trimesh.creation.box((2, 9, 1), transform(shift=CENTRE)))]
)
def test_a_surface_coordinate_lies_in_its_voxel(mesh):
    labels = voxelise(GRID, {1: mesh})
    a, b, c = mesh.corners()[:, labels.face]
    places = a + (b - a) * labels.u[:, None] / 255 + (c - a) * labels.v[:, None] / 255
    centres = GRID.place(np.c_[np.unravel_index(labels.voxel, GRID.shape)])
    assert len(places) > 2000
    # Half a voxel's diagonal at 6 m, and the rounding of u and v.
    assert length(places - centres).max() < 0.08 + length(b - a).max() / 255


def test_what_is_behind_or_out_of_view_has_no_labels():
    hidden = {
        n: ball(apply(POSE, np.array(at)))
        for n, at in enumerate([(-3, 0, 0), (9, 0, 0), (1, 0, 3)], 1)
    }
    assert len(voxelise(GRID, hidden).voxel) == 0


def test_labels_come_back_from_their_file_in_any_order(tmp_path):
    labels = voxelise(GRID, {1: ball()})
    frames = {n: labels.where(np.arange(n % 7 * 380)) for n in range(3, 200)}
    with closing(LabelWriter(tmp_path / "labels", GRID)) as writer:
        for item in frames.items():
            writer.add(*item)
    reader = LabelReader(tmp_path / "labels", GRID)
    for frame in np.random.default_rng(0).permutation(205):
        expected = frames.get(frame, frames[7])
        assert all(map(np.array_equal, reader.read(frame), expected))


@given(seeds)
def test_a_similarity_is_exact_without_noise_and_despite_outliers(rng):
    source, true = rng.normal(size=(17, 3)), transform(rng.normal(size=3), rng.normal(size=3))
    true[:3, :3] *= rng.uniform(0.3, 3)
    target = apply(true, source)
    assert umeyama(source, target) == pytest.approx(true)
    assert np.linalg.det(umeyama(source, target * [1, 1, -1])) > 0
    target[:5] += unit(rng.normal(size=(5, 3)))
    found, agree = fit_without_outliers(source, target, 0.1)
    assert found == pytest.approx(true)
    assert agree.tolist() == [False] * 5 + [True] * 12


@pytest.mark.parametrize("same_faces", [True, False])
def test_a_twin_follows_a_cubic_and_is_unknown_across_a_long_gap(same_faces):
    def figure(time_s, faces):
        still = Figure(mesh_of(trimesh.creation.icosphere(1))._replace(faces=faces), np.eye(17, 3))
        return still.moved(transform(shift=(time_s, time_s**2, time_s**3 / 9)))

    times_s, faces = (
        np.array([0, 0.1, 0.2, 0.4, 0.5, 0.6, 1.0, 1.5, 1.6]),
        trimesh.creation.icosphere(1).faces,
    )
    figures = [figure(t, np.roll(faces, 0 if same_faces else n, 0)) for n, t in enumerate(times_s)]
    twin = Twin(times_s, figures, 0.1)
    assert twin.at(0.27).vertices == pytest.approx(figure(0.27, faces).mesh.vertices)
    known = twin.covers(np.array([-0.1, -0.05, 0.3, 0.65, 0.7, 1.01, 1.55, 1.7]))
    assert known.tolist() == [False, True, True, True, False, False, True, False]
