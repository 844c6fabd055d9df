"""Labels damaged marker recordings, and prints the share of visible markers labelled right."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from harness import heading, row
from link_common import Array, damage, dancer, link_table, share_right, table_of


def read_trc(path: Path) -> Array:
    rows = [line.split()[2:] for line in path.read_text().splitlines()[5:] if line.strip()]
    return np.array(rows, float).reshape(len(rows), -1, 3)


def gap_error(truth: Array, tracks: pd.DataFrame) -> float:
    """The median distance of a predicted point from the true one."""
    both = tracks[tracks.status == "predicted"].merge(table_of(truth), on=["frame", "particle"])
    return float(np.median(np.sqrt(sum((both[f"{axis}_x"] - both[f"{axis}_y"]) ** 2 for axis in "xyz"))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recordings", nargs="*", type=Path, help="labelled TRC files without gaps")
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 10), metavar=("FIRST", "END"))
    parser.add_argument("--ghosts", choices=("box", "near"), default="box")
    parser.add_argument("--scale", type=float, default=1, help="a change of unit, such as 0.001")
    arguments = parser.parse_args()
    recordings = {path.stem: read_trc(path) for path in arguments.recordings}
    recordings["simulated dancer, 60 Hz"] = dancer(600, 60, arguments.seeds[0])

    heading("Recording", "Rate", "Hungarian", "Greedy", "Without `--init`", "Gap error")
    for name, recording in recordings.items():
        for rate, stride in (("full", 1), ("half", 2)):
            truth = recording[::stride] * arguments.scale
            shares, errors = [], []
            for seed in range(*arguments.seeds):
                points = damage(truth, seed, arguments.ghosts)
                hungarian = link_table(points, True).tracks
                greedy = link_table(points, True, "--assignment", "greedy").tracks
                runs = ((hungarian, True), (greedy, True), (link_table(points, False).tracks, False))
                shares.append([share_right(points, *run) for run in runs])
                errors.append(gap_error(truth, hungarian))
            cells = [f"{column.mean():.2f} ({column.min():.2f})" for column in np.array(shares).T]
            row(name, rate, *cells, f"{np.mean(errors):.2g}")


if __name__ == "__main__":
    main()
