"""Print the test accuracy of GAKClassifier() beside an untuned machine and a full grid search.

    python benches/gak_accuracy.py [DATA] [--sets NAME ...]

archive.py says where the sets come from. The untuned machine has C = 1 and Cuturi's sigma, on
the series as they are. The grid has 7 sigmas and 6 values of C, on series resampled to their median
length, and scikit-learn's GridSearchCV and SVC search it with 5 folds.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC

from archive import load_set
from tables import print_header, print_row
from tsrust import GAKClassifier, gak_matrix, gak_sigma
from tsrust.preprocessing import Interpolate, Resample

SETS = """
    Adiac AllGestureWiimoteX ArrowHead BasicMotions Beef Car DodgerLoopDay ECG200 Epilepsy
    FacesUCR GesturePebbleZ1 GunPoint Handwriting ItalyPowerDemand JapaneseVowels Libras
    Lightning7 MedicalImages MoteStrain NATOPS OSULeaf PickupGestureWiimoteZ SmoothSubspace
    SwedishLeaf Trace Wine
"""
SIGMA_FACTORS = 2.0 ** np.arange(-4, 3)
COSTS = 10.0 ** np.arange(-1, 5)


def grid_search(X, y, X_test, y_test):
    resample = Resample()
    X, X_test = resample.fit_transform(X), resample.transform(X_test)
    folds = StratifiedKFold(min(5, max(np.unique_counts(y).counts)), shuffle=True, random_state=0)
    svc = SVC(kernel="precomputed", max_iter=1_000_000)
    # Some classes have fewer cases than there are folds, and some settings do not converge.
    with warnings.catch_warnings(action="ignore"):
        searches = {
            sigma: GridSearchCV(svc, {"C": COSTS}, cv=folds).fit(gak_matrix(X, sigma=sigma), y)
            for sigma in gak_sigma(X) * SIGMA_FACTORS
        }
    sigma = max(searches, key=lambda sigma: searches[sigma].best_score_)
    return searches[sigma].score(gak_matrix(X_test, X, sigma=sigma), y_test)


def accuracies(X, y, X_test, y_test):
    X, X_test = (Interpolate().transform(list(part)) for part in (X, X_test))
    models = [GAKClassifier(1, sigma=gak_sigma(X), resample=False), GAKClassifier()]
    untuned, default = (model.fit(X, y).score(X_test, y_test) for model in models)
    return untuned, grid_search(X, y, X_test, y_test), default


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path, nargs="?", help="a folder of sets")
    parser.add_argument("--sets", nargs="+", help="only these sets")
    arguments = parser.parse_args()
    print_header("Data set", "Untuned", "Full grid", "Default")
    table = []
    for name in arguments.sets or SETS.split():
        table.append(accuracies(*load_set(name, arguments.data)))
        print_row(name, *table[-1])
    print_row("**Mean**", *np.mean(table, axis=0))
    if np.mean([grid - default for _, grid, default in table]) > 0.01:
        raise SystemExit("The default is below the full grid by more than noise.")


if __name__ == "__main__":
    main()
