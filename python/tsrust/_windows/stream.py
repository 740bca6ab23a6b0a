"""Classifying data as it arrives."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tsrust._runtime.types import Floats, Labels
from tsrust._series.frames import is_frame
from tsrust._windows.classifier import Segment
from tsrust._windows.clock import Clock, check_rate, check_times, time_after
from tsrust._windows.cutting import Windows
from tsrust._windows.recordings import Format, check_channels, read_recording


class Stream:
    """A recording that is still being made. `SlidingWindow.stream` starts one.

    It holds less than one window of data, however long it runs. Push from one thread at a time.
    """

    def __init__(
        self,
        classify: Callable[[Windows], Floats],
        classes: Labels,
        expected: Format,
        size: int,
        step: int,
        allow_nan: bool,
    ) -> None:
        self._classify, self._classes, self._expected = classify, classes.tolist(), expected
        self._size, self._step, self._allow_nan = size, step, allow_nan
        self._n_points = 0
        # The points from the start of the next window on, and when the unfinished windows began.
        self._tail = np.empty((expected.n_channels, 0))
        self._openings: list[Any] = []
        self._first_and_last_time: Any = None

    def push(self, chunk: Any) -> list[Segment]:
        """Add the next points, and classify each window that they complete.

        Parameters
        ----------
        chunk : frame, or array-like of shape (n_channels, n_points)
            Any number of points. One point may also be a flat list of its channels' values. If the
            chunks have times, these must go on evenly: after an outage, start a new stream. A
            chunk that is refused leaves the stream as it was.

        Returns
        -------
        list of (start, end, label, probability)
            A named tuple for each completed window, oldest first. `start` and `end` are times if
            the chunks have them, and otherwise count the points since the stream began.
        """
        if not np.size(chunk) if isinstance(chunk, np.ndarray | list | tuple) else not len(chunk):
            return []
        names = self._expected.channel_names
        part = read_recording(self._as_block(chunk), "chunk", names, allow_nan=self._allow_nan)
        check_channels(part, self._expected.n_channels)
        first_and_last_time = self._checked_times(part.clock)

        signal = np.concatenate([self._tail, part.values], axis=1)
        starts = range(0, signal.shape[1] - self._size + 1, self._step)
        n_held = self._tail.shape[1]
        if part.clock:
            openings = self._openings + part.clock.at(
                range(-n_held % self._step, part.length, self._step)
            )
            lasts = part.clock.at([start + self._size - 1 - n_held for start in starts])
            spans = [
                (a, time_after(a, b, self._size)) for a, b in zip(openings, lasts, strict=False)
            ]
        else:
            openings, origin = [], self._n_points - n_held
            spans = [(origin + start, origin + start + self._size) for start in starts]
        answers = self._answers(signal, starts) if starts else []

        self._tail = signal[:, len(starts) * self._step :].copy()
        self._openings = openings[len(starts) :]
        self._n_points += part.length
        self._first_and_last_time = first_and_last_time
        return [Segment(*span, *answer) for span, answer in zip(spans, answers, strict=True)]

    def _as_block(self, chunk: Any) -> Any:
        """Give a single point, which is flat, its axis of time."""
        if is_frame(chunk) or np.ndim(chunk) != 1:
            return chunk
        if hasattr(chunk, "iloc") and chunk.index.dtype.kind == "O":
            return chunk.to_frame().T
        is_point = len(chunk) == self._expected.n_channels > 1
        return np.asanyarray(chunk)[:, None] if is_point else chunk

    def _checked_times(self, clock: Clock | None) -> Any:
        """Check that a chunk goes on where the last one ended; return the stream's new ends."""
        before, step = self._first_and_last_time, self._expected.step
        kinds = [None if one is None else one.dtype.kind for one in (before, clock and clock.times)]
        if self._n_points and kinds[0] != kinds[1]:
            raise ValueError("All chunks of a stream must have the same kind of times, or none.")
        if not clock:
            return None
        if before is None:
            check_times(clock.times, "chunk", step)
            return clock.times[[0, -1]]
        try:
            check_times(np.concatenate([before[1:], clock.times]), "The stream", step)
            # Short chunks cannot show a slightly wrong rate, but their sum does.
            n_steps = self._n_points + len(clock.times) - 1
            check_rate(clock.times[-1] - before[0], n_steps, "The stream", step)
        except ValueError as error:
            raise ValueError(f"{error} After a gap, start anew with model.stream().") from None
        return np.array([before[0], clock.times[-1]])

    def _answers(self, signal: Floats, starts: range) -> list[tuple[Any, float]]:
        offsets = np.array([0, signal.shape[1]])
        positions = np.arange(starts.start, starts.stop, starts.step)
        probabilities = self._classify(Windows([signal], offsets, positions, self._size))
        labels = [self._classes[best] for best in probabilities.argmax(axis=1).tolist()]
        return list(zip(labels, probabilities.max(axis=1).tolist(), strict=True))
