"""Print 1-NN DTW's test errors beside those that the UCR archive publishes, as Markdown.

    python benches/ucr_errors.py DATA

DATA holds expected.csv, with the columns dataset, dtw_full_error, learned_window_percent and
dtw_learned_error, and sets/NAME.npz, with X_train, y_train, X_test and y_test. The exit status is
1 unless every error agrees to four decimals.
"""

import argparse
import csv
import math
from pathlib import Path

import numpy as np

from tsrust import KNNClassifier
from tsrust.preprocessing import Standardize


def compare(data, row):
    """Yield the band, our error and the published one, for each figure that the row has."""
    # The archive standardises each series, and rounds the radius up.
    train, test = (Standardize().fit_transform(data[part]) for part in ["X_train", "X_test"])
    radii = {"dtw_full_error": None}
    if percent := row["learned_window_percent"]:
        radii["dtw_learned_error"] = math.ceil(float(percent) * train.shape[-1] / 100)
    for column, radius in radii.items():
        if row[column]:
            accuracy = (
                KNNClassifier(radius=radius).fit(train, data["y_train"]).score(test, data["y_test"])
            )
            yield "none" if radius is None else radius, 1 - accuracy, float(row[column])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder with expected.csv and sets/")
    folder = parser.parse_args().data
    with open(folder / "expected.csv", newline="") as file:
        rows = [
            row for row in csv.DictReader(file) if row["dtw_full_error"] or row["dtw_learned_error"]
        ]

    print("| Data set | Radius | tsrust | Published |\n| --- | --- | --- | --- |")
    agreements = []
    for row in rows:
        data = np.load(folder / "sets" / f"{row['dataset']}.npz")
        for radius, ours, published in compare(data, row):
            print(f"| {row['dataset']} | {radius} | {ours:.4f} | {published:.4f} |", flush=True)
            agreements.append(f"{ours:.4f}" == f"{published:.4f}")
    print(f"\n{sum(agreements)} of {len(agreements)} errors agree to four decimals.")
    raise SystemExit(not all(agreements))


if __name__ == "__main__":
    main()
