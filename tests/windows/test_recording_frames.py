"""Recordings that have names and times."""

from datetime import timedelta

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal
from sklearn.pipeline import make_pipeline

import tsrust
from logs import CHANNELS, frame, logs
from tsrust import SlidingWindow
from tsrust.preprocessing import MapSeries, Standardize

pd = pytest.importorskip("pandas")
X, Y = logs()
KNN = tsrust.KNNClassifier(3, window=0)
EXPECTED = SlidingWindow(KNN, size=12).fit(X, Y).predict_proba(X[:1])[0]


@pytest.fixture(scope="module")
def model():
    return SlidingWindow(KNN, size="240ms").fit([frame(x) for x in X], Y)


@pytest.mark.parametrize("clock", ["dates", "durations", "seconds"])
@pytest.mark.parametrize("size", ["0.245s", timedelta(seconds=0.24), np.timedelta64(240, "ms")])
def test_durations_become_points_and_segments_keep_the_clock(clock, size):
    frames = [frame(x, clock=clock) for x in X]
    model = SlidingWindow(KNN, size=size, step="60ms").fit(frames, Y)
    assert (model.size_, model.step_, model.sampling_step_) == (12, 3, 0.02)
    assert_array_equal(model.predict_proba(frames[0]), EXPECTED)
    one_longer = frame(np.zeros((2, 301)), clock=clock).index
    for timed, counted in zip(model.segments(frames[0]), model.segments(X[0]), strict=True):
        assert timed == (one_longer[counted.start], one_longer[counted.end], *counted[2:])


def test_channels_are_taken_by_name(model):
    assert model.channel_names_in_.tolist() == model.classifier_.channel_names_in_.tolist()
    assert model.channel_names_in_.tolist() == CHANNELS
    assert_array_equal(model.predict_proba(frame(X[0]).assign(act="x").iloc[:, ::-1]), EXPECTED)
    with pytest.raises(ValueError, match="lacks the channel 'ay'"):
        model.predict([frame(X[0]).rename(columns={"ay": "gy"})])


def test_training_frames_may_differ_in_order_but_not_in_channels():
    frames = [frame(x).iloc[:, :: -1 if index % 2 else 1] for index, x in enumerate(X)]
    assert_array_equal(
        SlidingWindow(KNN, size=12).fit(frames, Y).predict_proba(frames[0]), EXPECTED
    )
    with pytest.raises(ValueError, match="first recording lacks the channel 'az'"):
        SlidingWindow(KNN, size=12).fit([frames[0], frames[1].assign(az=0.0)], Y[:2])


def with_time_in_a_column(x, step):
    pl = pytest.importorskip("polars")
    seconds = frame(x, step, "seconds").reset_index(names="seconds")
    dates = frame(x, step).reset_index(names="when")
    return [seconds, dates, pl.from_pandas(seconds), pl.from_pandas(dates)]


def test_the_time_may_be_a_column(model):
    for table in with_time_in_a_column(X[0], "20ms"):
        assert_array_equal(model.predict_proba(table), EXPECTED)
        own = SlidingWindow(KNN, size="240ms").fit(table, Y[0])
        assert (own.size_, own.channel_names_in_.tolist()) == (12, CHANNELS)
        assert own.segments(table)[0].start == table[table.columns[0]][0]


def test_another_rate_is_never_read_as_the_same(model):
    xarray = pytest.importorskip("xarray")
    faster = [frame(X[0], "10ms", clock) for clock in ["dates", "durations", "seconds"]]
    faster.append(xarray.DataArray(faster[1], dims=["time", "channel"]))
    for table in [*faster, *with_time_in_a_column(X[0], "10ms")]:
        with pytest.raises(
            ValueError, match=r"step of 0.01 s, but the model's is 0.02 s.*read_logs"
        ):
            model.predict([table])
    with pytest.raises(ValueError, match=r"recordings\[0\] has a sampling step of 0.021 s"):
        SlidingWindow(KNN, size=12).fit([frame(X[0], "21ms"), frame(X[1])], Y[:2])
    for table in [frame(X[0], "20100us"), frame(X[0], clock="none"), X[0]]:
        assert_array_equal(model.predict_proba([table])[0], EXPECTED)


def test_uneven_times_are_refused(model):
    table = frame(X[0], clock="seconds")
    with pytest.raises(ValueError, match=r"step is 0.02 s, but 0.04 s after the time 101.98"):
        model.predict(table.drop(index=102.0))
    for broken in [table[::-1], frame(X[0], clock="none").drop(index=9), pd.concat([table] * 2)]:
        with pytest.raises(ValueError, match="not evenly sampled"):
            model.predict(broken)
    with pytest.raises(ValueError, match="must hold dates, durations"):
        model.predict(table.rename(index=str))


def test_times_of_unknown_unit_keep_their_step_but_allow_no_duration(model):
    ticks = [frame(x, clock="ticks") for x in X]
    own = SlidingWindow(KNN, size=12).fit(ticks, Y)
    assert own.sampling_step_ is None
    assert own.segments(ticks[0])[-1].end == 6000
    with pytest.raises(ValueError, match="step of 10 of an unknown unit"):
        own.predict(frame(X[0], "10ms", "ticks"))
    with pytest.raises(ValueError, match="time_unit"):
        model.predict(ticks)
    for recordings in (ticks, X):
        with pytest.raises(ValueError, match=r"is a duration.*time_unit"):
            SlidingWindow(KNN, size="1s").fit(recordings, Y)


@pytest.mark.parametrize("size", ["12", "soon", "-2s", "10ms"])
def test_a_bad_duration_is_named(size):
    with pytest.raises(ValueError, match=f"size must be .*{size}"):
        SlidingWindow(KNN, size=size).fit(frame(X[0]), Y[0])


def test_a_file_carries_the_window_the_rate_and_the_names(tmp_path):
    steps = make_pipeline(MapSeries(np.negative), Standardize(per_series=False), KNN)
    model = SlidingWindow(steps, size=timedelta(seconds=0.24)).fit([frame(x) for x in X], Y)
    model.save(tmp_path / "model")
    loaded = tsrust.load(tmp_path / "model", classifier__mapseries__function=np.negative)
    assert repr(loaded) == repr(model)
    assert (loaded.size_, loaded.step_, loaded.sampling_step_) == (12, 3, 0.02)
    assert_equal(loaded.segments(frame(X[0])[["ay", "ax"]]), model.segments(frame(X[0])))
    with pytest.raises(ValueError, match=r"the model's is 0\.02 s"):
        loaded.predict(frame(X[0], "40ms"))


def test_logs_with_an_outage_and_another_rate_go_through_read_logs(model):
    fast = frame(X[0].repeat(2, axis=1), "10ms", "seconds").assign(doing=Y[0].repeat(2))
    log = fast.drop(index=fast.index[300:360]).reset_index(names="seconds")
    recordings, labels, _ = tsrust.datasets.read_logs(log, time="seconds", label="doing")
    with pytest.raises(ValueError, match=r'read_logs\(\.\.\., step="0\.02s"\)'):
        model.score(recordings, labels)
    recordings, labels, _ = tsrust.datasets.read_logs(
        log, time="seconds", label="doing", step="0.02s"
    )
    assert len(recordings) == 2
    assert model.score(recordings, labels) > 0.95
