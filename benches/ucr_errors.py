"""Print 1-NN DTW's test errors beside those that the UCR archive publishes, as Markdown.

    python benches/ucr_errors.py DATA

DATA holds expected.csv, with the columns dataset, dtw_full_error, learned_window_percent and
dtw_learned_error, and the sets that archive.py describes. The exit status is 1
unless every error agrees to four decimals.
"""

import argparse
import csv
import math
from pathlib import Path

from archive import load_set
from tables import print_header, print_row
from tsrust import KNNClassifier
from tsrust.preprocessing import Standardize


def compare(data, row):
    """Yield the band, our error and the published one, for each figure that the row has."""
    # The archive standardises each series, and rounds the radius up.
    train, y_train, test, y_test = data
    train, test = Standardize().transform(train), Standardize().transform(test)
    radii = {"dtw_full_error": None}
    if percent := row["learned_window_percent"]:
        radii["dtw_learned_error"] = math.ceil(float(percent) * train.shape[-1] / 100)
    for column, radius in radii.items():
        if row[column]:
            accuracy = KNNClassifier(radius=radius).fit(train, y_train).score(test, y_test)
            yield "none" if radius is None else radius, 1 - accuracy, float(row[column])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder with expected.csv and sets/")
    folder = parser.parse_args().data
    with open(folder / "expected.csv", newline="") as file:
        rows = [
            row for row in csv.DictReader(file) if row["dtw_full_error"] or row["dtw_learned_error"]
        ]

    print_header("Data set", "Radius", "tsrust", "Published")
    agreements = []
    for row in rows:
        for radius, ours, published in compare(load_set(row["dataset"], folder), row):
            print_row(row["dataset"], radius, ours, published)
            agreements.append(f"{ours:.4f}" == f"{published:.4f}")
    print(f"\n{sum(agreements)} of {len(agreements)} errors agree to four decimals.")
    raise SystemExit(not all(agreements))


if __name__ == "__main__":
    main()
