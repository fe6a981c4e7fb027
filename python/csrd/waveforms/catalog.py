"""Every built-in modulation class. A class's position in `CLASSES` fixes its category id."""

from typing import NamedTuple


class ModulationClass(NamedTuple):
    """What an annotation's label stands for."""

    name: str
    family: str
    order: int


def _orders(family: str, *orders: int) -> list[ModulationClass]:
    return [ModulationClass(f"{order}-{family}", family, order) for order in orders]


_PSK_ORDERS = (2, 4, 8, 16, 32, 64)
_QAM_ORDERS = (8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096)

CLASSES: dict[str, ModulationClass] = {
    member.name: member
    for member in (
        *_orders("ASK", 4, 8, 16, 32, 64),
        *_orders("CPFSK", 4, 8),
        *_orders("GFSK", 4, 8),
        *_orders("GMSK", 2),
        *_orders("MSK", 2),
        *_orders("FSK", 2, 4, 8),
        *_orders("OOK", 2),
        *_orders("PSK", *_PSK_ORDERS),
        *_orders("QAM", *_QAM_ORDERS),
    )
}

FAMILIES: dict[str, list[ModulationClass]] = {
    family: [member for member in CLASSES.values() if member.family == family]
    for family in dict.fromkeys(member.family for member in CLASSES.values())
}
