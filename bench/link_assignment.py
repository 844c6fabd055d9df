"""Checks the Hungarian method's total cost against SciPy's on large random problems."""

import subprocess

import numpy as np
from harness import PROGRAM
from scipy.optimize import linear_sum_assignment


def main() -> None:
    random = np.random.default_rng(0)
    for rows, columns, density in ((500, 500, 1), (300, 800, 1), (800, 300, 1), (2000, 2100, 0.005)):
        # A pair that is gated out costs 0, as no pair does.
        costs = -random.integers(1, 10**6, (rows, columns)) * (random.random((rows, columns)) < density)
        pairs = "".join(f"{row} {column} {costs[row, column]}\n" for row, column in np.argwhere(costs < 0))
        answer = subprocess.check_output(
            PROGRAM.with_name("solve_assignment"), input=f"{rows} {columns}\n{pairs}", text=True
        )
        chosen = [(row, column) for row, column in enumerate(map(int, answer.split())) if column >= 0]
        ours = sum(costs[pair] for pair in chosen)
        theirs = costs[linear_sum_assignment(costs)].sum()
        print(f"{rows} x {columns}, density {density}: {ours}, SciPy {theirs}")
        if ours != theirs or len({column for _, column in chosen}) != len(chosen):
            raise SystemExit("the assignments differ")


if __name__ == "__main__":
    main()
