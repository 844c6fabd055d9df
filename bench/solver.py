#!/usr/bin/env python3
"""Measures `rpca-gpu decompose` beside pyrpca and textbook inexact ALM, on the same cores."""

import argparse
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from floors import best_seconds
from harness import VTEST, Bytes, Run, Targets, frames_of, heading, row, run
from numpy.typing import NDArray
from peers import Floats, gram_alm, inexact_alm, pyrpca_alm

FRAMES = 200


def data_matrix(video: Path, first: int, shrink: int) -> Bytes:
    """One gray frame per column."""
    columns = []
    for frame in islice(frames_of(video), first, first + FRAMES):
        gray = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
        columns.append(
            cv2.resize(gray, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA).ravel()
        )
    return np.stack(columns, axis=1).astype(np.uint8)


def decompose(matrix: NDArray[np.generic], folder: Path, accuracy: str, repeats: int = 1) -> Run:
    """The run with the median solving time."""
    np.save(folder / "matrix.npy", matrix)
    runs = [
        run(folder / accuracy, "decompose", folder / "matrix.npy", "--accuracy", accuracy)
        for _ in range(repeats)
    ]
    return sorted(runs, key=lambda one: one.summary["timings"]["solve"])[repeats // 2]


def low_rank_of(result: Run) -> Floats:
    return np.asarray(np.load(result.folder / "low_rank.npy"), np.float64)


def rms(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))


def objective(data: Bytes, low_rank: Floats) -> float:
    nuclear_norm = np.sqrt(np.maximum(np.linalg.eigvalsh(low_rank.T @ low_rank), 0)).sum()
    return float(nuclear_norm + np.abs(data - low_rank).sum() / np.sqrt(len(data)))


def measure_exact(name: str, data: Bytes, folder: Path, targets: Targets) -> float:
    """Returns pyrpca's seconds per entry."""
    ours = decompose(data, folder, "exact", repeats=5)
    peer, gram = (best_seconds(partial(solve, folder / "matrix.npy")) for solve in (pyrpca_alm, gram_alm))
    error = rms(low_rank_of(ours) - inexact_alm(data.astype(np.float64), by_gram=False))
    ratio = peer / ours.seconds
    row(
        name,
        f"{len(data):,}",
        f"{error:.4f}",
        f"{ours.seconds:.2f}",
        f"{ratio:.0f}",
        f"{gram / ours.seconds:.1f}",
    )
    targets.require(gram >= 8 * ours.seconds, f"exact at 8 times the NumPy Gram version on {name}")
    targets.require(error <= 0.01, f"exact within 0.01 levels on {name}")
    targets.require(ratio >= 40, f"exact at 40 times pyrpca on {name}")
    return peer / data.size


def measure_fast(name: str, data: Bytes, peer_per_entry: float, folder: Path, targets: Targets) -> None:
    exact = low_rank_of(decompose(data, folder, "exact"))
    ours = decompose(data, folder, "fast", repeats=3)
    fast = low_rank_of(ours)
    excess = 100 * (objective(data, fast) / objective(data, exact) - 1)
    seconds = ours.summary["timings"]["solve"]
    ratio = peer_per_entry * data.size / seconds
    row(
        name,
        f"{len(data):,}",
        f"+{excess:.2f}%",
        f"{rms(fast - exact):.2f}",
        f"{seconds:.2f}",
        f"{ratio:.0f}",
    )
    targets.require(excess <= 0.25 and rms(fast - exact) <= 1, f"fast within 0.25% and 1 level on {name}")
    targets.require(ratio >= 500, f"fast at 500 times pyrpca on {name}")


def measure_memory(data: Bytes, folder: Path, targets: Targets) -> None:
    heading("Accuracy", "Bytes an entry", "Fixed MiB")
    half = data[: len(data) // 2]
    for accuracy, most in (("exact", 5.0), ("fast", 1.5)):
        small, large = (decompose(matrix, folder, accuracy).peak_bytes for matrix in (half, data))
        per_entry = (large - small) / (data.size - half.size)
        row(accuracy, f"{per_entry:.2f}", f"{(large - per_entry * data.size) / 2**20:.0f}")
        targets.require(round(per_entry, 1) <= most, f"{accuracy} within {most} bytes an entry")


def measure_recovery(sizes: list[int], folder: Path, targets: Targets) -> None:
    """The experiment of Candes, Li, Ma and Wright."""
    heading("n", "Corrupted", "True rank", "Rank found", "Relative error of L", "Seconds")
    random = np.random.default_rng(1)
    for n in sizes:
        for share in (0.05, 0.1):
            rank = n // 20
            truth = random.normal(size=(n, rank)) @ random.normal(size=(rank, n)) / n
            outliers = random.choice([-1.0, 0.0, 1.0], (n, n), p=[share / 2, 1 - share, share / 2])
            ours = decompose(truth + outliers, folder, "exact")
            error = rms(low_rank_of(ours) - truth) / rms(truth)
            row(n, f"{share:.0%}", rank, ours.summary["rank"], f"{error:.1e}", f"{ours.seconds:.1f}")
            targets.require(
                ours.summary["rank"] == rank and error < 1e-5, f"recovery at n = {n}, {share:.0%}"
            )


def main() -> None:
    parts = ["video", "memory", "recovery"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="*", type=Path, help="more clips, of at least 1,100 frames")
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    arguments = parser.parse_args()
    # The peer takes minutes at full size, and as long per entry, so it gets a smaller picture.
    clips = [(VTEST, 0, 4)] + [(video, 900, 2) for video in arguments.videos]
    targets = Targets()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if "video" in arguments.only:
            heading("Clip", "Pixels", "RMS error of L", "Command, s", "Times pyrpca", "Times NumPy Gram")
            peers = [measure_exact(clip[0].stem, data_matrix(*clip), folder, targets) for clip in clips]
            heading("Clip", "Pixels", "Objective", "RMS error of L", "Solve, s", "Ratio per entry")
            for (video, first, _), peer in zip(clips, peers, strict=True):
                measure_fast(video.stem, data_matrix(video, first, 1), peer, folder, targets)
        if "memory" in arguments.only:
            measure_memory(data_matrix(VTEST, 0, 1), folder, targets)
        if "recovery" in arguments.only:
            measure_recovery([500, 1000, 2000], folder, targets)
    targets.finish()


if __name__ == "__main__":
    main()
