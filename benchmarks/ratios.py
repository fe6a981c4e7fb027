"""Runs gr-csrd and baselines back to back, and prints the ratios.

The built-in baseline only draws complex noise with NumPy and writes it. A peer is any command that
prints JSON with `samples_per_cpu_s` in it.
"""

import argparse
import re
import shlex
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial

import numpy as np


def numpy_noise(files: int = 300, samples: int = 200_000) -> float:
    """The second of two runs, since the first also pays for memory that the system gave back."""
    generator = np.random.default_rng(0)
    for _ in range(2):
        with tempfile.TemporaryDirectory() as folder:
            began = time.process_time()
            for number in range(files):
                generator.standard_normal((samples, 2), np.float32).tofile(f"{folder}/{number}")
            rate = files * samples / (time.process_time() - began)
    return rate


def peer(command: str) -> float:
    printed = subprocess.run(
        shlex.split(command), capture_output=True, text=True, check=True
    ).stdout
    return float(re.findall(r'"samples_per_cpu_s": ([\d.e+]+)', printed)[0])


def parser(description: str) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(
        description=f"{description}\n{__doc__}", formatter_class=argparse.RawTextHelpFormatter
    )
    result.add_argument("config")
    result.add_argument("--rounds", type=int, default=3)
    result.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND")
    return result


def compare(measure: Callable[[], float], options: argparse.Namespace) -> None:
    """`measure` returns samples per CPU-second."""
    baselines = {"NumPy noise": numpy_noise}
    for name, _, command in (text.partition("=") for text in options.peer):
        baselines[name] = partial(peer, command)

    ours, theirs = [], {name: [] for name in baselines}
    for _ in range(options.rounds):
        ours.append(measure())
        for name, baseline in baselines.items():
            theirs[name].append(baseline())
    print(f"gr-csrd: {statistics.median(ours) / 1e6:.1f} M samples per CPU-second")
    for name, rates in theirs.items():
        ratios = sorted(own / rate for own, rate in zip(ours, rates, strict=True))
        print(
            f"{name}: {statistics.median(rates) / 1e6:.2f} M; gr-csrd is "
            f"{statistics.median(ratios):.1f} times as fast ({ratios[0]:.1f} to {ratios[-1]:.1f})"
        )
