"""A dataset's classes, in an order that never depends on the order of the data."""

from collections.abc import Mapping

from csrd.waveforms.catalog import CLASSES


def class_families(declared: Mapping[str, str | None]) -> dict[str, str]:
    """The family of every built-in class, then of the other keys of `declared`, sorted."""
    others = {name: declared[name] or name for name in sorted(declared) if name not in CLASSES}
    return {name: member.family for name, member in CLASSES.items()} | others
