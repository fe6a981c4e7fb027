"""The simulated sounder against closed forms."""

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import dblquad

from csrd.heatmap.beams import Beamformer
from csrd.heatmap.geometry import Mesh, direction, length, split, transform
from csrd.heatmap.grid import Grid
from csrd.heatmap.simulation.channel import Sounder, board_layout
from csrd.heatmap.simulation.paths import Paths, join
from csrd.heatmap.simulation.radio import Radio
from csrd.heatmap.simulation.scattering import Link, fresnel, mean_phasor, scatter
from csrd.heatmap.simulation.things import Thing
from csrd.propagation.materials import permittivity
from graphs import db, power

C = 299_792_458
WAVELENGTH = C / 28.5e9
SOUNDER = Sounder(board_layout((1, 4), 8, WAVELENGTH / 2), np.eye(4), eirp_dbm=0)
TRANSMITTER = np.array([0.1, 0.8, 0])
GRID = Grid((90, 50, 640), 1, 0, 6.25e-11, np.eye(4), TRANSMITTER)


def beamformer(grid=GRID):
    return Beamformer(grid, SOUNDER.elements_m, 28.5e9, 4e9, 160)


def thing(shape, material="metal", roughness=0, kind="furniture", velocity=None):
    mesh = Mesh(np.array(shape.vertices), shape.faces, np.zeros(len(shape.faces), np.uint8))
    motion = velocity and (lambda time_s: mesh.vertices + np.multiply(velocity, time_s))
    return Thing("thing", kind, mesh, material, (0, 0, 0), roughness, motion)


def sphere(radius, centre, subdivisions=5, **options):
    shape = trimesh.creation.icosphere(subdivisions, radius).apply_translation(centre)
    return thing(shape, **options)


def panel(corners, **options):
    return thing(trimesh.Trimesh(corners, [[0, 1, 2], [0, 2, 3]]), **options)


def field(paths, receiver=(0, 0, 0)):
    travel = paths.before_m + length(paths.source_m - receiver)
    return (paths.gain * np.exp(-2j * np.pi * travel / WAVELENGTH)).sum()


def cross_section(target, corners, range_m, seed=0):
    """Monostatic, from the radar equation."""
    speckle = np.random.default_rng(seed).uniform(0, 2 * np.pi, corners.shape[1])
    link = Link(np.zeros(3), np.zeros(3), 28.5e9)
    paths, _ = scatter(link, 1, target, corners, np.zeros(len(speckle), int), speckle)
    return abs(field(paths)) ** 2 * (4 * np.pi) ** 3 * range_m**4 / WAVELENGTH**2


def points(sources, gains, before=0.0):
    zeros = np.zeros(len(gains), np.uint8)
    return Paths(np.array(sources), zeros + before, np.array(gains, complex), zeros, zeros, zeros)


def exact_sum(paths):
    """In the frequency domain, with every element's own delay."""
    hz = np.fft.fftfreq(1024, 1 / 4e9)
    spectrum = np.cos(np.pi / 2 * np.clip((abs(hz) - 0.75e9) / 0.5e9, 0, 1)) ** 2
    delays = (paths.before_m + length(paths.source_m - SOUNDER.elements_m[:, None])) / C
    response = sum(
        gain * np.exp(-2j * np.pi * (28.5e9 + hz) * delay[:, None])
        for gain, delay in zip(paths.gain, delays.T, strict=True)
    )
    return 2 * np.fft.ifft(response * spectrum)[:, :160]


@pytest.mark.parametrize("seed", range(3))
def test_the_bulk_path_agrees_with_the_exact_sum(seed):
    rng = np.random.default_rng(seed)
    towards = direction(*np.radians(rng.uniform([-85, -45], [85, 45], (60, 2))).T)
    sources = towards * rng.uniform(0.6, 6.5, (60, 1))
    paths = points(sources, rng.normal(size=(60, 2)) @ [1, 1j], length(sources - TRANSMITTER))
    exact = exact_sum(paths)
    assert db(power(SOUNDER.responses(paths)[0] - exact) / power(exact)) < -36


def test_groups_add_up_and_nothing_is_heard_from_behind_or_beyond_the_gate():
    paths = points([[3, 0, 0], [4, 1, 0], [-3, 0, 0], [14, 0, 0]], [1, 2, 3, 4])
    apart = SOUNDER.responses(paths, np.arange(4), 4)
    assert np.allclose(apart.sum(0), SOUNDER.responses(paths)[0], atol=1e-5)
    assert [round(float(abs(each).max())) for each in apart] == [1, 2, 0, 0]


@pytest.mark.parametrize("taps", [20, 61, 133])
def test_the_direct_path_has_friis_loss_delay_and_phase(taps):
    element = SOUNDER.elements_m[100]
    distance = taps * C / 4e9
    paths = Radio(SOUNDER, element + distance * np.eye(3)[0], {}, 0).still_paths
    response = SOUNDER.responses(paths)[0, 100]
    assert (paths.bounces.tolist(), abs(response).argmax()) == ([0], taps)
    loss_db = -db(abs(response[taps]) ** 2)
    assert loss_db == pytest.approx(61.54 + 20 * np.log10(distance), abs=0.01)
    assert abs(np.angle(response[taps] * np.exp(2j * np.pi * distance / WAVELENGTH))) < 0.002


@pytest.mark.parametrize("voxel", [(44, 25, 500), (10, 30, 560), (80, 18, 520)])
def test_a_sphere_peaks_in_its_voxel_at_the_radar_equations_power(voxel):
    glint = GRID.place(np.array(voxel))
    outward = sum((end - glint) / length(end - glint) for end in (TRANSMITTER, np.zeros(3)))
    ball = sphere(0.08, glint - 0.08 * outward / length(outward))
    paths = Radio(SOUNDER, TRANSMITTER, {1: ball}, 0).still_paths
    heatmap = abs(beamformer().heatmap(SOUNDER.responses(paths.where(paths.object == 1))[0]))
    assert np.unravel_index(heatmap.argmax(), GRID.shape) == voxel
    spreading = (4 * np.pi) ** 3 * (length(glint) * length(glint - TRANSMITTER)) ** 2
    expected = WAVELENGTH**2 * np.pi * 0.08**2 / spreading
    assert db(heatmap.max() ** 2 / expected) == pytest.approx(0, abs=0.5)


@pytest.mark.parametrize(
    ("shape", "width", "sidelobe"), [((1201, 1), 12.8, -12.8), ((1, 1201), 3.2, -13.2)]
)
def test_beamwidths_and_first_sidelobes(shape, width, sidelobe):
    grid = Grid((*shape, 1), 0.05, 0, 6.25e-11, np.eye(4), TRANSMITTER)
    responses = SOUNDER.responses(points([[900, 0, 0]], [1], -900.0))[0]
    pattern = db(abs(beamformer(grid).heatmap(responses).ravel()) ** 2)
    assert pattern[600] == pytest.approx(0, abs=0.01)
    assert (pattern > -3.01).sum() * 0.05 == pytest.approx(width, abs=0.1)
    first_null = 600 + np.argmax(np.diff(pattern[600:]) > 0)
    assert pattern[first_null:].max() == pytest.approx(sidelobe, abs=0.1)


def test_the_array_gains_24_db_over_noise():
    rng, former = np.random.default_rng(0), beamformer()
    noises = [SOUNDER.noise(rng) for _ in range(4)]
    formed = np.mean([power(former.heatmap(noise)[::9, ::3, 30:-30]) for noise in noises])
    assert db(power(np.array(noises)) / formed) == pytest.approx(24.1, abs=0.2)


def test_chosen_voxels_equal_the_whole_heatmaps():
    rng, former = np.random.default_rng(1), beamformer()
    frames = np.array([SOUNDER.noise(rng) for _ in range(2)]) * 1e6
    voxels = np.r_[0, 639, rng.integers(0, np.prod(GRID.shape), 300)]
    whole = [former.heatmap(frame).ravel()[voxels] for frame in frames]
    assert np.allclose(former.at(frames, voxels), whole, atol=1e-5)


@given(st.tuples(*[st.floats(-12, 12) | st.sampled_from([0, 1e-3, 5, 5.004])] * 3))
def test_the_triangle_integral_equals_quadrature(phases):
    a, b, c = phases
    parts = [
        2 * dblquad(lambda v, u, f=f: f(a + (b - a) * u + (c - a) * v), 0, 1, 0, lambda u: 1 - u)[0]
        for f in (np.cos, np.sin)
    ]
    assert mean_phasor(np.float32(phases)[:, None])[0] == pytest.approx(complex(*parts), abs=2e-4)


@pytest.mark.parametrize(("radius", "subdivisions"), [(0.1, 4), (0.1, 5), (0.1, 6), (0.25, 6)])
def test_a_metal_sphere_has_its_cross_section_at_any_refinement(radius, subdivisions):
    ball = sphere(radius, (300, 7, -11), subdivisions)
    found = cross_section(ball, ball.mesh.corners(), length(np.array([300, 7, -11.0])))
    assert db(found / (np.pi * radius**2)) == pytest.approx(0, abs=0.3)


@pytest.mark.parametrize("edge", [1, 0.03, 0.008])
@pytest.mark.parametrize("tilt", [0, 0.01, 0.075])
def test_a_metal_plate_has_its_cross_section_and_lobes_at_any_refinement(edge, tilt):
    plate = panel([[0, -0.05, -0.04], [0, -0.05, 0.04], [0, 0.05, 0.04], [0, 0.05, -0.04]])
    mesh = plate.mesh.moved(transform((0, 0, tilt), (500, 0, 0)))
    corners = np.concatenate(
        [pieces[..., :3] for pieces, _ in split(mesh, edge, np.zeros(3), 1e3)], 1
    )
    lobe = np.cos(tilt) * np.sinc(2 * 0.1 * np.sin(tilt) / WAVELENGTH)
    expected = 4 * np.pi * (0.1 * 0.08 * lobe) ** 2 / WAVELENGTH**2
    assert db(cross_section(plate, corners, 500) / expected) == pytest.approx(0, abs=0.05)


def test_a_rough_sphere_has_lamberts_cross_section():
    ball = sphere(0.1, (50, 0, 0), 3, roughness=1)
    found = np.mean([cross_section(ball, ball.mesh.corners(), 50, seed) for seed in range(500)])
    assert found == pytest.approx(8 / 3 * np.pi * 0.1**2, rel=0.12)


def test_skin_reflects_about_half_the_power():
    assert abs(fresnel(permittivity("skin", 28.5e9), np.ones(1))[0]) ** 2 == pytest.approx(
        0.5, abs=0.05
    )


@pytest.mark.parametrize("roughness", [0, 1])
def test_phase_steps_with_the_path_length(roughness):
    centre, velocity = np.array([4, 0.5, 0.2]), (-0.3, 0.02, 0)
    radio = Radio(
        SOUNDER,
        TRANSMITTER,
        {1: sphere(0.04, centre, 4, velocity=velocity, roughness=roughness)},
        0,
    )
    times_s = np.arange(40) * 0.0026
    voxel = np.ravel_multi_index(
        np.rint(GRID.locate(centre - [0.04, 0, 0])).astype(int), GRID.shape
    )
    echoes = np.array([radio.responses(t, radio.meshes(t))[1] for t in times_s])
    phases = np.unwrap(np.angle(beamformer().at(echoes, np.array([voxel]))[:, 0]))
    places = centre + np.outer(times_s, velocity)
    steps = np.diff(length(places) + length(places - TRANSMITTER))
    assert np.diff(phases) == pytest.approx(-2 * np.pi * steps / WAVELENGTH, abs=0.02)


def test_a_wall_image_equals_physical_optics_over_the_wall():
    corners = [[1.5, -0.8, -1], [1.5, -0.8, 1], [1.5, 1.6, 1], [1.5, 1.6, -1]]
    mirror, surface = (
        Radio(SOUNDER, TRANSMITTER, {1: panel(corners, material="brick", kind=kind)}, 0).still_paths
        for kind in ("wall", "furniture")
    )
    image, integral = (field(paths.where(paths.object == 1)) for paths in (mirror, surface))
    assert abs(integral / image - 1) < 0.1


def test_a_corridor_has_every_image_once_and_brewsters_angle_kills_the_floors():
    left = panel([[-9, 2, -9], [9, 2, -9], [9, 2, 9], [-9, 2, 9]], kind="wall")
    right = panel([[-9, -2, -9], [-9, -2, 9], [9, -2, 9], [9, -2, -9]], kind="wall")
    paths = Radio(SOUNDER, np.array([3, 0.5, 0]), {1: left, 2: right}, 0).still_paths
    images = paths.where(paths.before_m == 0)
    found = sorted(zip(images.source_m[:, 1].round(6), images.bounces, images.object, strict=True))
    assert found == [
        (-12.5, 3, 2),
        (-7.5, 2, 2),
        (-4.5, 1, 2),
        (0.5, 0, 0),
        (3.5, 1, 1),
        (8.5, 2, 1),
        (11.5, 3, 1),
    ]

    floor = panel(
        [[-9, -9, -1], [9, -9, -1], [9, 9, -1], [-9, 9, -1]], kind="floor", material="marble"
    )
    paths = Radio(SOUNDER, np.array([2 * np.sqrt(7.074), 0, 0]), {1: floor}, 0).still_paths
    direct, bounced = abs(paths.gain[paths.before_m == 0])
    assert bounced < 0.01 * direct


def test_a_mover_shadows_the_direct_path_and_is_hidden_by_a_screen():
    ball = sphere(0.3, (2, -1, 0), 3, velocity=(0, 1, 0))
    screen = thing(trimesh.creation.box((0.02, 0.8, 0.8), transform(shift=(3, 0.65, 0))))
    radio = Radio(SOUNDER, np.array([4.0, 0, 0]), {1: ball}, 0)
    before, during = (abs(radio.responses(t, radio.meshes(t))[0]).max() for t in (0, 1))
    assert during < 1e-4 * before

    far = sphere(0.1, (4.5, 0.7, 0), 3, velocity=(0, 0, 1))
    radio = Radio(SOUNDER, TRANSMITTER, {1: far, 2: screen}, 0)
    hidden, shown = (len(join(radio.moving_paths(t, radio.meshes(t))).gain) for t in (0, 1.5))
    assert (hidden, shown > 500) == (0, True)
