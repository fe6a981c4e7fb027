"""Samples that `csrd coco` transforms per CPU-second, and its peak memory.

Start-up is taken out by converting a dataset and ten times as much, and subtracting.
Usage: convert.py DATASET [YARDSTICK], where YARDSTICK is a script that prints its own rate as JSON.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from costs import run_measured

from csrd.recording.discovery import find_frames
from csrd.recording.reader import open_recording

COPIES = 10
CASES = {
    "native, FFT 512, hop 256": ["--size", "native", "--fft", "512", "--hop", "256"],
    "native, paper": ["--size", "native", "--stft", "paper"],
    "default": [],
}


def convert(dataset: Path, copies: int, options: list[str]) -> tuple[float, float]:
    """CPU seconds and the peak megabytes of any one process."""
    with tempfile.TemporaryDirectory() as folder:
        links = Path(folder, "in")
        links.mkdir()
        for copy in range(copies):
            (links / str(copy)).symlink_to(dataset.resolve())
        usage = run_measured(["csrd", "coco", str(links), "-o", f"{folder}/out", "-j1", *options])
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    dataset, yardstick = Path(sys.argv[1]), sys.argv[2:]
    samples = sum(open_recording(frame.antennas[0]).sample_count for frame in find_frames(dataset))
    for name, options in CASES.items():
        (small_s, small_mb), (large_s, large_mb) = (
            convert(dataset, n, options) for n in (1, COPIES)
        )
        rate = (COPIES - 1) * samples / (large_s - small_s)
        line = f"{name}: {rate / 1e6:.1f} M samples/s, {small_mb:.0f} then {large_mb:.0f} MB"
        if yardstick:
            theirs = json.loads(subprocess.check_output([sys.executable, *yardstick]))
            line += f", {rate / theirs['samples_per_cpu_s']:.2f} of the yardstick"
        print(line, flush=True)


if __name__ == "__main__":
    main()
