"""What a map adds in the simulated town, as the table of docs/lanes.md."""

import tempfile
from itertools import product
from pathlib import Path

import numpy as np

import lanefix

SEEDS = (4, 5, 6)
SENSORS = {"Receiver alone": ("gnss",), "With odometry": ("gnss", "odometry")}


def figures(folder, logs, mode):
    inputs = [folder / "logs" / f"{log}.csv" for log in logs]
    alone, helped = (
        lanefix.evaluate(lanefix.locate(inputs, mode, map=roads, rate=10).table, folder / "truth.csv")
        for roads in (None, folder / "roads.osm")
    )
    lanes = helped.lanes
    shares = lanes.given_percent, lanes.right_percent, lanes.stated_percent, lanes.calibration_error_percent
    return alone.rmse_m, helped.rmse_m, alone.inside_95_percent, helped.inside_95_percent, *shares


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(seed)) for seed in SEEDS]
        for seed, folder in zip(SEEDS, folders, strict=True):
            lanefix.simulate_town(folder, seed=seed)
        print("| Sensors | Mode | RMSE m, no map | With it | Coverage %, no map | With it", end=" ")
        print("| Lane given % | Right % | Claimed % | Gap |")
        for (name, logs), mode in product(SENSORS.items(), ("smooth", "causal")):
            means = np.mean([figures(folder, logs, mode) for folder in folders], axis=0)
            cells = [f"{metres:.2f}" for metres in means[:2]] + [f"{share:.1f}" for share in means[2:]]
            print("|", " | ".join([name, mode, *cells]), "|")


if __name__ == "__main__":
    main()
