"""Writes scenarios as SigMF files."""

import hashlib
import os
from pathlib import Path
from typing import Any, Protocol

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from csrd.recording.bulk import BulkWriter
from csrd.recording.layout import frame_name, recording_name, scenario_name
from csrd.recording.metadata import EXTENSIONS, SIGMF_VERSION, Report, recording_metadata
from csrd.recording.payloads import pack_payloads
from csrd.recording.staging import Staging
from csrd.scenario.plan import Scenario

Samples = NDArray[np.complex64]


class Store(Protocol):
    """Takes recordings one after another, in order of receiver and antenna, counted from 0."""

    def begin(self, plan: Scenario, receiver: int, antenna: int) -> None:
        """Starts a recording."""

    def write(self, samples: Samples) -> None:
        """Takes its next samples, which are valid only during the call."""

    def end(self, report: Report) -> None:
        """Ends it."""


def _to_int16(samples: Samples) -> NDArray[np.int16]:
    scaled = samples.view(np.float32) * np.float32(32768)
    return np.clip(np.rint(scaled, out=scaled), -32768, 32767, out=scaled).astype("<i2")


def _write(path: str, contents: bytes) -> bytes:
    with open(path, "xb") as file:
        file.write(contents)
    return contents


def _write_json(path: str, document: dict[str, Any]) -> bytes:
    return _write(path, msgspec.json.encode(document) + b"\n")


class DatasetWriter:
    """A `Store` that adds scenarios to a dataset's folder. They appear when they are published."""

    def __init__(self, dataset: Path) -> None:
        self._staging = Staging(dataset)
        self._bulk = BulkWriter()
        self._streams: list[dict[str, str]] = []

    def publish(self, numbers: list[int]) -> None:
        """Makes finished scenarios part of the dataset."""
        self._bulk.flush()
        self._staging.publish(numbers)

    def close(self) -> None:
        """Drops whatever was not published."""
        self._bulk.close()
        self._staging.close()

    def begin(self, plan: Scenario, receiver: int, antenna: int) -> None:
        """Opens the recording's data file."""
        self._plan, self._receiver, self._antenna = plan, receiver, antenna
        self._folder = f"{self._staging.folder}/{scenario_name(plan.number)}"
        if receiver == antenna == 0:
            os.mkdir(self._folder)
            self._shared = {}
            if plan.config.recording.payloads:
                packed = pack_payloads(plan)
                _write(f"{self._folder}/{scenario_name(plan.number)}_Payloads.npz", packed)
                self._shared = {"csrd:payloads_xxh3_64": xxhash.xxh3_64_hexdigest(packed)}
        self._name = recording_name(plan.number, receiver + 1, antenna + 1)
        self._bulk.begin(f"{self._folder}/{self._name}.sigmf-data")
        self._hashes: dict[str, Any] = {"csrd:xxh3_64": xxhash.xxh3_64()}
        if plan.config.recording.sha512:
            self._hashes["core:sha512"] = hashlib.sha512()

    def write(self, samples: Samples) -> None:
        """Hashes and writes samples."""
        stored = (
            _to_int16(samples) if self._plan.config.recording.datatype == "ci16_le" else samples
        )
        for digest in self._hashes.values():
            digest.update(stored)
        self._bulk.write(stored.view(np.uint8).data)

    def end(self, report: Report) -> None:
        """Writes the metadata, and after a frame's last antenna its collection."""
        self._bulk.end()
        plan = self._plan
        metadata = recording_metadata(plan, self._receiver, self._antenna, report)
        metadata["global"] |= self._shared | {
            key: digest.hexdigest() for key, digest in self._hashes.items()
        }
        text = _write_json(f"{self._folder}/{self._name}.sigmf-meta", metadata)
        self._streams.append({"name": self._name, "hash": hashlib.sha512(text).hexdigest()})
        if self._antenna + 1 == plan.receivers[self._receiver].antennas:
            collection = {
                "core:version": SIGMF_VERSION,
                "core:extensions": EXTENSIONS,
                "core:streams": self._streams,
            }
            name = frame_name(plan.number, self._receiver + 1)
            _write_json(f"{self._folder}/{name}.sigmf-collection", {"collection": collection})
            self._streams = []
