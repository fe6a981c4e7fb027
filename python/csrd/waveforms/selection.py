"""Turns the `classes` of a config into a probability for each class."""

from collections import defaultdict
from collections.abc import Mapping

from csrd.draws import parse_number, suggestion
from csrd.waveforms.catalog import CLASSES, FAMILIES, ModulationClass

Shares = dict[ModulationClass, float]


def _evenly(parts: list[Shares]) -> Shares:
    return {member: share / len(parts) for part in parts for member, share in part.items()}


def _family(members: list[ModulationClass]) -> Shares:
    return _evenly([{member: 1} for member in members])


_GROUPS: dict[str, Shares] = {
    "all": _family(list(CLASSES.values())),
    "digital": _evenly([_family(members) for members in FAMILIES.values()]),
    **{family: _family(members) for family, members in FAMILIES.items()},
    **{name: {member: 1} for name, member in CLASSES.items()},
}


def parse_classes(value: object) -> dict[str, float]:
    """The weights of a name, a list of names, or a mapping, under their proper spellings."""
    if isinstance(value, str):
        value = value.split(",")
    if isinstance(value, list | tuple) and all(isinstance(name, str) for name in value):
        value = dict.fromkeys(value, 1)
    if not isinstance(value, dict) or not value:
        raise ValueError("must be a list of classes and families, or a mapping of them to weights")
    spellings = {name.casefold(): name for name in _GROUPS}
    weights = {}
    for given, weight in value.items():
        name = spellings.get(str(given).strip().casefold())
        if name is None:
            raise ValueError(f"has the unknown class '{given}'; {suggestion(given, _GROUPS)}")
        weights[name] = parse_number(weight, 0, 1e12)
    if not class_shares(weights):
        raise ValueError("leaves no class with a weight above 0")
    return weights


def class_shares(weights: Mapping[str, float]) -> Shares:
    """Each class's probability, in the catalogue's order. A weight of 0 rules its classes out."""
    totals: Shares = defaultdict(float)
    banned = {member for name, weight in weights.items() if weight == 0 for member in _GROUPS[name]}
    for name, weight in sorted(weights.items()):
        kept = {member: share for member, share in _GROUPS[name].items() if member not in banned}
        for member, share in kept.items():
            totals[member] += weight * share / sum(kept.values())
    whole = sum(totals.values())
    return {member: totals[member] / whole for member in CLASSES.values() if member in totals}
