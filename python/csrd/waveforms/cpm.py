"""Designs emitters for the CPM and FSK modulator."""

from typing import Any

from csrd.waveforms.waveform import Modulator, Request, Waveform


def design(request: Request) -> Waveform:
    """Draws a modulation index and a pulse."""
    member, config, uniform = request.member, request.config.cpm, request.rng.random
    family = member.family
    indices = {"FSK": config.fsk_spacing, "CPFSK": config.cpfsk_index, "GFSK": config.gfsk_index}
    index = indices[family].draw(uniform) if family in indices else 0.5
    drawn: dict[str, Any] = {"modulation_index": index}
    if member.order > 2:
        drawn["gray"] = uniform() < request.config.gray_share
    spread = index * (member.order - 1)
    # Widths are fitted from above to measured 99% bands.
    if family == "FSK":
        drawn |= {"continuous": False, "seed": request.rng.getrandbits(63)}
        width, extent = spread + 3.7, spread / 2 + 3
    elif family in ("GFSK", "GMSK"):
        drawn |= {
            "bt": config.bt.draw(uniform),
            "pulse_symbols": config.pulse_symbols.draw(uniform),
        }
        width = spread + min(0.12 + drawn["bt"], 1.2)
        extent = width / 2 + 0.4
    else:
        if family == "MSK":
            drawn["precoded"] = uniform() < config.precoded_share
        width = spread + (0.8 if family == "MSK" else 1.3)
        extent = width / 2 + 0.3
    return Waveform(
        modulator=Modulator.CPM,
        settings=drawn | {"order": member.order},
        parameters=drawn,
        rate_hz=request.config.symbol_rate_hz.draw(uniform),
        samples_per_symbol=max(4 * extent, 4),
        band=(-width / 2, width / 2),
        extent=extent,
        swing=0.3 * (family == "FSK"),
        bits_per_symbol=member.order.bit_length() - 1,
        length=request.config.symbols,
        least_blocks=4,
    )
