"""Print RocketClassifier's test accuracy beside the published figures, as Markdown.

    python benches/rocket_accuracy.py DATA
    python benches/rocket_accuracy.py DATA --json POINTS.json

DATA holds the sets that archive.py describes, and published.csv, with the columns dataset, drcif,
minirocket, mr_hydra and hc2. The regressor runs on two sets that aeon installs. With --json,
several models are instead fitted once on each published set, on one thread, and their accuracy and
fit time are written to a file.
"""

import argparse
import csv
import json
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.metrics import log_loss, root_mean_squared_error
from threadpoolctl import threadpool_limits

import tsrust
from archive import load_set
from tables import print_header, print_row

SEEDS = range(3)
PUBLISHED = {
    "drcif": "DrCIF",
    "minirocket": "MiniRocket",
    "mr_hydra": "MultiRocket-Hydra",
    "hc2": "HIVE-COTE 2",
}
UNEQUAL = [
    "AllGestureWiimoteX",
    "GesturePebbleZ1",
    "JapaneseVowels",
    "PickupGestureWiimoteZ",
    "PLAID",
]
REGRESSION = ["Covid3Month", "CardanoSentiment"]


def accuracy_and_log_loss(kind, data, seeds=SEEDS):
    X, y, X_test, y_test = data
    figures = []
    for model in (kind(random_state=seed).fit(X, y) for seed in seeds):
        probabilities = model.predict_proba(X_test)
        accuracy = np.mean(model.classes_[probabilities.argmax(axis=1)] == y_test)
        figures.append([accuracy, log_loss(y_test, probabilities, labels=model.classes_)])
    return np.mean(figures, axis=0)


def print_table(titles, rows):
    print_header("Data set", *titles)
    table = []
    for name, figures in rows:
        print_row(name, *figures)
        table.append(figures)
    print_row("**Mean**", *np.mean(table, axis=0))
    print()


def compare_with_published(folder, rows):
    # Only DrCIF and HIVE-COTE 2 have published figures for the sets with many channels.
    for has_all in (True, False):
        chosen = [row for row in rows if all(row[key] for key in PUBLISHED) == has_all]
        keys = [key for key in PUBLISHED if chosen and chosen[0][key]]

        def figures(row, keys=keys):
            data = load_set(row["dataset"], folder)
            accuracy, loss = accuracy_and_log_loss(tsrust.RocketClassifier, data)
            return row["dataset"], [accuracy, *(float(row[key]) for key in keys), loss]

        if chosen:
            print_table(["Rocket", *map(PUBLISHED.get, keys), "Log loss"], map(figures, chosen))


def compare_on_unequal_lengths(folder):
    def figures(name):
        data = load_set(name, folder)
        rocket = accuracy_and_log_loss(tsrust.RocketClassifier, data)
        forest = accuracy_and_log_loss(tsrust.DrCIFClassifier, data, seeds=[0])
        nearest = tsrust.KNNClassifier().fit(*data[:2]).score(*data[2:])
        return name, [rocket[0], forest[0], nearest, rocket[1], forest[1]]

    titles = ["Rocket", "DrCIF", "1-NN DTW", "Rocket's log loss", "DrCIF's log loss"]
    print_table(titles, map(figures, UNEQUAL))


def compare_regressors():
    print_header("Data set", "Rocket's RMSE", "DrCIF's RMSE", "The training mean's RMSE")
    for name in REGRESSION:
        X, y, X_test, y_test = load_set(name)
        models = [tsrust.RocketRegressor(random_state=seed) for seed in SEEDS]
        models += [tsrust.DrCIFRegressor(random_state=0), DummyRegressor()]
        errors = [root_mean_squared_error(y_test, m.fit(X, y).predict(X_test)) for m in models]
        print_row(name, np.mean(errors[:-2]), *errors[-2:])


def timed_points(folder, names):
    from aeon.classification.convolution_based import MiniRocketClassifier

    options = {"random_state": 0, "n_jobs": 1}
    models = {
        "RocketClassifier": tsrust.RocketClassifier(**options),
        'RocketClassifier("minirocket")': tsrust.RocketClassifier("minirocket", **options),
        "DrCIFClassifier": tsrust.DrCIFClassifier(**options),
        "aeon's MiniRocketClassifier": MiniRocketClassifier(**options),
    }
    for name in names:
        X, y, X_test, y_test = load_set(name, folder)
        for title, model in models.items():
            point = {"dataset": name, "n_channels": X.shape[1], "model": title}
            try:
                # aeon compiles at its first use.
                model.fit(X[:4], np.arange(4) % 2)
            except ValueError as error:
                yield point | {"error": str(error)}
                continue
            start = time.perf_counter()
            model.fit(X, y)
            seconds = time.perf_counter() - start
            yield point | {"fit_seconds": seconds, "accuracy": model.score(X_test, y_test)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder with published.csv and sets/")
    parser.add_argument("--sets", nargs="+", help="only these published sets")
    parser.add_argument("--json", type=Path, help="write accuracies and fit times here")
    arguments = parser.parse_args()
    with open(arguments.data / "published.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    rows = [row for row in rows if not arguments.sets or row["dataset"] in arguments.sets]
    if arguments.json:
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            points = list(timed_points(arguments.data, [row["dataset"] for row in rows]))
        arguments.json.write_text(json.dumps(points, indent=1))
        return
    compare_with_published(arguments.data, rows)
    if not arguments.sets:
        compare_on_unequal_lengths(arguments.data)
        compare_regressors()


if __name__ == "__main__":
    main()
