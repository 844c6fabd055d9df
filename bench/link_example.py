"""Writes the simulated input of configs/link.yaml."""

from pathlib import Path

from link_common import damage, dancer


def main() -> None:
    folder = Path(__file__).resolve().parents[1] / "configs/link"
    names = [f"{segment}{number}" for segment in ("upper_arm", "forearm") for number in (1, 2, 3)]
    points = damage(dancer(120, 30, 0)[30:, 9:15], 0).round(1)
    points.drop(columns="particle").to_csv(folder / "simulated_points.csv", index=False)
    labelled = points[points.frame == 0].sort_values("particle").assign(particle=names)
    labelled.to_csv(folder / "simulated_labels.csv", index=False)


if __name__ == "__main__":
    main()
