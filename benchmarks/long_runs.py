"""Scaling over two cores, steadiness over a long run, and how quickly a run resumes and stops."""

import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from csrd.recording.contents import in_folders
from csrd.recording.layout import scenario_folder


def start(folder: str, preset: str, count: int, *prefix: str) -> subprocess.Popen:
    command = [*prefix, "csrd", "generate", preset, "-n", str(count), "-o", folder]
    return subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True
    )


def made(folder: str) -> int:
    return sum(map(len, in_folders(Path(folder))))


def scenarios_a_second(cores: str, count: int = 700) -> float:
    """From the first scenario on the disk to the last."""
    with tempfile.TemporaryDirectory() as folder:
        process = start(folder, "csrd2025", count, "taskset", "-c", cores)
        while not (before := made(folder)):
            time.sleep(0.01)
        began = time.monotonic()
        process.wait()
        return (count - before) / (time.monotonic() - began)


def steadiness(count: int = 20_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        process = start(folder, "wideband", count)
        last, began = 0, time.monotonic()
        for share in (0.05, 0.25, 0.5, 0.75, 0.97):
            while (now := made(folder)) < share * count:
                time.sleep(0.2)
            worker = (
                Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()[-1]
            )
            megabytes = int(Path(f"/proc/{worker}/statm").read_text().split()[1]) * 4096 / 1e6
            files = len(list(Path(f"/proc/{worker}/fd").iterdir()))
            rate = (now - last) / (time.monotonic() - began)
            print(
                f"{now:6} scenarios: {rate:4.0f} a second, {megabytes:.0f} MB, {files} open files"
            )
            last, began = now, time.monotonic()
        process.wait()


def resume_and_stop(count: int = 100_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        start(folder, "narrowband", 1).wait()
        for number in range(2, count + 1):  # Resuming reads names only.
            scenario_folder(Path(folder), number).mkdir(parents=True)
        began, process = time.monotonic(), start(folder, "narrowband", 2 * count)
        while not scenario_folder(Path(folder), count + 1).exists():
            time.sleep(0.01)
        print(f"First new scenario after {count:,}: {time.monotonic() - began:.1f} s")
        began = time.monotonic()
        os.killpg(process.pid, signal.SIGINT)
        process.wait()
        print(f"Ctrl-C: {time.monotonic() - began:.2f} s")


if __name__ == "__main__":
    one, two = scenarios_a_second("0"), scenarios_a_second("0,1")
    print(f"One core: {one:.0f} scenarios a second. Two: {two:.0f}, or {two / one:.2f} times")
    steadiness()
    resume_and_stop()
