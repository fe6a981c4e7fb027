"""Draws scenario N from a config, a seed and N alone."""

import math
from random import Random

import msgspec
import xxhash

from csrd.draws import weighted
from csrd.errors import InputError
from csrd.scenario.config import Config
from csrd.scenario.front_ends import draw_rx_front_end, draw_tx_front_end, reserved_band_hz
from csrd.scenario.inputs import Inputs
from csrd.scenario.links import draw_link, greatest_doppler_hz
from csrd.scenario.placement import DoesNotFitError, Signal, pack
from csrd.scenario.plan import Burst, Emitter, Receiver, Scenario
from csrd.waveforms.catalog import ModulationClass
from csrd.waveforms.selection import class_shares
from csrd.waveforms.waveform import Request

# The channel follows fading to -70 dB with this many samples in a Doppler period.
_SAMPLES_PER_DOPPLER = 100


class Planner:
    """Plans the scenarios of one dataset, in any order."""

    def __init__(self, config: Config, seed: int = 0) -> None:
        self.config = config
        self.seed = seed
        shares = class_shares(config.classes)
        self.inputs = Inputs(config)
        self._draw_class = weighted([self.inputs.classes[name] for name in shares], shares.values())

    def plan(self, number: int) -> Scenario:
        """The plan of a scenario, counted from 1."""
        rng = Random(xxhash.xxh3_128_intdigest(f"{self.seed}/{number}".encode()))
        try:
            return self._draw(number, rng)
        except DoesNotFitError as error:
            raise InputError(f"scenario {number} does not fit its frame: {error}") from None

    def _signal(self, member: ModulationClass, rng: Random, centre_hz: float) -> Signal:
        config = self.config
        antennas = config.transmitters.antennas.draw(rng.random)
        waveform = self.inputs.design(Request(member, config.waveforms, rng, antennas))
        least_hz = _SAMPLES_PER_DOPPLER * greatest_doppler_hz(config.channel, centre_hz)
        if waveform.sample_rate_hz < least_hz:
            faster = waveform.samples_per_symbol * math.ceil(least_hz / waveform.sample_rate_hz)
            waveform = msgspec.structs.replace(waveform, samples_per_symbol=faster)
        front_end = draw_tx_front_end(config.transmitters.front_end, rng, waveform.sample_rate_hz)
        hopping = config.placement.hopping
        channels = hopping.channels.draw(rng.random) if rng.random() < hopping.share else 1
        return Signal(member, waveform, front_end, reserved_band_hz(waveform, front_end), channels)

    def _draw(self, number: int, rng: Random) -> Scenario:
        config, uniform = self.config, rng.random
        centre_hz = config.frame.centre_hz.draw(uniform)
        members = [
            self._draw_class(uniform) for _ in range(config.transmitters.count.draw(uniform))
        ]
        layout = pack(
            config,
            rng,
            lambda: [self._signal(member, rng, centre_hz) for member in members],
            [config.transmitters.bursts.draw(uniform) for _ in members],
        )
        receivers = tuple(
            Receiver(
                config.receivers.antennas.draw(uniform),
                draw_rx_front_end(config.receivers.front_end, rng, layout.sample_rate_hz),
            )
            for _ in range(config.receivers.count.draw(uniform))
        )
        emitters, bursts = [], []
        for index, (signal, slots) in enumerate(zip(layout.signals, layout.slots, strict=True)):
            member, waveform, front_end, reserved_hz, channels = signal
            if not 1e-7 <= waveform.sample_rate_hz / layout.sample_rate_hz <= 16:
                raise DoesNotFitError(
                    f"{member.name} must be made at {waveform.sample_rate_hz:g} samples a second, "
                    "for its bandwidth or for the Doppler of channel.speed_m_s, which is too far "
                    f"from frame.sample_rate_hz {layout.sample_rate_hz:g}"
                )
            source = self.inputs.source(member, waveform)
            carrier_hz = centre_hz + slots[0].offset_hz
            links = tuple(
                draw_link(config.channel, rng, carrier_hz, waveform.sample_rate_hz, each.antennas)
                for each in receivers
            )
            power_dbm = config.transmitters.power_dbm.draw(uniform)
            emitters.append(
                Emitter(member, waveform, power_dbm, front_end, reserved_hz, links, channels)
            )
            bursts += [
                Burst(
                    emitter=index,
                    start_s=slot.start_s,
                    duration_s=waveform.duration_s(slot.blocks),
                    offset_hz=slot.offset_hz,
                    phase_rad=math.tau * uniform(),
                    payload_bits=waveform.payload_bits(slot.blocks),
                    payload_seed=rng.getrandbits(63),
                    source=source,
                )
                for slot in slots
            ]
        return Scenario(
            config=config,
            dataset_seed=self.seed,
            input_files=self.inputs.files,
            number=number,
            seed=rng.getrandbits(63),
            centre_hz=centre_hz,
            sample_rate_hz=layout.sample_rate_hz,
            sample_count=layout.sample_count,
            emitters=tuple(emitters),
            bursts=tuple(bursts),
            receivers=receivers,
        )
