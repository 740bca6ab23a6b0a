"""Print RocketClassifier's test accuracy beside the published figures, as Markdown.

    python benches/rocket_accuracy.py [DATA]

archive.py says where the sets come from. The regressor runs on two sets that aeon installs.
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.metrics import log_loss, root_mean_squared_error

import tsrust
from archive import load_set
from tables import print_header, print_row

SEEDS = range(3)
ONE_CHANNEL = """
    ACSF1 Adiac ArrowHead Beef Car Computers CricketX ECG200 FacesUCR GunPoint ItalyPowerDemand
    Lightning7 MedicalImages MoteStrain OSULeaf PhalangesOutlinesCorrect PigCVP SmoothSubspace
    SwedishLeaf Trace Wine Worms
"""
MANY_CHANNELS = "BasicMotions Epilepsy Handwriting Libras NATOPS PenDigits"
# The means over those sets of the accuracies that tsml-eval publishes.
PUBLISHED = {
    ONE_CHANNEL: "HIVE-COTE 2 0.8933, MultiRocket-Hydra 0.8903, MiniRocket 0.8856, DrCIF 0.8577",
    MANY_CHANNELS: "HIVE-COTE 2 0.8925, DrCIF 0.8399",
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


def compare_with_published(folder):
    def figures(name):
        return name, accuracy_and_log_loss(tsrust.RocketClassifier, load_set(name, folder))

    for names, published in PUBLISHED.items():
        print_table(["Accuracy", "Log loss"], map(figures, names.split()))
        print(f"Published: {published}\n")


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


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path, nargs="?", help="a folder of sets")
    folder = parser.parse_args().data
    compare_with_published(folder)
    compare_on_unequal_lengths(folder)
    compare_regressors()


if __name__ == "__main__":
    main()
