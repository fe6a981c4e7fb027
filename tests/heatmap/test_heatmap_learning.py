import json
import pickle
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("embreex")

from csrd.errors import InputError
from csrd.heatmap import beams
from csrd.heatmap.capture import Capture, find_captures
from csrd.heatmap.description import encode_json
from csrd.heatmap.grid import Grid
from csrd.heatmap.learning.benchmark import Benchmark
from csrd.heatmap.learning.metrics import MeanIou, Nmse, echo_delays
from csrd.heatmap.learning.samples import KINDS, HeatmapFromSensors, SemanticsFromHeatmap
from csrd.heatmap.learning.splits import split_captures, split_numbers
from csrd.heatmap.registration import REGISTRATION, TWIN_LABELS, Registration
from csrd.heatmap.simulation.run import Run

SMALL = [
    "placements=3",
    "duration_s=0.6",
    "scene={kind: empty, robot: 0}",
    "people.edge_m=0.03",
    "sounder={frame_period_s: 0.075, azimuths: 30, elevations: 20, angle_step_deg: 3}",
    "sounder.delay_step_s=2.5e-10",
    "lidar={columns: 512, rows: 64, period_s: 0.2}",
    "camera={width_px: 256, period_s: 0.3}",
]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learning") / "data"
    list(Run("demo", folder, SMALL).execute(1))
    return folder


def test_nmse_sums_energies_over_samples():
    nmse = Nmse()
    nmse.add([3j, 0], [3, 4])
    nmse.add([4j], [5j])
    assert nmse.complex_db == pytest.approx(10 * np.log10((18 + 16 + 1) / 50))
    assert nmse.magnitude_db == pytest.approx(10 * np.log10((0 + 16 + 1) / 50))


def test_echoes_begin_4_ns_after_the_direct_path():
    grid = Grid((1, 1, 6), 1, 11e-9, 1e-9, np.eye(4), np.array([0, 3, 0]))  # 10.007 ns apart.
    assert echo_delays(grid).tolist() == [False] * 4 + [True] * 2


def test_mean_iou_leaves_out_background_and_absent_classes():
    iou = MeanIou(5)
    iou.add([0, 1, 1, 2, 0], [0, 1, 2, 2, 1])
    iou.add([[1, 4, 0]], [[1, 0, 0]])
    assert iou.per_class == pytest.approx([2 / 4, 2 / 4, 1 / 2, np.nan, 0], nan_ok=True)
    assert iou.mean == pytest.approx(1 / 3)
    assert iou.foreground == pytest.approx(4 / 6)
    assert iou.confusion[2, 1] == 1


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: Nmse().add([1], [1, 2]), r"shape \(1,\) is for a truth of \(2,\)"),
        (lambda: Nmse().add([np.nan], [1]), "not finite"),
        (lambda: Nmse().complex_db, "not all zero"),
        (lambda: MeanIou(3).add([3], [1]), "from 0 to 2, not 3"),
        (lambda: MeanIou(3).add([0.5], [1]), "whole numbers"),
        (lambda: MeanIou(3).mean, "other than 0"),
    ],
)
def test_metrics_refuse(mistake, message):
    with pytest.raises(InputError, match=message):
        mistake()


@given(st.lists(st.integers(1, 40)).filter(lambda each: len(set(each)) > 2), st.integers(0, 99))
def test_splits_share_nothing_and_lose_nothing(numbers, seed):
    splits = split_numbers(numbers, "subject", seed)
    assert all(splits)
    assert sorted(number for split in splits for number in split) == sorted(set(numbers))
    assert splits == split_numbers(numbers[::-1], "subject", seed)


@pytest.mark.parametrize(("by", "sizes"), [("subject", [9, 9, 9]), ("placement", [15, 6, 6])])
def test_the_papers_captures_are_split_by_their_numbers(data, tmp_path, by, sizes):
    description = json.loads((data / "Capture_000001/capture.json").read_text())
    numbers = {}
    for index in range(27):
        own = {"placement": index // 3 + 1, "subject": index % 3 + 1}
        (folder := tmp_path / str(index)).mkdir()
        (folder / "capture.json").write_text(json.dumps(description | own))
        numbers[folder] = own[by]
    splits = split_captures(tmp_path, by)
    assert list(map(len, splits)) == sizes
    assert sum(len({numbers[f] for f in split}) for split in splits) == len(set(numbers.values()))
    assert len({tuple(split_captures(tmp_path, by, seed).test) for seed in range(9)}) > 1


def test_a_frame_is_paired_with_its_nearest_scan_and_image(data):
    samples, capture = (
        HeatmapFromSensors(data, "true", points=5000),
        Capture(find_captures(data)[1]),
    )
    assert len(samples) == 24
    # Frames are 75 ms apart from 0; scans are at 0.1, 0.3 and 0.5 s, and images at 0.15 and 0.45 s.
    for frame, scan, image in [(0, 0, 0), (3, 1, 0), (5, 1, 1), (7, 2, 1)]:
        sample, points_m = samples[8 + frame], capture.scan(scan).points_m
        assert (sample["capture"], sample["frame"], sample["placement"]) == (1, frame, 2)
        assert sample["scan_offset_s"] == pytest.approx(0.1 + 0.2 * scan - 0.075 * frame)
        assert sample["image_offset_s"] == pytest.approx(0.15 + 0.3 * image - 0.075 * frame)
        assert np.array_equal(sample["heatmap"], capture.heatmap(frame))
        assert np.array_equal(sample["panorama"], capture.image(image))
        assert sample["point_count"] == len(points_m) > 0
        assert np.allclose(sample["points_m"][: len(points_m)], points_m)
        assert not sample["points_m"][len(points_m) :].any()


def test_a_long_scan_is_thinned_from_end_to_end(data):
    points_m = Capture(find_captures(data)[0]).scan(0).points_m
    sample = HeatmapFromSensors(data, "true", points=10)[0]
    assert sample["point_count"] == 10
    assert np.allclose(sample["points_m"][[0, -1]], points_m[[0, -1]])


def test_only_frames_with_labels_are_used(data, tmp_path):
    folder = shutil.copytree(find_captures(data)[0], tmp_path / "capture")
    (folder / REGISTRATION).parent.mkdir()
    shutil.copy(folder / "truth/labels.parquet", folder / TWIN_LABELS)
    refined = np.eye(4).tolist()
    registration = Registration(refined, refined, 0, [], [(1, 3), (5, 8)])
    (folder / REGISTRATION).write_bytes(encode_json(registration))
    assert [each["frame"] for each in SemanticsFromHeatmap(folder)] == [1, 2, 5, 6, 7]
    assert [each["frame"] for each in HeatmapFromSensors(folder, every=2)] == [1, 5, 7]
    assert HeatmapFromSensors(folder)[0]["lidar_pose"].tolist() == refined


def test_targets_hold_parts_or_kinds(data):
    capture = Capture(find_captures(data)[2])
    labels = capture.labels(7, "true")
    parts, kinds = (
        SemanticsFromHeatmap(data, "true", 1, t)[-1]["target"] for t in ("part", "kind")
    )
    assert np.array_equal(np.flatnonzero(parts), labels.voxel)
    assert np.array_equal(parts.ravel()[labels.voxel], labels.part)
    assert np.array_equal(kinds == KINDS.index("person"), parts > 0)
    assert {KINDS[kind] for kind in np.unique(kinds)} == {"none", "person", "marker"}


def test_moving_heatmaps_average_to_nothing(data):
    samples = SemanticsFromHeatmap(find_captures(data)[:1], "true", moving=True)
    heatmaps = np.array([sample["heatmap"] for sample in samples])
    assert np.abs(heatmaps.mean(0)).max() < 1e-3 * np.abs(heatmaps).max()


@pytest.mark.parametrize("task", [HeatmapFromSensors, SemanticsFromHeatmap])
def test_samples_pickle_small_and_stack(data, task):
    samples = task(data, "true")
    first, last = samples[0], samples[-1]
    pickled = pickle.dumps(samples)
    assert len(pickled) < 5000
    for name, value in pickle.loads(pickled)[23].items():
        assert np.array_equal(value, last[name])
        assert np.stack([first[name], value]).dtype.kind in "iufc"
        assert not isinstance(value, np.ndarray) or value.flags.writeable
    with pytest.raises(IndexError):
        samples[24]


def test_shuffled_samples_of_many_captures_steer_and_average_once(data, monkeypatch):
    samples = SemanticsFromHeatmap(find_captures(data)[:1] * 40, "true", 4, moving=True)
    for index in range(0, 80, 2):
        samples[index]
    monkeypatch.delattr(Capture, "mean_responses")
    monkeypatch.delattr(beams, "direction")
    for index in range(1, 80, 2):
        samples[index]
    assert Capture(find_captures(data)[1]).heatmap(0).any()


def test_the_baselines_beat_the_trivial_predictors(data):
    benchmark, steps = Benchmark(data, "placement", 1, "true"), []
    scores = benchmark.run(steps.append)
    assert sum(steps) == benchmark.steps == 32
    zeros, mean, scatterers = scores.forward.values()
    assert zeros.magnitude_db == zeros.complex_db == 0
    assert scatterers.magnitude_db < min(mean.magnitude_db, 0) - 1
    *trivial, lookup = scores.inverse.values()
    assert lookup.mean > max(each.mean for each in trivial) + 0.02
    assert "0 dB of complex NMSE" in str(scores)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda data: split_captures(data, "subject"), "at least 3 subjects.* have 1"),
        (lambda data: split_captures(data, "room"), "subject or placement, not 'room'"),
        (HeatmapFromSensors, "run csrd heatmap annotate"),
        (lambda data: HeatmapFromSensors(data, "best"), "twin, true or strongest"),
        (lambda data: HeatmapFromSensors(data, "true", 0), "every must be at least 1"),
        (lambda data: HeatmapFromSensors(data, "true", points=0), "points must be at least 1"),
        (lambda data: SemanticsFromHeatmap(data, "true", 1, "face"), "part or kind"),
        (lambda data: SemanticsFromHeatmap([]), "at least one capture"),
    ],
)
def test_the_loader_refuses(data, mistake, message):
    with pytest.raises(InputError, match=message):
        mistake(data)


def test_heatmaps_of_two_shapes_are_refused(data, tmp_path):
    first = find_captures(data)[0]
    file = shutil.copytree(first, tmp_path / "narrow") / "capture.json"
    description = json.loads(file.read_text())
    description["sounder"]["azimuths"] = 10
    file.write_text(json.dumps(description))
    with pytest.raises(InputError, match=r"narrow has heatmaps of shape \(10, 20, 160\)"):
        SemanticsFromHeatmap([first, file.parent], "true")
