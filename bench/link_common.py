"""What the linking benchmarks share: simulated scenes, damage to recordings, and a scored run."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from harness import run
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[np.float64]


@dataclass
class Linking:
    tracks: pd.DataFrame
    # With start-up, reading and writing.
    cpu_seconds: float


def table_of(truth: Array) -> pd.DataFrame:
    """Turns (frames, markers, axes) into rows of frame, particle and coordinates."""
    frames, markers, axes = truth.shape
    table = pd.DataFrame(truth.reshape(-1, axes).round(6), columns=list("xyz"[:axes]))
    table.insert(0, "particle", np.tile(np.arange(markers), frames))
    table.insert(0, "frame", np.repeat(np.arange(frames), markers))
    return table


def damage(truth: Array, seed: int, ghosts: str = "box") -> pd.DataFrame:
    """Hides 5% of the points in runs of 3 to 17 frames, adds about one ghost a frame, and shuffles the rows.

    Frame 0 stays whole. Ghosts have the particle -1. They lie anywhere in the frame's bounding box, or, with
    `near`, a few hundredths of its diagonal from a marker.
    """
    random = np.random.default_rng(seed)
    frames, markers, axes = truth.shape
    hidden = np.zeros((frames, markers), bool)
    for _ in range(round(0.0052 * hidden.size)):
        first = random.integers(1, frames)
        hidden[first : first + random.integers(3, 18), random.integers(markers)] = True
    when = np.repeat(np.arange(1, frames), random.poisson(1, frames - 1))
    low, high = truth.min(1)[when], truth.max(1)[when]
    where = random.uniform(low, high)
    if ghosts == "near":
        spread = 0.03 * np.linalg.norm(high - low, axis=1, keepdims=True)
        where = truth[when, random.integers(markers, size=len(when))] + random.normal(0, spread, where.shape)
    extra = pd.DataFrame(where.round(6), columns=list("xyz"[:axes])).assign(frame=when, particle=-1)
    rows = pd.concat([table_of(truth)[~hidden.ravel()], extra]).sample(frac=1, random_state=seed)
    return rows.sort_values("frame", kind="stable")


def link_table(points: pd.DataFrame, labelled: bool, *options: str) -> Linking:
    with tempfile.TemporaryDirectory() as folder:
        points.drop(columns="particle").to_csv(Path(folder, "points.csv"), index=False)
        if labelled:
            points[points.frame == 0].to_csv(Path(folder, "init.csv"), index=False)
            options += ("--init", str(Path(folder, "init.csv")))
        result = run(Path(folder, "out"), "link", Path(folder, "points.csv"), *options)
        return Linking(pd.read_csv(result.folder / "tracks.csv"), result.cpu_seconds)


def share_right(points: pd.DataFrame, tracks: pd.DataFrame, labelled: bool) -> float:
    """The percentage of true points in their own track. Unlabelled, that is the one with most of them."""
    real = points[points.particle >= 0]
    found = real.merge(tracks[tracks.status == "measured"], on=["frame", "x", "y"], suffixes=("", "_found"))
    if labelled:
        return 100 * float((found.particle == found.particle_found).sum()) / len(real)
    counts = found.value_counts(["particle", "particle_found"]).reset_index(name="points")
    return (
        100
        * float(counts.drop_duplicates("particle").drop_duplicates("particle_found").points.sum())
        / len(real)
    )


def wander(random: np.random.Generator, frames: int, count: int, period: float) -> Array:
    """Smooth signals with a standard deviation of about 1, and no exact period."""
    rates = 2 * np.pi / period * random.uniform(0.3, 1.5, (4, count))
    phases = np.arange(frames)[:, None, None] * rates + random.uniform(0, 2 * np.pi, rates.shape)
    signals: Array = np.sin(phases).sum(1) / np.sqrt(2)
    return signals


def around(random: np.random.Generator, axis: Array) -> Array:
    """Three offsets to the skin of a limb, which keep markers from overlapping."""
    offsets = np.cross(axis, random.normal(size=(3, 3)))
    skin: Array = 45 * offsets / np.linalg.norm(offsets, axis=1, keepdims=True)
    return skin


def dancer(frames: int, rate: float, seed: int) -> Array:
    """A simulated body in mm: 14 jointed segments with 3 markers each. It stands still for a second."""
    random = np.random.default_rng(seed)
    effort = np.clip(np.arange(frames) / rate - 1, 0, 1)[:, None]
    effort = effort**2 * (3 - 2 * effort)
    parents = [-1, 0, 1, 1, 3, 1, 5, 0, 7, 8, 0, 10, 11, 1]
    lengths = [(0, 0, 150), (0, 0, 350), (0, 0, 250), (420, 0, 0), (300, 0, 0), (-420, 0, 0), (-300, 0, 0)]
    lengths += [
        (150, 0, -550),
        (0, 0, -420),
        (0, 200, -40),
        (-150, 0, -550),
        (0, 0, -420),
        (0, 200, -40),
        (0, -250, 0),
    ]
    ends: list[Array] = []
    turns: list[Rotation] = []
    markers = []
    for parent, length in zip(parents, np.array(lengths, float), strict=True):
        turn = Rotation.from_rotvec(0.35 * effort * wander(random, frames, 3, 1.5 * rate))
        start = ends[parent] if parent >= 0 else 500 * effort * wander(random, frames, 3, 6 * rate)
        turns.append(turns[parent] * turn if parent >= 0 else turn)
        ends.append(start + turns[-1].apply(length))
        for along, aside in zip((0.3, 0.6, 0.9), around(random, length), strict=True):
            skin = 2 * effort * wander(random, frames, 3, 0.7 * rate)
            markers.append(start + turns[-1].apply(along * length + aside + skin))
    body: Array = np.stack(markers, 1) + random.normal(0, 0.4, (frames, 42, 3))
    return body


def particles(frames: int, count: int, brownian: bool, seed: int) -> Array:
    """Simulated points, one for each 32 x 32 pixels, that diffuse by 1 px a frame or glide by about 3."""
    random = np.random.default_rng(seed)
    steps = random.normal(0, 1, (frames, count, 2))
    if not brownian:
        steps = 2 * wander(random, frames, 2 * count, 60).reshape(steps.shape)
    start = random.uniform(0, 32 * np.sqrt(count), (count, 2))
    paths: Array = start + steps.cumsum(0) + random.normal(0, 0.1, steps.shape)
    return paths
