"""Draws front ends, and predicts the band that a burst has after one."""

import math
from random import Random

from csrd.scenario.front_end_config import (
    AmplifierConfig,
    PhaseNoiseConfig,
    RxFrontEndConfig,
    TxFrontEndConfig,
)
from csrd.scenario.plan import Settings
from csrd.waveforms.waveform import Waveform

_POLYNOMIAL = ("gain_db", "iip3_dbm", "am_pm_deg_per_db")
_RAPP = ("smoothness", "saturation", "phase_gain_rad", "phase_saturation", "phase_smoothness")
_MODEL_KEYS = {"cubic": _POLYNOMIAL, "tanh": _POLYNOMIAL, "rapp": _RAPP}


def _amplifier(config: AmplifierConfig, rng: Random) -> Settings:
    model = config.model.draw(rng.random)
    drawn: Settings = {"model": model}
    for key in ("backoff_db", *_MODEL_KEYS.get(model, ())):
        drawn[key] = getattr(config, key).draw(rng.random)
    return drawn


def _phase_noise(config: PhaseNoiseConfig, rng: Random, sample_rate_hz: float) -> Settings:
    mask = [(point.offset_hz, point.level_dbc_hz.draw(rng.random)) for point in config.mask]
    if len(mask) == 1:
        [(offset, level)] = mask
        mask = [(offset / 100, level + 20), (offset, level), (offset * 100, level - 20)]
    return {"mask": mask, "sample_rate_hz": sample_rate_hz, "seed": rng.getrandbits(63)}


def _common(config: TxFrontEndConfig | RxFrontEndConfig, rng: Random) -> Settings:
    uniform = rng.random
    stages: Settings = {}
    if iq := config.iq_imbalance:
        stages["iq_imbalance"] = {
            "amplitude_db": iq.amplitude_db.draw(uniform),
            "phase_deg": iq.phase_deg.draw(uniform),
        }
    if dc := config.dc_offset:
        stages["dc_offset"] = {"level_db": dc.level_db.draw(uniform), "phase_deg": 360 * uniform()}
    if config.amplifier:
        stages["amplifier"] = _amplifier(config.amplifier, rng)
    return stages


def draw_tx_front_end(config: TxFrontEndConfig, rng: Random, sample_rate_hz: float) -> Settings:
    """Settings of the `tx_front_end` block."""
    stages = _common(config, rng)
    if config.phase_noise:
        stages["phase_noise"] = _phase_noise(config.phase_noise, rng, sample_rate_hz)
    return stages


def draw_rx_front_end(config: RxFrontEndConfig, rng: Random, sample_rate_hz: float) -> Settings:
    """Settings of the `rx_front_end` block."""
    stages = _common(config, rng)
    stages["thermal_noise"] = {
        "noise_figure_db": config.noise_figure_db.draw(rng.random),
        "sample_rate_hz": sample_rate_hz,
        "seed": rng.getrandbits(63),
    }
    stages["headroom_db"] = config.headroom_db.draw(rng.random)
    if config.amplifier:
        stages["allow_intermodulation"] = config.amplifier.allow_intermodulation
    return stages


def _distortion(amplifier: Settings) -> float:
    """An upper estimate of the share of the output power that is intermodulation."""
    phase_rad = {"saleh": 0.25, "ghorbani": 0.3}.get(amplifier["model"], 0.05)
    phase_rad += abs(amplifier.get("am_pm_deg_per_db", 0)) * 0.076
    return float(2 * (0.11**2 + phase_rad**2) * 10 ** (-0.17 * amplifier["backoff_db"]))


def reserved_band_hz(waveform: Waveform, front_end: Settings) -> tuple[float, float]:
    """The band, from the carrier, that holds the 99% band of the emitter's bursts."""
    lower, upper = waveform.band
    iq = front_end.get("iq_imbalance", {"amplitude_db": 0, "phase_deg": 0})
    image = (iq["amplitude_db"] * 0.0576) ** 2 + (iq["phase_deg"] * 0.00873) ** 2
    growth = 0.02  # These factors are fitted from above to measured bands.
    if "amplifier" in front_end:
        distortion = _distortion(front_end["amplifier"])
        growth += min(waveform.swing * (0.25 * math.sqrt(distortion) + 1.7 * distortion), 1)
        if waveform.swing == 0:  # IQ imbalance makes even a constant envelope vary.
            growth += 0.35 * math.sqrt(image)
    margin = growth * (upper - lower) / 2
    if image + growth**2 > 0.002:  # A sideband's mirror image or regrowth crosses the carrier.
        lower, upper = min(lower, -upper), max(upper, -lower)
    return (lower - margin) * waveform.rate_hz, (upper + margin) * waveform.rate_hz
