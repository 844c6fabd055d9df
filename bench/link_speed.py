"""Times linking, in CPU seconds, on simulated markers and particles, beside trackpy with numba."""

import argparse
import time

import pandas as pd
from harness import heading, row
from link_common import damage, dancer, link_table, particles, share_right

NO_PEER = ("", "")


def time_trackpy(points: pd.DataFrame, reach: float) -> tuple[str, str]:
    import trackpy

    trackpy.quiet()
    unlabelled = points.drop(columns="particle")
    # The first call compiles.
    trackpy.link(unlabelled[unlabelled.frame < 5], reach, memory=3, link_strategy="numba")
    start = time.process_time()
    tracks = trackpy.link(unlabelled, reach, memory=3, link_strategy="numba")
    seconds = time.process_time() - start
    return f"{seconds:.2f}", f"{share_right(points, tracks.assign(status='measured'), False):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--counts", type=int, nargs="*", default=(1000, 4000), help="points a frame")
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    heading("Scene", "Whole run (s)", "Right (%)", "trackpy (s)", "Right (%)")

    def report(name: str, points: pd.DataFrame, labelled: bool, peer: tuple[str, str] = NO_PEER) -> None:
        run = min((link_table(points, labelled) for _ in range(3)), key=lambda run: run.cpu_seconds)
        right = share_right(points, run.tracks, labelled)
        row(name, f"{run.cpu_seconds:.2f}", f"{right:.2f}", *peer)

    markers = damage(dancer(8000, 100, 0), 0)
    report("8,000 frames of 42 markers", markers, True)
    report("the same without `--init`", markers, False)
    for name, brownian, reach in (("diffusing", True, 5), ("gliding", False, 9)):
        for count in arguments.counts:
            points = damage(particles(100, count, brownian, 0), 0)
            peer = NO_PEER if arguments.no_peer or count > 1000 else time_trackpy(points, reach)
            report(f"100 frames of {count:,} {name} points", points, False, peer)


if __name__ == "__main__":
    main()
