"""Measures an annotated heatmap dataset against the scenes that it was simulated from."""

import argparse
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.spatial import KDTree

from csrd.heatmap.capture import Capture, find_captures
from csrd.heatmap.geometry import length
from csrd.heatmap.sensing import breathing_rate_hz, track
from csrd.heatmap.simulation.frames import Frames
from csrd.heatmap.simulation.run import true_scene
from csrd.heatmap.twin import load_twins

# The default sounder's resolution cell, in voxels.
CELL = (13, 3, 9)


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def measure_frame(capture, frames, twins, frame):
    time_s, shape = capture.frame_times_s[frame], capture.grid.shape
    meshes = frames.radio.meshes(time_s)
    groups = frames.radio.responses(time_s, meshes)
    labels = {source: capture.labels(frame, source) for source in ("twin", "true", "strongest")}
    for person, twin in twins.items():
        vertices, truth = twin.at(time_s).vertices, meshes[person]
        surface = KDTree(np.vstack([truth.vertices, truth.corners().mean(0)]))
        yield "twin to the true surface, cm", 100 * surface.query(vertices)[0].mean()
        yield "twin to the same vertex, cm", 100 * length(vertices - truth.vertices).mean()
        own = {s: each.where(each.object == person) for s, each in labels.items()}
        parts = {s: each.dense(each.part, shape) for s, each in own.items()}
        thin = {s: parts[s] > 0 for s in ("twin", "true")}
        thick = {s: maximum_filter(mask, CELL) for s, mask in thin.items()}
        yield "IoU", overlap(*thin.values())
        yield "IoU, widened to a cell", overlap(*thick.values())
        both = thin["twin"] & thin["true"]
        if both.any():
            yield "same part where both label", (parts["twin"] == parts["true"])[both].mean()
        lit = own["true"].voxel[own["true"].lit]
        yield "lit voxels: strongest is the body", (parts["strongest"].flat[lit] > 0).mean()
        same = parts["strongest"].flat[lit] == parts["true"].flat[lit]
        yield "lit voxels: strongest is that part", same.mean()
        echo = groups[frames.radio.owners[:, 0] == person].sum(0)
        power = np.abs(frames.beamformer.heatmap(echo)) ** 2
        for source in thin:
            yield f"energy in {source} labels", power[thin[source]].sum() / power.sum()
            yield f"energy in {source} labels, widened", power[thick[source]].sum() / power.sum()


def measure(folder, count):
    capture, scene = Capture(folder), true_scene(folder)
    frames, twins = Frames(scene, capture.grid), load_twins(capture)
    labelled = capture.labelled_frames()
    yield "frames labelled", len(labelled) / len(capture)
    chosen = np.sort(np.random.default_rng(0).choice(labelled, count))
    for frame in chosen:
        yield from measure_frame(capture, frames, twins, frame)
    actor = scene.actors[1]
    if actor.activity in ("walk", "bvh") and len(frames.radio.meshes(0)) == 1:
        pelvis_m = [actor.motion(time_s).pelvis for time_s in capture.frame_times_s[chosen]]
        for miss_m in length((track(capture, chosen) - pelvis_m)[:, :2]):
            yield "track to the pelvis, cm", 100 * miss_m
    if actor.activity == "sleep" and capture.frame_times_s[-1] > 10:
        error = breathing_rate_hz(capture) / actor.vitals.breathing_hz - 1
        yield "breathing rate error, %", 100 * abs(error)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--frames", type=int, default=10, help="drawn from each capture")
    arguments, results = parser.parse_args(), defaultdict(list)
    for folder in find_captures(arguments.folder):
        for name, value in measure(folder, arguments.frames):
            results[name].append(value)
    print(f"{'':36} {'mean':>7} {'median':>7} {'least':>7} {'most':>7}  count")
    for name, values in results.items():
        figures = " ".join(f"{f(values):7.3f}" for f in (np.mean, np.median, min, max))
        print(f"{name:36} {figures} {len(values):6}")


if __name__ == "__main__":
    main()
