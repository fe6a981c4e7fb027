"""Decides whether a burst's label is true, from its sightings on all of a scenario's recordings."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from scipy.special import gammainccinv

from csrd.audit.findings import Findings
from csrd.audit.readings import LIMIT, pool
from csrd.audit.sighting import Sighting, Strip

# The chance that fading favours a band's edge by more than is allowed for.
_FADING_RISK = 1e-6
# The band's own measurement, and the share of a burst that any strip may hold.
_MARGIN, _LEAST_SHARE = 1.3, 0.002
# What a moved box is taken to leave outside, relative to an even spread: edges are weaker.
_SPILL = 0.75

Group = Sequence[tuple[Sighting, Strip]]


def _allowance(group: Group) -> float:
    """The most of a burst's energy that true labels can leave in these strips."""
    flat = sum(seen.energy * (_MARGIN * strip.share + _LEAST_SHARE) for seen, strip in group)
    scatter: dict[tuple[int, int], float] = defaultdict(float)
    ceiling: dict[tuple[int, int], float] = defaultdict(float)
    for seen, strip in group:
        scatter[seen.fading] += strip.scatter
        ceiling[seen.fading] += strip.ceiling
    return min((math.sqrt(flat) + math.sqrt(_peak(scatter))) ** 2, flat + _peak(ceiling))


def _peak(means: dict[tuple[int, int], float]) -> float:
    """What a sum of independently Rayleigh-faded energies seldom exceeds."""
    total, most = sum(means.values()), max(means.values())
    if total == 0 or math.isinf(total):
        return total
    return float(most * gammainccinv(total / most, _FADING_RISK))


def _groups(sightings: Sequence[Sighting], key: tuple[str, float]) -> Iterator[Group]:
    """Each recording alone, then more and more of them, chosen by their labels: clearest first."""

    def merit(pair: tuple[Sighting, Strip]) -> float:
        seen, (reading, *_) = pair
        doubt = reading.direct + reading.diffuse + LIMIT * math.sqrt(reading.cells)
        return seen.energy / (doubt + 1)

    pairs = [(seen, seen.strips[key]) for seen in sightings if key in seen.strips]
    pairs.sort(key=merit, reverse=True)
    for count in range(len(pairs), 1, -1):
        yield pairs[:count]
    for pair in pairs:
        yield [pair]


def _check_box(sightings: Sequence[Sighting], found: Findings) -> set[str]:
    """Looks for the burst outside its box. Returns the sides on which it could have been seen.

    A fade, a pause or a notch can empty any part of a true box, but nothing can fill the outside.
    """
    watched, failed = set(), set()
    for key in dict.fromkeys(key for seen in sightings for key in seen.strips):
        side = key[0]
        for group in _groups(sightings, key):
            reading, allowed = pool(strip.reading for _, strip in group), _allowance(group)
            spilled = _SPILL * sum(seen.energy * strip.size for seen, strip in group)
            if reading.supposing(spilled).excess(allowed) > LIMIT:
                watched.add(side)
            if side not in failed and reading.excess(allowed) > LIMIT:
                failed.add(side)
                share = (reading.energy - reading.cells) / sum(seen.energy for seen, _ in group)
                for seen, _ in group:
                    found.fail(seen.file, f"{share:.1%} of it lies {side}", seen.burst.burst)
    return watched


def _snr_sigmas(sightings: Sequence[Sighting], scale: float | None = None) -> float:
    """How far the energy in the box is from the label; with `scale`, were it that many times it."""
    reading = pool(seen.inside for seen in sightings)
    energy = sum(seen.energy for seen in sightings)
    if scale is not None:
        reading = reading.supposing(energy * scale)
    lost = _allowance([(seen, seen.outside) for seen in sightings])
    return max(reading.excess(1.03 * energy), reading.shortfall(max(energy - lost, 0)))


def _snr_error_db(sightings: Sequence[Sighting]) -> float:
    signal = sum(seen.inside.energy - seen.inside.cells for seen in sightings)
    return 10 * math.log10(max(signal / sum(seen.energy for seen in sightings), 1e-6))


def _check_snr(sightings: Sequence[Sighting], found: Findings) -> None:
    wrong = [[seen] for seen in sightings if not _snr_sigmas([seen]) <= LIMIT]
    if not wrong and len(sightings) > 1 and _snr_sigmas(sightings) > LIMIT:
        wrong = [list(sightings)]
    for group in wrong:
        for seen in group:
            message = f"its box measures {_snr_error_db(group):+.1f} dB from its SNR"
            found.fail(seen.file, f"{message} of {seen.burst.snr_db:.1f} dB", seen.burst.burst)


def _obstacle(seen: Sighting, watched: set[str]) -> str | None:
    """Why a label 3 dB or a quarter of a box out might have passed, if it might."""
    if seen.burst.buried or seen.burst.clipped:
        return "buried or clipped by the receiver"
    if min(_snr_sigmas([seen], 0.5), _snr_sigmas([seen], 2.0)) <= LIMIT:
        alone = seen._replace(inside=seen.inside._replace(direct=0.0, diffuse=0.0))
        if min(_snr_sigmas([alone], 0.5), _snr_sigmas([alone], 2.0)) > LIMIT:
            return "another signal may lie in its box"
        return "too weak or too short to measure"
    if any(size and side not in watched for side, size in seen.strips):
        return "its SNR was checked, but noise or neighbours hide an edge"
    return None


def judge(sightings: Sequence[Sighting], found: Findings) -> None:
    """Tests a burst. One that cannot be judged still fails if it is wrong by enough."""
    usable = [seen for seen in sightings if not seen.burst.clipped]
    _check_snr(usable, found)
    watched = _check_box(usable, found)
    # A moved box also loses energy, which shows even where neighbours hide its surroundings.
    if any(_snr_sigmas([seen], 1 - _SPILL / 4) > LIMIT for seen in usable):
        watched |= {side for seen in usable for side, _ in seen.strips}
    for seen in sightings:
        if obstacle := _obstacle(seen, watched):
            found.unjudged[obstacle] += 1
            continue
        found.judged += 1
        for quantity, error in ({"SNR (dB)": _snr_error_db([seen])} | seen.errors).items():
            if math.isfinite(error):
                found.note_error(quantity, error)
