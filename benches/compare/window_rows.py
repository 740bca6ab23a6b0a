"""`SlidingWindow` beside its own classifier, which is handed the windows already cut."""

import numpy as np
from harness import ByAccuracy, Job, Row
from numpy.lib.stride_tricks import sliding_window_view


def _fitted(classifier, x, y, size, form, n_jobs=1):
    import tsrust

    options = {} if classifier == "KNN" else {"random_state": 0}
    kind = getattr(tsrust, f"{classifier}Classifier")
    model = tsrust.SlidingWindow(kind(n_jobs=n_jobs, **options), size=size)
    return model.fit([_in_form(x[:, : 60 * size], form)], [y[: 60 * size]])


def _cut(model, x):
    views = sliding_window_view(x, model.size_, axis=1)[:, :: model.step_]
    return np.ascontiguousarray(views.transpose(1, 0, 2))


def _in_form(x, form):
    if form == "array":
        return x
    import pandas as pd

    return pd.DataFrame(x.T, pd.date_range("2026", periods=x.shape[1], freq="20ms")).add_prefix("c")


class Predict(ByAccuracy):
    def tsrust(classifier, x, y, size, form="frame", n_recordings=1, n_jobs=1):
        model = _fitted(classifier, x, y, size, form, n_jobs)
        recordings = [_in_form(part, form) for part in np.split(x, n_recordings, axis=1)]
        return lambda: model.predict(recordings)

    def classifier(classifier, x, y, size, form="frame", n_recordings=1):
        model = _fitted(classifier, x, y, size, form)
        windows = np.concatenate([_cut(model, part) for part in np.split(x, n_recordings, axis=1)])
        return lambda: model.classifier_.predict(windows)

    def answer(library, result, y, size, n_recordings=1, **_):
        """Tell whether the middle of each window is right, where the window has one label."""
        middles = np.arange(size // 2, len(y) // n_recordings - size // 2 + 1, size // 4)
        predicted = np.stack(list(result))[:, middles] if library == "tsrust" else result
        labels = y.reshape(n_recordings, -1)
        first, last = labels[:, middles - size // 2], labels[:, middles + size // 2 - 1]
        return (predicted.reshape(first.shape) == first)[first == last]


class Push(Job):
    """A hundred chunks, each of which completes one window."""

    def tsrust(classifier, x, y, size, form):
        model = _fitted(classifier, x, y, size, form)
        data, ends = _in_form(x, form), range(size, size + 100 * model.step_, model.step_)
        bounds = zip([0, *ends], ends, strict=False)
        chunks = [data[:, a:b] if form == "array" else data.iloc[a:b] for a, b in bounds]

        def run():
            stream = model.stream()
            return [stream.push(chunk)[0].probability for chunk in chunks]

        return run

    def classifier(classifier, x, y, size, form):
        model = _fitted(classifier, x, y, size, form)
        windows = _cut(model, x)[:100, None]
        return lambda: [model.classifier_.predict_proba(window).max() for window in windows]


def _log(classifier, n_points, n_channels=6, size=128, **options):
    def make():
        rng, y = np.random.default_rng(0), np.arange(n_points) // (5 * size) % 4
        wave = np.sin(np.cumsum((2 + 2 * y) * 2 * np.pi / size))
        x = (1 + y / 4) * wave + rng.normal(0, 0.5, (n_channels, n_points))
        return {"classifier": classifier, "x": x, "y": y, "size": size, **options}

    return make


ROWS = [
    Row(
        "SlidingWindow.predict, 6 channels, windows of 128",
        Predict,
        {
            "Rocket, 32,000 points": _log("Rocket", 32_000),
            "DrCIF, 32,000 points": _log("DrCIF", 32_000),
            "TSF, 320,000 points": _log("TSF", 320_000),
        },
        0.9,
    )
]

SWEEP = [
    Row(
        "SlidingWindow.predict",
        Predict,
        {
            "TSF, one channel, windows of 16": _log("TSF", 160_000, 1, 16, form="array"),
            "TSF, windows of 2,000": _log("TSF", 400_000, 3, 2000),
            "1-NN, windows of 32": _log("KNN", 32_000, 3, 32),
            "Rocket, 100 frames of 320 points": _log("Rocket", 32_000, n_recordings=100),
        },
        0.9,
    ),
    Row(
        "SlidingWindow's stream, 100 windows one at a time",
        Push,
        {f"Rocket, {form}s": _log("Rocket", 8000, form=form) for form in ["array", "frame"]},
        0.5,
        threaded=False,
    ),
]
