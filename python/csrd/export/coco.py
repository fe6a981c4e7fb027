"""Converts recordings to a COCO detection dataset."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from csrd.dataset.splits import SPLITS, Split, frame_split
from csrd.errors import RunError
from csrd.export.boxes import exact_box, trainable_box
from csrd.export.categories import Category, categories
from csrd.export.image import ImageOptions, Rendering, render
from csrd.export.instances import FOLDER, InstancesWriter, Record
from csrd.export.output import Output, open_output, safe_stem
from csrd.export.png import encode_png
from csrd.export.survey import Survey
from csrd.recording.discovery import Frame, find_frames
from csrd.recording.reader import Recording, open_recording
from csrd.workers import run_tasks

_FRAMES_PER_TASK = 8
_DEFAULT_OPTIONS = ImageOptions()

_Task = list[tuple[int, Frame]]


@dataclass
class Summary:
    """What an export holds. `out_of_band` counts bursts that lie wholly outside their image."""

    images: dict[Split, int] = field(default_factory=lambda: dict.fromkeys(SPLITS, 0))
    boxes: int = 0
    out_of_band: int = 0


class _Converted(NamedTuple):
    png: Path
    split: Split
    image: Record
    annotations: list[Record]
    out_of_band: int


def export_coco(
    dataset: Survey,
    out: Path,
    *,
    options: ImageOptions = _DEFAULT_OPTIONS,
    jobs: int | None = None,
    advance: Callable[[int], None] = lambda count: None,
) -> Summary:
    """Writes an image of each frame and the JSON of each split, replacing an earlier export."""
    table = categories(dataset.families)
    header = {
        "info": {"description": "Spectrograms made by gr-csrd", "spectrogram": asdict(options)},
        "licenses": [],
        "categories": [category._asdict() for category in table.values()],
    }
    summary = Summary()
    with open_output(out, (*SPLITS, FOLDER)) as output, ExitStack() as stack:
        writers = {split: InstancesWriter(output, split, header, stack) for split in SPLITS}
        open_worker = partial(_open_worker, table, options, output.scratch)
        results = run_tasks(open_worker, _tasks(dataset.path), jobs)
        # On a failure the workers must stop before their scratch folder goes.
        stack.enter_context(closing(results))  # type: ignore[type-var]
        for task, converted in results:
            for item in converted:
                _collect(item, output, writers[item.split], summary)
            advance(len(task))
        for writer in writers.values():
            writer.finish()
    return summary


def _tasks(path: Path) -> Iterator[_Task]:
    frames = enumerate(find_frames(path), start=1)
    while task := list(islice(frames, _FRAMES_PER_TASK)):
        yield task


def _collect(item: _Converted, output: Output, writer: InstancesWriter, summary: Summary) -> None:
    """Gives names and ids. This runs in frame order, so neither depends on the workers."""
    stem = safe_stem(item.image["recording"])
    while f"{item.split}/{stem}.png" in output:
        stem += f"-{item.image['id']}"
    output.add(f"{item.split}/{stem}.png", item.png)
    writer.add(
        {"file_name": f"{stem}.png", **item.image},
        ({"id": number, **box} for number, box in enumerate(item.annotations, summary.boxes + 1)),
    )
    summary.images[item.split] += 1
    summary.boxes += len(item.annotations)
    summary.out_of_band += item.out_of_band


@contextmanager
def _open_worker(
    table: dict[str, Category], options: ImageOptions, scratch: Path
) -> Iterator[Callable[[_Task], list[_Converted]]]:
    yield partial(_convert_task, table, options, scratch)


def _convert_task(
    table: dict[str, Category], options: ImageOptions, scratch: Path, task: _Task
) -> list[_Converted]:
    converted = []
    for image_id, frame in task:
        recording = open_recording(frame.antennas[0])
        rendering = render(recording, options)
        png = scratch / f"{image_id}.png"
        png.write_bytes(encode_png(rendering.pixels))
        boxes = list(_annotations(image_id, recording, rendering, table))
        converted.append(
            _Converted(
                png,
                frame_split(frame.name, recording.scenario),
                _image(image_id, frame, recording, rendering),
                boxes,
                len(recording.annotations) - len(boxes),
            )
        )
    return converted


def _image(image_id: int, frame: Frame, recording: Recording, rendering: Rendering) -> Record:
    view = rendering.view
    return {
        "id": image_id,
        "width": view.width,
        "height": view.height,
        "recording": frame.name,
        "scenario": recording.scenario,
        "receiver": recording.receiver,
        "antenna": recording.antenna,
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


def _annotations(
    image_id: int, recording: Recording, rendering: Rendering, table: dict[str, Category]
) -> Iterator[Record]:
    for burst in recording.annotations:
        if burst.label not in table:
            raise RunError(f"{recording.name} appeared or changed during the export; run it again")
        if exact := exact_box(burst, rendering.view):
            box = trainable_box(exact, rendering.view)
            yield {
                "image_id": image_id,
                "category_id": table[burst.label].id,
                "bbox": list(box),
                "bbox_exact": list(exact),
                "area": box.width * box.height,
                "iscrowd": 0,
                "snr": burst.snr_db,
                "snr_full_band_db": burst.snr_full_band_db,
                "sinr_db": burst.sinr_db,
            }
