"""Draws spectrograms with their boxes."""

import io
import math
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle
from matplotlib.transforms import Bbox
from numpy.typing import NDArray
from PIL import Image

from csrd.export.image import ImageOptions, render
from csrd.recording.reader import Recording

PAPER, INK, ACCENT = "#0d1117", "#c9d1d9", "#5ef2d6"
_COLUMNS = 3
_SHOWN_DB = (-4.0, 55.0)
_LONGEST_LABEL, _LONGEST_TITLE = 24, 48
# A panel has no room for more names, and finding that out takes long.
_MOST_LABELS = 100
# Few colours keep the file small: speckle does not compress.
_PALETTE_SIZE = 96


class Panel(NamedTuple):
    """Grey levels from `black_db` to `white_db`. Places are in milliseconds and kilohertz."""

    title: str
    pixels: NDArray[np.uint8]
    black_db: float
    white_db: float
    extent: Bbox
    tunings_hz: set[float | None]
    boxes: list[tuple[str, Bbox]]


def recording_panel(name: str, recording: Recording, channel: int = 0) -> Panel:
    """A recording as `csrd coco` draws it by default."""
    options = ImageOptions(antenna=channel + 1)

    def place(start: int, stop: int, lower_hz: float, upper_hz: float) -> Bbox:
        ms = 1e3 / recording.sample_rate_hz
        return Bbox.from_extents(start * ms, lower_hz / 1e3, stop * ms, upper_hz / 1e3)

    extent = place(0, recording.sample_count, *recording.band_hz)
    boxes = [
        (burst.label, box)
        for burst in recording.annotations
        if (
            box := Bbox.intersection(
                extent, place(burst.start, burst.stop, burst.lower_hz, burst.upper_hz)
            )
        )
    ]
    return Panel(
        name.rpartition("/")[2],
        render(recording, options).pixels,
        options.black_db,
        options.white_db,
        extent,
        {capture.frequency_hz for capture in recording.captures},
        boxes,
    )


def draw_png(panels: Sequence[Panel], inches: tuple[float, float] = (4.3, 3.5)) -> bytes:
    """A grid of panels of that size, with one colour scale."""
    columns = min(len(panels), _COLUMNS)
    rows = math.ceil(len(panels) / columns)
    size = (inches[0] * columns + 0.8, inches[1] * rows)
    figure = Figure(size, dpi=100, facecolor=PAPER, layout="constrained")
    canvas = FigureCanvasAgg(figure)
    grid = [figure.add_subplot(rows, columns, place + 1) for place in range(len(panels))]
    shown = [_draw_panel(axes, panel) for axes, panel in zip(grid, panels, strict=True)]
    scale = figure.colorbar(shown[0], ax=grid, aspect=6.3 * size[1], pad=0.012, extend="max")
    scale.set_label("Power above the noise floor (dB)", color=INK, size=9)
    style(scale.ax)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # Labels in any script.
        figure.draw_without_rendering()  # Labels are placed in the final layout.
        figure.set_layout_engine("none")
        for axes, panel in zip(grid, panels, strict=True):
            _label_boxes(axes, panel)
        canvas.draw()  # type: ignore[no-untyped-call]
    picture = Image.fromarray(np.asarray(canvas.buffer_rgba()))  # type: ignore[no-untyped-call]
    picture = picture.convert("RGB").quantize(_PALETTE_SIZE, Image.Quantize.MAXCOVERAGE, kmeans=2)
    picture.save(png := io.BytesIO(), "PNG", optimize=True)
    return png.getvalue()


def style(axes: Axes) -> None:
    """Gives axes the colours of the dark page."""
    axes.tick_params(colors=INK, labelsize=8, length=2.5)
    for spine in axes.spines.values():
        spine.set_color("#30363d")


def _draw_panel(axes: Axes, panel: Panel) -> AxesImage:
    whole = panel.extent
    shown = axes.imshow(
        panel.black_db + panel.pixels * ((panel.white_db - panel.black_db) / 255),
        cmap="magma",
        vmin=_SHOWN_DB[0],
        vmax=_SHOWN_DB[1],
        extent=(whole.x0, whole.x1, whole.y0, whole.y1),
        aspect="auto",
    )
    for _, box in panel.boxes:
        axes.add_patch(
            Rectangle((box.x0, box.y0), box.width, box.height, fill=False, color=ACCENT, lw=0.9)
        )
    centre_hz = next(iter(panel.tunings_hz)) if len(panel.tunings_hz) == 1 else None
    centre = f" from {centre_hz / 1e6:.1f} MHz" if centre_hz else ""
    title = _shorten(panel.title, _LONGEST_TITLE)
    axes.set_title(title, loc="left", color=INK, size=9, parse_math=False)
    axes.set_xlabel("Time (ms)", color=INK, size=9)
    axes.set_ylabel(f"Offset{centre} (kHz)", color=INK, size=9)
    style(axes)
    return shown


def _label_boxes(axes: Axes, panel: Panel) -> None:
    """Names each box at the first of its corners where the name is in view and covers no other."""
    taken: list[Bbox] = []
    view = axes.get_window_extent().padded(1)
    for label, box in panel.boxes[:_MOST_LABELS]:
        text = axes.text(
            0,
            0,
            _shorten(label, _LONGEST_LABEL),
            size=7,
            color=PAPER,
            bbox={"facecolor": ACCENT, "edgecolor": "none", "pad": 0.8},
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


def _shorten(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"
