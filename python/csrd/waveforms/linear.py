"""Designs emitters for the linear modulator."""

import math
from typing import Any

from msgspec.structs import replace

from csrd.waveforms.alphabets import draw_points
from csrd.waveforms.constellations import Points
from csrd.waveforms.waveform import REAL_SWING, Modulator, Request, Waveform, draw_space_time_code

_ONE_ANTENNA = ("OOK", "DSSS")
# Barker codes, and maximal-length sequences.
_SPREADING = {
    7: "1110010",
    11: "11100010010",
    13: "1111100110101",
    15: "111101011001000",
    31: "1111100011011101010000100101100",
}


def occupied_width(rolloff: float, span: int) -> float:
    """The 99% bandwidth of a truncated root-raised cosine in symbol rates, fitted from above."""
    softened = math.hypot(rolloff, 1.0 / span)
    sidelobes = 1 + 0.15 * max(4 - span, 0)  # Those of a pulse cut this short hold over 1%.
    return (0.965 + 0.56 * softened + 0.11 * softened**2) * sidelobes


def design(request: Request, points: Points | None = None) -> Waveform:
    """Draws a pulse and a mapping, for the class's constellation or the one given."""
    member, config, uniform = request.member, request.config, request.rng.random
    family = member.family
    rolloff, span = config.linear.rolloff.draw(uniform), config.linear.span.draw(uniform)
    described: dict[str, Any] = {}
    if points is None:
        points, described = draw_points(member, request.rng, config.gray_share)
    drawn, code = draw_space_time_code(
        replace(request, antennas=1) if family in _ONE_ANTENNA else request
    )
    drawn |= {"rolloff": rolloff, "span": span}
    if member.alphabet in ("PSK", "DQPSK"):
        drawn["phase_rad"] = math.tau * uniform()
    if family == "PSK":
        drawn["differential"] = uniform() < config.linear.differential_share
    elif family == "DQPSK":
        drawn["differential"] = True
    elif family == "OQPSK":
        drawn["offset"] = True
        points = points * (1 + 1j)  # Each rail must carry one bit.
    chips, rate, length = 1, config.symbol_rate_hz, config.symbols
    if family == "DSSS":
        chips = config.extras.dsss_chips.draw(uniform)
        drawn["spreading"] = [2 * int(bit) - 1 for bit in _SPREADING[chips]]
        rate, length = config.extras.chip_rate_hz, config.extras.dsss_symbols
    width = occupied_width(rolloff, span)
    return Waveform(
        modulator=Modulator.LINEAR,
        settings=drawn | {"points": points},
        parameters=drawn | described,
        rate_hz=rate.draw(uniform),
        rate_name="chip_rate_hz" if family == "DSSS" else "symbol_rate_hz",
        # Third-order regrowth is three times as wide as the signal.
        samples_per_symbol=3 * width,
        band=(-width / 2, width / 2),
        extent=max(1 + rolloff, width) / 2,
        swing=REAL_SWING if family in ("ASK", "OOK", "custom") or len(points) == 2 else 1,
        antennas=drawn["antennas"],
        bits_per_symbol=len(points).bit_length() - 1,
        code=code,
        block_slots=code[1],
        block_time=code[1] * chips,
        extra_time=0.5 * (family == "OQPSK"),
        length=length,
        blocks_per_length=1 / code[1],
        least_blocks=math.ceil(8 / (code[1] * chips)),
    )
