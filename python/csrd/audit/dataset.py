"""Checks a whole dataset, a scenario at a time and in parallel."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import groupby
from pathlib import Path

from csrd.audit.bundle import Promise, check_bundle
from csrd.audit.findings import Findings
from csrd.audit.inventory import as_failure, find_bundles
from csrd.errors import InputError
from csrd.recording import layout
from csrd.recording.discovery import DATA, META
from csrd.recording.manifest import FORMAT_VERSION, HEATMAP_FORMAT, manifest_in, read_manifest
from csrd.workers import map_tasks

_WORD = 1024


class _Numbers:
    """A set of scenario numbers, at about a bit each."""

    def __init__(self) -> None:
        self._words: dict[int, int] = defaultdict(int)

    def add(self, number: int) -> None:
        self._words[number // _WORD] |= 1 << number % _WORD

    def __contains__(self, number: int) -> bool:
        return bool(self._words.get(number // _WORD, 0) >> number % _WORD & 1)

    def span(self) -> range:
        if not self._words:
            return range(0)
        first, last = min(self._words), max(self._words)
        lowest = (self._words[first] & -self._words[first]).bit_length() - 1
        return range(first * _WORD + lowest, last * _WORD + self._words[last].bit_length())


def _read_promise(dataset: Path) -> Promise:
    manifest = read_manifest(dataset)
    if (version := manifest.get("format_version")) != FORMAT_VERSION:
        raise InputError(f"its format_version is {version}; this gr-csrd reads {FORMAT_VERSION}")
    try:
        stored = manifest["config"]["recording"]
        return Promise(manifest["seed"], stored["datatype"], stored["sha512"], stored["payloads"])
    except (KeyError, TypeError):
        raise InputError("it lacks its seed or config.recording") from None


def _note_missing(dataset: Path, seen: _Numbers, found: Findings) -> None:
    wanted = layout.requested_ranges(dataset) or [seen.span()]
    missing = sorted({number for part in wanted for number in part if number not in seen})
    found.damaged.update(missing)
    for _, run in groupby(enumerate(missing), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in run)
        others = f", as are those after it up to {layout.scenario_name(rest[-1])}" if rest else ""
        found.fail(str(layout.scenario_folder(dataset, first)), f"missing{others}")


def verify_dataset(
    dataset: Path, *, jobs: int | None = None, advance: Callable[[int], None] = lambda _: None
) -> Findings:
    """Checks a folder, archive or single recording. Raises `InputError` if it is none of these."""
    found, promise, seen = Findings(), None, _Numbers()
    manifest = dataset / layout.MANIFEST
    if manifest.is_file() and manifest_in(manifest, HEATMAP_FORMAT):
        raise InputError(f"{dataset} holds heatmaps, which have no bursts to verify")
    is_dataset = dataset.is_dir() and any(layout.scenario_stores(dataset))
    if is_dataset or manifest.is_file():
        try:
            promise, is_dataset = _read_promise(dataset), True
        except InputError as error:
            # Someone else's folder of SigMF may have a manifest.json of its own.
            if is_dataset:
                found.failures.append(as_failure(str(manifest), error))
    alone = dataset.suffix in (META, DATA)
    work = partial(check_bundle, promise=promise, alone=alone)
    with map_tasks(work, find_bundles(dataset), jobs) as results:
        for bundle, result in results:
            found.add(result)
            if is_dataset and bundle.scenario is not None:
                if bundle.scenario in seen:
                    found.fail(bundle.folder, f"scenario {bundle.scenario} is stored twice")
                seen.add(bundle.scenario)
            advance(1)
    if is_dataset:
        _note_missing(dataset, seen, found)
    else:
        found.unchecked["completeness: there is no gr-csrd manifest"] += found.recordings
    if not found.recordings and found.passed:
        if not is_dataset:
            raise InputError(f"{dataset}: no SigMF recordings found")
        found.fail(str(dataset), "it holds no scenarios")
    return found
