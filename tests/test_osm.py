"""Import of OpenStreetMap files."""

import bz2
import gzip
import itertools
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import shapely
from pyproj import Geod

from csrd.errors import InputError
from csrd.maps import tags
from csrd.maps.cache import cached
from csrd.maps.osm import load_tile, map_files
from csrd.maps.projection import to_degrees, to_metres
from csrd.propagation.materials import NAMES

HELSINKI = Path(__file__).parents[2] / "shared/data/osm/helsinki.osm.pbf"
EAST, NORTH = 111319.49, 110574.27  # Metres in a degree at the equator.


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def square(x, y, side=20):
    return [(x, y), (x + side, y), (x + side, y + side), (x, y + side), (x, y)]


def write(folder, ways, half=300, more="", sign=1, nodes_last=False):
    """Ways are (corners in metres, tags), and are numbered from 1."""
    ids, lines = {}, []
    for number, (corners, labels) in enumerate(ways, 1):
        refs = "".join(f'<nd ref="{sign * ids.setdefault(c, len(ids) + 1)}"/>' for c in corners)
        said = "".join(f'<tag k="{k}" v="{v}"/>' for k, v in labels.items())
        lines.append(f'<way id="{sign * number}">{refs}{said}</way>')
    nodes = [
        f'<node id="{sign * i}" lat="{y / NORTH:.7f}" lon="{x / EAST:.7f}"/>'
        for (x, y), i in ids.items()
    ]
    lat, lon = f"{half / NORTH:.7f}", f"{half / EAST:.7f}"
    bounds = f'<bounds minlat="-{lat}" minlon="-{lon}" maxlat="{lat}" maxlon="{lon}"/>'
    body = "\n".join(lines + nodes if nodes_last else nodes + lines)
    path = folder / "map.osm"
    path.write_text(f'<osm version="0.6">{bounds if half else ""}{body}{more}</osm>')
    return path


def signed_areas(tile):
    rings = map(shapely.Polygon, np.split(np.column_stack([tile.x, tile.y]), tile.ring_ends[:-1]))
    return [ring.area * (1 if ring.exterior.is_ccw else -1) for ring in rings]


@pytest.mark.parametrize(
    ("labels", "metres", "rule"),
    [
        ({"height": "156 m", "building:levels": "2"}, 156, "height"),
        ({"height": "15'9\""}, 4.8006, "height"),
        ({"height": "12,5"}, 12.5, "height"),
        ({"height": "tall", "building:levels": "3;4"}, 12, "levels"),
        ({"height": "-4", "building": "garage"}, 3, "type"),
        ({"height": "nan", "building:levels": "0"}, 9, "type"),
    ],
)
def test_heights(labels, metres, rule):
    assert tags.height(labels) == (pytest.approx(metres), rule)


@pytest.mark.parametrize("style", [{}, {"sign": -1}, {"nodes_last": True}])
def test_only_equal_neighbours_merge(tmp_path, style):
    plain = {"building": "yes", "height": 10}
    ways = [
        (square(0, 0), plain),
        (square(20, 0), plain),
        (square(40, 0), plain | {"building:material": "brick"}),
        (square(60, 0), plain | {"height": 11}),
        (square(80, 0), {"building": "no"}),
    ]
    tile = load_tile(write(tmp_path, ways, **style))
    assert signed_areas(tile) == pytest.approx([800, 400, 400], rel=0.01)
    assert tile.ring_ends.tolist() == [4, 8, 12]
    assert tile.heights.tolist() == [10, 10, 11]
    assert [NAMES[m] for m in tile.materials] == ["concrete", "brick", "concrete"]


def test_courtyards_run_clockwise_and_cut_outlines_are_counted(tmp_path):
    more = """<way id="3"><nd ref="1"/><nd ref="2"/><nd ref="99"/><nd ref="1"/>
    <tag k="building" v="yes"/></way>
    <relation id="1"><member type="way" ref="1" role="outer"/>
    <member type="way" ref="2" role="inner"/>
    <tag k="type" v="multipolygon"/><tag k="building" v="yes"/></relation>"""
    tile = load_tile(write(tmp_path, [(square(0, 0, 60), {}), (square(20, 20), {})], more=more))
    assert signed_areas(tile) == pytest.approx([3600, -400], rel=0.01)
    assert tile.building_ends.tolist() == [2]
    assert tile.notes["incomplete_outlines_skipped"] == 1


def test_a_part_replaces_what_it_covers(tmp_path):
    ways = [
        (square(0, 0, 40), {"building": "yes", "height": 50, "building:material": "glass"}),
        (square(0, 0), {"building:part": "yes", "building:levels": 2}),
    ]
    tile = load_tile(write(tmp_path, ways))
    assert tile.heights.tolist() == [6, 50]
    assert signed_areas(tile) == pytest.approx([400, 1200], rel=0.01)
    assert {NAMES[m] for m in tile.materials} == {"glass"}


def test_ground_cover_and_the_sea(tmp_path):
    ways = [
        (square(-280, -280, 60), {"natural": "water"}),
        (square(-300, -300, 200), {"natural": "sand"}),
        ([(100, -900), (100, 5000)], {"natural": "coastline"}),
    ]
    ground = load_tile(write(tmp_path, ways)).ground
    found = [NAMES[ground[cell]] for cell in ((10, 10), (30, 30), (110, 10), (10, 110))]
    assert found == ["fresh_water", "very_dry_ground", "medium_dry_ground", "sea_water"]


def test_a_large_map_is_cropped(tmp_path):
    places = [(-4000, -4000), (3000, 2000), (3040, 2000), (3000, 2040)]
    path = write(tmp_path, [(square(*p), {"building": "yes"}) for p in places], half=5000)
    tile = load_tile(path)
    assert (len(tile.heights), tile.bounds) == (3, (-1000, -1000, 1000, 1000))
    assert tile.site_area == (-500, -500, 500, 500)
    assert len(load_tile(path, (-4000 / NORTH, -4000 / EAST)).heights) == 1
    with pytest.raises(InputError, match="off the map"):
        load_tile(path, (1, 1))


@pytest.mark.parametrize(("half", "reach"), [(300, 300), (0, 500)])
def test_an_empty_map(tmp_path, half, reach):
    tile = load_tile(write(tmp_path, [], half))
    assert len(tile.x) == len(tile.ring_ends) == len(tile.building_ends) == 0
    assert tile.site_area == pytest.approx((-reach, -reach, reach, reach), abs=0.1)


@pytest.mark.parametrize(
    ("suffix", "pack"), [("", bytes), (".gz", gzip.compress), (".bz2", bz2.compress)]
)
def test_whole_files_load_and_others_are_refused(tmp_path, suffix, pack):
    whole = pack(write(tmp_path, [(square(0, 0), {"building": "yes"})]).read_bytes())
    path = tmp_path / f"other.osm{suffix}"
    path.write_bytes(whole)
    assert len(load_tile(path).heights) == 1
    for content in (whole[:-30], b"", pack(b"<html></html>"), b"\xff\x00text"):
        path.write_bytes(content)
        with pytest.raises(InputError, match="cut off, or is not an OpenStreetMap file"):
            load_tile(path)


def test_map_files(tmp_path):
    with pytest.raises(InputError, match="holds no"):
        map_files(tmp_path)
    for name in ("b.osm", "a.osm.pbf", "notes.txt", ".partial.osm"):
        (tmp_path / name).touch()
    assert [path.name for path in map_files(tmp_path)] == ["a.osm.pbf", "b.osm"]


@pytest.mark.parametrize("centre", [(60.17, 24.94), (-33.9, 179.999), (0, 0)])
def test_projection_agrees_with_geodesics(tmp_path, centre):
    tile = load_tile(write(tmp_path, [], 0), centre)
    lon, lat, _ = Geod(ellps="WGS84").fwd(centre[1], centre[0], 30, 1400)
    assert to_metres(tile, lat, lon) == pytest.approx((700, 700 * 3**0.5), abs=1e-3)
    assert to_degrees(tile, 700, 700 * 3**0.5) == pytest.approx((lat, lon), abs=1e-8)


def test_5000_buildings_load_quickly_and_then_without_geometry_libraries(tmp_path):
    places = itertools.product(range(-950, 950, 19), range(-950, 950, 38))
    path = write(tmp_path, [(square(x, y, 12), {"building": "yes"}) for x, y in places], 1000)
    start = time.process_time()
    assert len(load_tile(path).heights) == 5000
    assert time.process_time() - start < 2
    script = """import pathlib, sys, csrd.maps.osm, csrd.maps.projection
assert len(csrd.maps.osm.load_tile(pathlib.Path(sys.argv[1])).heights) == 5000
assert not {"osmium", "shapely", "pyproj"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", script, path], check=True)


def test_the_cache_survives_races_damage_and_being_unwritable(tmp_path, monkeypatch):
    path = write(tmp_path, [(square(0, 0), {"building": "yes"})])
    tile = load_tile(path)
    (stored,) = tmp_path.rglob("*.npz")
    stored.write_bytes(stored.read_bytes()[:500])
    np.testing.assert_equal(load_tile(path), tile)
    with ThreadPoolExecutor(8) as pool:
        np.testing.assert_equal(list(pool.map(cached, "k" * 16, [lambda: tile] * 16)), [tile] * 16)
    np.testing.assert_equal(cached("k", pytest.fail), tile)
    assert len(list(stored.parent.iterdir())) == 2
    monkeypatch.setenv("XDG_CACHE_HOME", str(path))
    np.testing.assert_equal(load_tile(path), tile)


@pytest.mark.skipif(not HELSINKI.exists(), reason="the map of Helsinki is absent")
def test_helsinki(tmp_path):
    tile = load_tile(HELSINKI)
    assert 300 < len(tile.heights) < 600
    assert (np.array(signed_areas(tile)) > 0).sum() == len(tile.heights) < len(tile.ring_ends)
    (cut := tmp_path / "cut.osm.pbf").write_bytes(HELSINKI.read_bytes()[:400_000])
    with pytest.raises(InputError, match="cut off"):
        load_tile(cut)
