"""Draws front ends, and predicts the band that a burst has after one."""

import math
from random import Random

from csrd.scenario.config import Config
from csrd.scenario.front_end_config import (
    AmplifierConfig,
    CarrierConfig,
    PhaseNoiseConfig,
    RxFrontEndConfig,
    TxFrontEndConfig,
)
from csrd.scenario.plan import Receiver, Settings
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


def _phase_noise(config: PhaseNoiseConfig, rng: Random) -> Settings:
    mask = [(point.offset_hz, point.level_dbc_hz.draw(rng.random)) for point in config.mask]
    if len(mask) == 1:
        [(offset, level)] = mask
        mask = [(offset / 100, level + 20), (offset, level), (offset * 100, level - 20)]
    return {"mask": mask, "seed": rng.getrandbits(63)}


def draw_front_end(config: TxFrontEndConfig | RxFrontEndConfig, rng: Random) -> Settings:
    """The stages that both kinds of front end have, still without their sample rate."""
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
    if config.phase_noise:
        stages["phase_noise"] = _phase_noise(config.phase_noise, rng)
    return stages


def at_rate(front_end: Settings, sample_rate_hz: float) -> Settings:
    """Tells the stages that need it the rate of their samples."""
    for stage in ("phase_noise", "thermal_noise", "spurs"):
        if stage in front_end:
            front_end[stage]["sample_rate_hz"] = sample_rate_hz
    return front_end


def draw_oscillator(
    config: CarrierConfig | None, rng: Random, centre_hz: float
) -> tuple[float, float]:
    """An oscillator's offset in hertz, and its drift in hertz a second."""
    if not config:
        return 0, 0
    return config.offset_ppm.draw(rng.random) * 1e-6 * centre_hz, config.drift_hz_s.draw(rng.random)


def greatest_shift_hz(config: Config, centre_hz: float, duration_s: float) -> float:
    """A bound on how far two oscillators can move a burst."""
    total_hz = 0.0
    for each in (config.transmitters.front_end.carrier, config.receivers.front_end.carrier):
        if each:
            offset_hz = each.offset_ppm.greatest * 1e-6 * centre_hz
            total_hz += offset_hz + each.drift_hz_s.greatest * duration_s
    return total_hz


def draw_receiver(
    config: Config, rng: Random, centre_hz: float, rate_hz: float, samples: int
) -> Receiver:
    """A receiver, with the settings of its `rx_front_end` block."""
    own, uniform = config.receivers.front_end, rng.random
    stages = draw_front_end(own, rng)
    noise_figure_db = own.noise_figure_db.draw(uniform)
    stages["thermal_noise"] = {"noise_figure_db": noise_figure_db, "seed": rng.getrandbits(63)}
    stages["headroom_db"] = own.headroom_db.draw(uniform)
    if own.amplifier:
        stages["allow_intermodulation"] = own.amplifier.allow_intermodulation
    if ripple := own.passband_ripple:
        stages["passband_ripple"] = {
            "ripple_db": ripple.ripple_db.draw(uniform),
            "cycles": ripple.cycles.draw(uniform),
            "phase_deg": 360 * uniform(),
        }
    if own.spurs and (count := own.spurs.count.draw(uniform)):
        level = own.spurs.level_db
        stages["spurs"] = {
            "tones": [((uniform() - 0.5) * rate_hz, level.draw(uniform)) for _ in range(count)]
        }
    if own.gain_steps and (count := own.gain_steps.count.draw(uniform)):
        gain = own.gain_steps.gain_db
        stages["gain_steps"] = {
            "steps": sorted((int(uniform() * samples), gain.draw(uniform)) for _ in range(count))
        }
    if own.adc or config.recording.datatype == "ci16_le":
        stages["adc"] = {"bits": own.adc.bits.draw(uniform) if own.adc else 16}
    return Receiver(
        config.receivers.antennas.draw(uniform),
        at_rate(stages, rate_hz),
        own.clock_offset_ppm.draw(uniform),
        *draw_oscillator(own.carrier, rng, centre_hz),
    )


def _distortion(amplifier: Settings) -> float:
    """An upper estimate of the share of the output power that is intermodulation."""
    phase_rad = {"saleh": 0.25, "ghorbani": 0.3}.get(amplifier["model"], 0.05)
    phase_rad += abs(amplifier.get("am_pm_deg_per_db", 0)) * 0.076
    return float(2 * (0.11**2 + phase_rad**2) * 10 ** (-0.17 * amplifier["backoff_db"]))


def reserved_band(waveform: Waveform, front_end: Settings) -> tuple[float, float]:
    """The band that holds the bursts' 99% bands, from the carrier, in units of the rate."""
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
    return lower - margin, upper + margin
