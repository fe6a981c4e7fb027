"""BVH files, against kinematics worked by hand and a real capture."""

import itertools
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from csrd.errors import InputError
from csrd.heatmap.people.body import Body, Build
from csrd.heatmap.people.bvh import load_bvh, replay
from csrd.heatmap.people.bvh_file import MAX_BYTES, read_capture
from csrd.heatmap.people.motions import Vitals

pytest.importorskip("skimage")

CMU_WALK = Path(__file__).parents[3] / "shared/data/mocap/cmu_12_01_walk.bvh"
VITALS = Vitals(0.25, 1.2)
# The thigh, shin, foot, collar bone, upper arm, forearm and hand.
RIGS = {
    "cmu": ("{Side}%s", "UpLeg Leg Foot Shoulder Arm ForeArm Hand"),
    "mixamo": ("mixamorig:{Side}%s", "UpLeg Leg Foot Shoulder Arm ForeArm Hand"),
    "biovision": ("{Side}%s", "Hip Knee Ankle Collar Shoulder Elbow Wrist"),
    "poser": ("{s}%s", "Thigh Shin Foot Collar Shldr ForeArm Hand"),
    "blender": ("%s.{S}", "thigh shin foot shoulder upper_arm forearm hand"),
    "biped": ("Bip01 {S} %s", "Thigh Calf Foot Clavicle UpperArm Forearm Hand"),
}
Y_UP, Z_UP = np.eye(3), np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])
# Degrees about x (left), y (up) and z (forward), by the joint's place in the file.
KICK = {1: (-90, 0, 0), 2: (90, 0, 0), 10: (0, -90, 0)}


@pytest.fixture(scope="module")
def body():
    return Body(Build(1.75), 0.03)


def bvh(frames, rig="cmu", order="ZXY", unit_m=0.01, axes=Y_UP):
    """A T-posed person with legs of 0.84 m. A frame is the root's place and the joints' turns."""

    def numbers(metres):
        return " ".join(f"{x:.6f}" for x in axes @ metres / unit_m)

    turns = " ".join(f"{axis}rotation" for axis in order)

    def chain(names, offsets, inner="End Site\n{\nOFFSET 0 0 0\n}\n"):
        for name, offset in reversed(list(zip(names, offsets, strict=True))):
            inner = f"JOINT {name}\n{{\nOFFSET {numbers(offset)}\nCHANNELS 3 {turns}\n{inner}}}\n"
        return inner

    legs = arms = ""
    form, bones = RIGS[rig]
    for side, x in (("Left", 1), ("Right", -1)):
        names = [form.format(Side=side, S=side[0], s=side[0].lower()) % b for b in bones.split()]
        legs += chain(names[:3], [(0.09 * x, 0, 0), (0, -0.42, 0), (0, -0.42, 0)])
        arms += chain(names[3:], [(x * length, 0, 0) for length in (0.03, 0.15, 0.3, 0.25)])
    text = (
        "HIERARCHY\nROOT Hips\n{\nOFFSET 0 0 0\n"
        f"CHANNELS 6 Xposition Yposition Zposition {turns}\n"
        f"{legs}{chain(['Chest'], [(0, 0.5, 0)], arms)}}}\n"
        f"MOTION\nFrames: {len(frames)}\nFrame Time: 0.01\n"
    )
    for place, joints in frames:
        angles = np.zeros((16, 3))
        for joint, degrees in joints.items():
            angles[joint] = Rotation.from_rotvec(axes @ degrees, degrees=True).as_euler(order, True)
        text += f"{numbers(place)} {' '.join(f'{x:.6f}' for x in angles.ravel())}\n"
    return text


def load(folder, content):
    path = folder / "clip.bvh"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_bvh(path)


def stroll(frames=4):
    return [
        ((0.01 * i, 0.9, 0), {0: (5, 60, 9), 1: (-30, 9, i), 9: (9, 20, -50)})
        for i in range(frames)
    ]


STROLL = bvh(stroll())


@pytest.mark.parametrize(
    ("order", "tip"), [("Zrotation Xrotation", (10, 22, 31)), ("Xrotation Zrotation", (9, 20, 32))]
)
def test_kinematics_by_hand(tmp_path, order, tip):
    # Rz Rx takes x to y and y to z. Rx Rz takes x to z and y to -x.
    path = tmp_path / "arm.bvh"
    path.write_text(
        f"HIERARCHY ROOT a {{ OFFSET 0 0 0 CHANNELS 5 Zposition Xposition Yposition {order}\n"
        "JOINT b { OFFSET 2 0 0 CHANNELS 1 Zrotation End Site { OFFSET 1 0 0 } } }\n"
        "MOTION\nFrames: 1\nFrame Time: 0.1\n30 10 20 90 90 90\n"
    )
    assert read_capture(path).kinematics()[0][2, 0] == pytest.approx(tip)


@pytest.mark.filterwarnings("ignore:Gimbal lock")
def test_a_pose_by_hand(tmp_path, body):
    clip = load(tmp_path, bvh([((3, 5, 7), KICK)] * 3))
    pose = replay(body, VITALS, clip, (1, 2), math.pi / 2)(0.01)
    at = pose.keypoints
    assert pose.pelvis == pytest.approx((1, 2, 0.915), abs=1e-3)
    assert at[13] - at[11] == pytest.approx((0, 0.42, 0), abs=1e-6)
    assert at[15] - at[13] == pytest.approx((0, 0, -0.42), abs=1e-6)
    assert at[16] - at[12] == pytest.approx((0, 0, -0.84), abs=1e-6)
    assert at[7] - at[5] == pytest.approx((-0.295, 0, 0), abs=0.025)
    assert at[9] - at[7] == pytest.approx((0, 0.255, 0), abs=1e-6)


@pytest.mark.parametrize(
    ("rig", "order"), list(zip(RIGS, map("".join, itertools.permutations("XYZ")), strict=True))
)
@pytest.mark.parametrize(("unit_m", "axes"), [(0.0254, Y_UP), (1, Z_UP)])
def test_names_channel_order_units_and_axes_do_not_matter(tmp_path, body, rig, order, unit_m, axes):
    expected, found = (
        replay(body, VITALS, load(tmp_path, text), (0, 0), 0)(0.005).keypoints
        for text in (STROLL, bvh(stroll(), rig, order, unit_m, axes))
    )
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "content",
    [
        STROLL.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        STROLL.replace(" ", "\t").replace("\n", " \r"),
        STROLL.encode("utf-16"),
    ],
    ids=["crlf-bom", "tabs-cr", "utf-16"],
)
def test_white_space_and_encoding_do_not_matter(tmp_path, content):
    assert np.array_equal(load(tmp_path, content).postures, load(tmp_path, STROLL).postures)


def test_travel_is_centred_along_the_heading_without_jitter_or_a_t_pose(tmp_path, body):
    noise = np.random.default_rng(0).normal(0, 0.001, (201, 3))
    frames = [(noise[i] + (0.01 * i, 0.9, 0), {9: (0, 0, -80)}) for i in range(201)]
    clip = load(tmp_path, bvh([((0, 0.9, 0), {}), *frames]))
    assert clip.duration_s == pytest.approx(2)
    motion = replay(body, VITALS, clip, (3, 4), math.pi / 2)
    assert motion(0).pelvis[:2] == pytest.approx((3, 3), abs=0.005)
    assert motion(2).pelvis[:2] == pytest.approx((3, 5), abs=0.005)
    wrist = np.array([motion(time_s).keypoints[9] for time_s in np.arange(0, 2, 0.01)])
    # The raw frames are off by 0.14 m/s rms.
    assert np.abs(np.diff(wrist, axis=0) / 0.01 - (0, 1, 0)).max() < 0.05
    assert motion(9).keypoints == pytest.approx(motion(5).keypoints)


def test_a_jump_leaves_the_floor(tmp_path, body):
    heights = 0.9 + np.maximum(0.3 - 4.9 * np.linspace(-1, 1, 201) ** 2, 0)
    motion = replay(
        body, VITALS, load(tmp_path, bvh([((0, y, 0), {}) for y in heights])), (0, 0), 0
    )
    lowest = [motion(time_s).vertices[:, 2].min() for time_s in (0, 1, 2)]
    assert lowest == pytest.approx([0, 0.3, 0], abs=0.01)


@pytest.mark.skipif(not CMU_WALK.exists(), reason="the CMU walk is not in shared/data")
def test_a_real_walk(body):
    clip = load_bvh(CMU_WALK)
    assert clip.duration_s == pytest.approx(522 / 120, abs=1e-3)
    motion = replay(body, VITALS, clip, (0, 0), 0)
    raw = np.loadtxt(CMU_WALK.read_text().splitlines()[-523:])[:, [0, 2]]
    travel_m = 0.0564 * np.linalg.norm(raw[-1] - raw[0])
    travel = motion(clip.duration_s).pelvis - motion(0).pelvis
    assert travel[:2] == pytest.approx((travel_m, 0), rel=0.1, abs=0.01)
    for pose in map(motion, np.linspace(0, clip.duration_s, 100)):
        assert abs(pose.vertices[:, 2].min()) < 0.015
        assert pose.keypoints[0, 0] > pose.keypoints[3, 0]
        assert (pose.keypoints[9:11, 2] < 1.1).all()
    points = [motion(time_s).keypoints for time_s in np.arange(-0.2, 4.6, 0.0026)]
    assert np.abs(np.diff(points, 2, axis=0)).max() / 0.0026**2 < 70


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a BVH file"),
        (b"\x89PNG\r\n\x1a\n\xff\x00", "not a BVH file"),
        (STROLL[: STROLL.index("JOINT Chest")], "truncated before"),
        (STROLL[:-40], "truncated: frame 3"),
        (STROLL.replace("Frames: 4", "Frames: 9"), "truncated: it declares 9"),
        (STROLL.replace("Frames: 4", "Frames: 99999999"), "at most 2,000,000"),
        (STROLL.replace("Time: 0.01", "Time: 0"), "frame time is 0"),
        (STROLL.replace("90.000000", "nan"), "not finite"),
        (STROLL.replace("90.000000", "90,0"), "not a number"),
        (STROLL.replace("Xrotation", "Wrotation"), "not a channel"),
        (STROLL.replace("}\nMOTION", "MOTION"), "out of place"),
        (STROLL.replace("LeftForeArm", "Wing"), "not a human skeleton.*left forearm"),
        (STROLL.replace("-42.000000", "0"), "almost no length"),
        (STROLL.replace("50.000000", "0", 1), "not above its hips"),
        (bvh(stroll(1)), "2 frames or more"),
    ],
    ids=itertools.count(),
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=rf"clip\.bvh: .*{cause}"):
        load(tmp_path, content)


def test_a_missing_or_huge_file_is_refused(tmp_path):
    path = tmp_path / "huge.bvh"
    with pytest.raises(InputError, match=r"huge\.bvh: there is no such file"):
        load_bvh(path)
    with path.open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit is 32 MiB"):
        load_bvh(path)


@settings(max_examples=100)
@given(st.integers(0, len(STROLL)), st.integers(0, 60), st.text("{}:-e9 \n", max_size=3))
def test_a_damaged_file_loads_or_is_refused(tmp_path_factory, start, length, patch):
    try:
        clip = load(
            tmp_path_factory.getbasetemp(), STROLL[:start] + patch + STROLL[start + length :]
        )
    except InputError:
        return
    assert np.linalg.det(clip.postures) == pytest.approx(1)
