"""A tour of DrCIF: what it sees, what a tree does, where it looks, and how many trees it needs.

It writes drcif_*.png to the current folder, and needs matplotlib.
"""

from time import perf_counter

import matplotlib.pyplot as plt
import numpy as np

from tsrust import DrCIFClassifier, TSFClassifier, plot

# Noise, with a slow or a fast ripple of any phase from time point 60 to 100, or with neither.
rng = np.random.default_rng(0)
X, y = rng.standard_normal((240, 128)), np.resize(["none", "slow", "fast"], 240)
for name, period in [("slow", 12), ("fast", 5)]:
    phases = rng.uniform(0, 2 * np.pi, (80, 1))
    X[y == name, 60:100] += 1.3 * np.sin(2 * np.pi * np.arange(40) / period + phases)
X_train, y_train, X_test, y_test = X[:90], y[:90], X[90:], y[90:]

# TSF sees only the mean, deviation and slope of an interval, so it confuses the two ripples.
drcif = DrCIFClassifier(n_estimators=100, random_state=0).fit(X_train, y_train)
tsf = TSFClassifier(n_estimators=100, random_state=0).fit(X_train, y_train)
print(f"accuracy: DrCIF {drcif.score(X_test, y_test):.3f}, TSF {tsf.score(X_test, y_test):.3f}")

# The three views, and the intervals that the first tree drew from each.
views, interval_sets = drcif.representations(X_test), drcif.intervals_[0]
figure, axes = plt.subplots(3, figsize=(8, 7), layout="constrained")
for ax, view, drawn in zip(axes, views, interval_sets, strict=True):
    plot.series(view, y_test, max_per_class=1, ax=ax).set_title(drawn.view)
    print(f"{drawn.view}: {len(drawn.intervals)} intervals x {len(drawn.features)} attributes")
axes[-1].set_xlabel("frequency bin")
figure.savefig("drcif_views.png")


def rebuild(tree):
    """Return one tree's probabilities, from features that are computed out here."""
    parts = [
        drawn.transform(view) for drawn, view in zip(drcif.intervals_[tree], views, strict=True)
    ]
    return drcif.estimators_[tree].predict_proba(np.hstack(parts))


votes = np.array([rebuild(tree) for tree in range(drcif.n_estimators)])
print(f"the first tree alone: {np.mean(drcif.classes_[votes[0].argmax(axis=1)] == y_test):.3f}")
print(
    "the trees' mean is the forest:", np.allclose(votes.mean(axis=0), drcif.predict_proba(X_test))
)

# The importance peaks where the ripples are, though with their random phases the means hide them.
figure, axes = plt.subplots(3, figsize=(9, 10), layout="constrained")
for ax, drawn in zip(axes, interval_sets, strict=True):
    plot.temporal_importance(drcif, X_train, y_train, view=drawn.view, ax=ax)
figure.savefig("drcif_importance.png")

print("trees  accuracy  seconds to fit")
for n_trees in [1, 3, 10, 30, 100]:
    start = perf_counter()
    forest = DrCIFClassifier(n_estimators=n_trees, random_state=0).fit(X_train, y_train)
    seconds = perf_counter() - start
    print(f"{n_trees:>5}{forest.score(X_test, y_test):>10.3f}{seconds:>16.3f}")
