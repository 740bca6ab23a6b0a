"""Draw test accuracy against fitting time, for our models and aeon's, and print the figures.

    python benches/tradeoff.py docs/tradeoff.png [DATA]

archive.py says where the sets come from. Each model is fitted once on each set, on one thread.
"""

import sys
import time
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from aeon.classification import convolution_based, interval_based
from threadpoolctl import threadpool_limits

import tsrust
from archive import load_set
from tables import print_header, print_row, spell_seconds

# Those of rocket_accuracy.py's one-channel sets that have under 30,000 training values.
SETS = """
    ArrowHead Beef ECG200 FacesUCR GunPoint ItalyPowerDemand Lightning7 MoteStrain SmoothSubspace
    Trace Wine
"""
SEEDED = {"random_state": 0, "n_jobs": 1}
MODELS = {
    "Rocket": tsrust.RocketClassifier(**SEEDED),
    'Rocket("minirocket")': tsrust.RocketClassifier("minirocket", **SEEDED),
    "DrCIF": tsrust.DrCIFClassifier(**SEEDED),
    "TSF": tsrust.TSFClassifier(**SEEDED),
    "GAK SVM": tsrust.GAKClassifier(n_jobs=1),
    "1-NN, learned window": tsrust.KNNClassifier(window="auto", n_jobs=1),
    "aeon MiniRocket": convolution_based.MiniRocketClassifier(**SEEDED),
    "aeon MultiRocket-Hydra": convolution_based.MultiRocketHydraClassifier(**SEEDED),
    "aeon TSF": interval_based.TimeSeriesForestClassifier(**SEEDED),
}


def measure(model, sets):
    """Return the total time to fit, and the mean accuracy."""
    # aeon compiles at its first use.
    model.fit(*sets[0][:2])
    seconds, accuracies = 0.0, []
    for X, y, X_test, y_test in sets:
        start = time.perf_counter()
        model.fit(X, y)
        seconds += time.perf_counter() - start
        accuracies.append(model.score(X_test, y_test))
    return seconds, np.mean(accuracies)


def draw(points, n_sets, picture):
    figure, ax = plt.subplots(figsize=(7.5, 4.2), layout="constrained")
    for name, point in points.items():
        colour, offset = ("#b3541e", (0, -15)) if name.startswith("aeon") else ("#1b4f7a", (0, 7))
        ax.scatter(*point, color=colour)
        ax.annotate(name, point, offset, textcoords="offset points", ha="center", color=colour)
    ax.set(xscale="log", xlabel=f"seconds to fit {n_sets} archive sets, on one core")
    ax.set_ylabel("mean test accuracy")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.margins(0.18, 0.12)
    ax.spines[["top", "right"]].set_visible(False)
    figure.savefig(picture, dpi=100)


def main(picture, folder=None):
    sets, points = [load_set(name, folder and Path(folder)) for name in SETS.split()], {}
    print_header("Model", "Time to fit", "Accuracy")
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for name, model in MODELS.items():
            points[name] = measure(model, sets)
            print_row(name, spell_seconds(points[name][0]), points[name][1])
    draw(points, len(sets), picture)


if __name__ == "__main__":
    main(*sys.argv[1:])
