"""From a folder of continuous logs to a saved model that labels live data.

It writes the folder logs/, activity.tsrust and two pictures to the current folder, and needs pandas
and matplotlib.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold, cross_val_score

import tsrust


def write_logs(folder):
    """Stand in for four people with a sensor at 50 Hz, whose first seconds nobody labelled."""
    folder.mkdir(exist_ok=True)
    rng, hertz = np.random.default_rng(0), {"sit": 0.0, "walk": 1.8, "run": 2.9}
    for person in ["a", "b", "c", "d"]:
        doing = pd.Series(rng.permutation([*hertz] * 2).repeat(rng.integers(300, 500, 6)))
        phase = 2 * np.pi * rng.uniform(0.9, 1.1) * doing.map(hertz).cumsum() / 50
        log = pd.DataFrame(rng.normal(0, 0.3, (len(doing), 3)), columns=["ax", "ay", "az"])
        log["az"] += 9.8 + np.sin(phase)
        log["time"] = pd.date_range("2026-05-01 09:00", periods=len(log), freq="20ms")
        log.assign(activity=doing[100:]).to_csv(folder / f"{person}.csv", index=False)


write_logs(Path("logs"))

recordings, labels, ids = tsrust.datasets.read_logs("logs", time="time", label="activity")
model = tsrust.SlidingWindow(tsrust.RocketClassifier(random_state=0), size="2s")
scores = cross_val_score(model, recordings, labels, groups=ids, cv=GroupKFold(2))
print(f"{scores.mean():.3f} of the time points are right, on people that the model has not met")

# The last person is kept back, as the new recording.
model.fit(recordings[:-1], labels[:-1]).save("activity.tsrust", metadata={"score": scores.mean()})
new, true = recordings[-1], labels[-1]
print(pd.DataFrame(model.segments(new)))
tsrust.plot.segments(model, new, true).figure.savefig("activity_segments.png")

found = tsrust.inspection.importance(model, [new], [true], n_stretches=4, n_draws=60)
print(f"the model relies most on {found.channels[found.by_channel.argmax()]}")
tsrust.plot.importance(found).figure.savefig("activity_importance.png")

# Later, in another program, the data arrives a fifth of a second at a time:
stream, shown = tsrust.load("activity.tsrust").stream(), None
for start in range(0, len(new), 10):
    for window in stream.push(new.iloc[start : start + 10]):
        if window.label != shown:
            print(f"{window.end:%H:%M:%S} {window.label} ({window.probability:.0%})")
            shown = window.label
