import pickle
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tsrust
from logs import Spy, frame, logs
from tsrust import SlidingWindow

X, Y = logs()


def pushed(stream, chunks):
    return [window for chunk in chunks for window in stream.push(chunk)]


@given(
    st.integers(2, 20),
    st.lists(st.integers(0, 60), max_size=8),
    st.sampled_from([None, "dates", "durations", "seconds", "ticks", "none"]),
    st.data(),
)
def test_a_stream_answers_as_the_batch_however_the_chunks_fall(size, cuts, clock, data):
    step = data.draw(st.integers(1, size))
    model = SlidingWindow(Spy(), size=size, step=step).fit(X[:1], Y[:1])
    table = clock and frame(X[1], clock=clock)
    bounds = pairwise([0, *sorted(cuts), 60])
    chunks = [table.iloc[a:b] if clock else X[1][:, a:b] for a, b in bounds]
    starts = range(0, 60 - size + 1, step)
    answers = model.classifier_.predict_proba(np.array([X[1][:, s : s + size] for s in starts]))
    times = table.index if clock else range(61)
    assert pushed(model.stream(), chunks) == [
        (times[start], times[start + size], model.classes_[answer.argmax()], answer.max())
        for start, answer in zip(starts, answers, strict=True)
    ]


@pytest.fixture(scope="module")
def model():
    forest = tsrust.TSFClassifier(n_estimators=5, random_state=0)
    return SlidingWindow(forest, size=12).fit([frame(x) for x in X], Y)


def test_points_may_come_one_at_a_time_and_in_any_form(model):
    pl = pytest.importorskip("polars")
    x, table = X[0][:, :40], frame(X[0][:, :40])
    expected = model.stream().push(x)
    assert len(expected) == 10
    assert pushed(model.stream(), x.T.tolist()) == expected
    assert pushed(model.stream(), pl.from_pandas(table[["ay", "ax"]]).iter_slices(7)) == expected
    timed = model.stream().push(table)
    assert [window[2:] for window in timed] == [window[2:] for window in expected]
    assert pushed(model.stream(), (row for _, row in table[["ay", "ax"]].iterrows())) == timed
    assert pushed(model.stream(), pl.from_pandas(table.reset_index()).iter_slices(7)) == timed


def test_the_caller_may_reuse_its_buffer(model):
    stream, buffer, found = model.stream(), np.empty((2, 5)), []
    for start in range(0, 300, 5):
        buffer[:] = X[0][:, start : start + 5]
        found += stream.push(buffer)
    assert found == model.stream().push(X[0])


def test_a_stream_does_not_grow(model):
    stream, table, sizes = model.stream(), frame(np.tile(X[0], 10), clock="seconds"), []
    for start in range(0, 3000, 300):
        stream.push(table.iloc[start : start + 300])
        sizes.append(len(pickle.dumps(stream)))
        assert stream._tail.base is None
    assert len(set(sizes)) == 1


def test_a_refused_chunk_changes_nothing(model):
    table, stream = frame(X[0]), model.stream()
    found = stream.push(table[:20])
    for chunk, message in [
        (table[21:40], r"not evenly sampled.*model\.stream\(\)"),
        (table[19:40], "not evenly sampled"),
        (table[25:26], "sampling step of 0.12 s"),
        (table[20:40].assign(ay=np.nan), "NaN in channel 'ay'"),
        (table[20:40][["ax"]], "lacks the channel 'ay'"),
        (X[0][:, 20:40], "same kind of times"),
        (X[0].T, r"pass x\.T"),
    ]:
        with pytest.raises(ValueError, match=message):
            stream.push(chunk)
    assert found + stream.push(table[20:]) == model.stream().push(table)


def test_a_slightly_wrong_rate_shows_even_in_single_points(model):
    table = frame(X[0], "23ms")
    with pytest.raises(ValueError, match=r"sampling step of 0\.023 s"):
        pushed(model.stream(), (table[row : row + 1] for row in range(12)))


def test_a_stream_keeps_the_model_that_began_it():
    model = SlidingWindow(Spy(), size=12).fit(X, Y)
    stream, expected = model.stream(), model.stream().push(X[0])
    model.set_params(size=20).fit(X, list("wxyz"))
    assert stream.push(X[0]) == expected
