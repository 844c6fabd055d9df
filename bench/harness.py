"""What the benchmarks share: running the program, reading video and printing tables."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

PROGRAM = Path(__file__).resolve().parent.parent / "build/release/rpca-gpu"
VTEST = Path("/usr/share/doc/opencv-doc/examples/data/vtest.avi")

Bytes = NDArray[np.uint8]


@dataclass
class Run:
    folder: Path
    summary: dict[str, Any]
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def measure(folder: Path, *command: object) -> Run:
    """Times a command that writes its results to `folder`, from start to exit."""
    # A child of this process would inherit its peak memory, so GNU time stands between them.
    words = ["/usr/bin/time", "--format=%U %S %M", *map(str, command)]
    start = time.perf_counter()
    ended = subprocess.run(words, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if ended.returncode != 0:
        sys.exit(ended.stderr)
    summary = json.loads((folder / "summary.json").read_text())
    user, system, kibibytes = ended.stderr.split()[-3:]
    return Run(folder, summary, seconds, float(user) + float(system), 1024 * int(kibibytes))


def run(folder: Path, *arguments: object) -> Run:
    """A job of the program, on the CPU."""
    return measure(folder, PROGRAM, *arguments, "-o", folder, "--device=cpu", "-q", "--overwrite")


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-y", *map(str, arguments)], check=True)


def frames_of(video: Path) -> Iterator[Bytes]:
    """Colour frames of a video file, or of a folder of images."""
    if video.is_dir():
        for image in sorted(video.glob("*.jpg")):
            yield np.asarray(cv2.imread(str(image)), np.uint8)
        return
    capture = cv2.VideoCapture(str(video))
    while (frame := capture.read()[1]) is not None:
        yield np.asarray(frame, np.uint8)


def row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


class Targets:
    """Collects the targets that were missed, and ends the benchmark with status 1 if there are any."""

    def __init__(self) -> None:
        self.missed: list[str] = []

    def require(self, is_met: bool, target: str) -> None:
        if not is_met:
            self.missed.append(target)

    def finish(self) -> None:
        if self.missed:
            sys.exit("\nMissed: " + "; ".join(self.missed))
        print("\nEvery target is met.")
