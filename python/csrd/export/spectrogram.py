"""The power of a recording in each pixel of a view."""

import math
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from csrd.export.boxes import View
from csrd.recording.reader import Recording

# Points transformed at once: few enough to stay in the cache, whatever the frame's length.
_BLOCK_POINTS = 1 << 16
_MAX_FFT_SIZE = 1 << 14


class Stft(NamedTuple):
    """A short-time Fourier transform that averages evenly spaced windows in each column."""

    window: NDArray[np.float32]
    fft_size: int
    windows_per_column: int


def fit_stft(view: View) -> Stft:
    """A Hamming transform with a bin for every row, and windows that overlap by half or more."""
    bins = min(round(view.sample_rate_hz / view.hz_per_px), _MAX_FFT_SIZE)
    fft_size = int(scipy.fft.next_fast_len(bins))
    # This length blurs as many pixels across as upward, so short frames keep their burst edges.
    balanced = round(math.sqrt(bins * view.samples_per_px))
    length = max(min(balanced, fft_size, view.stop - view.start), 1)
    window = np.hamming(length + 1)[:-1].astype(np.float32)
    return Stft(window, fft_size, math.ceil(2 * view.samples_per_px / length))


def spectrogram(
    recording: Recording, view: View, stft: Stft, channel: int = 0
) -> NDArray[np.float32]:
    """Mean power as rows x columns, the highest frequency first.

    White noise reads its power per sample in every pixel.
    """
    length, each = len(stft.window), stft.windows_per_column
    window = (stft.window / math.sqrt(each * float(np.square(stft.window).sum()))).repeat(2)
    hop = view.samples_per_px / each
    block = max(_BLOCK_POINTS // stft.fft_size, 1)
    columns_at_once = max(block // each, 1)
    padded = np.empty((block, stft.fft_size), np.complex64)
    bins, weights = _row_weights(view, stft.fft_size)
    image = np.empty((view.height, view.width), np.float32)
    for first_column in range(0, view.width, columns_at_once):
        columns = np.arange(first_column, min(first_column + columns_at_once, view.width))
        strip = np.zeros((len(columns), view.height), np.float32)
        for first in range(0, each, block):
            numbers = columns[:, None] * each + np.arange(first, min(first + block, each))
            starts = np.rint(view.start + (numbers.ravel() + 0.5) * hop - length / 2).astype(int)
            # Windows stop at the ends, where padding would splatter a strong signal.
            starts = np.maximum(np.minimum(starts, recording.sample_count - length), 0)
            samples = recording.read(int(starts[0]), int(starts[-1]) + length)[:, channel]
            segments = sliding_window_view(samples, length)[starts - starts[0]]
            used = padded[: len(starts)]
            np.multiply(segments.view(np.float32), window, out=used[:, :length].view(np.float32))
            used[:, length:] = 0
            parts = scipy.fft.fft(used, overwrite_x=True).view(np.float32)
            parts = parts.reshape(*numbers.shape, -1)
            squares = np.einsum("cwk,cwk->ck", parts, parts)
            power = squares[:, ::2] + squares[:, 1::2]
            for tap_bins, tap_weights in zip(bins, weights, strict=True):
                strip += power.take(tap_bins, axis=1) * tap_weights
        image[:, first_column : first_column + len(columns)] = strip.T
    return image


def _row_weights(view: View, fft_size: int) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """The bins under each row and the share of the row that each covers, as taps x rows."""
    # In these units bin k covers k to k + 1.
    edges = np.linspace(view.upper_hz, view.lower_hz, view.height + 1)
    edges = edges * (fft_size / view.sample_rate_hz) + 0.5
    top, bottom = edges[:-1], edges[1:]
    bins = np.floor(bottom) + np.arange((np.ceil(top) - np.floor(bottom)).max())[:, None]
    covered = (np.minimum(bins + 1, top) - np.maximum(bins, bottom)).clip(0)
    return bins.astype(np.intp) % fft_size, (covered / (top - bottom)).astype(np.float32)
