"""Draws each link's statistical channel."""

import math
from random import Random
from typing import Any

from csrd.propagation import atmosphere, tdl
from csrd.propagation.loss import SPEED_OF_LIGHT, free_space_loss_db
from csrd.scenario.channel_config import ChannelConfig
from csrd.scenario.config import RayTracingConfig
from csrd.scenario.plan import Settings

# A link's propagation: the channel block's settings, its delay, and what the metadata adds.
Way = tuple[Settings, float, dict[str, Any]]


class Surroundings:
    """What the links of one scenario share."""

    def __init__(self, config: ChannelConfig, rng: Random, centre_hz: float) -> None:
        self._config, self._rng = config, rng
        self._indoor = rng.random() < config.indoor.share
        self._scale = config.indoor if self._indoor else config
        self._weather = None
        if config.weather and not self._indoor:
            self._weather = {key: value.draw(rng.random) for key, value in config.weather}
        self.greatest_delay_s = self._scale.distance_m.greatest / SPEED_OF_LIGHT
        moving = set(config.profile.ends) != {"awgn"}
        self.greatest_doppler_hz = moving * config.speed_m_s.greatest * centre_hz / SPEED_OF_LIGHT

    def draw(self, carrier_hz: float) -> Way:
        """One link."""
        config, uniform = self._config, self._rng.random
        distance_m, profile = self._scale.distance_m.draw(uniform), config.profile.draw(uniform)
        drawn: dict[str, Any] = {
            "distance_m": distance_m,
            "indoor": self._indoor,
            "profile": profile,
        }
        loss_db = free_space_loss_db(distance_m, carrier_hz)
        if spread_db := config.shadowing_db.draw(uniform):
            drawn["shadowing_db"] = self._rng.normalvariate(0, spread_db)
            loss_db += drawn["shadowing_db"]
        if weather := self._weather:
            drawn |= {
                "weather": weather,
                "weather_db": _weather_db(weather, distance_m, carrier_hz),
            }
            loss_db += drawn["weather_db"]
        # Beyond this, single precision would lose a burst that the noise has long since buried.
        channel: Settings = {"fading": "none", "loss_db": min(max(loss_db, 0), 250)}
        if profile != "awgn":
            drawn["speed_m_s"] = config.speed_m_s.draw(uniform)
            channel |= self._paths(profile, drawn)
            channel["doppler_hz"] = drawn["speed_m_s"] * carrier_hz / SPEED_OF_LIGHT
            channel["tx_correlation"] = config.tx_correlation.draw(uniform)
            channel["rx_correlation"] = config.rx_correlation.draw(uniform)
            channel["seed"] = self._rng.getrandbits(63)
        return channel, distance_m / SPEED_OF_LIGHT, drawn

    def _paths(self, profile: str, drawn: dict[str, Any]) -> Settings:
        config, uniform = self._config, self._rng.random
        if table := tdl.PROFILES.get(profile):
            drawn["delay_spread_s"] = spread_s = config.delay_spread_s.draw(uniform)
            return {
                "fading": "rician" if table.k_factor else "rayleigh",
                "delays_s": [delay * spread_s for delay in table.delays],
                "gains_db": table.gains_db,
                "k_factor": table.k_factor,
                "los_doppler_ratio": 0.7,
            }
        delays, gains = config.delays_s, config.gains_db
        if profile == "random":
            echoes, last_db = config.echoes.draw(uniform), config.last_echo_db.draw(uniform)
            delays = [0.0, *sorted([self._scale.echo_delay_s.draw(uniform) for _ in range(echoes)])]
            gains = [0.0, *[last_db * (echo + 1) / echoes for echo in range(echoes)]]
        paths: Settings = {
            "fading": config.fading.draw(uniform),
            "delays_s": delays,
            "gains_db": gains,
        }
        if paths["fading"] == "rician":
            paths["k_factor"] = config.k_factor.draw(uniform)
            paths["los_doppler_ratio"] = math.cos(math.pi * uniform())
        return paths


class MappedSurroundings:
    """Stands in where the links are to be traced."""

    # Sites lie within a square kilometre, and the first path may climb over a tower.
    greatest_delay_s = 4000 / SPEED_OF_LIGHT

    def __init__(self, config: RayTracingConfig, centre_hz: float) -> None:
        self.greatest_doppler_hz = 2 * config.speed_m_s.greatest * centre_hz / SPEED_OF_LIGHT

    def draw(self, carrier_hz: float) -> Way:
        """A link with no paths yet."""
        return {}, 0, {}


def _weather_db(weather: dict[str, float], distance_m: float, hz: float) -> float:
    air = weather["temperature_c"], weather["pressure_hpa"], weather["vapour_g_m3"]
    return (
        atmosphere.gas_loss_db(distance_m, hz, *air)
        + atmosphere.fog_loss_db(distance_m, hz, air[0], weather["fog_g_m3"])
        + atmosphere.rain_loss_db(distance_m, hz, weather["rain_mm_h"])
    )
