"""Archives, packing, repair, and datasets of earlier versions."""

import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csrd import open_dataset
from csrd.recording.contents import cut, joined, without
from graphs import contents, csrd

RECIPE = [
    "narrowband",
    "--seed=3",
    "--set=receivers={count: [1, 2], antennas: [1, 2]}",
    "--set=recording.payloads=true",
]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    root = tmp_path_factory.mktemp("made")
    csrd("generate", *RECIPE, "-n", 25, "-o", root / "loose")
    csrd("generate", *RECIPE, "-n", 25, "-o", root / "sharded", "--shard-size", 10)
    return root


def test_shards_hold_the_same_files_and_are_read_in_place(made, tmp_path):
    members = {}
    for path in sorted(made.glob("sharded/shards/*")):
        with tarfile.open(path) as archive:
            members |= {each.name: archive.extractfile(each).read() for each in archive}
    assert path.name == "Frames_00000021-00000025.sigmf"
    assert members == contents(made / "loose/000001-001000")
    copies = [shutil.copytree(made / name, tmp_path / name) for name in ("loose", "sharded")]
    for first, second in zip(*map(open_dataset, copies), strict=True):
        assert np.array_equal(first.read(), second.read())
    for folder in copies:
        csrd("coco", folder, "-o", folder.with_suffix(".coco"))
    assert contents(tmp_path / "loose.coco/train") == contents(tmp_path / "sharded.coco/train")
    csrd("verify", made / "sharded")


def test_pack_gives_the_same_shards_and_finishes_if_it_was_stopped(made, tmp_path):
    folder = shutil.copytree(made / "loose", tmp_path / "data")
    notes = folder / "000001-001000/Frame_000020/notes.txt"
    notes.write_text("mine")
    assert "notes.txt" in csrd("pack", folder, status=2).stderr
    notes.unlink()
    (folder / "shards").mkdir()
    shutil.copy(min(made.glob("sharded/shards/*")), folder / "shards")
    csrd("pack", folder, "--shard-size", 10)
    assert contents(folder) == contents(made / "sharded")
    assert "25 scenarios were there" in csrd("generate", *RECIPE, "-n", 26, "-o", folder).stdout
    csrd("verify", folder)


def test_repair_makes_exactly_what_is_damaged(made, tmp_path):
    folder = shutil.copytree(made / "loose", tmp_path / "data")
    group = folder / "000001-001000"
    data = next(group.glob("Frame_000002/*-data"))
    data.write_bytes(b"\1" + data.read_bytes()[1:])
    (data.parent / "notes.txt").write_text("mine")
    next(group.glob("Frame_000007/*-meta")).unlink()
    shutil.rmtree(group / "Frame_000025")
    untouched = (group / "Frame_000003").stat().st_ino
    csrd("verify", folder, status=1)
    assert "Made 3 scenario(s) again" in csrd("verify", folder, "--repair").stdout
    assert contents(folder) == contents(made / "loose") | {
        "000001-001000/Frame_000002/notes.txt": b"mine"
    }
    assert (group / "Frame_000003").stat().st_ino == untouched


def test_repair_mends_shards(made, tmp_path):
    folder = shutil.copytree(made / "sharded", tmp_path / "data")
    first, second, _ = sorted(folder.glob("shards/*"))
    first.write_bytes(first.read_bytes()[:70_001])
    second.unlink()
    csrd("verify", folder, "--repair")
    assert contents(folder) == contents(made / "sharded")


def test_any_scenario_is_rebuilt_from_the_manifest_alone(made, tmp_path):
    published = shutil.copy(made / "loose/manifest.json", tmp_path / "published.json")
    csrd("generate", published, "--first", 17, "-n", 1, "-o", tmp_path / "again")
    rebuilt = contents(tmp_path / "again")
    assert len(rebuilt) > 3
    assert rebuilt.items() <= contents(made / "loose").items()


def test_a_dataset_of_format_1_opens_whole(tmp_path):
    """Never regenerate this dataset: it stands for those that users hold."""
    folder = shutil.copytree(Path(__file__).with_name("data") / "format1", tmp_path / "data")
    csrd("verify", folder)
    csrd("coco", folder, "-o", tmp_path / "coco")
    frames = list(open_dataset(folder))
    assert [frame.read().shape for frame in frames] == [(1024, 2)] * 4
    assert sorted(burst.label for frame in frames for burst in frame.bursts) == [
        "16-QAM",
        "16-QAM",
        "FM",
        "FM",
    ]


@given(st.sets(st.integers(1, 60)), st.integers(1, 30), st.integers(1, 40), st.integers(1, 9))
def test_runs_of_numbers_behave_as_sets(taken, first, count, size):
    wanted = range(first, first + count)
    pieces = list(cut(without(wanted, joined(range(n, n + 1) for n in taken)), size))
    assert [number for piece in pieces for number in piece] == sorted(set(wanted) - taken)
    assert all((piece[0] - 1) // size == (piece[-1] - 1) // size for piece in pieces)
