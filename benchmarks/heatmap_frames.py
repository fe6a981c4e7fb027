"""Times a full-size heatmap frame with its labels, beside its bare matrix products in NumPy."""

import argparse
import os
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

from csrd.heatmap.simulation.config import load_heatmap_config
from csrd.heatmap.simulation.frames import Frames
from csrd.heatmap.simulation.recorder import describe_sounder
from csrd.heatmap.simulation.scene import draw_scene


def milliseconds(work, items):
    start = time.process_time()
    for item in items:
        work(item)
    return 1e3 * (time.process_time() - start) / len(items)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edge", default="0.012", help="of the body's triangles, in metres")
    parser.add_argument("--frames", type=int, default=100)
    arguments = parser.parse_args()
    config = load_heatmap_config("paper", [f"people.edge_m={arguments.edge}"])
    scene, rng = draw_scene(config, 0, 1), np.random.default_rng(0)
    frames = Frames(scene, describe_sounder(config, scene).grid(scene.sounder.tap_rate_hz))
    times_s = 1 + config.sounder.frame_period_s * np.arange(arguments.frames)
    counts = [len(next(frames.radio.moving_paths(t, frames.radio.meshes(t))).gain) for t in times_s]
    print(f"{np.mean(counts):,.0f} moving paths and {len(frames.radio.still_paths.gain):,} still")

    steering, pulses = (rng.random(s, np.float32) + 1j for s in ((64, 10_000), (10_000, 160)))
    bare = milliseconds(lambda _: [steering @ pulses for _ in range(8)], range(10))
    made = milliseconds(lambda time_s: frames.make(time_s, rng), times_s)
    responses = frames.make(times_s[-1], rng).responses
    formed = milliseconds(lambda _: frames.beamformer.heatmap(responses), range(10))
    print(f"eight bare products at 10,000 paths: {bare:.0f} ms")
    print(f"a frame with labels: {made:.0f} ms, {made / bare:.2f} times those")
    print(f"with its heatmap too: {made + formed:.0f} ms, {(made + formed) / bare:.2f} times")


if __name__ == "__main__":
    main()
