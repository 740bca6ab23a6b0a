from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_allclose, assert_equal

from tsrust import TooLargeError
from tsrust.datasets import read_logs

pd = pytest.importorskip("pandas")

N = 400
SECONDS = np.arange(N) / 50
START = pd.Timestamp("2024-05-13 23:59:57")
DATES = pd.Series(pd.date_range(START, periods=N, freq="20ms"))
DOING = np.repeat(["NA", None, "rest", "walk"], N // 4)


def log(t=SECONDS, name="t", at=SECONDS):
    """Slow waves, so that a line between two rows is close to them. `at` is the true time."""
    return pd.DataFrame({name: t, "x": np.sin(at), "y": np.cos(2 * at), "doing": DOING})


def assert_is_the_log(recording, labels=None, atol=1e-12):
    assert_allclose(recording, log()[["x", "y"]][: len(recording)], atol=atol)
    assert len(recording) >= N - 1
    assert labels is None or labels.tolist() == DOING.tolist()[: len(recording)]


@pytest.fixture
def read(tmp_path):
    def read(table, saved_as=None, **options):
        table.to_csv(tmp_path / "log.csv", index=False, **(saved_as or {}))
        return read_logs(tmp_path / "log.csv", **{"time": 0, "label": -1} | options)

    return read


def test_every_kind_of_source(tmp_path, capsys):
    pytest.importorskip("pyarrow")
    folder = tmp_path / "logs [new]"
    (folder / "more").mkdir(parents=True)
    log().to_csv(folder / "007.csv", index=False)
    log().rename(columns=str.upper).iloc[:, ::-1].to_csv(folder / "b.CSV", sep=";", decimal=",")
    log().to_parquet(folder / "more" / "c.parquet")
    (folder / "README.txt").write_text("Three logs")
    (folder / "._b.csv").write_bytes(b"\0")
    for source, ids in [
        (folder, ["007", "b", "more/c"]),
        (f"{tmp_path}/*/0*.csv", ["007"]),
        ([folder / "b.CSV", str(folder / "007.csv")], ["b", "007"]),
        (folder.glob("*/*.parquet"), ["c"]),
        ([log(), log().set_index("t")], [0, 1]),
    ]:
        logs = read_logs(source, time="t", label="doing", channels=["x", "y"], verbose=True)
        assert logs.ids.tolist() == ids
        assert f"{len(ids)}/{len(ids)}" in capsys.readouterr().err
        for recording, labels in zip(logs.recordings, logs.labels, strict=True):
            assert_is_the_log(recording, labels)
            assert_equal(recording.index.to_numpy(), SECONDS)
    assert list(read_logs(folder, time="t").recordings[1].columns) == ["x", "y"]
    with pytest.raises(FileNotFoundError, match="none matches"):
        read_logs(folder / "*.tsv", time="t")


@pytest.mark.parametrize("saved_as", [{}, {"header": False}, {"header": False, "sep": " "}])
def test_a_file_needs_no_header_and_no_clock(read, saved_as):
    (recording,), (labels,), _ = read(log(), saved_as)
    assert_is_the_log(recording, labels)
    untimed = log().drop(columns="t")
    (recording,), (labels,), _ = read(untimed, saved_as, time=None)
    assert_is_the_log(recording, labels)
    assert recording.index.equals(pd.RangeIndex(N))
    for step in ("20ms", 0.02):
        assert_allclose(read(untimed, saved_as, time=None, step=step).recordings[0].index, SECONDS)


def test_a_file_from_numpy_or_with_one_column(tmp_path):
    path = tmp_path / "log.txt"
    np.savetxt(path, log().iloc[:, :3], header="t x y")
    assert_is_the_log(read_logs(tmp_path, time="t").recordings[0])
    path.write_text("ecg\n0,5\n-1,25\n")
    assert read_logs(path, time=None, decimal=",").recordings[0].ecg.tolist() == [0.5, -1.25]
    with pytest.raises(ValueError, match=r"line 2: .* more fields than the header"):
        read_logs(path, time=None)


@pytest.mark.parametrize(
    ("name", "times", "index"),
    [
        ("t", SECONDS, SECONDS),
        ("time (ms)", np.arange(N) * 20, SECONDS),
        ("elapsedMicros", np.arange(N) * 20_000, SECONDS),
        ("minutes", SECONDS / 60, SECONDS),
        ("t", DATES, DATES),
        ("t", DATES.astype(object).map(str), DATES),
        ("t", DATES.dt.strftime("%d/%m/%Y %I:%M:%S.%f %p"), DATES),
        ("t", DATES.dt.strftime("%b %d, %Y %H:%M:%S,%f"), DATES),
        ("t", DATES.dt.tz_localize("Asia/Kolkata"), DATES.dt.tz_localize("Asia/Kolkata")),
        ("t", DATES.dt.strftime("%H:%M:%S.%f"), DATES - START.normalize()),
        ("t", DATES - START, DATES - START),
        *(("t", DATES.dt.as_unit(unit).astype(np.int64), DATES) for unit in ["ms", "us", "ns"]),
        ("t", START.timestamp() + SECONDS, DATES),
        ("t", (DATES - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1), DATES),
    ],
)
def test_the_index_is_the_time(read, name, times, index):
    (recording,), (labels,), _ = read(log(times, name))
    assert_is_the_log(recording, labels)
    assert recording.index.tolist() == list(index)
    assert labels.index.equals(recording.index)


@pytest.mark.parametrize(
    ("times", "unit"),
    [
        (np.arange(N) * 20, "ms"),
        (np.arange(N) * 20.0, "ms"),
        # Nanoseconds since the device started can look like milliseconds since 1970.
        (1_800_000_000_000 + np.arange(N) * 20_000_000, "ns"),
        (1000 + np.arange(N) * 20_000.0, "us"),
    ],
)
def test_a_unit_that_nothing_tells_is_not_guessed(read, times, unit):
    assert isinstance(read(log(times)).recordings[0].index, pd.RangeIndex)
    with pytest.raises(ValueError, match="time_unit"):
        read(log(times), step="40ms")
    index = read(log(times), time_unit=unit).recordings[0].index
    assert_allclose(index - index[0], SECONDS, atol=1e-5)


def test_a_clock_that_was_never_set_may_be_centuries_off(read):
    index = read(log(DATES.dt.strftime("0001-%m-%d %H:%M:%S.%f"))).recordings[0].index
    assert (index[0].year, index[-1] - index[0]) == (1, pd.Timedelta("7980ms"))


def test_one_file_settles_the_dates_of_another(tmp_path):
    for day in (1, 13):
        dates = (DATES - pd.Timedelta(days=13 - day, hours=1)).dt.strftime("%d/%m/%Y %H:%M:%S.%f")
        log(dates).to_csv(tmp_path / f"{day}.csv")
    assert [one.index[0].day for one in read_logs(tmp_path, time="t").recordings] == [1, 13]
    with pytest.raises(ValueError, match=r'1\.csv, line 2, .* "%d/%m/%Y %H:%M:%S\.%f"'):
        read_logs(tmp_path / "1.csv", time="t")
    logs = read_logs(tmp_path / "1.csv", time="t", time_format="%m/%d/%Y %H:%M:%S.%f")
    assert logs.recordings[0].index[1] == pd.Timestamp("2024-01-05 22:59:57.02")


@pytest.mark.parametrize("seed", range(4))
def test_jitter_lost_rows_and_repeats_are_evened_out(read, seed):
    rng = np.random.default_rng(seed)
    at = SECONDS + np.append(0, rng.uniform(-0.004, 0.004, N - 1))
    table = log(at, at=at)
    table.loc[[30, 31, 250], "x"] = nan
    rows = np.sort(np.concatenate([np.setdiff1d(range(N), [50, 51, 160, 333]), [7, 7, 120]]))
    rows[[20, 21]] = rows[[21, 20]]
    (recording,), (labels,), _ = read(table.iloc[rows])
    assert_is_the_log(recording, labels, atol=3e-3)
    assert_allclose(np.diff(recording.index), 0.02)


@pytest.mark.parametrize("rate", [30, 128, 512, 700])
def test_rounded_times_leave_the_values_alone(read, rate):
    (recording,), _, _ = read(log(np.round(np.arange(N) / rate, 3)))
    assert_is_the_log(recording)
    assert recording.index[1] == pytest.approx(1 / rate, rel=2e-3)


def test_rows_are_spread_over_the_ticks_of_a_coarse_clock(read):
    (recording,), (labels,), _ = read(log((DATES + pd.Timedelta("600ms")).dt.floor("s")))
    assert_is_the_log(recording, labels)
    assert recording.index[0] == START + pd.Timedelta("600ms")


def test_an_outage_starts_a_recording_with_the_same_id(read):
    table = log(SECONDS + 600 * (SECONDS >= 3))
    recordings, labels, ids = read(table)
    assert [len(one) for one in recordings] == [len(one) for one in labels] == [150, 250]
    assert (recordings[1].index[0], ids.tolist()) == (603, ["log", "log"])
    assert_is_the_log(pd.concat(recordings), pd.concat(labels))
    assert [len(one) for one in read(table, max_gap="11min").recordings] == [30_400]


def test_blank_cells_are_filled_only_up_to_max_gap(read):
    table = log()
    table.loc[100:149, "x"] = table.loc[300:349, ["x", "y"]] = nan
    before, after = read(table).recordings
    assert (np.flatnonzero(before.x.isna()).tolist(), len(after)) == (list(range(100, 150)), 50)
    assert not read(table, max_gap=2).recordings[0].isna().any(axis=None)
    slow = log().assign(y=np.where(np.arange(N) % 25, nan, np.sin(SECONDS / 2)))
    assert_allclose(read(slow).recordings[0].y[:7.5], np.sin(SECONDS[:376] / 2), atol=0.01)


def test_a_clock_that_starts_again_starts_a_recording(read):
    recordings, labels, _ = read(pd.concat([log(), log(SECONDS + 0.005)]))
    assert len(recordings) == 2
    assert_is_the_log(recordings[1], labels[1])
    for table in [pd.concat([log()[200:], log()[:200]]), log().sample(frac=1), log()[::-1]]:
        (recording,), (labels,), _ = read(table)
        assert_is_the_log(recording, labels)


def test_ids_join_files_and_part_rows():
    people = [log().assign(person=10, day=1), log().assign(person=9, day=2)]
    table = pd.concat(people).sort_values("t")
    logs = read_logs([table[:300], table[300:]], time="t", id=["person", "day"])
    assert (logs.ids.tolist(), logs.labels) == ([(9, 2), (10, 1)], None)
    assert_is_the_log(logs.recordings[0])
    with pytest.raises(ValueError, match="column 'person' tells apart"):
        read_logs(table.assign(x=table.x * table.day), time="t")


def test_sensors_that_take_turns_become_channels():
    late = log(SECONDS + 0.007, at=SECONDS + 0.007).assign(sensor="gyro")
    table = pd.concat([log().assign(sensor="acc"), late])
    (recording,), _, _ = read_logs(table, time="t", kind="sensor")
    assert list(recording.columns) == ["acc_x", "acc_y", "gyro_x", "gyro_y"]
    assert_is_the_log(recording[["gyro_x", "gyro_y"]], atol=0.01)


def test_all_recordings_get_one_step():
    recordings = read_logs([log(), log()[::2], log()], time="t").recordings
    assert_is_the_log(recordings[1], atol=1e-3)
    assert_allclose(read_logs(log(), time="t", step="40ms").recordings[0].x, np.sin(SECONDS[::2]))
    with pytest.raises(TooLargeError):
        read_logs(log(), time="t", step=1e-300)


def test_labels_keep_their_type(read):
    codes = np.where(SECONDS < 4, 3, nan)
    for column in (codes, pd.array(codes, "Int64"), pd.Categorical(codes)):
        (labels,) = read_logs(log().assign(doing=column), time="t", label="doing").labels
        assert (labels.dropna().tolist(), labels.isna().sum()) == ([3] * 200, 200)
    (labels,) = read(log().assign(doing=codes), {"na_rep": "nan"}).labels
    assert labels.tolist() == ["3.0"] * 200 + [None] * 200
    assert set(read(log().assign(doing="007")).labels[0]) == {"007"}


@settings(max_examples=60)
@given(
    rows=st.lists(st.tuples(st.integers(0, 60), st.sampled_from([nan, 0, 1, 2.5])), min_size=1),
    unit=st.sampled_from([1, 0.001, 7]),
)
def test_any_times_give_even_recordings_or_an_error(rows, unit):
    table = pd.DataFrame(rows, columns=["seconds", "x"]).assign(doing="a")
    table.seconds *= unit
    with suppress(ValueError):
        recordings, labels, ids = read_logs(table, time="seconds", label="doing", channels="x")
        assert len(ids) == len(recordings) > 0
        assert [len(one) for one in labels] == [len(one) for one in recordings]
        steps = np.concatenate([np.diff(one.index) for one in recordings])
        assert_allclose(steps, steps.max(initial=0), rtol=1e-6)
