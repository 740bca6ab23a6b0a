"""From a long sensor log with gaps to a saved model.

It writes sensor_log.csv, gestures.tsrust and sensor_neighbors.png to the current folder, and needs
pandas and matplotlib.
"""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import tsrust
from tsrust.datasets import from_table, make_gestures
from tsrust.preprocessing import Standardize


def write_log(path):
    """Stand in for a logger at 50 Hz that drops some rows and leaves some cells empty."""
    rng, recordings = np.random.default_rng(0), []
    X, kinds = make_gestures(61, noise=0.8, random_state=0)
    for number, (x, kind) in enumerate(zip(X, kinds, strict=True)):
        x[rng.random(x.shape) < 0.03] = np.nan
        start = pd.Timestamp("2024-05-01 09:00") + pd.Timedelta(minutes=number)
        rows = pd.DataFrame(x.T.round(3), columns=["ax", "ay", "az"])
        rows["time"] = pd.date_range(start, periods=len(rows), freq="20ms")
        rows["recording"], rows["gesture"] = f"{number:03}", ["wave", "circle", "tap", "lift"][kind]
        recordings.append(rows)
    pd.concat(recordings).sample(frac=0.95, random_state=0).to_csv(path, index=False)


write_log("sensor_log.csv")

# The grid puts back the missing rows and cells. Without it, the uneven steps would be an error.
X, y, ids, channels = from_table(
    "sensor_log.csv", id="recording", time="time", label="gesture", sampling="grid"
)
print(f"{len(X)} recordings of {', '.join(channels)}")
# The last one is kept back, as the new recording.
X_train, y_train = X[:-1], y[:-1]

methods = {
    "1-NN DTW": [tsrust.KNNClassifier()],
    "GAK SVM": [tsrust.GAKClassifier()],
    "catch22 + forest": [tsrust.Catch22(), RandomForestClassifier(50, random_state=0)],
    "DrCIF": [tsrust.DrCIFClassifier(n_estimators=50, random_state=0)],
}
for name, steps in methods.items():
    scores = cross_val_score(make_pipeline(Standardize(), *steps), X_train, y_train, cv=3)
    print(f"{name:<18}{scores.mean():.3f} +/- {scores.std():.3f}")

knn = tsrust.KNNClassifier(k=3, window="auto")
tsrust.save(make_pipeline(Standardize(), knn).fit(X_train, y_train), "gestures.tsrust")
print(f"learned window {knn.window_:.2f}, leave-one-out accuracy {max(knn.window_scores_):.3f}")

# Later, in another program:
model, recording = tsrust.load("gestures.tsrust"), X[-1]
print(f"recording {ids[-1]}: predicted {model.predict([recording])[0]}, labelled {y[-1]}")
tsrust.plot.neighbors(model, recording).figure.savefig("sensor_neighbors.png")
