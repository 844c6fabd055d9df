#!/usr/bin/env python3
"""Measures `rpca-gpu pca` beside scikit-learn on the same cores, and its robust projection on real images."""

import argparse
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from floors import best_seconds
from harness import VTEST, Run, Targets, frames_of, heading, row, run
from numpy.typing import NDArray
from scipy.linalg import subspace_angles
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.decomposition import PCA, IncrementalPCA
from sklearn.preprocessing import StandardScaler

Array = NDArray[Any]
# Solvers whose eigenvalues are all this close count as equally accurate.
ACCURACY = 1e-3


def video_rows(video: Path) -> Array:
    frames = [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in islice(frames_of(video), 222)]
    return np.array(
        [cv2.resize(frame, (360, 240), interpolation=cv2.INTER_AREA).ravel() for frame in frames], np.float32
    )


def power_law_rows() -> tuple[Array, Array]:
    """5,000 x 20,000, whose singular values fall as 1/k to k = 500; and its eigenvalues."""
    random = np.random.default_rng(0)
    left = random.standard_normal((5000, 500))
    left = np.linalg.qr(left - left.mean(0))[0] * 1e4 / np.arange(1, 501)
    right = np.linalg.qr(random.standard_normal((20000, 500)))[0]
    return left.astype(np.float32) @ right.T.astype(np.float32) + 5, (left**2).sum(0) / 4999


def value_error(found: Array, truth: Array) -> float:
    return float(np.abs(found / truth[: len(found)] - 1).max())


def model_of(result: Run) -> dict[str, Array]:
    return dict(np.load(result.folder / "model.npz"))


def fit(folder: Path, *options: object, repeats: int = 1) -> Run:
    runs = [run(folder / "model", "pca", "fit", folder / "rows.npy", *options) for _ in range(repeats)]
    return min(runs, key=lambda one: one.seconds)


def measure_agreement(folder: Path, targets: Targets) -> None:
    heading("Data", "Options", "Eigenvalues, largest relative error", "Subspace, largest angle")
    digits, cancer = load_digits().data, load_breast_cancer().data
    weights = np.random.default_rng(0).integers(0, 4, len(digits))
    np.save(folder / "weights.npy", weights)
    cases: list[tuple[str, Array, Array, list[object]]] = [
        ("digits", digits, digits, []),
        ("digits", digits, digits, ["--method", "randomized"]),
        ("digits, transposed", digits.T, digits.T, []),
        (
            "digits, against repeated rows",
            digits,
            digits.repeat(weights, 0),
            ["--weights", folder / "weights.npy"],
        ),
        ("digits", digits, digits, ["--method", "incremental", "--set", "batch=100"]),
        ("breast cancer", cancer, cancer, []),
        ("breast cancer", cancer, StandardScaler().fit_transform(cancer), ["--standardise"]),
    ]
    for name, rows, equivalent, options in cases:
        np.save(folder / "rows.npy", rows)
        model = model_of(fit(folder, "--components", 64 if "incremental" in options else 20, *options))
        peer = PCA(20, svd_solver="full").fit(equivalent)
        error = value_error(model["variances"][:20], peer.explained_variance_)
        angle = subspace_angles(model["components"][:20].T.astype(float), peer.components_.T).max()
        row(
            name,
            " ".join(str(word) for word in options if not isinstance(word, Path)),
            f"{error:.0e}",
            f"{angle:.0e}",
        )
        targets.require(error < 1e-4 and angle < 1e-3, f"agreement on {name} {options}")


def fastest_peer(rows: Array, modes: int, truth: Array) -> tuple[str, float, float]:
    """The name, seconds and error of scikit-learn's fastest solver that is accurate enough."""
    found = []
    # The full SVD of the larger matrix takes minutes, and its covariance is larger still.
    exact = ["arpack", "full"] if len(rows) < 1000 else ["arpack"]
    randomized: list[dict[str, object]] = [
        {"svd_solver": "randomized", "iterated_power": power} for power in (2, 4, 6, 8, 12, 20)
    ]
    solvers: list[list[dict[str, object]]] = [[{"svd_solver": solver}] for solver in exact]
    for candidates in [randomized, *solvers]:
        for options in candidates:
            peer = PCA(modes, random_state=0, **options)
            seconds = best_seconds(partial(peer.fit, rows))
            if (error := value_error(peer.explained_variance_, truth)) <= ACCURACY:
                seconds = min(seconds, best_seconds(partial(peer.fit, rows)))
                found.append((", ".join(map(str, options.values())), seconds, error))
                break
    return min(found, key=lambda entry: entry[1])


def measure_speed(name: str, rows: Array, truth: Array, modes: int, folder: Path, targets: Targets) -> None:
    np.save(folder / "rows.npy", rows)
    incremental = IncrementalPCA(modes, batch_size=4 * modes)
    seconds = best_seconds(partial(incremental.fit, rows))
    peers = {
        "auto": fastest_peer(rows, modes, truth),
        "incremental": ("IncrementalPCA", seconds, value_error(incremental.explained_variance_, truth)),
    }
    for method, (peer, peer_seconds, peer_error) in peers.items():
        ours = fit(folder, "--components", modes, "--method", method, repeats=3)
        error = value_error(model_of(ours)["variances"], truth)
        solve = ours.summary["timings"]["solve"]
        row(
            name,
            modes,
            method,
            f"{solve:.2f}",
            f"{ours.seconds:.2f}",
            f"{error:.0e}",
            peer,
            f"{peer_seconds:.2f}",
            f"{peer_error:.0e}",
            f"{peer_seconds / solve:.1f}",
        )
        targets.require(peer_seconds >= 2 * solve and error <= max(ACCURACY, peer_error), f"{name}, {method}")


def coverings(images: Array) -> dict[str, Array]:
    _, height, width = images.shape
    y, x = np.mgrid[:height, :width]
    random = np.random.default_rng(0)
    square = (abs(y / height - 0.5) < 0.289) & (abs(x / width - 0.5) < 0.289)
    return {
        "half the pixels white": np.where(random.random(images.shape) < 0.5, 255, images),
        "top third black": np.where(y < height / 3, 0, images),
        "middle third white": np.where(y * 3 // height == 1, 255, images),
        "left third noise": np.where(x < width / 3, random.integers(0, 256, images.shape), images),
        "gray square over the centre": np.where(square, 128, images),
    }


def measure_robustness(source: Path, folder: Path, targets: Targets) -> None:
    images = np.array([cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in frames_of(source)])
    run(folder / "model", "pca", "fit", source)

    def errors(shown: Array, *options: str) -> Array:
        np.save(folder / "shown.npy", shown.astype(np.uint8))
        run(folder / "out", "pca", "apply", folder / "shown.npy", "--model", folder / "model", *options)
        rebuilt = np.load(folder / "out/reconstruction.npy").reshape(images.shape)
        return np.asarray(np.sqrt(((rebuilt - images) ** 2).mean((1, 2))))

    clean = errors(images)
    heading("Covering", "Plain, mean", "Robust, mean", "Robust, worst image")
    for name, shown in coverings(images).items():
        plain, robust = errors(shown) / clean, errors(shown, "--robust") / clean
        row(name, f"{plain.mean():.1f}", f"{robust.mean():.2f}", f"{robust.max():.2f}")
        targets.require(robust.mean() <= 1.2, name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--images", type=Path, help="a folder of JPEG images of one size, for robust projection"
    )
    parser.add_argument("--video", type=Path, default=VTEST)
    parts = ["agreement", "small", "large"]
    parser.add_argument("--parts", nargs="*", choices=parts, default=parts)
    arguments = parser.parse_args()
    targets = Targets()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "agreement" in arguments.parts:
            measure_agreement(folder, targets)
        if arguments.images:
            measure_robustness(arguments.images, folder, targets)
        heading(
            "Data",
            "Modes",
            "Method",
            "Fit, s",
            "Command, s",
            "Error",
            "scikit-learn",
            "Fit, s",
            "Error",
            "Ratio",
        )
        if "small" in arguments.parts:
            rows = video_rows(arguments.video)
            centred = rows - rows.mean(0, np.float64)
            truth = np.linalg.eigvalsh(centred @ centred.T)[::-1] / (len(rows) - 1)
            measure_speed("222 x 86,400", rows, truth, 20, folder, targets)
        if "large" in arguments.parts:
            measure_speed("5,000 x 20,000", *power_law_rows(), 50, folder, targets)
    targets.finish()


if __name__ == "__main__":
    main()
