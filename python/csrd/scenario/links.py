"""Draws each link's statistical channel."""

import math
from random import Random

from csrd.propagation.loss import SPEED_OF_LIGHT, free_space_loss_db
from csrd.scenario.config import ChannelConfig
from csrd.scenario.plan import Link, Settings


def greatest_doppler_hz(config: ChannelConfig, frequency_hz: float) -> float:
    """A bound on the Doppler shift of any link."""
    return max(config.speed_m_s.ends) * frequency_hz / SPEED_OF_LIGHT


def greatest_delay_s(config: ChannelConfig) -> float:
    """A bound on any link's first-path delay."""
    return max(config.distance_m.ends) / SPEED_OF_LIGHT


def draw_link(
    config: ChannelConfig, rng: Random, carrier_hz: float, sample_rate_hz: float, antennas: int
) -> Link:
    """A link for bursts at `sample_rate_hz`, to a receiver with this many antennas."""
    uniform = rng.random
    distance_m, speed = config.distance_m.draw(uniform), config.speed_m_s.draw(uniform)
    echoes, last_db = config.echoes.draw(uniform), config.last_echo_db.draw(uniform)
    channel: Settings = {
        "fading": config.fading.draw(uniform),
        "delays_s": [0.0, *sorted([config.echo_delay_s.draw(uniform) for _ in range(echoes)])],
        "gains_db": [0.0, *[last_db * (echo + 1) / echoes for echo in range(echoes)]],
        "doppler_hz": speed * carrier_hz / SPEED_OF_LIGHT,
        "loss_db": free_space_loss_db(distance_m, carrier_hz),
        "rx_antennas": antennas,
        "sample_rate_hz": sample_rate_hz,
        "seed": rng.getrandbits(63),
    }
    if channel["fading"] == "rician":
        channel["k_factor"] = config.k_factor.draw(uniform)
        channel["los_doppler_ratio"] = math.cos(math.pi * uniform())
    return Link(
        channel, distance_m / SPEED_OF_LIGHT, {"distance_m": distance_m, "speed_m_s": speed}
    )
