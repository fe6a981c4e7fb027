"""`csrd heatmap generate` and `annotate`, as users run them."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sigmf
import trimesh
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from csrd.errors import InputError
from csrd.heatmap.annotation.annotator import annotate
from csrd.heatmap.annotation.extrinsics import find_peak, glint
from csrd.heatmap.body_meshes import read_figure
from csrd.heatmap.capture import Capture
from csrd.heatmap.geometry import apply, length, pixel_of
from csrd.heatmap.ply import read_cloud, read_mesh, write_cloud, write_mesh
from csrd.heatmap.sensing import breathing_rate_hz, track
from csrd.heatmap.simulation.config import load_heatmap_config
from csrd.heatmap.simulation.run import Run, true_scene
from csrd.heatmap.simulation.scene import draw_scene
from csrd.heatmap.twin import load_twins
from graphs import contents, csrd

FIXTURE = Path(__file__).parents[1] / "data" / "heatmap1"
MOCAP = Path(__file__).parents[3] / "shared/data/mocap/cmu_12_01_walk.bvh"
TINY = [
    *("duration_s=0.3", "scene.kind=empty", "scene.markers=0", "people.edge_m=0.03"),
    *("sounder.boards_up=1", "sounder.frame_period_s=0.15", "camera.width_px=200"),
]


def simulate(folder, *overrides, seed=0):
    return next(iter(list(Run("demo", folder, overrides, seed).execute(1))))


def options(overrides):
    return [word for override in overrides for word in ("--set", override)]


def twin_error_m(folder, person=1):
    """The mean distance from each vertex to its true place, which bounds that to the surface."""
    capture, truth = Capture(folder), true_scene(folder).things[person]
    twin, times_s = load_twins(capture)[person], capture.frame_times_s[capture.labelled_frames()]
    return np.mean([length(twin.at(t).vertices - truth.at(t).vertices).mean() for t in times_s])


def edit(path, change):
    document = json.loads(path.read_text())
    change(document)
    path.write_text(json.dumps(document))


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    dataset = tmp_path_factory.mktemp("heatmaps") / "données 1"
    brief = options(["duration_s=1.4", "sounder.frame_period_s=0.07", "scene.furniture=3"])
    csrd("heatmap", "generate", "demo", "-o", dataset, "--seed", 3, *brief)
    assert "labelled 20 of 20 frames from 10 meshes" in csrd("heatmap", "annotate", dataset).stdout
    return dataset / "Capture_000001"


@pytest.fixture
def measured(walk, tmp_path):
    """Only the files that a laboratory would have."""
    shutil.copy(walk.parent / "manifest.json", tmp_path)
    ours = shutil.ignore_patterns("truth", "annotation", "*_labels.png")
    return Path(shutil.copytree(walk, tmp_path / walk.name, ignore=ours))


def test_the_twin_is_within_3_cm_and_its_labels_overlap_the_true_ones(walk):
    assert twin_error_m(walk) < 0.03
    capture = Capture(walk)
    for frame in (3, 10, 16):
        twin, true = capture.labels(frame), capture.labels(frame, "true")
        both, ours, theirs = np.intersect1d(twin.voxel, true.voxel, return_indices=True)
        assert len(both) / len(np.union1d(twin.voxel, true.voxel)) > 0.7
        assert (twin.part[ours] == true.part[theirs]).mean() > 0.9
        assert (capture.labels(frame, "strongest").object[true.lit] == 1).mean() > 0.8


def test_markers_correct_the_stated_poses(walk):
    capture, scene = Capture(walk), true_scene(walk)
    for sensor in ("lidar", "camera"):
        poses = getattr(capture.description, sensor).pose, getattr(capture, f"{sensor}_pose")
        local = apply(np.linalg.inv(getattr(scene, f"{sensor}_pose")), np.array(scene.markers_m))
        stated, refined = (
            length(apply(np.array(p), local) - scene.markers_m).mean() for p in poses
        )
        assert refined < 0.015 < 0.03 < stated


def test_a_marker_agrees_across_radio_lidar_and_panorama(walk):
    capture, scene = Capture(walk), true_scene(walk)
    magnitude = abs(capture.beamformer.heatmap(capture.mean_responses()))
    cloud, pixels, scenery = capture.scan(0), capture.image_labels(0), capture.scenery()
    numbers = [item.id for item in capture.description.objects if item.kind == "marker"]
    misses = []
    for number, centre in zip(numbers, scene.markers_m, strict=True):
        points = apply(scene.lidar_pose, cloud.points_m[cloud.object == number])
        pixel = pixel_of(apply(np.linalg.inv(scene.camera_pose), centre), 2200)
        echo = glint(capture.grid, centre, np.array(0.1))
        voxels = np.c_[np.unravel_index(scenery.voxel[scenery.object == number], magnitude.shape)]
        assert length(voxels - echo).min() < 1.3
        misses.append(
            [
                abs(np.median(length(points - centre)) - 0.1) / 0.004,
                length(np.argwhere(pixels[..., 0] == number).mean(0)[::-1] + 0.5 - pixel) / 0.3,
                abs(find_peak(magnitude, echo, np.array([6, 6, 6])) - echo).max() / 0.5,
            ]
        )
    assert len(numbers) == 8
    assert (np.median(misses, 0) < 1).all()


def test_lidar_and_pixel_labels_name_the_part_that_is_there(walk):
    capture, scene = Capture(walk), true_scene(walk)
    cloud, mesh = capture.scan(5), scene.things[1].at(capture.scan_times_s[5])
    points = apply(scene.lidar_pose, cloud.points_m[cloud.object == 1])
    distances, faces = KDTree(mesh.corners().mean(0)).query(points)
    assert distances.mean() < 0.02
    assert (mesh.parts[faces] == cloud.part[cloud.object == 1]).mean() > 0.9
    mesh = scene.things[1].at(capture.image_times_s[4])
    head = apply(np.linalg.inv(scene.camera_pose), mesh.corners()[0, mesh.parts == 1].mean(0))
    column, row = pixel_of(head, 2200).astype(int)
    assert capture.image_labels(4)[row, column].tolist() == [1, 1]


def test_a_walker_is_tracked_within_20_cm_of_the_pelvis(walk):
    pelvis = np.array(json.loads((walk / "truth/truth.json").read_text())["people"][0]["pelvis_m"])
    assert np.median(length((track(Capture(walk), range(0, 20, 2)) - pelvis[::2])[:, :2])) < 0.2


def test_breathing_is_recovered_within_2_percent_from_the_chests_voxels(tmp_path):
    folder = simulate(
        tmp_path,
        *(
            "duration_s=30",
            "people.activity=sleep",
            "sounder.frame_period_s=0.25",
            "scene.kind=empty",
            "scene.markers=0",
            "rig.turn_error_deg=0",
        ),
        *("lidar.period_s=5", "camera.period_s=5", "people.edge_m=0.03"),
    )
    annotate(folder)
    expected = true_scene(folder).actors[1].vitals.breathing_hz
    assert breathing_rate_hz(Capture(folder)) == pytest.approx(expected, rel=0.02)


def test_sigmf_python_validates_and_reads_the_responses(walk):
    recording = sigmf.fromfile(walk / "rf.sigmf-meta")
    recording.validate()
    samples = recording.read_samples().reshape(20, 160, 256)
    assert np.array_equal(samples[7].T, Capture(walk).responses(7, 8)[0])


def test_two_people_and_a_robot_in_a_yard(tmp_path):
    crowd = "people.count=2", "scene.robot=1", "scene.kind=yard", "people.activity=[sit, gesture]"
    folder = simulate(tmp_path, *crowd, "duration_s=0.7", "sounder.frame_period_s=0.1", seed=1)
    annotate(folder)
    capture = Capture(folder)
    assert [item.kind for item in capture.description.objects[:3]] == ["person", "person", "robot"]
    assert set(capture.labels(3, "true").object) == {1, 2, 3}
    assert set(capture.labels(3).object) == {1, 2}
    assert max(twin_error_m(folder, 1), twin_error_m(folder, 2)) < 0.03
    edit(folder / "keypoints.json", lambda detections: detections[0].pop("track_id"))
    with pytest.raises(InputError, match="needs a track_id"):
        annotate(folder)


def test_files_as_other_tools_write_them_give_a_twin_as_good(measured):
    """Meshes with no parts or common faces, a COCO dataset with blunders, and empty returns."""
    rng, capture = np.random.default_rng(0), Capture(measured)
    description = json.loads((measured / "capture.json").read_text())
    for image in description["camera"]["images"]:
        mesh, entry = read_mesh(measured / image["meshes"][0]["file"]), image["meshes"][0]
        entry["file"] = entry["file"].replace(".ply", " full.obj")
        shuffled = trimesh.Trimesh(
            mesh.vertices, rng.permutation(mesh.faces)[:, ::-1], process=False
        )
        shuffled.export(measured / entry["file"])
    description["camera"]["images"].reverse()
    text = json.dumps(description, indent=1).replace("\n", "\r\n")
    (measured / "capture.json").write_text(text, "utf-8-sig")
    detections = json.loads((measured / "keypoints.json").read_text())
    for detection in detections:
        del detection["track_id"]
        detection["keypoints"][3 * rng.integers(17)] += 60
    (measured / "keypoints.json").write_text(json.dumps({"images": [], "annotations": detections}))
    for scan in capture.description.lidar.scans:
        cloud = read_cloud(measured / scan.file)
        cloud.points_m[::50], cloud.points_m[1::50] = 0, np.nan
        trimesh.PointCloud(cloud.points_m).export(measured / scan.file)

    assert len(annotate(measured).registration.fits) == 10
    assert twin_error_m(measured) < 0.03
    entries = (
        Capture(measured).description.camera.images[-1],
        capture.description.camera.images[0],
    )
    guessed, given_ = (read_figure(measured, image.meshes[0]).mesh for image in entries)
    _, same = KDTree(given_.corners().mean(0)).query(guessed.corners().mean(0))
    assert (guessed.parts == given_.parts[same]).mean() > 0.8


def shift_clock(sensor, items, by_s):
    def change(description):
        for item in description[sensor][items]:
            item["time_s"] += by_s

    return lambda folder: edit(folder / "capture.json", change)


def keep_keypoints(count, images=range(10)):
    def change(detections):
        for image in images:
            detections[image]["keypoints"][3 * count :] = [0] * (51 - 3 * count)

    return lambda folder: edit(folder / "keypoints.json", change)


def scale_meshes(factor, *, keypoints):
    def change(folder):
        for path in folder.glob("meshes/*"):
            mesh = read_mesh(path)
            write_mesh(path, mesh._replace(vertices=mesh.vertices * factor))
        description = json.loads((folder / "capture.json").read_text())
        for image in description["camera"]["images"] * keypoints:
            image["meshes"][0]["keypoints"] = (
                np.array(image["meshes"][0]["keypoints"]) * factor
            ).tolist()
        (folder / "capture.json").write_text(json.dumps(description))

    return change


def scans_in_millimetres(folder):
    for path in folder.glob("lidar/*"):
        cloud = read_cloud(path)
        write_cloud(path, cloud._replace(points_m=cloud.points_m * 1000))


def set_field(sensor, key, value):
    return lambda folder: edit(folder / "capture.json", lambda d: d[sensor].update({key: value}))


def in_description(change):
    return lambda folder: edit(folder / "capture.json", change)


def in_first_image(change):
    return in_description(lambda description: change(description["camera"]["images"][0]))


def other_track_ids(folder):
    edit(folder / "keypoints.json", lambda found: [each.update(track_id=0) for each in found])


def one_nan_in_frame_3(folder):
    samples = np.memmap(folder / "rf.sigmf-data", np.complex64).reshape(20, -1)
    samples[3, 999] = np.nan
    samples.flush()


def cut_short(name):
    return lambda folder: (folder / name).write_bytes((folder / name).read_bytes()[:1001])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shift_clock("camera", "images", 1.7e9), "the clocks do not overlap"),
        (shift_clock("lidar", "scans", -2), "the clocks do not overlap"),
        (shift_clock("lidar", "scans", 0.5), "no mesh of person 1 can be|at no frame's time"),
        (set_field("sounder", "start_s", 60), "frames from 60.000 to"),
        (keep_keypoints(5), "10 where too few keypoints were detected"),
        (scale_meshes(1000, keypoints=False), "give both in the same units"),
        (scale_meshes(0.3048, keypoints=False), "give both in the same units"),
        (scale_meshes(100, keypoints=True), "in units near a metre"),
        (scans_in_millimetres, "0 of 8 markers were found in the lidar scans"),
        (set_field("sounder", "first_delay_s", 1e-9), "markers were found in the heatmaps"),
        (set_field("sounder", "taps", 150), "whole frames of 150 samples"),
        (set_field("lidar", "pose", (2 * np.eye(4)).tolist()), "pose must hold a rotation.*lidar"),
        (set_field("camera", "keypoint", ""), "unknown field `keypoint`"),
        (set_field("sounder", "delay_step_s", 1e-15), "capture.json: .* over 200,000,000 voxels"),
        (set_field("sounder", "delay_step_s", 5e-324), "capture.json: .*delay_step_s"),
        (
            in_description(lambda d: d.update(markers=d["markers"][:2])),
            "need 3 markers, .* lists 2",
        ),
        (in_first_image(lambda i: i.update(meshes=i["meshes"] * 2)), "`person` number of its own"),
        (other_track_ids, "10 where no detection has .* track_id"),
        (one_nan_in_frame_3, "frame 3 has NaN"),
        (cut_short("lidar/000000.ply"), "000000.ply: not a readable"),
        (cut_short("meshes/000002_1.ply"), "000002_1.ply: not a readable"),
        (cut_short("keypoints.json"), "keypoints.json: "),
        (cut_short("rf.sigmf-data"), "cut short"),
    ],
)
def test_bad_input_gets_a_message_and_no_labels(measured, spoil, message):
    spoil(measured)
    before = sorted(measured.rglob("*"))
    with pytest.raises(InputError, match=message):
        annotate(measured)
    assert sorted(measured.rglob("*")) == before


def zero_the_first_rows(folder):
    with (folder / "annotation/labels.parquet").open("r+b") as file:
        file.write(b"PAR1" + bytes(500))


def other_columns(folder):
    pq.write_table(pa.table({"frame": [0]}), folder / "annotation/labels.parquet")


def label_more_frames(folder):
    edit(folder / "annotation/registration.json", lambda found: found.update(labelled=[[0, 21]]))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (set_field("sounder", "elevations", 60), "labels 90 x 50 x 640 .* now has 90 x 60 x 640"),
        (set_field("sounder", "angle_step_deg", 0.5), "of 1 degrees .* of 0.5 degrees"),
        (in_first_image(lambda image: image.update(meshes=[])), "annotate on it again"),
        (label_more_frames, "annotate on it again"),
        (zero_the_first_rows, "labels.parquet: not a readable"),
        (other_columns, "labels.parquet: not a readable"),
    ],
)
def test_labels_that_no_longer_fit_their_capture_are_refused(walk, measured, spoil, message):
    shutil.copytree(walk / "annotation", measured / "annotation")
    spoil(measured)
    with pytest.raises(InputError, match=message):
        Capture(measured).labels(5)


def test_annotate_says_when_nobody_is_in_the_heatmap(walk, measured):
    for sensor in ("lidar", "camera"):
        set_field(sensor, "pose", getattr(Capture(walk), f"{sensor}_pose").tolist())(measured)
    in_description(lambda description: description.update(markers=[]))(measured)
    set_field("sounder", "first_delay_s", 10)(measured)
    assert "in 20 frames nobody is in the sounder's view" in str(annotate(measured))


def test_no_place_is_tracked_where_nothing_moves(measured):
    data = measured / "rf.sigmf-data"
    data.write_bytes(bytes(data.stat().st_size))
    assert np.isnan(track(Capture(measured), [0])).all()


def test_frames_that_no_image_reaches_stay_unlabelled_and_a_users_file_stays(measured):
    keep_keypoints(3, [4, 5, 6])(measured)
    said = csrd("heatmap", "annotate", measured).stdout
    assert re.search(r"labelled 1\d of 20 frames .* 3 where too few keypoints", said)
    with pytest.raises(InputError, match="frame 11 has no twin labels"):
        Capture(measured).labels(11)
    (measured / "annotation/registration.json").write_text("mine")
    assert "was not written by gr-csrd" in csrd("heatmap", "annotate", measured, status=2).stderr
    assert (measured / "annotation/registration.json").read_text() == "mine"


def test_a_run_resumes_to_the_same_bytes_and_keeps_out_of_another_dataset(tmp_path):
    command = "heatmap", "generate", "demo", "-o", tmp_path, *options([*TINY, "subjects=2"])
    csrd(*command, "-j", 2)
    whole = contents(tmp_path)
    shutil.rmtree(tmp_path / "Capture_000002")
    assert "1 were there already" in csrd(*command, "-j", 1).stdout
    assert "seed is 0 there and 5 here" in csrd(*command, "--seed", 5, status=2).stderr
    assert "holds heatmaps" in csrd("verify", tmp_path, status=2).stderr
    assert contents(tmp_path) == whole


def test_a_users_mesh_is_placed_and_one_in_the_wrong_units_is_refused(tmp_path):
    trimesh.creation.box((400, 1800, 600)).export(tmp_path / "case.stl")
    entry = "{case: {file: case.stl, up: y, position_m: [4, 0, 0.9], material: metal}}"
    (tmp_path / "room.yaml").write_text(f"extend: demo\nscene: {{meshes: {entry}}}")
    said = csrd("heatmap", "generate", tmp_path / "room.yaml", "-o", tmp_path / "out", status=2)
    assert "1800 m across if its units are m" in said.stderr
    assert not (tmp_path / "out").exists()
    config = load_heatmap_config(tmp_path / "room.yaml", [*TINY, "scene.meshes.case.units=mm"])
    vertices = draw_scene(config, 0, 1).things[2].mesh.vertices
    assert [*vertices.min(0), *vertices.max(0)] == pytest.approx([3.8, -0.3, 0, 4.2, 0.3, 1.8])


@pytest.mark.skipif(not MOCAP.exists(), reason="the CMU motion capture file is absent")
def test_motion_capture_drives_a_person_for_as_long_as_it_lasts():
    with pytest.raises(InputError, match=r"lasts 4\.3\d s, but duration_s is 5.2"):
        draw_scene(load_heatmap_config("paper", [f"people.bvh={MOCAP}"]), 0, 1)
    scene = draw_scene(load_heatmap_config("demo", [f"people.bvh={MOCAP}"]), 0, 1)
    motion = scene.actors[1].motion
    assert 2 < length(motion(2.8).pelvis - motion(0).pelvis) < 4


@settings(max_examples=8)
@given(st.integers(0, 2**32))
@example(170)
@example(203)
def test_nobody_passes_through_a_wall_furniture_or_marker(seed):
    config = load_heatmap_config("activities", ["people.edge_m=0.03", "people.count=[1, 3]"])
    scene = draw_scene(config, seed, 1)
    own = {piece for actor in scene.actors.values() for piece in actor.furniture}
    still = [thing for thing in scene.things.values() if not thing.motion and thing not in own]
    floor = next(thing for thing in still if thing.kind == "floor").mesh.vertices
    solids = KDTree(np.vstack([thing.mesh.vertices for thing in still if not thing.is_mirror]))
    assert len(scene.markers_m) >= 6
    for thing in filter(lambda thing: thing.motion, scene.things.values()):
        visited = np.vstack([thing.at(time_s).vertices[::9] for time_s in np.linspace(0, 12, 25)])
        assert ((visited > floor.min(0)) & (visited < floor.max(0)))[:, :2].all()
        assert solids.query(visited)[0].min() > 0.03


def test_a_subject_keeps_its_build_and_a_placement_its_room():
    config = load_heatmap_config("paper", ["people.edge_m=0.03"])
    first, same_place, same_subject = (draw_scene(config, 0, number) for number in (1, 2, 4))
    assert np.array_equal(first.things[1].mesh.faces, same_subject.things[1].mesh.faces)
    assert not np.array_equal(first.things[1].mesh.faces, same_place.things[1].mesh.faces)
    assert np.array_equal(first.things[9].mesh.vertices, same_place.things[9].mesh.vertices)
    assert not np.array_equal(first.sounder.pose, same_subject.sounder.pose)


def test_a_capture_of_format_1_opens_whole():
    capture = Capture(FIXTURE / "Capture_000001")
    assert [len(capture.scan(index).points_m) > 100 for index in range(3)] == [True] * 3
    assert capture.image(1).shape[:2] == capture.image_labels(1).shape[:2]
    heatmap, twin = abs(capture.heatmap(1)), load_twins(capture)[1].at(capture.frame_times_s[1])
    for source in ("twin", "true", "strongest"):
        labels = capture.labels(1, source)
        assert heatmap.flat[labels.voxel].mean() > 3 * np.median(heatmap)
    assert (
        length(twin.vertices - read_mesh(capture.folder / "truth/objects/1.ply").vertices).mean()
        < 0.3
    )
