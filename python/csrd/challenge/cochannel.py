"""Reports the one or two signals of a cochannel file, blind."""

import math

import numpy as np
from numpy.typing import ArrayLike

from csrd.challenge.analyser import Analysis
from csrd.challenge.cyclo.bands import find_bands, with_floor
from csrd.challenge.cyclo.basics import checked, wrap
from csrd.challenge.cyclo.mixture import fit_mixture
from csrd.challenge.cyclo.symbols import Verdict, classify


def analyse_cochannel(samples: ArrayLike) -> list[Analysis]:
    """The signals, strongest first. Two are told apart only if their cycle frequencies differ.

    Noise gives none, and a band with no cycle frequency gives one `unknown`.
    """
    signal = with_floor(checked(samples))
    if not (bands := find_bands(signal)):
        return []
    signal = signal / np.sqrt(np.mean(np.abs(signal) ** 2))
    if not (mixture := fit_mixture(signal)):
        low, high, _, snr_db = bands[0]
        return [Analysis("unknown", math.nan, wrap((low + high) / 2), math.nan, snr_db, 0.0)]
    # Estimating the spectrum leaves a misfit of about this even when the model is right.
    expected = min(512, len(signal) // 16) ** 2 / (2 * len(signal))
    found = []
    mixture.sources.sort(key=lambda source: -source.power)
    for index, source in enumerate(mixture.sources):
        if source.family == "linear":
            verdict = classify(signal, source, mixture)
            # The exact offset tells the weaker signal's search which lines to pass over.
            mixture.sources[index] = source._replace(offset=verdict.offset)
        else:
            verdict = Verdict(source.family, source.offset, min(1, expected / mixture.misfit))
        shaped = not source.family.endswith("msk")
        bandwidth = source.rate * (1 + source.rolloff * shaped)
        found.append(
            Analysis(
                modulation=verdict.modulation,
                symbol_rate=source.rate,
                carrier_offset=wrap(verdict.offset),
                rolloff=source.rolloff if shaped else math.nan,
                snr_db=10 * math.log10(source.power / (mixture.floor * bandwidth)),
                confidence=verdict.confidence,
            )
        )
    return found
