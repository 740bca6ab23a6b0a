"""Print the forests' accuracy tables of docs/benchmarks.md, and the accuracy on each set.

    python benches/accuracy.py

It downloads 22 sets of the UCR and UEA archives, or reads them from the folder DATA, laid out as
archive.py describes. The regressors run beside aeon's, on two sets that aeon installs.
"""

import argparse
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import root_mean_squared_error

import tsrust
from archive import load_set
from tables import print_header, print_row

SEEDS = range(3)
SETS = """
    Adiac ArrowHead BasicMotions Beef Car Computers CricketX ECG200 Epilepsy GunPoint
    ItalyPowerDemand Libras Lightning7 MedicalImages MoteStrain NATOPS OSULeaf SmoothSubspace
    SwedishLeaf Trace Wine Worms
"""


class Comparison(NamedTuple):
    """A forest, and the mean accuracy on all the sets that it must reach to within `noise`."""

    kind: str
    n_trees: int
    seeds: range
    reference: float
    source: str
    noise: float

    @property
    def title(self):
        seeds = f", mean of {len(self.seeds)} seeds" * (len(self.seeds) > 1)
        return f"{self.kind}, {self.n_trees} trees{seeds}"

    def accuracy(self, X, y, X_test, y_test):
        forest = getattr(tsrust, f"{self.kind}Classifier")
        models = (forest(n_estimators=self.n_trees, random_state=seed) for seed in self.seeds)
        return np.mean([model.fit(X, y).score(X_test, y_test) for model in models])


# The published figures are those of the two bake offs that docs/benchmarks.md credits.
COMPARISONS = [
    Comparison("DrCIF", 200, SEEDS, 0.8743, "aeon 1.6.0, one seed", 0.004),
    Comparison("DrCIF", 500, range(3, 4), 0.8795, "published", 0.01),
    Comparison("CIF", 500, range(3, 4), 0.8587, "published", 0.01),
    Comparison("TSF", 500, range(3, 4), 0.8114, "published", 0.01),
]


def mean_accuracies(names, folder):
    """Print a row for each set, and return each comparison's mean."""
    print_header("Data set", *(one.title for one in COMPARISONS))
    table = []
    for name in names:
        data = load_set(name, folder)
        table.append([one.accuracy(*data) for one in COMPARISONS])
        print_row(name, *table[-1])
    return np.mean(table, axis=0)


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
    parser.add_argument("data", type=Path, nargs="?", metavar="DATA", help="a folder of sets")
    parser.add_argument("--sets", nargs="+", help="only the rows of these sets")
    arguments = parser.parse_args()
    means = mean_accuracies(arguments.sets or SETS.split(), arguments.data)
    if arguments.sets:
        return
    print()
    print_header("Forest", "tsrust", "Reference", "Source of the reference")
    pairs = list(zip(COMPARISONS, means, strict=True))
    for one, mean in pairs:
        print_row(one.title, mean, one.reference, one.source)
    print()
    compare_regressors()
    if any(mean < one.reference - one.noise for one, mean in pairs):
        raise SystemExit("A mean accuracy is below its reference by more than noise.")


if __name__ == "__main__":
    main()
