"""Print the forests' test accuracy beside aeon's and the published figures, as Markdown.

    python benches/accuracy.py DATA

DATA holds expected.csv, with the columns dataset, aeon_drcif, published_drcif, published_cif and
published_tsf, and the sets that archive.py describes. The regressors run
beside aeon's, on two sets that aeon installs.
"""

import argparse
import csv
import warnings
from pathlib import Path

import numpy as np
from sklearn.metrics import root_mean_squared_error

import tsrust
from archive import load_set
from tables import print_header, print_row

SEEDS = range(3)

# A title, the forest, its trees, its seeds, the column to match, and the shortfall that is noise.
COMPARISONS = [
    ("DrCIF, 200 trees", tsrust.DrCIFClassifier, 200, SEEDS, "aeon_drcif", 0.004),
    ("DrCIF, 500 trees", tsrust.DrCIFClassifier, 500, [3], "published_drcif", 0.01),
    ("CIF, 500 trees", tsrust.CIFClassifier, 500, [3], "published_cif", 0.01),
    ("TSF, 500 trees", tsrust.TSFClassifier, 500, [3], "published_tsf", 0.01),
]


def accuracy(forest, n_trees, seeds, data):
    models = (forest(n_estimators=n_trees, random_state=seed) for seed in seeds)
    return np.mean([model.fit(*data[:2]).score(*data[2:]) for model in models])


def compare_classifiers(folder, names):
    """Print the table, and return whether every mean keeps up with its reference."""
    with open(folder / "expected.csv", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["aeon_drcif"]]
    print_header("Data set", *(t for title, *_, column, _ in COMPARISONS for t in (title, column)))
    table = []
    for row in rows:
        if not names or row["dataset"] in names:
            data = load_set(row["dataset"], folder)
            pairs = [(accuracy(*run, data), float(row[key])) for _, *run, key, _ in COMPARISONS]
            print_row(row["dataset"], *np.ravel(pairs))
            table.append(pairs)
    means = np.mean(table, axis=0)
    print_row("**Mean**", *means.ravel())
    return all(means[:, 0] >= means[:, 1] - [noise for *_, noise in COMPARISONS])


def compare_regressors():
    from aeon import datasets
    from aeon.regression import interval_based as aeon

    pairs = [
        (tsrust.DrCIFRegressor, aeon.DrCIFRegressor),
        (tsrust.CIFRegressor, aeon.CanonicalIntervalForestRegressor),
        (tsrust.TSFRegressor, aeon.TimeSeriesForestRegressor),
    ]
    print_header("Data set", "Regressor", "RMSE", "aeon's RMSE")
    for name, load in [
        ("Covid3Month", datasets.load_covid_3month),
        ("CardanoSentiment", datasets.load_cardano_sentiment),
    ]:
        train, (X, y) = load(split="train"), load(split="test")
        for ours, theirs in pairs:
            models = [*(ours(random_state=seed) for seed in SEEDS), theirs(random_state=0)]
            with warnings.catch_warnings(action="ignore"):
                errors = [root_mean_squared_error(y, m.fit(*train).predict(X)) for m in models]
            print_row(name, ours.__name__, np.mean(errors[:-1]), errors[-1])


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder with expected.csv and sets/")
    parser.add_argument("--sets", nargs="+", help="only these sets, and no regressors")
    arguments = parser.parse_args()
    keeps_up = compare_classifiers(arguments.data, arguments.sets)
    if not arguments.sets:
        print()
        compare_regressors()
    if not keeps_up:
        raise SystemExit("A mean accuracy is below its reference by more than noise.")


if __name__ == "__main__":
    main()
