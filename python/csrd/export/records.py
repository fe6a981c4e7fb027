"""Turns one frame into image files and their COCO records."""

from pathlib import Path
from typing import NamedTuple

from csrd.dataset.splits import Split, frame_split
from csrd.errors import RunError
from csrd.export.antennas import Antenna, choose_antennas, mean_bursts
from csrd.export.boxes import Box, View, exact_box, trainable_box
from csrd.export.categories import Category
from csrd.export.image import ImageOptions, Rendering, encode, render_tile, tiles
from csrd.export.instances import Record
from csrd.recording.discovery import Frame
from csrd.recording.reader import Annotation, open_recording


class Tile(NamedTuple):
    """An image's file, and its records, which have no ids yet."""

    file: Path
    image: Record
    boxes: list[Record]


class Converted(NamedTuple):
    """A frame's images, and how many of its bursts are in none."""

    split: Split
    tiles: list[Tile]
    out_of_band: int


def convert_frame(
    index: int, frame: Frame, table: dict[str, Category], options: ImageOptions, scratch: Path
) -> Converted:
    """Writes the images of frame `index` in `scratch`."""
    antennas = choose_antennas(map(open_recording, frame.antennas), options.antenna)
    recording, bursts = antennas[0].recording, mean_bursts(antennas)
    if any(burst.label not in table for burst in bursts):
        raise RunError(f"{recording.name} appeared or changed during the export; run it again")
    made: list[Tile] = []
    shown: set[int] = set()
    for span in tiles(recording.sample_count, options.tile):
        rendering = render_tile(antennas, span, options)
        suffix, contents = encode(rendering.pixels, options.pixels)
        file = scratch / f"{index}-{len(made)}{suffix}"
        file.write_bytes(contents)
        boxes = {
            number: _box(burst, exact, rendering.view, table[burst.label])
            for number, burst in enumerate(bursts)
            if (exact := exact_box(burst, rendering.view))
        }
        shown.update(boxes)
        made.append(Tile(file, _image(index, frame, antennas, rendering), list(boxes.values())))
    return Converted(frame_split(frame.name, recording.group), made, len(bursts) - len(shown))


def _image(index: int, frame: Frame, antennas: list[Antenna], rendering: Rendering) -> Record:
    recording, view = antennas[0].recording, rendering.view
    return {
        "width": view.width,
        "height": view.height,
        "frame": index,
        "recording": frame.name,
        "scenario": recording.scenario,
        "receiver": recording.receiver,
        "antenna": recording.antenna if len(antennas) == 1 else None,
        "sample_rate_hz": view.sample_rate_hz,
        "left_s": view.start / view.sample_rate_hz,
        "s_per_px": view.samples_per_px / view.sample_rate_hz,
        "top_hz": view.upper_hz,
        "hz_per_px": view.hz_per_px,
        "captures": [
            {"start_s": capture.start / view.sample_rate_hz, "frequency_hz": capture.frequency_hz}
            for capture in recording.captures
        ],
        "noise_floor_dbfs": rendering.noise_floor_dbfs,
        "window_length": len(rendering.stft.window),
        "fft_size": rendering.stft.fft_size,
    }


def _box(burst: Annotation, exact: Box, view: View, category: Category) -> Record:
    box = trainable_box(exact, view)
    return {
        "category_id": category.id,
        "bbox": list(box),
        "bbox_exact": list(exact),
        "area": box.width * box.height,
        "iscrowd": 0,
        "snr": burst.snr_db,
        "snr_full_band_db": burst.snr_full_band_db,
        "sinr_db": burst.sinr_db,
    }
