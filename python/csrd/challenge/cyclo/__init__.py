"""Blind tools for cyclostationary signals. Frequencies are in cycles a sample."""

from csrd.challenge.cyclo.bands import Band, find_bands, power_spectrum
from csrd.challenge.cyclo.correlation import SpectralCorrelation, spectral_correlation
from csrd.challenge.cyclo.cumulants import cyclic_cumulant
from csrd.challenge.cyclo.search import Cycle, cycle_profile, find_cycles

__all__ = [
    "Band",
    "Cycle",
    "SpectralCorrelation",
    "cycle_profile",
    "cyclic_cumulant",
    "find_bands",
    "find_cycles",
    "power_spectrum",
    "spectral_correlation",
]
