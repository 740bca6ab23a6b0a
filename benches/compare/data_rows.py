"""Files, preprocessing and model files in each library, and their rows."""

import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from harness import Job, Row
from inputs import channels_last, labelled_walks, walks

_SCRATCH = tempfile.TemporaryDirectory()


class Preprocess(Job):
    def tsrust(step, X, n_jobs=1):
        from tsrust import preprocessing

        arguments = {"Resample": [50], "MapSeries": [np.tanh]}.get(step, [])
        return partial(getattr(preprocessing, step)(*arguments, n_jobs=n_jobs).fit_transform, X)

    def aeon(step, X):
        from aeon.transformations import collection
        from aeon.transformations.collection.unequal_length import Resizer

        make = {
            "Standardize": collection.Normalizer,
            "MinMaxScale": collection.MinMaxScaler,
            "Resample": partial(Resizer, 50),
            "Periodogram": collection.PeriodogramTransformer,
        }.get(step)
        if step == "Periodogram":
            return None if isinstance(X, list) else lambda: make().fit_transform(_centred(X))
        return make and partial(make().fit_transform, X)

    def numpy(step, X):
        """The expression that a user would write, in a loop if it must go series by series."""
        function = {
            "Standardize": lambda x: (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True),
            "MinMaxScale": lambda x: (x - x.min(-1, keepdims=True)) / np.ptp(x, -1, keepdims=True),
            "Resample": partial(np.apply_along_axis, _resample, -1),
            "Interpolate": partial(np.apply_along_axis, _fill_gaps, -1),
            "Differences": np.diff,
            "MapSeries": np.tanh,
            "Periodogram": _periodogram,
        }[step]
        loops = isinstance(X, list) or step == "MapSeries"
        return lambda: [function(x) for x in X] if loops else function(X)

    def remark(library, ours, theirs):
        return Job.remark(library, *(np.concatenate(list(X), axis=None) for X in (ours, theirs)))


def _centred(x):
    return x - x.mean(-1, keepdims=True)


def _periodogram(x):
    return np.abs(np.fft.rfft(_centred(x), 1 << (x.shape[-1] - 1).bit_length()))[..., :-1]


def _resample(row):
    return np.interp(np.linspace(0, len(row) - 1, 50), np.arange(len(row)), row)


def _fill_gaps(row):
    known = np.flatnonzero(~np.isnan(row))
    return np.interp(np.arange(len(row)), known, row[known])


class Read(Job):
    def tsrust(path):
        from tsrust.datasets import read_series

        return lambda: read_series(path)[0]

    def aeon(path):
        from aeon import datasets

        read = getattr(datasets, f"load_from_{path.suffix[1:]}_file")
        return lambda: read(str(path))[0]

    remark = Preprocess.remark


class Write(Job):
    def tsrust(X, y):
        from tsrust.datasets import write_ts

        return lambda: write_ts(Path(_SCRATCH.name, "ours.ts"), X, y) is None

    def aeon(X, y):
        from aeon.datasets import save_to_ts_file

        options = {"label_type": "classification", "path": _SCRATCH.name}
        return lambda: save_to_ts_file(X, y, **options) is None


class ToCollection(Job):
    def tsrust(padded):
        import tsrust

        return lambda: tsrust.to_collection(padded, channels_last=True)

    def numpy(padded):
        return lambda: [x[~np.isnan(x).all(axis=1)].T.copy() for x in padded]

    remark = Preprocess.remark


class SaveAndLoad(Job):
    def tsrust(X, y):
        import tsrust

        model, path = tsrust.DrCIFClassifier(random_state=0).fit(X, y), Path(_SCRATCH.name, "ours")
        return lambda: model.save(path) or bool(tsrust.load(path))

    def aeon(X, y):
        from aeon.classification.interval_based import DrCIFClassifier

        model, path = DrCIFClassifier(random_state=0).fit(X, y), Path(_SCRATCH.name, "aeon")
        return lambda: (
            path.write_bytes(pickle.dumps(model)) and bool(pickle.loads(path.read_bytes()))
        )


class FitNeighbors(Job):
    def tsrust(X, y):
        import tsrust

        return lambda: bool(tsrust.KNNClassifier(n_jobs=1).fit(X, y))

    def aeon(X, y):
        from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier

        return lambda: bool(KNeighborsTimeSeriesClassifier(distance="dtw").fit(X, y))


class FirstDistance(Job):
    """Starting Python, importing, and computing one distance."""

    def tsrust():
        return _in_new_process("from tsrust import dtw")

    def aeon():
        return _in_new_process("from aeon.distances import dtw_distance as dtw")

    def dtaidistance():
        return _in_new_process("from dtaidistance.dtw import distance_fast as dtw")


def _in_new_process(statement):
    program = f"{statement}; import numpy; dtw(numpy.ones(9), numpy.arange(9.0))"
    return partial(subprocess.check_call, [sys.executable, "-c", program])


def _to_preprocess(step, *shape):
    X = walks(*shape)
    if step == "Interpolate":
        for x in X:
            x[:, 3::7] = np.nan
    return {"step": step, "X": X}


def _training_set(n_cases, *shape):
    X, y, _, _ = labelled_walks(n_cases, 0, *shape)
    return {"X": X, "y": y}


def _file(suffix, *shape):
    from tsrust.datasets import write_ts

    X, y = _training_set(*shape).values()
    X, path = [x.round(6) for x in X], Path(_SCRATCH.name, f"walks.{suffix}")
    if suffix == "ts":
        write_ts(path, X, y)
        return {"path": path}
    rows, header, separator = np.column_stack([y, np.vstack(X)]), "", "\t"
    if suffix == "arff":
        columns = "".join(f"@attribute t{t} numeric\n" for t in range(rows.shape[1] - 1))
        header = f"@relation walks\n{columns}@attribute target {{0,1}}\n@data"
        rows, separator = np.roll(rows, -1, axis=1), ","
    np.savetxt(path, rows, "%.7g", separator, header=header, comments="")
    return {"path": path}


def _padded():
    from tslearn.utils import to_time_series_dataset

    return {"padded": to_time_series_dataset(channels_last(walks(5000, (8, 200), 3)))}


_SHAPES = {
    "1 of length 100": (1, 100),
    "2,000 of 3 x 500": (2000, 500, 3),
    "5,000 of lengths 8 to 200": (5000, (8, 200)),
}
_STEPS = [
    "Standardize",
    "MinMaxScale",
    "Resample",
    "Interpolate",
    "Differences",
    "Periodogram",
    "MapSeries",
]
_FILES = {
    ".ts, 500 of length 500": partial(_file, "ts", 500, 500),
    ".ts, 12 channels, unequal": partial(_file, "ts", 500, (8, 40), 12),
    ".tsv, 500 of length 500": partial(_file, "tsv", 500, 500),
    ".arff, 500 of length 500": partial(_file, "arff", 500, 500),
}
_serial_row = partial(Row, threaded=False)

ROWS = [_serial_row("read_series", Read, _FILES, 5)]

SWEEP = [
    *(
        Row(
            step,
            Preprocess,
            {k: partial(_to_preprocess, step, *v) for k, v in _SHAPES.items()},
            threaded=step != "MapSeries",
        )
        for step in _STEPS
    ),
    _serial_row("write_ts", Write, {"500 of length 500": partial(_training_set, 500, 500)}),
    _serial_row("to_collection", ToCollection, {"5,000 padded series": _padded}),
    _serial_row("DrCIF save and load", SaveAndLoad, {"200 trees": partial(_training_set, 20, 40)}),
    _serial_row(
        "KNNClassifier.fit",
        FitNeighbors,
        {f"{n:,} of length 100": partial(_training_set, n, 100) for n in (10, 20_000)},
    ),
    _serial_row("first distance in a new process", FirstDistance, {"9 points": dict}),
]
