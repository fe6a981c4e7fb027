"""The block that writes any stream as one SigMF recording."""

import math
from bisect import bisect_right
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pmt
from gnuradio import gr

from csrd.errors import InputError
from csrd.recording.discovery import DATA, META
from csrd.recording.metadata import SIGMF_VERSION
from csrd.recording.writer import encode_json

from .burst_tags import ANNOTATION_KEY, FREQUENCY_KEY, find_segments, read_notes


def _number(value: Any) -> float | None:
    """A finite real PMT's value. JSON has no other numbers."""
    if value is None or not (pmt.is_real(value) or pmt.is_integer(value)):
        return None
    number = float(pmt.to_double(value))
    return number if math.isfinite(number) else None


class sigmf_recorder(gr.sync_block):
    """Writes `path`.sigmf-data, and `path`.sigmf-meta when the graph stops.

    Bursts and `annotation` tags become annotations. An `rx_freq` tag replaces `centre_hz`.
    """

    def __init__(self, path: str, sample_rate_hz: float, centre_hz: float = 0) -> None:
        if not 0 < sample_rate_hz <= 1e12:
            raise InputError(f"sample_rate_hz is {sample_rate_hz}; it must be above 0, up to 1e12")
        if not abs(centre_hz) <= 1e12:
            raise InputError(f"centre_hz is {centre_hz}; it must be within ±1e12")
        stem = str(path).removesuffix(META).removesuffix(DATA)
        if not stem or stem.endswith("/"):
            raise InputError(f"path is {stem!r}; it must name a file")
        self._meta, self._data = (Path(stem + suffix).expanduser() for suffix in (META, DATA))
        for file in (self._meta, self._data):
            if file.exists():
                raise InputError(f"{file} exists; move it or choose another name")
        if not self._data.parent.is_dir():
            raise InputError(f"{self._data.parent}: no such folder")
        super().__init__("sigmf_recorder", [np.complex64], None)
        self._rate_hz = sample_rate_hz
        self._centres_hz = {0: float(centre_hz)}
        self._marks: list[tuple[int, int, dict[str, Any]]] = []
        self._file: BinaryIO | None = None
        self._count = 0

    def work(self, input_items: Any, _: Any) -> int:
        """Appends samples, and keeps their tags for the metadata."""
        samples = input_items[0]
        if not self._file:
            if not self._count:
                self._meta.touch(exist_ok=False)
            # A graph that is locked and unlocked stops its blocks, and then carries on.
            self._file = self._data.open("ab") if self._count else self._data.open("xb")
        self._note(self.get_tags_in_window(0, 0, len(samples)), self._count - self.nitems_read(0))
        self._file.write(samples)
        self._count += len(samples)
        return len(samples)

    def stop(self) -> bool:
        """Completes the recording."""
        if self._file:
            self._file.close()
            self._file = None
            self._meta.write_bytes(encode_json(self._metadata()))
        return True

    def _note(self, tags: list[Any], shift: int) -> None:
        for offset, segment in find_segments(tags).items():
            self._marks.append((offset + shift, segment.length, segment.notes))
        for tag in tags:
            if pmt.eq(tag.key, ANNOTATION_KEY):
                notes = read_notes(tag.value)
                if (length := _number(notes.get("length"))) is None or length < 0:
                    raise InputError("an annotation tag needs a dictionary with a length")
                self._marks.append((tag.offset + shift, int(length), notes))
            elif pmt.eq(tag.key, FREQUENCY_KEY) and (centre_hz := _number(tag.value)) is not None:
                self._centres_hz[tag.offset + shift] = centre_hz

    def _metadata(self) -> dict[str, Any]:
        starts = sorted(self._centres_hz)
        annotations = []
        for start, length, notes in sorted(self._marks, key=lambda mark: mark[0]):
            fields: dict[str, Any] = {
                "core:sample_start": start,
                "core:sample_count": min(length, self._count - start),
            }
            if "label" in notes:
                fields["core:label"] = str(notes["label"])
            lower_hz, upper_hz = _number(notes.get("lower_hz")), _number(notes.get("upper_hz"))
            if lower_hz is not None and upper_hz is not None:
                centre_hz = self._centres_hz[starts[bisect_right(starts, start) - 1]]
                fields["core:freq_lower_edge"] = centre_hz + lower_hz
                fields["core:freq_upper_edge"] = centre_hz + upper_hz
            annotations.append(fields)
        return {
            "global": {
                "core:version": SIGMF_VERSION,
                "core:datatype": "cf32_le",
                "core:sample_rate": self._rate_hz,
                "core:recorder": "gr-csrd",
            },
            "captures": [
                {"core:sample_start": start, "core:frequency": self._centres_hz[start]}
                for start in starts
            ],
            "annotations": annotations,
        }
