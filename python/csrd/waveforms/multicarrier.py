"""Designs OFDM, SC-FDMA and OTFS emitters."""

import math
from typing import Any

import numpy as np

from csrd.waveforms.alphabets import draw_points
from csrd.waveforms.waveform import Modulator, Request, Waveform, draw_space_time_code

# Guards, pilots and prefixes are given for this size or more, and shrink with a smaller one.
_FULL_SIZE = 128
_SMALLEST = 16


def _draw_size(request: Request) -> tuple[int, int, float]:
    """The FFT size, the prefix, and the share of their usual sizes that small parts keep."""
    config, uniform = request.config.multicarrier, request.rng.random
    size = config.fft_size.draw(uniform)
    while size > _SMALLEST and 2.6 * size > request.budget:
        size //= 2
    scale = min(size / _FULL_SIZE, 1)
    return size, min(math.ceil(config.cyclic_prefix.draw(uniform) * scale), size), scale


def _waveform(
    request: Request,
    settings: dict[str, Any],
    parameters: dict[str, Any],
    *,
    size: int,
    edges: tuple[int, int],
    slots: int,
    padding: int,
    extra: int = 0,
) -> Waveform:
    """`edges` are the outermost subcarriers. Each block has `padding`, and a burst `extra`."""
    config, uniform = request.config, request.rng.random
    points, described = draw_points(request.member, request.rng, config.gray_share)
    drawn, code = draw_space_time_code(request)
    if request.member.alphabet == "PSK":
        drawn["phase_rad"] = math.tau * uniform()
    lower, upper = (edges[0] - 1) / size, (edges[1] + 1) / size
    return Waveform(
        modulator=Modulator.OTFS if request.member.family == "OTFS" else Modulator.MULTICARRIER,
        settings=settings | drawn | {"points": points},
        parameters=parameters | drawn | described,
        rate_hz=size * config.multicarrier.spacing_hz.draw(uniform),
        rate_name="critical_rate_hz",
        relative={"subcarrier_spacing_hz": 1 / size},
        samples_per_symbol=math.ceil(2.9 * (upper - lower) - 0.3),
        band=(lower, upper),
        extent=max(-lower, upper),
        antennas=request.antennas,
        bits_per_symbol=request.member.order.bit_length() - 1,
        code=code,
        block_slots=slots,
        block_time=size + padding,
        extra_time=extra,
        length=config.symbols,
        blocks_per_length=1 / slots,
        least_blocks=2,
    )


def design_ofdm(request: Request) -> Waveform:
    """Draws guards, a DC null, pilots and a window."""
    config, uniform = request.config.multicarrier, request.rng.random
    size, prefix, scale = _draw_size(request)
    guards = [min(math.ceil(config.guards.draw(uniform) * scale), size // 8) for _ in range(2)]
    used = np.arange(guards[0] - size // 2, size // 2 - guards[1], dtype=np.int32)
    if dc_null := uniform() < config.dc_null_share:
        used = used[used != 0]
    count = 0
    if uniform() < config.pilots_share:
        count = min(math.ceil(config.pilots.draw(uniform) * scale), size // 4, len(used) - 9)
    places = [(2 * pilot + 1) * len(used) // (2 * count) for pilot in range(count)]
    window = math.ceil(prefix / 2 * (1 - uniform())) if uniform() < config.window_share else 0
    data, pilots = used, []
    if places:
        is_data = np.ones(len(used), bool)
        is_data[places] = False
        data, pilots = used[is_data], used[places].tolist()
    drawn = {
        "fft_size": size,
        "cyclic_prefix": prefix,
        "window": window,
        "pilots": pilots,
    }
    return _waveform(
        request,
        drawn | {"subcarriers": data},
        drawn | {"guards": guards, "dc_null": dc_null},
        size=size,
        edges=(int(used[0]), int(used[-1])),
        slots=len(used) - count,
        padding=prefix,
        extra=window,
    )


def design_scfdma(request: Request) -> Waveform:
    """Draws a localised or interleaved allocation about the carrier."""
    config, uniform = request.config.multicarrier, request.rng.random
    size, prefix, scale = _draw_size(request)
    stride = config.scfdma_stride.draw(uniform) if size > _SMALLEST else 1
    most = size // stride
    least = min(max(math.ceil(config.scfdma_least_subcarriers * scale), 9), most)
    count = least + int(uniform() * (most - least + 1))
    # A narrow allocation is the same signal on a smaller FFT, if the prefix stays whole samples.
    saving = min(8, 1 << (size // (count * stride)).bit_length() - 1)
    prefix = -(-prefix // saving) * saving
    used = (np.arange(count, dtype=np.int32) - count // 2) * stride
    settings = {"fft_size": size // saving, "cyclic_prefix": prefix // saving}
    waveform = _waveform(
        request,
        settings | {"subcarriers": used, "spread": True},
        {"fft_size": size, "cyclic_prefix": prefix, "subcarriers": count, "stride": stride},
        size=size // saving,
        edges=(int(used[0]), int(used[-1])),
        slots=count,
        padding=prefix // saving,
    )
    waveform.relative["critical_rate_hz"] = saving
    return waveform


def design_otfs(request: Request) -> Waveform:
    """Draws a padding. Each burst is one frame."""
    size, length, _ = _draw_size(request)
    padding = request.config.multicarrier.otfs_padding.draw(request.rng.random)
    drawn = {"delay_bins": size, "padding": padding, "padding_length": length * (padding != "none")}
    return _waveform(
        request,
        drawn,
        drawn,
        size=size,
        edges=(-size // 2, size // 2 - 1),
        slots=size,
        padding=length * (padding in ("cp", "zp")),
        extra={"rcp": length, "zp": -length}.get(padding, 0),
    )
