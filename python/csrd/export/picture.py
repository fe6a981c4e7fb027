"""Draws spectrograms with their boxes, from a COCO export."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox
from PIL import Image

from csrd.dataset.splits import SPLITS
from csrd.errors import InputError
from csrd.export.instances import Record, first_instances

_PAPER, _INK, _BOX = "#0d1117", "#c9d1d9", "#5ef2d6"
_COLUMNS = 3
_SHOWN_DB = (-4.0, 55.0)
_LONGEST_LABEL = 24
# Few colours keep the file small: speckle does not compress.
_PALETTE_SIZE = 96


class Panel(NamedTuple):
    """An image's file and COCO record, its annotations with their `label`, and its grey scale."""

    png: Path
    image: Record
    annotations: list[Record]
    black_db: float
    white_db: float


def save_gallery(coco_dir: Path, path: Path, count: int = 6) -> None:
    """Saves a PNG of the `count` busiest spectrograms, from different scenarios if it can."""
    panels = _busiest(coco_dir, count)
    if not panels:
        raise InputError(f"{coco_dir}: no images to draw")
    columns = min(len(panels), _COLUMNS)
    rows = math.ceil(len(panels) / columns)
    figure = Figure(
        (4.3 * columns + 0.8, 3.5 * rows), dpi=100, facecolor=_PAPER, layout="constrained"
    )
    canvas = FigureCanvasAgg(figure)
    grid = [figure.add_subplot(rows, columns, place + 1) for place in range(len(panels))]
    shown = [draw_panel(axes, panel) for axes, panel in zip(grid, panels, strict=True)]
    scale = figure.colorbar(shown[0], ax=grid, aspect=22 * rows, pad=0.012, extend="max")
    scale.set_label("Power above the noise floor (dB)", color=_INK, size=9)
    _style(scale.ax)
    figure.draw_without_rendering()  # Labels are placed in the final layout.
    figure.set_layout_engine("none")
    for axes, panel in zip(grid, panels, strict=True):
        label_boxes(axes, panel)
    canvas.draw()  # type: ignore[no-untyped-call]
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba()))  # type: ignore[no-untyped-call]
    picture = picture.convert("RGB").quantize(_PALETTE_SIZE, Image.Quantize.MAXCOVERAGE, kmeans=2)
    picture.save(path, "PNG", optimize=True)


def draw_panel(axes: Axes, panel: Panel) -> AxesImage:
    """Draws one spectrogram and its true boxes, in milliseconds and kilohertz."""
    image = panel.image
    with Image.open(panel.png) as png:
        level_db = panel.black_db + np.asarray(png) * ((panel.white_db - panel.black_db) / 255)
    whole = _place(image, [0, 0, image["width"], image["height"]])
    shown = axes.imshow(
        level_db,
        cmap="magma",
        vmin=_SHOWN_DB[0],
        vmax=_SHOWN_DB[1],
        extent=(whole.x0, whole.x1, whole.y0, whole.y1),
        aspect="auto",
    )
    for annotation in panel.annotations:
        box = _place(image, annotation["bbox_exact"])
        axes.add_patch(
            Rectangle((box.x0, box.y0), box.width, box.height, fill=False, color=_BOX, lw=0.9)
        )
    tunings = {capture["frequency_hz"] for capture in image["captures"]}
    centre_hz = tunings.pop() if len(tunings) == 1 else None
    centre = f" from {centre_hz / 1e6:.1f} MHz" if centre_hz else ""
    axes.set_title(_shorten(panel.png.stem, 48), loc="left", color=_INK, size=9)
    axes.set_xlabel("Time (ms)", color=_INK, size=9)
    axes.set_ylabel(f"Offset{centre} (kHz)", color=_INK, size=9)
    _style(axes)
    return shown


def label_boxes(axes: Axes, panel: Panel) -> None:
    """Names each box at the first of its corners where the name is in view and covers no other."""
    taken: list[Bbox] = []
    view = axes.get_window_extent().padded(1)
    for annotation in panel.annotations:
        box = _place(panel.image, annotation["bbox_exact"])
        text = axes.text(
            0,
            0,
            _shorten(annotation["label"], _LONGEST_LABEL),
            size=7,
            color=_PAPER,
            bbox={"facecolor": _BOX, "edgecolor": "none", "pad": 0.8},
            parse_math=False,
            clip_on=True,
        )
        outer, inner = [(box.y1, "bottom"), (box.y0, "top")], [(box.y1, "top"), (box.y0, "bottom")]
        # Outside its box a name could be taken for a neighbour's; inside a small one it hides it.
        roomy = box.transformed(axes.transData).height > 3 * text.get_window_extent().height
        rows = inner + outer if roomy else outer + inner
        spots = [(*row, *side) for row in rows for side in ((box.x0, "left"), (box.x1, "right"))]
        for y, vertical, x, horizontal in spots:
            text.set(position=(x, y), va=vertical, ha=horizontal)
            extent = text.get_window_extent()
            inside = view.contains(*extent.min) and view.contains(*extent.max)
            if inside and not any(extent.overlaps(other) for other in taken):
                taken.append(extent.padded(1.5))
                break
        else:
            text.remove()


def _busiest(coco_dir: Path, count: int) -> list[Panel]:
    scenes: dict[object, list[Panel]] = defaultdict(list)
    for panel in _panels(coco_dir):
        scenes[panel.image["scenario"] or panel.png].append(panel)
    # Receivers of one scenario hear the same bursts, so each scenario's clearest comes first.
    ranked = (
        ((-turn, _interest(panel)), panel)
        for scene in scenes.values()
        for turn, panel in enumerate(sorted(scene, key=_interest, reverse=True))
    )
    return [panel for _, panel in heapq.nlargest(count, ranked, key=lambda pair: pair[0])]


def _interest(panel: Panel) -> tuple[int, int, float]:
    """Bursts that can be seen count first. Among equals, 30 dB shows best."""
    snrs = [30 if box["snr"] is None else box["snr"] for box in panel.annotations]
    return sum(snr > 5 for snr in snrs), len(snrs), -sum(abs(snr - 30) for snr in snrs)


def _panels(coco_dir: Path) -> Iterator[Panel]:
    for split in SPLITS:
        path = first_instances(coco_dir, split)
        try:
            document = msgspec.json.decode(path.read_bytes())
            scale = document["info"]["spectrogram"]
        except (OSError, msgspec.DecodeError, KeyError, TypeError):
            raise InputError(f"{coco_dir}: not the output of `csrd coco`") from None
        names = {category["id"]: category["name"] for category in document["categories"]}
        boxes = defaultdict(list)
        for box in document["annotations"]:
            boxes[box["image_id"]].append(box | {"label": names[box["category_id"]]})
        for image in document["images"]:
            png = coco_dir / split / image["file_name"]
            yield Panel(png, image, boxes[image["id"]], scale["black_db"], scale["white_db"])


def _place(image: Record, bbox: list[float]) -> Bbox:
    """A box of pixels in milliseconds and kilohertz."""
    x, y, width, height = bbox
    return Bbox.from_bounds(
        (image["left_s"] + x * image["s_per_px"]) * 1e3,
        (image["top_hz"] - (y + height) * image["hz_per_px"]) / 1e3,
        width * image["s_per_px"] * 1e3,
        height * image["hz_per_px"] / 1e3,
    )


def _shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def _style(axes: Axes) -> None:
    axes.tick_params(colors=_INK, labelsize=8, length=2.5)
    for spine in axes.spines.values():
        spine.set_color("#30363d")
