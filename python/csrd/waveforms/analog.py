"""Designs emitters for the analog modulator."""

from typing import Any

from csrd.waveforms.waveform import Modulator, Request, Waveform

# Audio lies between this frequency and this share of its rate, which leaves room to interpolate.
LOWEST_HZ = 100
BAND_EDGE = 0.4


def design(request: Request) -> Waveform:
    """Draws an audio bandwidth, and the carrier, sideband or deviation."""
    config, uniform, family = request.config.analog, request.rng.random, request.member.family
    rate_hz = config.audio_bandwidth_hz.draw(uniform) / BAND_EDGE
    settings: dict[str, Any] = {"kind": "dsb", "audio_rate_hz": rate_hz}
    drawn: dict[str, Any] = {}
    relative = {"audio_bandwidth_hz": BAND_EDGE}
    lower, upper = -BAND_EDGE, BAND_EDGE
    if family == "DSBAM":
        drawn["carrier"] = config.carrier.draw(uniform)
    elif family in ("SSBAM", "VSBAM"):
        vestige_hz = config.vestige_hz.draw(uniform) if family == "VSBAM" else LOWEST_HZ
        settings |= {"kind": "ssb", "vestige_hz": min(vestige_hz, 0.1 * rate_hz)}
        vestige = settings["vestige_hz"] / rate_hz
        if family == "VSBAM":
            relative["vestige_hz"] = vestige
        drawn["upper"] = uniform() < 0.5
        lower, upper = (-vestige, BAND_EDGE) if drawn["upper"] else (-BAND_EDGE, vestige)
    elif family == "FM":
        # A short burst must still hold 32 samples of audio.
        most_hz = max(request.budget / 64 - BAND_EDGE, 0.2) * rate_hz
        settings |= {"kind": "fm", "deviation_hz": min(config.deviation_hz.draw(uniform), most_hz)}
        relative["deviation_hz"] = settings["deviation_hz"] / rate_hz
        upper = relative["deviation_hz"] + BAND_EDGE
        lower = -upper
    elif family == "PM":
        settings["kind"] = "pm"
        drawn["deviation_rad"] = config.deviation_rad.draw(uniform)
        upper = (drawn["deviation_rad"] + 1) * BAND_EDGE
        lower = -upper
    extent = max(-lower, upper)
    angle = family in ("FM", "PM")
    return Waveform(
        modulator=Modulator.ANALOG,
        settings=settings | drawn,
        parameters=drawn,
        rate_hz=rate_hz,
        rate_name="audio_rate_hz",
        relative=relative,
        samples_per_symbol=(4 if angle else 6) * extent,
        band=(lower, upper),
        extent=extent,
        swing=0 if angle else 2,
        payload="audio",
        bits_per_symbol=32,
        length=config.duration_s,
        blocks_per_length=rate_hz,
        least_blocks=32,
        one_burst=True,
    )


def design_tone(request: Request) -> Waveform:
    """A bare carrier. Its rate only sets how sharply it switches on and off."""
    rate_hz = 30e3
    return Waveform(
        modulator=Modulator.ANALOG,
        settings={"kind": "dsb", "carrier": 1},
        parameters={},
        rate_hz=rate_hz,
        rate_name="switching_rate_hz",
        samples_per_symbol=2,
        band=(-0.05, 0.05),
        extent=0.25,
        swing=0,
        payload="zeros",
        bits_per_symbol=32,
        length=request.config.analog.duration_s,
        blocks_per_length=rate_hz,
        least_blocks=32,
        one_burst=True,
    )
