"""gr-csrd's GNU Radio blocks. The headers in include/gnuradio/csrd/ define their settings."""

from csrd.waveforms.alphabets import constellation

from .csrd_python import (
    amplifier,
    analog_modulator,
    band_mixer,
    burst_merge,
    burst_meter,
    burst_scheduler,
    cpm_modulator,
    dc_offset,
    fading_channel,
    iq_imbalance,
    linear_modulator,
    multicarrier_modulator,
    on_block_error,
    otfs_modulator,
    phase_noise,
    read_tag,
    resampler,
    rx_front_end,
    silence_log,
    thermal_noise,
    tx_front_end,
)
from .scenario_source import scenario_source
from .sigmf_sink import sigmf_sink

__all__ = [
    "amplifier",
    "analog_modulator",
    "band_mixer",
    "burst_merge",
    "burst_meter",
    "burst_scheduler",
    "constellation",
    "cpm_modulator",
    "dc_offset",
    "fading_channel",
    "iq_imbalance",
    "linear_modulator",
    "multicarrier_modulator",
    "on_block_error",
    "otfs_modulator",
    "phase_noise",
    "read_tag",
    "resampler",
    "rx_front_end",
    "scenario_source",
    "sigmf_sink",
    "silence_log",
    "thermal_noise",
    "tx_front_end",
]
