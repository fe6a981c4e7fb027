"""Draws what the cyclostationary tools measure, each on the Matplotlib axes given."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from csrd.challenge.cyclo.bands import find_bands, power_spectrum
from csrd.challenge.cyclo.correlation import spectral_correlation
from csrd.challenge.cyclo.cumulants import cyclic_cumulant
from csrd.challenge.cyclo.search import cycle_profile, find_cycles

_FREQUENCY = "Frequency (cycles a sample)"


def plot_bands(axes: Axes, samples: ArrayLike) -> None:
    """The power spectrum, with the bands of interest shaded."""
    frequencies, density = power_spectrum(samples)
    axes.plot(frequencies, 10 * np.log10(np.maximum(density, 1e-30)), linewidth=1)
    for band in find_bands(samples):
        for alias in (0, 1) if band.high > 0.5 else (0,):
            axes.axvspan(band.low - alias, band.high - alias, color="C2", alpha=0.15)
    axes.set(title="Bands of interest", xlabel=_FREQUENCY, ylabel="Density (dB)", xlim=(-0.5, 0.5))


def plot_cycles(axes: Axes, samples: ArrayLike, *, conjugate: bool = False) -> None:
    """The blind search, with the cycle frequencies that it finds marked."""
    axes.semilogy(*cycle_profile(samples, conjugate=conjugate), linewidth=0.8)
    cycles = find_cycles(samples, conjugate=conjugate)
    axes.plot([c.frequency for c in cycles], [c.strength for c in cycles], "o", color="C1")
    axes.set(
        title=f"{'Conjugate' if conjugate else 'Non-conjugate'} cycle frequencies",
        xlabel="Cycle frequency (cycles a sample)",
        ylabel="Squared coherence over noise's",
        xlim=(-0.5 if conjugate else 0, 0.5),
    )
    axes.set_ylim(bottom=0.8)


def plot_spectral_correlation(
    axes: Axes, samples: ArrayLike, *, conjugate: bool = False, coherence: bool = False
) -> None:
    """The magnitude at each of the six strongest cycle frequencies."""
    for cycle in sorted(find_cycles(samples, conjugate=conjugate)[:6]):
        cut = spectral_correlation(samples, cycle.frequency, conjugate=conjugate, bins=256)
        values = cut.coherence if coherence else cut.density
        axes.plot(cut.frequencies, np.abs(values), linewidth=1, label=f"{cycle.frequency:.4f}")
    if axes.lines:
        axes.legend(title="Cycle frequency", fontsize="small")
    kind = "Conjugate" if conjugate else "Non-conjugate"
    title = f"{kind} spectral {'coherence' if coherence else 'correlation'}"
    axes.set(title=title, xlabel=_FREQUENCY, ylabel="Magnitude", xlim=(-0.5, 0.5))


def plot_cumulants(
    axes: Axes, samples: ArrayLike, symbol_rate: float, carrier_offset: float
) -> None:
    """Cumulants of even order at harmonics 0 and 1, each raised to 2 / order to be a power."""
    kinds = [(order, starred) for order in (2, 4, 6, 8) for starred in range(order // 2 + 1)]
    for harmonic in (0, 1):
        values = [
            cyclic_cumulant(
                samples,
                *k,
                symbol_rate=symbol_rate,
                carrier_offset=carrier_offset,
                harmonic=harmonic,
            )
            for k in kinds
        ]
        heights = np.abs(values) ** [2 / order for order, _ in kinds]
        places = np.arange(len(kinds)) + 0.4 * harmonic - 0.2
        axes.bar(places, heights, 0.4, label=f"Harmonic {harmonic}")
    axes.set_xticks(range(len(kinds)), [f"C{n}{m}" for n, m in kinds], rotation=90)
    axes.set(title=f"Cyclic cumulants at rate {symbol_rate:.4f}", ylabel="Magnitude ^ (2 / order)")
    axes.margins(y=0.2)
    axes.legend(fontsize="small", ncols=2, loc="upper left")
