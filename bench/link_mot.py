"""Links MOTChallenge detections, and scores them with py-motmetrics at an overlap of 0.5."""

import argparse
import tempfile
from pathlib import Path

import motmetrics
import numpy as np
from harness import heading, row, run
from link_common import Array, wander


def overlap_costs(truth: Array, found: Array) -> Array:
    """motmetrics' own iou_matrix does not run under NumPy 2."""
    costs: Array = 1 - motmetrics.distances.boxiou(truth[:, None], found[None])
    return np.where(costs > 0.5, np.nan, costs)


def score(sequence: Path, assignment: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        run(Path(folder), "link", sequence / "det.txt", "--format", "mot", "--assignment", assignment)
        found = np.loadtxt(Path(folder, "tracks.txt"), delimiter=",", ndmin=2)
    truth = np.loadtxt(sequence / "gt.txt", delimiter=",")
    truth = truth[truth[:, 6] >= 1]
    events = motmetrics.MOTAccumulator(auto_id=True)
    for frame in np.union1d(truth[:, 0], found[:, 0]):
        here, ours = truth[truth[:, 0] == frame], found[found[:, 0] == frame]
        events.update(here[:, 1], ours[:, 1], overlap_costs(here[:, 2:6], ours[:, 2:6]))
    names = ["mota", "idf1", "num_false_positives", "num_misses", "num_switches"]
    mota, idf1, *counts = motmetrics.metrics.create().compute(events, metrics=names).iloc[0][names]
    return [f"{100 * mota:.1f}", f"{100 * idf1:.1f}", *(f"{count:.0f}" for count in counts)]


def simulate_street(folder: Path, sway: float, seed: int) -> None:
    """People cross a street, and hide those behind them. The camera sways by about `sway` pixels."""
    random = np.random.default_rng(seed)
    frames, people = 300, 30
    height = random.uniform(70, 260, people)
    speed = height * random.normal(0, 0.02, people)
    x = random.uniform(0, 960, people) + speed * (
        np.arange(frames)[:, None] - random.uniform(0, frames, people)
    )
    x += 0.1 * height * wander(random, frames, people, 120) + sway * wander(random, frames, 1, 40)
    y = 200 - 0.2 * height + sway / 3 * wander(random, frames, 1, 15)
    truth, detections = [], []
    for frame in range(frames):
        boxes = np.stack([x[frame], y[frame], 0.38 * height, height], 1)
        for person in np.flatnonzero((x[frame] > 0) & (x[frame] < 900)):
            truth.append([frame + 1, person + 1, *boxes[person], 1])
            covered = np.abs(x[frame] - x[frame, person]) < 0.2 * height
            if not (covered & (height > height[person])).any() and random.random() > 0.07:
                error = height[person] * 0.025 * random.standard_t(4, 4)
                detections.append([frame + 1, -1, *(boxes[person] + error), 1 - 0.5 * random.random() ** 4])
        for _ in range(random.poisson(0.4)):
            box = boxes[random.integers(people)] * (0, 1, 1, 1) + (
                random.uniform(0, 900),
                random.normal(0, 30),
                0,
                0,
            )
            detections.append([frame + 1, -1, *box, 0.5 + 0.5 * random.random() ** 2])
    np.savetxt(folder / "gt.txt", np.array(truth), "%.6g", ",")
    np.savetxt(folder / "det.txt", np.array(detections)[np.array(detections)[:, 4] > 0], "%.6g", ",")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", nargs="*", type=Path, help="folders with det.txt and gt.txt")
    sequences = parser.parse_args().sequences
    heading("Sequence", "Assignment", "MOTA", "IDF1", "False", "Missed", "Switches")
    for sequence in sequences:
        for assignment in ("hungarian", "greedy"):
            row(sequence.name, assignment, *score(sequence, assignment))
    for camera, sway in (("still", 0), ("swaying", 20)):
        with tempfile.TemporaryDirectory() as folder:
            simulate_street(Path(folder), sway, 0)
            row(f"simulated street, {camera} camera", "hungarian", *score(Path(folder), "hungarian"))


if __name__ == "__main__":
    main()
