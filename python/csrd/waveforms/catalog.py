"""Every built-in modulation class. A class's position in `CLASSES` fixes its category id."""

from typing import NamedTuple


class ModulationClass(NamedTuple):
    """What an annotation's label stands for. `alphabet` names its kind of constellation."""

    name: str
    family: str
    order: int = 0
    alphabet: str = ""


def _orders(family: str, *orders: int) -> list[ModulationClass]:
    return [ModulationClass(f"{order}-{family}", family, order, family) for order in orders]


_PSK = _orders("PSK", 2, 4, 8, 16, 32, 64)
_QAM = _orders("QAM", 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096)

ANALOG = [
    ModulationClass(name, name) for name in ("FM", "PM", "SSBAM", "DSBAM", "DSBSCAM", "VSBAM")
]
DIGITAL = [
    *_orders("APSK", 16, 32, 64, 128, 256),
    *_orders("DVBSAPSK", 16, 32, 64, 128, 256),
    *_orders("ASK", 4, 8, 16, 32, 64),
    *_orders("CPFSK", 4, 8),
    *_orders("GFSK", 4, 8),
    *_orders("GMSK", 2),
    *_orders("MSK", 2),
    *_orders("FSK", 2, 4, 8),
    *_orders("OOK", 2),
    *_PSK,
    ModulationClass("4-OQPSK", "OQPSK", 4, "PSK"),
    *_QAM,
    *_orders("Mill88QAM", 16, 32, 64, 256),
    *[
        base._replace(name=f"{base.name}-{family}", family=family)
        for family in ("OFDM", "OTFS", "SCFDMA")
        for base in (*_PSK, *_QAM)
    ],
]
# Not in CSRD2025. New classes go at the end.
EXTRAS = [
    ModulationClass("PI4-DQPSK", "DQPSK", 4, "DQPSK"),
    *_orders("GFSK", 2),
    ModulationClass("TONE", "TONE"),
    ModulationClass("LFM-PULSED", "RADAR"),
    ModulationClass("LFM-CW", "RADAR"),
    ModulationClass("CSS", "CSS"),
    ModulationClass("DSSS", "DSSS", 2, "PSK"),
]

CLASSES = {member.name: member for member in (*ANALOG, *DIGITAL, *EXTRAS)}

FAMILIES: dict[str, list[ModulationClass]] = {
    family: [member for member in CLASSES.values() if member.family == family]
    for family in dict.fromkeys(member.family for member in CLASSES.values())
}
