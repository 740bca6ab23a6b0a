"""`SlidingWindow`: a classifier of cut cases, applied along continuous recordings."""

from dataclasses import replace
from datetime import timedelta
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import MetaEstimatorMixin, clone, is_regressor
from sklearn.metrics import get_scorer
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from tsrust._estimator.base import SavedEstimator
from tsrust._estimator.isolation import all_or_nothing, on_snapshot
from tsrust._estimator.wrapping import as_input, takes_nan, with_threads
from tsrust._runtime.parameters import check_bool, check_int, check_real
from tsrust._runtime.threads import count_threads
from tsrust._runtime.types import Floats, Labels
from tsrust._series.collection import Collection
from tsrust._windows.classifier import Segment, as_cases, classify
from tsrust._windows.clock import Step, duration_in_seconds, is_duration, time_after
from tsrust._windows.cutting import Cells, Windows
from tsrust._windows.labels import UNLABELLED, read_labels, runs_of
from tsrust._windows.recordings import Format, Recording, is_one_recording, read_recordings
from tsrust._windows.scoring import ByRecording, score_points
from tsrust._windows.stream import Stream

# By default, each time point lies in this many windows.
_OVERLAP = 4


# Not a ClassifierMixin: scikit-learn would then stratify its default folds, which fails on an array
# of labels for each case.
class SlidingWindow(MetaEstimatorMixin, SavedEstimator):
    """Label every time point of long recordings, with any classifier of short series.

    It trains on the windows that one label fills to three quarters or more. To predict, it
    classifies every window, and gives each time point the mean probabilities of the windows
    around it, each of which counts most at its centre.

    A case is a whole recording, so cross-validation never has overlapping windows on both sides.

    Parameters
    ----------
    classifier : estimator
        Any classifier or pipeline. A clone is fitted on windows of shape (n_windows, n_channels,
        size), or (n_windows, size) for one channel. If it has no `predict_proba`, its windows vote.
    size : int, str or timedelta
        The length of a window: a count of at least 2 points, or a duration such as ``"2s"``, which
        is rounded to whole points.
    step : int, str or timedelta, optional
        How far each window starts after the last, at most `size`. By default a quarter of it.
    scoring : str or scorer, optional
        What `score` measures, such as ``"f1_macro"``. By default it is the accuracy. Set it here,
        not in `cross_val_score` or `GridSearchCV`, whose scorers want one label for each case.
    n_jobs : int, optional
        The classifier's threads. By default it keeps its own setting.
    verbose : bool, default=False
        Show the progress of predictions. The classifier's own `verbose` shows that of `fit`.

    Attributes
    ----------
    classifier_ : estimator
        The fitted classifier of windows.
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    size_, step_ : int
        `size` and `step` in points.
    n_channels_ : int
        The number of channels.
    channel_names_in_ : ndarray of shape (n_channels,)
        Their names, if they had any. Later frames may have them in any order, among other columns.

    Notes
    -----
    A recording is a pandas or Polars frame with time in its rows, or an array of shape
    (n_channels, n_timepoints) or (n_timepoints,). A frame's time is its index, if that holds dates,
    durations or seconds as floats. Otherwise it is a column of dates or durations, or one called
    seconds, t, time or timestamp. Times must be even, and their step within 2% of the training
    recordings'. A recording without times is taken to be at that rate.

    No point goes without an answer. Where the last whole step ends before the recording does, one
    more window ends with the recording. A recording shorter than a window is mirrored until it
    fills one, and a class that fills no window is learnt from a window centred on each of its
    stretches; a warning tells of either.

    Examples
    --------
    >>> import numpy as np, tsrust
    >>> signal = np.sin(np.repeat([0.2, 1.0, 0.2], 200).cumsum())
    >>> labels = np.repeat(["slow", "fast", "slow"], 200)
    >>> model = tsrust.SlidingWindow(tsrust.KNNClassifier(), size=40).fit([signal], [labels])
    >>> [(round(part.start, -2), part.label) for part in model.segments(signal)]
    [(0, 'slow'), (200, 'fast'), (400, 'slow')]
    """

    def __init__(
        self,
        classifier: Any,
        *,
        size: int | str | timedelta,
        step: int | str | timedelta | None = None,
        scoring: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.classifier = classifier
        self.size = size
        self.step = step
        self.scoring = scoring
        self.n_jobs = n_jobs
        self.verbose = verbose

    @all_or_nothing
    def fit(self, recordings: Any, labels: Any) -> Self:
        """Cut the labelled parts of the recordings into windows, and fit the classifier on them.

        Parameters
        ----------
        recordings : list of frames or arrays
            As `tsrust.datasets.read_logs` returns them. A lone frame is one recording.
        labels : list
            For each recording, one label, or an array with a label for each time point. None and
            NaN stand for no label.

        Returns
        -------
        self
        """
        self._check_parameters()
        found, common = read_recordings(recordings, None, allow_nan=takes_nan(self.classifier))
        self.n_channels_, names, self._sampling_ = common
        if names:
            self.channel_names_in_ = np.array(names, dtype=object)
        self.size_ = self._in_points("size", self.size, 2)
        step = max(1, self.size_ // _OVERLAP) if self.step is None else self.step
        self.step_ = self._in_points("step", step, 1, self.size_)
        if (longest := max(found, key=lambda one: one.length)).length < self.size_:
            raise ValueError(
                f"size={self.size!r} is longer than every recording. The longest has "
                f"{longest.length} points, in {self.n_channels_} channels; an array is "
                "(n_channels, n_timepoints)."
            )
        windows, targets = self._labelled_windows(found, _listed(labels, recordings))
        classifier = with_threads(clone(self.classifier, safe=False), self.n_jobs)
        classifier.fit(as_input(classifier, as_cases(windows.cut(), names)), targets)
        self.classifier_ = classifier
        has_classes = hasattr(classifier, "classes_")
        self.classes_: Labels = np.asarray(
            classifier.classes_ if has_classes else np.unique(targets)
        )
        return self

    def predict(self, recordings: Any) -> Any:
        """Predict a label for each time point.

        Parameters
        ----------
        recordings : list of frames or arrays
            With the channels and the sampling step of the training recordings.

        Returns
        -------
        list of ndarray of shape (n_timepoints,)
            An array for each recording. For a lone frame, its array.
        """
        found, windows, cells = self._predict(recordings)
        labels = windows.spread(self.classes_[cells.probabilities.argmax(axis=1)], cells, found)
        return labels[0] if is_one_recording(recordings) else ByRecording(labels)

    def predict_one(self, recording: Any) -> Labels:
        """Predict a label for each time point of a single recording.

        Parameters
        ----------
        recording : frame or array
            One recording.

        Returns
        -------
        ndarray of shape (n_timepoints,)
        """
        labels: Labels = self.predict([recording])[0]
        return labels

    def predict_proba(self, recordings: Any) -> Any:
        """Return the probability of each class at each time point.

        Parameters
        ----------
        recordings : list of frames or arrays
            With the channels and the sampling step of the training recordings.

        Returns
        -------
        list of ndarray of shape (n_timepoints, n_classes)
            An array for each recording, with its columns in the order of `classes_`. For a lone
            frame, its array. If the classifier has no probabilities, these are shares of the vote.
        """
        found, windows, cells = self._predict(recordings)
        probabilities = windows.spread(cells.probabilities, cells, found)
        return probabilities[0] if is_one_recording(recordings) else probabilities

    def predict_log_proba(self, recordings: Any) -> Any:
        """Return the natural logarithm of `predict_proba`.

        Parameters
        ----------
        recordings : list of frames or arrays
            With the channels and the sampling step of the training recordings.

        Returns
        -------
        list of ndarray of shape (n_timepoints, n_classes)
            Minus infinity where a probability is 0.
        """
        answer = self.predict_proba(recordings)
        with np.errstate(divide="ignore"):
            return list(map(np.log, answer)) if isinstance(answer, list) else np.log(answer)

    def score(self, recordings: Any, labels: Any) -> float:
        """Return the share of the labelled time points that are predicted right, or `scoring`.

        Parameters
        ----------
        recordings : list of frames or arrays
            The test recordings.
        labels : list
            As for `fit`. A label that the model does not know counts as an error.

        Returns
        -------
        float
        """
        found, windows, cells = self._predict(recordings)
        classes, codes = read_labels(_listed(labels, recordings), found)
        if len({isinstance(names[0], str) for names in (classes, self.classes_)}) > 1:
            raise ValueError(
                f"labels has {classes.tolist()}, but the classes are {self.classes_.tolist()}."
            )
        true = np.concatenate(codes)
        cell = np.concatenate(windows.spread(np.arange(len(cells.probabilities)), cells, found))
        true, cell = true[true != UNLABELLED], cell[true != UNLABELLED]
        if self.scoring is not None:
            return score_points(
                self.scoring, self.classes_, cells.probabilities[cell], classes[true]
            )
        is_same = classes[:, None] == self.classes_
        return float(is_same[true, cells.probabilities.argmax(axis=1)[cell]].mean())

    @on_snapshot
    def segments(self, recording: Any) -> list[Segment]:
        """Divide a recording into stretches that each have one predicted label.

        Parameters
        ----------
        recording : frame or array
            One recording.

        Returns
        -------
        list of (start, end, label, probability)
            Named tuples, which ``pandas.DataFrame`` makes a table of. Each stretch ends where the
            next starts. These are times if the recording has them, and otherwise positions.
            `probability` is the label's mean over the stretch.
        """
        (found,), _, cells = self._predict([recording])
        edges, best = np.minimum(cells.edges, found.length), cells.probabilities.argmax(axis=1)
        runs = runs_of(best)
        sums = np.add.reduceat(cells.probabilities.max(axis=1) * np.diff(edges), runs[:-1])
        means, bounds = (sums / np.diff(edges[runs])).tolist(), edges[runs].tolist()
        if found.clock:
            *starts, last = found.clock.at([*bounds[:-1], found.length - 1])
            bounds = [*starts, time_after(starts[0], last, found.length)]
        labels = self.classes_[best[runs[:-1]]].tolist()
        return list(map(Segment, bounds[:-1], bounds[1:], labels, means, strict=True))

    @on_snapshot
    def stream(self) -> Stream:
        """Start classifying a recording whose data arrives in chunks.

        Returns
        -------
        stream
            Its ``push(chunk)`` takes the next points, as a frame or an array, and returns `start`,
            `end`, `label` and `probability` for each window that they complete. The windows and
            their answers are those of `predict`, however the chunks fall. They are not averaged,
            which would have to wait for later windows.
        """
        check_is_fitted(self)
        allow_nan = takes_nan(self.classifier_)
        classify = self._classify(verbose=False)
        return Stream(classify, self.classes_, self._format(), self.size_, self.step_, allow_nan)

    @property
    def sampling_step_(self) -> float | None:
        """The seconds from one point to the next, if the training recordings told them."""
        return self._sampling_.length if self._sampling_ and self._sampling_.in_seconds else None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.input_tags.allow_nan = takes_nan(self.classifier)
        tags.target_tags.required = True
        return tags

    def _check_parameters(self) -> None:
        model = self.classifier
        is_model = not isinstance(model, type) and all(
            hasattr(model, m) for m in ("fit", "predict")
        )
        if not is_model or (hasattr(model, "__sklearn_tags__") and is_regressor(model)):
            raise ValueError(f"classifier must be a classifier or a pipeline, not {model!r}.")
        if not (self.scoring is None or callable(get_scorer(self.scoring))):
            raise ValueError(f"scoring must be a scorer or its name, not {self.scoring!r}.")
        count_threads(self.n_jobs)

    def _in_points(self, name: str, value: object, low: int, high: int = 2**48) -> int:
        points = value
        if is_duration(value):
            seconds = duration_in_seconds(name, value)
            if self.sampling_step_ is None:
                raise ValueError(
                    f"{name}={value!r} is a duration, but the recordings have no times in a known "
                    "unit. Give a count of points, or pass time_unit=, or step= where there is no "
                    "column of times, to tsrust.datasets.read_logs."
                )
            points = round(seconds / self.sampling_step_)
        try:
            return check_int(name, points, low, high)
        except ValueError:
            span = f"at least {low}" if name == "size" else f"from {low} to the window's {high}"
            step = f", with a point every {self.sampling_step_:g} s" if is_duration(value) else ""
            raise ValueError(
                f'{name} must be a count of points, {span}, or such a duration, as in "2s". It is '
                f"{value!r}{step}."
            ) from None

    def _format(self) -> Format:
        names = tuple(self.channel_names_in_) if hasattr(self, "channel_names_in_") else None
        return Format(self.n_channels_, names, self._sampling_)

    def _read(self, recordings: Any) -> list[Recording]:
        check_is_fitted(self)
        return read_recordings(recordings, self._format(), allow_nan=takes_nan(self.classifier_))[0]

    def _labelled_windows(self, found: list[Recording], labels: Any) -> tuple[Windows, Labels]:
        classes, codes = read_labels(labels, found)
        windows, targets = Windows.covering(found, self.size_, self.step_).labelled(codes, classes)
        return windows, classes[targets]

    def _sample_windows(
        self, recordings: Any, labels: Any, most: int, rng: np.random.Generator
    ) -> tuple[Collection, Labels | None]:
        """Draw windows that hardly overlap, and their labels if any are given."""
        found, targets = self._read(recordings), None
        if labels is None:
            windows = Windows.covering(found, self.size_, self.size_)
        else:
            windows, targets = self._labelled_windows(found, _listed(labels, recordings))
        apart = np.unique(windows.starts // self.size_, return_index=True)[1]
        chosen = np.sort(rng.permutation(apart)[:most])
        cut = replace(windows, starts=windows.starts[chosen]).cut()
        cases = as_cases(cut, self._format().channel_names)
        return cases, None if targets is None else targets[chosen]

    def _classify(self, verbose: object) -> partial[Floats]:
        classifier, names = (
            with_threads(self.classifier_, self.n_jobs),
            self._format().channel_names,
        )
        return partial(classify, classifier, self.classes_, names=names, verbose=verbose)

    def _predict(self, recordings: Any) -> tuple[list[Recording], Windows, Cells]:
        found = self._read(recordings)
        windows = Windows.covering(found, self.size_, self.step_)
        return found, windows, windows.combine(self._classify(self.verbose)(windows))

    def _state(self) -> dict[str, Any]:
        return {
            "classifier": self.classifier_,
            "size": self.size_,
            "step": self.step_,
            "sampling_step": self._sampling_,
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.classifier_, self._sampling_ = state["classifier"], None
        if not (hasattr(self.classifier_, "classes_") and hasattr(self, "n_channels_")):
            raise ValueError("its classifier is not fitted")
        self.classes_ = self.classifier_.classes_
        self.size_ = check_int("size", state["size"], 2)
        self.step_ = check_int("step", state["step"], 1, self.size_)
        if state["sampling_step"] is not None:
            length, in_seconds = state["sampling_step"]
            length = check_real("sampling_step", length, 0, above_low=True)
            self._sampling_ = Step(length, check_bool("in_seconds", in_seconds))


def _listed(labels: Any, recordings: Any) -> Any:
    """Give the labels of a lone recording the form that a list of recordings has."""
    return [labels] if is_one_recording(recordings) else labels
