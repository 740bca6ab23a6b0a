import pickle
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy import nan
from numpy.testing import assert_equal

from tsrust import TooLargeError
from tsrust.datasets import from_table

pd = pytest.importorskip("pandas")

CSV = """run,time,kind,x,y
NA,2024-02-01 00:00:00,UP,4.5,2000
007,2024-01-13 10:00:02,Up,,0.1
007,2024-01-13 10:00:00,Up,1.5,1234.25
NA,2024-01-31 23:59:59,UP,0.125,3
007,2024-01-13 10:00:01,Up,2.5,-0.5
"""
SERIES = [np.array([[1.5, 2.5, nan], [1234.25, -0.5, 0.1]]), np.array([[0.125, 4.5], [3, 2000]])]
COLUMNS = {"id": "run", "time": "time", "label": "kind"}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "log.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return from_table(path, **(COLUMNS | options))

    return read


def with_dates(spelling):
    return re.sub(r"2024\S+ [\d:]+", lambda date: pd.Timestamp(date[0]).strftime(spelling), CSV)


def assert_clean(result):
    assert_equal(result.X, SERIES)
    assert (result.y.tolist(), result.ids.tolist()) == (["Up", "UP"], ["007", "NA"])
    assert [name.lower() for name in result.channels] == ["x", "y"]


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        "\ufeff" + CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        CSV.replace(",", "\t"),
        CSV.replace(",", " , "),
        CSV.replace(",", ";").replace(".", ","),
        CSV.replace("\n", "\n\n  \n,,,,\n"),
        CSV.replace("\n", ",\n"),
        CSV.replace("run,time,kind,x,y", "Run,TIME ,Kind,X,Y"),
        "The run and time log\nexported;today\n\n" + CSV,
        re.sub(r"[^,\n]+", r'"\g<0>"', CSV),
        '"The log\nof Lab 3",,\n' + CSV,
        CSV.replace("\n", ",\n").replace("y,", 'y,"a note\nin two lines"'),
        CSV.replace(",,", ",N/A,"),
        CSV.replace("Up,2.5", ",2.5"),
        CSV.replace("\n", ",left wrist\n"),
        with_dates("%d/%m/%Y %H:%M:%S"),
        with_dates("%m/%d/%Y %I:%M:%S %p"),
        with_dates("%d.%m.%Y %H:%M:%S"),
        with_dates("%Y/%m/%d %H:%M:%S"),
        with_dates('"%Y-%m-%d %H:%M:%S,500"'),
        with_dates("%Y%m%d%H%M%S"),
        with_dates("%d %b %Y %H:%M:%S"),
        with_dates("%Y-%m-%dT%H:%M:%S+01:00"),
    ],
)
def test_files_as_people_save_them_give_the_clean_result(read, text):
    assert_clean(read(text))


def test_frames_and_parquet_give_the_same_result(read, tmp_path):
    pytest.importorskip("pyarrow")
    read(CSV)
    frame = pd.read_csv(tmp_path / "log.csv", dtype={"run": str}, parse_dates=["time"])
    frame = frame.fillna({"run": "NA"})
    before = frame.copy()
    frame.to_parquet(tmp_path / "log.PARQUET")
    for table in [
        frame,
        frame.convert_dtypes(),
        frame.astype({"run": "category", "kind": "category"}),
        frame.set_index(["run", "time"]),
        frame.assign(time=frame.time.dt.tz_localize("Asia/Tokyo")),
        frame.assign(time=frame.time - frame.time.min()),
        tmp_path / "log.PARQUET",
    ]:
        assert_clean(from_table(table, **COLUMNS))
    pd.testing.assert_frame_equal(frame, before)


def test_polars_frames_give_the_same_result():
    frame = pytest.importorskip("polars").read_csv(CSV.encode(), try_parse_dates=True)
    assert_clean(from_table(frame, **COLUMNS))
    assert_clean(from_table(frame.lazy(), **COLUMNS))


@given(lengths=st.lists(st.integers(1, 6), min_size=1, max_size=12), seed=st.integers(0, 99))
@settings(max_examples=20)
def test_shuffled_rows_come_back_in_order(read, lengths, seed):
    rng = np.random.default_rng(seed)
    X = [rng.standard_normal((2, length)) for length in lengths]
    rows = [
        (case, 1_700_000_000_000_000_000 + t, f"c{case % 3}", *values)
        for case, series in enumerate(X)
        for t, values in enumerate(series.T)
    ]
    frame = pd.DataFrame(rows, columns=["run", "time", "kind", "a", "b"])
    shuffled = frame.sample(frac=1, random_state=seed)
    tables = [frame, frame.sort_values("time"), frame[::-1], shuffled]
    for result in [*(from_table(table, **COLUMNS) for table in tables), read(shuffled.to_csv())]:
        assert_equal(list(result.X), X)
        assert result.ids.astype(int).tolist() == list(range(len(X)))
        assert result.y.tolist() == [f"c{case % 3}" for case in range(len(X))]


def test_channels_come_in_the_order_asked_for(read):
    result = read(CSV, channels=["Y", "x"], label=None)
    assert_equal(result.X, [series[::-1] for series in SERIES])
    assert (result.y, result.channels) == (None, ["y", "x"])


UNEVEN = "run,time,kind,x\n1,0.4,a,8\n1,0,a,0\n1,0.1,a,\n1,0.2,a,2\n"


def test_uneven_sampling_needs_a_choice(read):
    with pytest.raises(ValueError, match=r"line 2, .* id '1' has uneven sampling: a step of 0.2"):
        read(UNEVEN)
    assert_equal(read(UNEVEN, sampling="order").X, [[[0, nan, 2, 8]]])
    assert_equal(read(UNEVEN, time=None, channels="x").X, [[[8, 0, nan, 2]]])
    np.testing.assert_allclose(read(UNEVEN, sampling="grid").X, [[[0, 1, 2, 5, 8]]])
    assert_equal(read(UNEVEN, sampling="grid", step=0.2).X, [[[0, 2, 8]]])
    assert_equal(read(CSV, sampling="grid", step="500ms").X[1][1], [3, 1001.5, 2000])
    with pytest.raises(TooLargeError):
        read(UNEVEN, sampling="grid", step=1e-300)


def log_of(times, separator=",", end=""):
    """One recording whose values count its rows, last row first."""
    rows = [separator.join(["1", f'"{time}"', "a", str(x)]) for x, time in enumerate(times)]
    return "\n".join(["run,time,kind,x".replace(",", separator), *rows[::-1], end])


@pytest.mark.parametrize(("separator", "end"), [(",", ""), (",", "\n"), (";", ""), ("\t", "\n")])
@pytest.mark.parametrize(
    "times",
    [
        ["0.333", "0.667", "1.0"],
        ["9:59:59.5", "10:00:00", "10:00:00.5"],
        ["09:59", "10:00", "10:01"],
        ["00:59.9", "01:00.0", "01:00.1"],
        ["11:59:59 AM", "12:00:00 PM", "12:00:01 PM"],
        ["23:00:00", "1 day, 0:00:00", "1 day, 1:00:00"],
        ["30/01/24 09:00", "30/01/24 09:01", "30/01/24 09:02"],
        [20240130, 20240131, 20240201],
        1_700_000_000_000_000_000 + 10_000 * np.arange(50),
        np.round(np.arange(300) / 30, 3),
        np.round(np.arange(300) * 1000 / 128).astype(int),
    ],
    ids=lambda times: str(times[1]),
)
def test_even_times_in_any_spelling(read, times, separator, end):
    assert_equal(read(log_of(times, separator, end)).X, [[np.arange(len(times))]])


def test_rounding_hides_neither_a_gap_nor_a_change_of_rate(read):
    times = np.round(np.arange(301) / 30, 3)
    with pytest.raises(ValueError, match=r"a step of 0\.06"):
        read(log_of(np.delete(times, 100)))
    with pytest.raises(ValueError, match="uneven"):
        read(log_of(np.cumsum([9] * 20 + [10] * 20)))
    assert read(log_of(np.delete(times, 100)), sampling="grid").X.shape[-1] in (300, 301)


def test_a_time_format_sees_leading_zeros(read):
    text = log_of(["010000", "020000", "030000"]).replace('"', "")
    assert_equal(read(text, time_format="%H%M%S").X, [[[0, 1, 2]]])


@pytest.mark.parametrize("text", ["{}", "{}\n", "{},,,,\n"])
@pytest.mark.parametrize("separator", ",;")
def test_booleans_are_a_channel_and_an_empty_column_is_none(read, text, separator):
    rows = "run,time,kind,on,note\n1,0,a,True,\n1,1,a,False,\n"
    result = read(text.format(rows).replace(",", separator))
    assert (result.X.tolist(), result.channels) == ([[[1, 0]]], ["on"])


def test_nulls_leave_integers_exact():
    columns = {"id": [2**60, 2**60, 2**60 + 1, None], "y": [3, None, 4, None]}
    frame = pytest.importorskip("polars").DataFrame(columns | {"on": [True, None, False, None]})
    X, y, ids, _ = from_table(frame, id="id", time=None, label="y")
    assert_equal(X, [[[1, nan]], [[0]]])
    assert (ids.tolist(), y.tolist(), y.dtype.kind) == ([2**60, 2**60 + 1], [3, 4], "i")


def test_times_of_a_narrow_type_do_not_overflow():
    table = pd.DataFrame({"id": 1, "t": np.array([-100, 100], np.int8), "x": [0, 2]})
    assert_equal(from_table(table, id="id", time="t", sampling="grid", step=100).X, [[[0, 1, 2]]])


def test_one_column_settles_the_decimal_mark_of_another(read):
    assert_equal(read("run;time;kind;x\n1;0,5;a;1,234\n").X, [[[1.234]]])
    assert_equal(read("run;time;kind;x\n1;1.020;a;0.5\n").X, [[[0.5]]])


def long_log(n_rows=50):
    rows = pd.MultiIndex.from_product([range(4), np.arange(n_rows) / 50], names=["run", "time"])
    table = rows.to_frame(index=False).assign(x=np.sin(np.arange(len(rows))))
    return table.assign(kind=table.run % 2)


def assert_is_the_long_log(result, n_rows=50):
    assert_equal(result.X, long_log(n_rows).x.to_numpy().reshape(4, 1, -1))
    assert result.y.astype(int).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    "column",
    [
        {"subject": lambda t: 101 + t.run // 2},
        {"weight": lambda t: (70 + t.run).where(t.time == 0)},
        {"received": lambda t: 1_700_000_000 + 60 * t.run + t.time * 3 // 1},
        {"uptime_ms": lambda t: 5000 * t.run + 1000 * t.time},
        {"packet": lambda t: t.index % 128},
    ],
    ids=lambda column: next(iter(column)),
)
def test_ids_and_second_clocks_are_channels_only_if_asked_for(column):
    table = long_log().assign(**column)
    assert from_table(table, **COLUMNS).channels == ["x"]
    assert from_table(table, **COLUMNS, channels=["x", *column]).X.shape == (4, 2, 50)


def test_a_column_that_may_be_a_clock_needs_a_choice():
    with pytest.raises(ValueError, match=r"'n' rises .* channels=\['x'\] .* channels=\['x', 'n'\]"):
        from_table(long_log().assign(n=np.arange(200)), **COLUMNS)
    distance = np.random.default_rng(0).exponential(size=200).cumsum()
    assert from_table(long_log().assign(km=distance), **COLUMNS).channels == ["x", "km"]


@pytest.mark.parametrize("time", ["time", None])
def test_kind_names_the_channel_of_each_row(time):
    left, right = (
        long_log().assign(side="left"),
        long_log().assign(side="right", x=np.arange(200) % 7),
    )
    stacked = pd.concat([right, left])
    for table in (stacked, stacked.sort_values("time")):
        result = from_table(table, id="run", time=time, label="kind", kind="side")
        assert result.channels == ["left", "right"]
        assert_equal(
            result.X, np.hstack([one.x.to_numpy().reshape(4, 1, 50) for one in (left, right)])
        )
        for sampling in ("even", "grid", "order"):
            with pytest.raises(ValueError, match="kind"):
                from_table(table, **COLUMNS, sampling=sampling)
    gappy = from_table(stacked[1:].assign(z=stacked.x[1:]), **COLUMNS, kind="side")
    assert gappy.channels == ["left_x", "left_z", "right_x", "right_z"]
    assert np.argwhere(np.isnan(gappy.X)).tolist() == [[0, 2, 0], [0, 3, 0]]


def test_compound_ids_are_sorted_part_by_part(read):
    pairs = [(2, 9), (2, 10), (10, 1), (10, 2)]
    table = long_log().assign(run=lambda t: t.run.map(pairs.__getitem__))[::-1]
    split = table.assign(who=table.run.str[0], run=table.run.str[1])
    for result, ids in [
        (from_table(table, **COLUMNS), pairs),
        (from_table(split, **COLUMNS | {"id": ["who", "run"]}), pairs),
        (read(split.to_csv(), id=["who", "run"]), [(str(a), str(b)) for a, b in pairs]),
        (
            read(table.assign(run=[f"{a}_{b}" for a, b in table.run]).to_csv()),
            [f"{a}_{b}" for a, b in pairs],
        ),
    ]:
        assert_is_the_long_log(result)
        assert result.ids.tolist() == ids


def test_no_header_units_and_separators_at_the_end_of_rows(read):
    header, rows = long_log().to_csv(index=False).split("\n", 1)
    positions = {"id": 0, "time": 1, "label": 3}
    for text, options in [
        (rows, positions),
        (rows, {"id": "0", "time": "1", "label": "3"}),
        (rows.replace("\n", ";\n"), positions),
        (f"My log\n{header}\n{rows}", positions),
        (f"0,1,2,3\n{rows}", positions | {"header": True}),
        (f"{header}\n,s,m/s2,\n{rows}", {}),
        (f"{header}\n" + rows.replace("\n", ",,\n"), {}),
    ]:
        assert_is_the_long_log(read(text, **options))


def test_each_file_of_a_folder_is_a_case(tmp_path):
    for run, rows in long_log().groupby("run"):
        rows.to_csv(tmp_path / f"0{run}.csv", index=False)
    result = from_table(tmp_path, time="time", label="kind")
    assert_is_the_long_log(result)
    assert result.ids.tolist() == ["00", "01", "02", "03"]


def test_a_partitioned_parquet_folder_is_one_table(tmp_path):
    pytest.importorskip("pyarrow")
    long_log().to_parquet(tmp_path, partition_cols=["run"])
    assert_is_the_long_log(from_table(tmp_path, **COLUMNS))


def test_the_step_is_told_beside_the_four_results(read):
    result = pickle.loads(pickle.dumps(from_table(long_log(), **COLUMNS)))
    assert (len(result), result.step) == (4, 0.02)
    assert read(CSV).step == pd.Timedelta("1s")
    assert read(CSV, sampling="grid", step="500ms").step == pd.Timedelta("500ms")
    assert read(CSV, sampling="order").step is None
    fast = from_table(long_log(700).assign(time=lambda t: (t.time / 14).round(3)), **COLUMNS)
    assert_is_the_long_log(fast, 700)
    assert fast.step == pytest.approx(1 / 700)


def test_an_outage_is_filled_only_up_to_max_gap():
    table = long_log().assign(time=lambda t: t.time + (t.time > 0.5))
    with pytest.raises(
        ValueError, match=r"row 26, .* id 0 has a gap of 1\.02, and max_gap is 0\.2"
    ):
        from_table(table, **COLUMNS, sampling="grid")
    assert from_table(table, **COLUMNS, sampling="grid", max_gap=1.02).X.shape == (4, 1, 100)


def test_a_repeated_time_has_two_ways_on(read):
    text = "run,time,kind,x\n1,2,a,8\n1,0,a,1\n1,1,a,5\n1,1,a,3\n"
    with pytest.raises(ValueError, match=r'sampling="grid" to merge .* sampling="order" to keep'):
        read(text)
    assert_equal(read(text, sampling="grid").X, [[[1, 4, 8]]])
    assert_equal(read(text, sampling="order").X, [[[1, 5, 3, 8]]])


AMBIGUOUS = "run,time,kind,x\n1,01/02/2024,a,1\n1,02/01/2024,a,2\n"


def test_options_settle_what_is_ambiguous(read):
    assert_equal(read(AMBIGUOUS, time_format="%d/%m/%Y").X, [[[2, 1]]])
    assert_equal(read(AMBIGUOUS, time_format="%m/%d/%Y").X, [[[1, 2]]])
    assert_equal(read("run;time;kind;x\n1;0;a;1,234\n", decimal=",").X, [[[1.234]]])
    assert read(CSV.replace("UP", "été").encode("cp1252"), encoding="cp1252").y[1] == "été"


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CSV.replace(":02", ":01"), {}, "line 6, .* id '007' has a duplicate time"),
        (CSV.replace("Up,2.5", "up,2.5"), {}, "id '007' has conflicting labels, 'Up' and 'up'"),
        (CSV.replace("UP", ""), {}, "id 'NA' has no label"),
        (CSV.replace("\nNA", "\n", 1), {}, "line 2, column 'run': the id is missing"),
        (CSV.replace("2024-02-01 00:00:00", ""), {}, "line 2, .* the time is missing"),
        (CSV.replace("00:00:00", "00:00%q"), {}, "line 2, .* is not a time"),
        (CSV.replace("2024-01-31", "soon"), {}, "line 5, .* 'soon 23:59:59' is not a time"),
        ("Log\n\n" + CSV.replace("2.5", "2.5 g"), {}, "line 8, column 'x': \"2.5 g\" is not a"),
        (CSV.replace("2.5", "inf"), {}, "line 6, column 'x': .* infinite"),
        (CSV.replace("2.5", "2,5"), {}, "line 6: .* more fields"),
        (CSV.replace("4.5", "4,5,,"), {}, "line 2: .* more fields"),
        (CSV.replace("2000", '"2,000"'), {}, "line 2, column 'y': .* decimal mark"),
        ("run;time;kind;x\n1;0;a;1.234\n", {}, "line 2, column 'x': .* separate thousands"),
        (AMBIGUOUS, {}, "line 3, .* '02/01/2024' is ambiguous"),
        (log_of(["30/01/24", "31/01/24"]), {}, "is ambiguous .*%y"),
        (log_of(["00:00:00", "23:59:59"]), {"sampling": "order"}, "may cross midnight"),
        (log_of(["09:00", "09:01"]), {"sampling": "grid", "step": "1s"}, "%M:%S"),
        ("run\ttime\tkind\tx\n1\t0\ta\t1.002\n", {"decimal": ","}, "no thousands separators"),
        ("run\ttime\tkind\tx\n1\t0,5\ta\t1.002\n", {}, "no thousands separators"),
        (CSV.replace("2000", "20\x0000"), {}, "NUL"),
        (CSV.encode("utf-16"), {}, "is not utf-8 text"),
        (CSV, {"id": "who"}, "no column 'who'"),
        (CSV.partition("\n")[2], {}, "no line has the column names .* by position"),
        ("0,1,2\n0,2,5\n", {"id": 0, "time": 1, "label": None}, "header=True or header=False"),
        (CSV, {"max_gap": "1s"}, 'pass sampling="grid"'),
        (CSV, {"channels": ["z"]}, "no column 'z'"),
        (CSV.replace("x,y", "x,x"), {}, "more than one column 'x'"),
        (CSV.splitlines()[0], {}, "no rows"),
        (CSV, {"sampling": "fast"}, "sampling must be"),
        (CSV, {"step": "1s"}, 'pass sampling="grid"'),
        (CSV, {"sampling": "grid", "step": 1}, "step must be a positive duration"),
    ],
)
def test_errors_name_the_place_and_the_cause(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


@settings(max_examples=80)
@given(
    place=st.integers(0, len(CSV)),
    n_lost=st.integers(0, 25),
    inserted=st.text('\n\t ,;:"/.-é\0e19', max_size=4),
    sampling=st.sampled_from(["even", "order"]),
)
def test_damaged_files_are_read_or_refused(read, place, n_lost, inserted, sampling):
    with suppress(ValueError):
        X, y, ids, channels = read(
            CSV[:place] + inserted + CSV[place + n_lost :], sampling=sampling
        )
        assert len(X) == len(y) == len(ids)
        assert all(len(series) == len(channels) for series in X)
