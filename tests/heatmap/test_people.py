"""Bodies and their activities, measured on the posed surface."""

import math
import random

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from csrd.errors import InputError
from csrd.heatmap.anatomy import KEYPOINTS, PARTS
from csrd.heatmap.people.body import Body, Build, draw_build
from csrd.heatmap.people.motions import Vitals, gesture, seat_height_m, sit, sleep, walk

trimesh = pytest.importorskip("trimesh")
pytest.importorskip("skimage")

VITALS = Vitals(0.25, 1.2)
FRAME_S = 0.0026
ACTIVITIES = {
    "walk": lambda body, vitals=VITALS: walk(body, vitals, (0, 0), (1.5, 0), 1.2),
    "sit": lambda body, vitals=VITALS: sit(body, vitals, (0, 0), 0),
    "gesture": lambda body, vitals=VITALS: gesture(body, vitals, (0, 0), 0, 3),
    "sleep": lambda body, vitals=VITALS: sleep(body, vitals, (0, 0), 0, 0.5),
}
EXTREMES = [Build(1.5, 1.28, 0.9, 1.12, 1), Build(1.95, 0.88, 1.1, 0.93)]


@pytest.fixture(scope="module")
def body():
    return Body(Build(1.75))


@pytest.fixture(scope="module", params=EXTREMES, ids=["short", "tall"])
def coarse(request):
    return Body(request.param, 0.03)


def standing(body):
    return gesture(body, VITALS, (0, 0), 0, 0)(0)


def part(body, *names):
    return np.unique(body.faces[np.isin(body.face_parts, [PARTS.index(name) for name in names])])


def track(motion, times_s, field="vertices"):
    return np.array([getattr(motion(time_s), field) for time_s in times_s])


def winding_number(triangles, point):
    a, b, c = np.moveaxis(
        trimesh.unitize((triangles - point).reshape(-1, 3)).reshape(-1, 3, 3), 1, 0
    )
    angles = np.arctan2((a * np.cross(b, c)).sum(1), 1 + (a * b + b * c + c * a).sum(1))
    return angles.sum() / math.tau


@settings(max_examples=10)
@given(st.integers(0, 10**6).map(random.Random).map(draw_build), st.floats(0.018, 0.03))
@example(EXTREMES[0], 0.03)
@example(EXTREMES[1], 0.03)
def test_any_build_is_one_closed_surface_of_human_size(build, edge_m):
    body = Body(build, edge_m)
    mesh = trimesh.Trimesh(standing(body).vertices, body.faces, process=False)
    assert mesh.is_watertight
    assert mesh.is_winding_consistent
    assert (mesh.euler_number, mesh.body_count) == (2, 1)
    assert set(body.face_parts) == set(range(1, len(PARTS)))
    assert mesh.bounds[:, 2] == pytest.approx([0, build.height_m], abs=0.012)
    mass_kg = 1010 * mesh.volume
    assert 15 < mass_kg / build.height_m**2 < 36
    du_bois_m2 = 0.007184 * mass_kg**0.425 * (100 * build.height_m) ** 0.725
    assert mesh.area == pytest.approx(du_bois_m2, rel=0.12)


def test_the_default_mesh_is_even_and_smooth(body):
    mesh = trimesh.Trimesh(standing(body).vertices, body.faces, process=False)
    assert (body.faces.dtype, body.face_parts.dtype) == (np.int32, np.uint8)
    assert 18_000 <= len(body.faces) <= 24_000
    assert mesh.edges_unique_length.mean() == pytest.approx(0.015, rel=0.1)
    assert np.degrees(np.percentile(mesh.face_angles.min(axis=1), 1)) > 25
    assert np.degrees(np.median(mesh.face_adjacency_angles)) < 6


def test_parts_and_keypoints_are_where_their_names_say(body):
    pose = standing(body)
    at = {name: pose.vertices[part(body, name)].mean(axis=0) for name in PARTS[1:]}
    at |= dict(zip(KEYPOINTS, pose.keypoints, strict=True))
    for chain in (
        "head neck chest abdomen pelvis left_thigh left_knee left_shin left_ankle left_foot",
        "left_eye nose left_shoulder left_upper_arm left_elbow left_forearm left_wrist left_hand",
    ):
        assert (np.diff([at[name][2] for name in chain.split()]) < 0).all()
    assert min(at["chest"][0], at["abdomen"][0], at["nose"][0]) > 0.05 > -0.05 > at["back"][0]
    for name in (name for name in at if name.startswith("left")):
        assert at[name][1] > 0.02
        assert at[name] * (1, -1, 1) == pytest.approx(at[name.replace("left", "right")], abs=0.015)


@pytest.mark.parametrize("activity", ACTIVITIES)
def test_joints_are_inside_and_the_face_is_on_the_skin(body, activity):
    pose = ACTIVITIES[activity](body)(1.4)
    triangles = pose.vertices[body.faces]
    for joint in [*pose.keypoints[5:], pose.pelvis]:
        assert winding_number(triangles, joint) == pytest.approx(1)
    head = triangles[body.face_parts == PARTS.index("head")]
    for point in pose.keypoints[:5]:
        nearest = trimesh.triangles.closest_point(head, np.tile(point, (len(head), 1)))
        assert np.linalg.norm(nearest - point, axis=1).min() < 1e-4


@pytest.mark.parametrize("activity", ["walk", "sit", "gesture"])
def test_motion_is_smooth_and_bones_keep_their_length(coarse, activity):
    motion = ACTIVITIES[activity](coarse)
    points = track(motion, np.arange(-0.1, 4, FRAME_S), "keypoints")
    # A jump in velocity of 0.2 m/s, or in place of 0.5 mm, would exceed this.
    assert np.abs(np.diff(points, 2, axis=0)).max() / FRAME_S**2 < 70
    assert np.ptp(points, axis=0).max() > 0.3
    bones = points[:, [5, 6, 7, 8, 11, 12, 13, 14]] - points[:, [7, 8, 9, 10, 13, 14, 15, 16]]
    assert np.ptp(np.linalg.norm(bones, axis=2), axis=0).max() < 1e-9
    assert np.array_equal(motion(-0.1).keypoints, points[0])


@settings(max_examples=6)
@given(st.floats(0.1, 2), st.floats(0.5, 4), st.floats(-math.pi, math.pi))
@example(2.0, 0.5, 1.0)
def test_a_walk_keeps_its_speed_route_and_footing(coarse, speed_m_s, length_m, heading_rad):
    start, way = np.array([1, -2]), np.array([math.cos(heading_rad), math.sin(heading_rad)])
    motion = walk(coarse, VITALS, start, start + length_m * way, speed_m_s)
    straight_s = length_m / speed_m_s
    for share in (0, 0.5, 1):
        expected = start + share * length_m * way
        assert motion(share * straight_s).pelvis[:2] == pytest.approx(expected, abs=0.025)
    poses = [motion(time_s) for time_s in np.linspace(0, 2 * straight_s + 18, 150)]
    travel = np.array([pose.pelvis[:2] for pose in poses]) - start
    along = travel @ way
    assert np.linalg.norm(travel - np.clip(along, 0, length_m)[:, None] * way, axis=1).max() < 0.4
    assert along[np.argmax(along > 0.8 * length_m) :].min() < 0.1
    assert np.abs([pose.vertices[:, 2].min() for pose in poses]).max() < 0.012


def test_feet_stay_planted_and_arms_swing_against_the_legs(body):
    motion = walk(body, VITALS, (0, 0), (5, 0), 1.2)
    times_s = np.arange(0, 2.2, 0.01)
    feet = part(body, "left_foot", "right_foot")
    places = np.array([motion(time_s).vertices[feet] for time_s in times_s])
    touching = (places[1:, :, 2] < 0.003) & (places[:-1, :, 2] < 0.003)
    slips_m_s = np.linalg.norm(np.diff(places[..., :2], axis=0), axis=2)[touching] / 0.01
    assert slips_m_s.mean() < 0.02
    ahead = track(motion, times_s, "keypoints")[..., 0]
    wrists, ankles = ahead[:, 9] - ahead[:, 10], ahead[:, 15] - ahead[:, 16]
    assert np.corrcoef(wrists, ankles)[0, 1] < -0.9
    assert np.ptp(wrists) > 0.4


def test_a_sitter_lands_on_the_seat_without_entering_it(coarse):
    motion, seat_m = sit(coarse, VITALS, (2, 1), math.pi / 2), seat_height_m(coarse)
    assert seat_m == pytest.approx(0.24 * coarse.build.height_m, abs=0.03)
    assert motion(0).pelvis[1] > 1.3
    for time_s in [*np.arange(0, 2.5, 0.1), 2.5, 9, 60]:
        vertices = motion(time_s).vertices
        over = vertices[(np.abs(vertices[:, :2] - (2, 1)) < 0.225).all(axis=1), 2]
        assert over.min(initial=9) > seat_m - 0.005
        assert time_s < 2.5 or over.min() < seat_m + 0.005
        assert abs(vertices[:, 2].min()) < 0.01


def test_gestures_follow_the_seed_and_reach_up_and_forwards(coarse):
    first, again, other = (
        track(gesture(coarse, VITALS, (0, 0), 0, seed), np.arange(0, 10.4, 0.2), "keypoints")
        for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert np.abs(first - other).max() > 0.3
    assert first[:, 9:11, 2].max() > coarse.build.height_m
    assert first[:, 9:11, 0].max() > 0.4
    assert np.ptp(first[:, 15:], axis=0).max() < 1e-9


def test_a_sleeper_rests_on_the_bed_and_only_the_front_moves(coarse):
    motion = sleep(coarse, VITALS, (1, 2), math.pi / 2, 0.5)
    vertices = motion(0).vertices
    assert (vertices.min(axis=0) + vertices.max(axis=0))[:2] / 2 == pytest.approx((1, 2), abs=0.01)
    assert vertices[part(coarse, "left_foot"), 1].min() > 2.5
    assert vertices[:, 2].min() == pytest.approx(0.5)
    for names in (["head"], ["back"], ["pelvis", "left_thigh"], ["left_shin", "left_foot"]):
        assert vertices[part(coarse, *names), 2].min() < 0.505
    moved = np.flatnonzero((motion(1).vertices != vertices).any(axis=1))
    assert len(moved) > 50
    assert set(moved) <= set(part(coarse, "chest", "abdomen"))


def test_breath_and_pulse_have_their_frequencies_and_sizes(body):
    motion, chest = ACTIVITIES["sleep"](body), part(body, "chest")
    top = chest[motion(0).vertices[chest, 2].argmax()]
    heights = [motion(time_s).vertices[top, 2] for time_s in np.arange(200) / 10]
    peak_to_peak_m = 4 * np.abs(np.fft.rfft(heights - np.mean(heights))) / 200
    lines = np.flatnonzero(peak_to_peak_m > 1e-6)
    assert np.fft.rfftfreq(200, 0.1)[lines] == pytest.approx([0.25, 1.2])
    assert peak_to_peak_m[lines] == pytest.approx([0.0045, 0.0002], rel=0.1)


@pytest.mark.parametrize("activity", ACTIVITIES)
def test_every_activity_breathes_along_the_normal(body, activity):
    # At 3 s, one of these has breathed in and the other out.
    full, empty = (ACTIVITIES[activity](body, Vitals(hz, 1))(3) for hz in (5 / 12, 0.25))
    swell = full.vertices - empty.vertices
    normals = trimesh.Trimesh(empty.vertices, body.faces, process=False).vertex_normals
    for name in ("chest", "abdomen"):
        assert 0.004 < (swell * normals).sum(axis=1)[part(body, name)].max() < 0.005


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda body: Build(175), "height_m is 175"),
        (lambda body: Build(1.7, girth=math.nan), "girth is nan"),
        (lambda body: Body(body.build, 0.05), "edge_m is 0.05"),
        (lambda body: Vitals(15, 1), "breathing_hz is 15"),
        (lambda body: walk(body, VITALS, (0, 0), (1, 0), 0), "speed_m_s is 0"),
        (lambda body: walk(body, VITALS, (1, 1), (1, 1), 1), "length in metres is 0"),
        (lambda body: sit(body, VITALS, (0, math.inf), 0), "cannot place"),
        (lambda body: sleep(body, VITALS, (0, 0), 0, -1), "bed_height_m is -1"),
    ],
)
def test_impossible_parameters_are_refused(body, make, message):
    with pytest.raises(InputError, match=message):
        make(body)
