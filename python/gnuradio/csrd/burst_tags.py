"""Reads the tags of include/gnuradio/csrd/block.h in Python blocks."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import pmt

from .csrd_python import read_tag
from .scenario_source import RECORD_KEY

LENGTH_KEY = pmt.intern("packet_len")
# Unlike bursts, annotations may overlap, so they have a key of their own.
ANNOTATION_KEY = pmt.intern("annotation")
FREQUENCY_KEY = pmt.intern("rx_freq")


class Segment(NamedTuple):
    """One antenna's share of a burst or frame. `notes` is the rest of its `csrd` dictionary."""

    length: int
    antenna: int
    antennas: int
    notes: dict[str, Any]


def read_notes(value: Any) -> dict[str, Any]:
    """A dictionary's entries, still as PMTs, since not every PMT survives a trip through Python."""
    items = pmt.dict_items(value) if pmt.is_dict(value) else pmt.PMT_NIL
    pairs = (pmt.nth(index, items) for index in range(pmt.length(items)))
    return {str(pmt.car(pair)): pmt.cdr(pair) for pair in pairs}


def write_notes(notes: dict[str, Any]) -> Any:
    """The reverse of `read_notes`."""
    value = pmt.make_dict()
    for key, entry in notes.items():
        value = pmt.dict_add(value, pmt.intern(key), entry)
    return value


def marks_segment(tag: Any) -> bool:
    """Whether this is one of the two tags that start a segment."""
    return bool(pmt.eq(tag.key, LENGTH_KEY) or pmt.eq(tag.key, RECORD_KEY))


def find_segments(tags: Iterable[Any]) -> dict[int, Segment]:
    """The segments that these tags start, by offset, in either form of the contract."""
    segments, lengths, notes = {}, {}, {}
    for tag in tags:
        if pmt.eq(tag.key, LENGTH_KEY):
            if not pmt.is_integer(tag.value) or pmt.to_long(tag.value) < 1:
                raise ValueError(f"packet_len is {tag.value}; it must be a whole number from 1")
            lengths[tag.offset] = pmt.to_long(tag.value)
        elif pmt.eq(tag.key, RECORD_KEY):
            if record := read_tag(tag.value):
                segments[tag.offset] = Segment(record.length, record.antenna, record.antennas, {})
            else:
                notes[tag.offset] = read_notes(tag.value)
    for offset, length in lengths.items():
        own = notes.get(offset, {})
        antenna = pmt.to_long(own.pop("antenna", pmt.from_long(0)))
        antennas = pmt.to_long(own.pop("antennas", pmt.from_long(1)))
        segments[offset] = Segment(length, antenna, antennas, own)
    return segments
