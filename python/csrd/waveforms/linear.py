"""Designs emitters for the linear modulator."""

import math
from typing import Any

from csrd.draws import suggestion
from csrd.errors import InputError
from csrd.waveforms import constellations
from csrd.waveforms.catalog import CLASSES
from csrd.waveforms.waveform import Modulator, Request, Waveform, space_time_block

_TABLES = {"ASK": constellations.ask, "PSK": constellations.psk, "QAM": constellations.qam}


def constellation(name: str, *, gray: bool = True) -> constellations.Points:
    """The points of a linear class, indexed by bit pattern."""
    members = {key: each for key, each in CLASSES.items() if each.family in (*_TABLES, "OOK")}
    if name not in members:
        raise InputError(f"no constellation is called '{name}'; {suggestion(name, members)}")
    member = members[name]
    return _TABLES[member.family](member.order, gray) if name != "2-OOK" else constellations.OOK


def occupied_width(rolloff: float, span: int) -> float:
    """The 99% bandwidth of a truncated root-raised cosine in symbol rates, fitted from above."""
    softened = math.hypot(rolloff, 1.0 / span)
    return 0.965 + 0.56 * softened + 0.11 * softened**2


def design(request: Request) -> Waveform:
    """Draws a pulse and a mapping."""
    member, config, uniform = request.member, request.config, request.rng.random
    rolloff, span = config.linear.rolloff.draw(uniform), config.linear.span.draw(uniform)
    antennas = 1 if member.family == "OOK" else request.antennas
    drawn: dict[str, Any] = {"rolloff": rolloff, "span": span}
    described: dict[str, Any] = {}
    if member.family == "OOK":
        points = constellations.OOK
    else:
        described["gray"] = uniform() < config.gray_share
        points = _TABLES[member.family](member.order, described["gray"])
    if member.family == "PSK":
        drawn["phase_rad"] = math.tau * uniform()
        drawn["differential"] = uniform() < config.linear.differential_share
    if antennas > 2:
        drawn["ostbc_rate"] = config.ostbc_rate.draw(uniform)
    symbols, slots = space_time_block(antennas, drawn.get("ostbc_rate", 1))
    width = occupied_width(rolloff, span)
    return Waveform(
        modulator=Modulator.LINEAR,
        settings=drawn | {"points": points, "antennas": antennas},
        parameters=drawn | described,
        rate_hz=config.symbol_rate_hz.draw(uniform),
        # Third-order regrowth is three times as wide as the signal.
        samples_per_symbol=3 * width,
        band=(-width / 2, width / 2),
        extent=max(1 + rolloff, width) / 2,
        antennas=antennas,
        block_bits=symbols * (member.order.bit_length() - 1),
        block_symbols=slots,
        block_time=slots,
    )
