"""Category ids, which depend on the class and never on the order of the data."""

from collections.abc import Mapping
from typing import NamedTuple

from csrd.waveforms.catalog import CLASSES


class Category(NamedTuple):
    """A COCO category."""

    id: int
    name: str
    supercategory: str


def categories(families: Mapping[str, str | None]) -> dict[str, Category]:
    """Every built-in class, then the other labels among the keys of `families`, sorted."""
    names = {name: member.family for name, member in CLASSES.items()}
    names |= {name: families[name] or name for name in sorted(families) if name not in CLASSES}
    return {
        name: Category(number, name, family)
        for number, (name, family) in enumerate(names.items(), start=1)
    }
