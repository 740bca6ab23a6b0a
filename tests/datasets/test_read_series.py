import re
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy import nan
from numpy.testing import assert_array_equal, assert_equal

from tsrust.datasets import read_series, write_ts

TS = """# Two channels.
@problemName Moves
@univariate false
@dimensions 2
@classLabel true Up UP 007
@data
1.5,0,-3:4,5,6e2:Up
0.25,2:7,8:UP
9:10:007
"""
STAMPED = """@timeStamps true
@classLabel true Up UP 007
@data
(0,1.5),(5,0),(10,-3):(0,4),(5,5),(10,6e2):Up
(2007-01-01 00:00:00,0.25),(2007-01-01 00:01:00,2):(2007-01-01 00:00:00,7),(2007-01-01 00:01:00,8):UP
(1,9):(1,10):007
"""  # noqa: E501
RELATIONAL = r"""% Two channels.
@relation 'Some moves'
@attribute bag relational
  @attribute t1 numeric
  @attribute t2 numeric
  @attribute t3 numeric
@end bag
@attribute class {Up, 'UP',007}
@data
'1.5,0,-3\n4,5,6e2',Up
"0.25,2,?\n7,8,?",'UP'
'9,?,? \n 10,?,?', 007
"""
TWO_CHANNELS = [[[1.5, 0, -3], [4, 5, 600]], [[0.25, 2], [7, 8]], [[9], [10]]]

TSV = "Up\t1.5\t0\t-3\nUP\t0.25\t2\tNaN\n007\t9\tNaN\tNaN\n"
ARFF_TIMES = "@RELATION moves\n@ATTRIBUTE t1 NUMERIC\n@attribute 't2' real\n@attribute t3 numeric\n"
ARFF = ARFF_TIMES + "@attribute class {Up,UP,007}\n@data\n1.5,0,-3,Up\n0.25,2,?,UP\n9,?,?,'007'\n"
ONE_CHANNEL = [[[1.5, 0, -3]], [[0.25, 2]], [[9]]]

FORMATS = {
    "ts": (TS, TWO_CHANNELS),
    "timestamps": (STAMPED, TWO_CHANNELS),
    "relational": (RELATIONAL, TWO_CHANNELS),
    "arff": (ARFF, ONE_CHANNEL),
    "tabs": (TSV, ONE_CHANNEL),
    "commas": (TSV.replace("\t", ","), ONE_CHANNEL),
    "spaces": ("  " + TSV.replace("\t", "   "), ONE_CHANNEL),
    "decimal commas": (TSV.replace("\t", ";").replace(".", ","), ONE_CHANNEL),
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "data_TRAIN"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_series(path, **options)

    return read


def assert_same_series(X, expected):
    assert len(X) == len(expected)
    for got, wanted in zip(X, expected, strict=True):
        assert_array_equal(got, np.asarray(wanted, dtype=float), strict=True)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \n  \n\n"),
        lambda text: "Exported from the logger\n\n" + text.rstrip(),
    ],
    ids=["clean", "windows", "old mac", "blank lines", "title"],
)
def test_every_format_is_read_however_it_was_saved(read, name, save):
    text, expected = FORMATS[name]
    X, y = read(save(text))
    assert_same_series(X, expected)
    assert y.tolist() == ["Up", "UP", "007"]


@pytest.mark.parametrize(
    "text",
    [
        "label\tt0\tt1\tt2\n" + TSV,
        "Class\t0\t1\t2\n" + TSV,
        "kind\tt0\tt1\tt2\tremarks\n" + TSV.replace("\n", "\tchecked\n"),
        "# Made on 3 May\n" + TSV.replace("\t", " "),
        TSV.replace("NaN", ""),
        TSV.replace("NaN", "n/a").replace("-", "\N{MINUS SIGN}"),
        TSV.replace("\n", "\t\n") + "\t\t\t\n",
        TSV.replace("\t", " , "),
        re.sub(r"[^\t\n]+", r'"\g<0>"', TSV),
        "Up,1.5,0,-3\nUP,0.25,2\n007,9\n",
        TSV.replace("\t", "|"),
        TSV.replace("UP", "\ufeffUP"),
        ARFF.replace(",UP\n", ",UP % the second\n"),
        ARFF.replace("1.5,0,-3,", "1.5\t0\t-3\t"),
    ],
)
def test_spreadsheet_habits_give_the_clean_result(read, text):
    X, y = read(text)
    assert_same_series(X, ONE_CHANNEL)
    assert y.tolist() == ["Up", "UP", "007"]


@pytest.mark.parametrize("mark", ".,")
def test_a_leading_zero_shows_that_a_mark_groups_no_thousands(read, mark):
    assert_same_series(read(f"a;0{mark}125;1{mark}500\n")[0], [[[0.125, 1.5]]])


def test_the_way_that_an_accent_is_stored_makes_no_class(read):
    assert read("\u00e9,1,2\ne\u0301,3,4\n")[1].tolist() == ["\u00e9"] * 2


def test_equal_lengths_give_an_array(read):
    X, y = read("1.0e+00 1 2\n-1 3 4\n")
    assert_array_equal(X, [[[1.0, 2.0]], [[3.0, 4.0]]], strict=True)
    assert y.tolist() == ["1.0e+00", "-1"]


def test_a_comment_may_hold_any_bytes(read):
    assert_same_series(read(b"# 1990\x961995\n" + TS.encode())[0], TWO_CHANNELS)


def test_a_missing_last_value_is_no_padding_in_ts(read):
    X, y = read("@classLabel false\n@data\n1,?\n")
    assert_same_series(X, [[[1, nan]]])
    assert y is None


def test_regression_targets_are_floats(read):
    assert read("@targetLabel true\n@data\n1,2:0.5\n")[1].tolist() == [0.5]
    assert read(ARFF_TIMES + "@attribute price numeric\n@data\n1,2,3,0.5\n")[1].tolist() == [0.5]


def test_an_arff_target_may_come_first(read):
    X, y = read("@attribute class numeric\n" + ARFF_TIMES + "@data\n0.5,1,2,3\n")
    assert (X.tolist(), y.tolist()) == ([[[1, 2, 3]]], [0.5])


def test_a_class_may_be_called_target(read):
    assert read("target,5,2,3\nother,3,4,5\ntarget,1,1,1\n")[1][0] == "target"


def test_an_arff_label_may_be_absent_first_or_in_quotes(read):
    X, y = read(ARFF_TIMES + "@data\n1,2,3\n")
    assert (X.shape, y) == ((1, 1, 3), None)
    X, y = read("@attribute c {'a, b'}\n" + ARFF_TIMES + "@data\n'a, b',1,2,3\n")
    assert (X.shape, y.tolist()) == ((1, 1, 3), ["a, b"])
    assert read(ARFF_TIMES + "@attribute c string\n@data\n1,2,3,'it\\'s, so'\n")[1] == "it's, so"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,1,,3\nb,4,5,\n", [[[1, nan, 3]], [[4, 5, nan]]]),
        (ARFF_TIMES + "@data\n?,2,3\n4,5,?\n", [[[nan, 2, 3]], [[4, 5, nan]]]),
        (
            RELATIONAL.replace("7,8,?", "7,?,?"),
            [TWO_CHANNELS[0], [[0.25, 2, nan], [7, nan, nan]], [[9, nan, nan], [10, nan, nan]]],
        ),
    ],
)
def test_a_missing_last_value_is_no_padding_where_series_have_gaps(read, text, expected):
    assert_same_series(read(text)[0], expected)


@pytest.mark.parametrize(
    "stamps",
    [
        [0, 2, 8],
        [0.033, 0.067, 0.167],
        ["2024-02-27", "2024-02-28", "2024-03-02"],
        ["2023-12-31T23:59:59.5Z", "2024-01-01T01:00:00+01:00", "2023-12-31T23:30:01.5-00:30"],
        ["9:58", "9:59", "10:02"],
    ],
)
def test_the_steps_that_timestamps_skip_are_missing(read, stamps):
    row = ",".join(f"({stamp},{value})" for value, stamp in enumerate(stamps))
    assert_same_series(read(f"@timeStamps true\n@data\n{row}\n")[0], [[[0, 1, nan, nan, 2]]])


@pytest.mark.parametrize(
    "rows",
    [
        "'1','0',\"3\",'a%b' % it's a comment\n4,5,0,c%d\n",
        "1,0,3,'a%b',{0.5}\n4,5,0,c, {2} % weighted\n",
        "1 0\t3  'a%b'\n4 5 0 c {2}\n",
        "{0 1, 2 3}\n{0 4,1 5, 3 'c'}, {2}\n",
    ],
    ids=["quotes and comments", "weights", "spaces", "sparse"],
)
def test_arff_as_weka_describes_it(read, rows):
    header = (
        ARFF_TIMES.replace("real", "real {2} % {in} volts")
        + "@attribute 'the {class}'{'a%b',c} % {x}"
    )
    X, y = read(f"{header}\n@data\n{rows}")
    assert (X.tolist(), y.tolist()) == ([[[1, 0, 3]], [[4, 5, 0]]], ["a%b", "c"])


def test_an_arff_class_may_be_unknown(read):
    header = ARFF.partition("@data")[0] + "@data\n"
    assert read(header + "1,2,3,?\n4,5,6,?\n")[1] is None
    assert read(header + "1,2,3,?\n4,5,6,Up\n")[1].tolist() == [None, "Up"]


def test_numeric_arff_attributes_are_a_target_only_if_named_or_chosen(read):
    names = "".join(f"@attribute w{nm}nm numeric\n" for nm in (400, 410.5, 421))
    text = names + "@data\n1,2,3\n"
    for label, values, target in [
        ("auto", [1, 2, 3], None),
        (-1, [1, 2], [3]),
        ("W410.5nm", [1, 3], [2]),
    ]:
        assert_equal(read(text, label=label), ([[values]], target))
    X, y = read(f"@attribute name string\n{names}@attribute kind {{a}}\n@data\nfirst,1,2,3,a\n")
    assert (X.tolist(), y.tolist()) == ([[[1, 2, 3]]], ["a"])


RNG = np.random.default_rng(0)
FRACTIONS, COUNTS = RNG.normal(size=(300, 6)).round(3), RNG.integers(0, 900, (300, 6))
CLASSES, WORDS, ROWS = (
    RNG.integers(0, 3, 300),
    RNG.choice(["NA", "walk", "007"], 300),
    np.arange(300),
)
NAMES = "t0,t1,t2,t3,t4,t5"


def saved(*columns, header=""):
    rows = np.column_stack([np.asarray(column).astype(str) for column in columns])
    return header + "\n" + "\n".join(map(",".join, rows))


@pytest.mark.parametrize("separator", [",", " ", ";"])
@pytest.mark.parametrize(
    ("X", "y"),
    [(FRACTIONS, CLASSES), (COUNTS, CLASSES), (COUNTS, WORDS)],
    ids=["fractions", "counts", "words"],
)
def test_the_label_is_found_where_it_can_be(read, X, y, separator):
    texts = [
        saved(y, X),
        saved(X, y),
        saved(X, y, header=f"{NAMES},y"),
        saved(X, y, header="0,1,2,3,4,5,label"),
        saved(X[:, :2], y, X[:, 2:], header=NAMES.replace("t2", "Class,t2")),
        saved(ROWS, X, y, header=f"index,{NAMES},y"),
        saved(ROWS + 1, y, X),
        saved(y, X[:, [0, 4, 5, 1, 2, 3]], header="kind,t7,t11,t12,t8,t9,t10"),
        saved(CLASSES, X, y, WORDS, header=f"subject,{NAMES},label,note"),
        saved([f"take{row}" for row in ROWS], X, y, header=f"id,{NAMES},y"),
    ]
    if separator != " ":
        texts += [
            saved(ROWS, X, y, header=",0,1,2,3,4,5,y"),
            saved(X, y).replace("\n", ",\n") + ",",
        ]
    for text in texts:
        text = text.replace(",", separator)
        found, labels = read(text.replace(".", ",") if separator == ";" else text)
        assert_equal((found[:, 0], labels), (X, y.astype(str)))


@pytest.mark.parametrize(
    ("text", "options", "y"),
    [
        (saved(FRACTIONS), {"label": None}, None),
        (saved(FRACTIONS, header=NAMES), {"label": None}, None),
        (saved(ROWS, FRACTIONS, header=f",{NAMES}"), {"label": None}, None),
        (saved(ROWS, FRACTIONS), {"label": 0}, ROWS),
        (saved(FRACTIONS, ROWS / 7), {"label": -1}, ROWS / 7),
        (saved(FRACTIONS, ROWS / 7, header=f"{NAMES},price"), {"label": "Price"}, ROWS / 7),
        (saved(WORDS, FRACTIONS, header="kind,jan,feb,mar,apr,may,jun"), {"label": "kind"}, WORDS),
        (
            saved(WORDS, FRACTIONS, header="kind,2001,2002,2003,2004,2005,2006"),
            {"header": True},
            WORDS,
        ),
        (saved(FRACTIONS, CLASSES, header="0,1,2,3,4,5,6"), {"header": True}, CLASSES),
    ],
    ids=range(9),
)
def test_a_label_or_header_in_doubt_needs_the_option_that_the_error_names(read, text, options, y):
    with pytest.raises(ValueError, match=next(iter(options))):
        read(text)
    X, labels = read(text, **options)
    assert_equal((X[:, 0], labels), (FRACTIONS, y if y is None else y.astype(str)))


@pytest.mark.parametrize(
    "text",
    [
        saved(ROWS / 50, FRACTIONS, WORDS),
        saved(ROWS // 100, 20 * ROWS, FRACTIONS),
        saved([f"2024-05-01 09:{row // 60:02}:{row % 60:02}" for row in ROWS], FRACTIONS),
        saved(FRACTIONS[:, :3], WORDS, header="ax,ay,az,activity"),
        "Time (s),x,label\n0,1.5,walk\n0.5,2.5,walk\n",
    ],
    ids=range(5),
)
def test_a_sensor_log_is_sent_to_read_logs(read, text):
    with pytest.raises(ValueError, match="use read_logs"):
        read(text)


@pytest.mark.parametrize(
    ("text", "label", "message"),
    [
        (TSV, 4, "no column 4"),
        (TSV, "kind", "no column .kind."),
        (TSV, 1.0, "integer"),
        (TS, 0, "no columns"),
    ],
)
def test_a_label_that_is_not_there_is_refused(read, text, label, message):
    with pytest.raises(ValueError, match=message):
        read(text, label=label)


def test_options_settle_what_is_ambiguous(read):
    assert read("a;1,234;2\n", decimal=",")[0].tolist() == [[[1.234, 2]]]
    assert read("a;1.234;2\n", decimal=".")[0].tolist() == [[[1.234, 2]]]
    numbered = "0,1,2,3,4,5,6,7\n1,5,5,5,5,5,5,5\n"
    assert [len(read(numbered, header=header)[0]) for header in (True, False)] == [1, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TS.replace("0.25", "0.2x5"), 'line 8: "0.2x5" is not a number'),
        (TS.replace("0.25", "1e999"), "line 8: .* too large"),
        (TS.replace("7,8", "7"), "line 8: channel 1 has 1 values, but channel 0 has 2"),
        (TS.replace("7,8", "7,8,"), 'line 8: "" is not a number'),
        (TS.replace("9:10", "9"), "line 9: the row has 1 channels, but 2"),
        (TS.replace(":007", ":00"), 'line 9: the label "00" is not among'),
        (TS.replace("false", "maybe"), "line 3: @univariate must be followed by true or false"),
        (TS.replace("@data\n", ""), "line 6: .* @data"),
        ("@equalLength true\n" + TS, "line 9: the row has 2 time points, but 3"),
        (TS.encode().replace(b":UP", b":\xe9"), "line 8: .* UTF-8"),
        (STAMPED.replace("(5,0)", "(17,0)"), 'line 4: the timestamp "10" is not later'),
        (STAMPED.replace("(5,", "(4,"), "line 4: the timestamps are not evenly spaced"),
        (STAMPED.replace("(10,", "(5,"), 'line 4: the timestamp "5"'),
        (STAMPED.replace("(1,9)", "(noon,9)"), "line 6: expected .timestamp,value."),
        (STAMPED.replace("(1,10)", "(2,10)"), "line 6: channel 1 has other timestamps"),
        (ARFF.replace("2,?", "2"), "line 8: the row has 2 time points, but 3"),
        (ARFF + "{0 1, 4 Up}", "line 10: a sparse row"),
        (TSV.replace("1.5", "1.5 kg"), 'line 1: "1.5 kg" is not a number'),
        ("a,1x,2x\nb,4,5\n", 'line 1: "1x" is not a number'),
        ("a,x,y\na,4,5\n", 'line 1: "x" is not a number'),
        (TSV.replace("UP", ""), "line 2: the row has no label"),
        (TSV.replace("\t", ",", 3), "line 1: the row has no values"),
        (TSV.replace("0.25", "1,234"), "line 2: .* decimal mark"),
        (TSV.encode("utf-16"), "line 1: .* UTF-8"),
        ('a,"1,234.5",2\n', 'line 1: "1,234.5" .* thousands'),
        (TSV.replace("\t", ",") + "End of file\n", "line 4: the row has no values"),
        ("a;1,234;2\n", 'line 1: the mark in "1,234" could be'),
        ("a;1.234;2\n", 'line 1: the mark in "1.234" could be'),
        ("t0,t1,label\n1,2,0\n1,2\n", "line 3: the row has 1 values, but 2"),
        ("1.5,2,up\n1.5,2,\n", "line 2: the row has no label"),
        ("who,t0,t1,kind\n1,2,3,a\n1,2,3,a\n", 'line 2: the column "who" is neither'),
        ("@attribute a real\n@attribute b real\n@data\n1,2\n", "line 3: no one column"),
        ("0,1,2,3,4,5,6,7\n1,5,5,5,5,5,5,5\n", "line 1: .* header=True"),
        ("target,5,2,3\nother,3,4,5\n", "line 1: .* header=True"),
        ("a,#DIV/0!,#DIV/0!\nb,3,4\n", 'line 1: "#DIV/0!" is not a number'),
        (",1,2\nb,3,4\n", "line 1: the row has no label"),
        ("Rate,50\na,1,2,3\n", 'line 1: "Rate" looks like a note'),
        ("a,1,2\nb,3,4\nTotal,4,6\n", 'line 3: "Total" looks like'),
        ("", "there are no rows"),
    ],
)
def test_errors_give_the_file_the_line_and_the_cause(read, content, message):
    with pytest.raises(ValueError, match=f"data_TRAIN, {message}"):
        read(content)


@settings(max_examples=400)
@given(
    name=st.sampled_from(list(FORMATS)),
    edits=st.lists(
        st.tuples(
            st.integers(0, 300),
            st.integers(0, 12),
            st.binary(max_size=3)
            | st.text("\n\t ,;:()'\"\\?@{}#%.é-e1", max_size=3).map(str.encode),
        ),
        min_size=1,
        max_size=4,
    ),
)
def test_damaged_files_are_read_or_refused(read, name, edits):
    content = bytearray(FORMATS[name][0].encode())
    for place, n_lost, inserted in edits:
        place %= len(content) + 1
        content[place : place + n_lost] = inserted
    with suppress(ValueError):
        X, y = read(bytes(content))
        assert y is None or len(y) == len(X)
        assert all(x.size and len(x) == len(X[0]) and not np.isinf(x).any() for x in X)


@pytest.mark.parametrize(
    "name",
    [
        "ArrowHead/ArrowHead_TRAIN.arff",
        "ArrowHead/ArrowHead_TRAIN.tsv",
        "BasicMotions/BasicMotions_TRAIN.arff",
        "CardanoSentiment/CardanoSentiment_TRAIN.ts",
        "JapaneseVowels/JapaneseVowels_TRAIN.ts",
        "UnitTest/UnitTestTimeStamps_TRAIN.ts",
    ],
)
def test_archive_files_agree_with_aeon(aeon_data, name):
    from aeon import datasets

    path = aeon_data / name
    X, y = read_series(path)
    X_aeon, y_aeon = getattr(datasets, f"load_from_{path.suffix[1:]}_file")(str(path))
    assert_same_series(X, X_aeon)
    assert y.astype(str).tolist() == y_aeon.astype(str).tolist()


@settings(max_examples=120)
@given(data=st.data(), n_cases=st.integers(1, 4), n_channels=st.integers(1, 3))
def test_write_ts_round_trips_exactly(tmp_path, data, n_cases, n_channels):
    def one_each(values):
        return st.lists(values, min_size=n_cases, max_size=n_cases)

    shapes = st.tuples(st.just(n_channels), st.integers(1, 4))
    X = data.draw(one_each(arrays(float, shapes, elements=st.floats(allow_infinity=False))))
    kinds = [
        st.text(st.characters()),
        st.text(" :%#@?,\n\0aA1\u00c1\u0301"),
        st.binary(),
        st.integers(),
        st.booleans(),
        st.floats(allow_nan=False, allow_infinity=False),
    ]
    y = data.draw(st.one_of(st.none(), *map(one_each, kinds)))
    write_ts(tmp_path / "any name.ts", X, y)
    X_read, y_read = read_series(tmp_path / "any name.ts")
    assert_same_series(X_read, X)
    assert repr(y if y is None else y_read.tolist()) == repr(y)
    assert (y is None) == (y_read is None)


def test_aeon_reads_what_write_ts_wrote(tmp_path):
    load_from_ts_file = pytest.importorskip("aeon.datasets").load_from_ts_file
    X = np.random.default_rng(0).standard_normal((3, 2, 5))
    write_ts(tmp_path / "out.ts", X, [3, -1, 3])
    X_read, y_read = load_from_ts_file(str(tmp_path / "out.ts"))
    assert_array_equal(X_read, X)
    assert y_read.tolist() == ["3", "-1", "3"]


@pytest.mark.parametrize(("y", "message"), [(["a"], "2 cases"), (["a", None], "NoneType and str")])
def test_write_ts_refuses_bad_labels_and_writes_nothing(tmp_path, y, message):
    with pytest.raises(ValueError, match=message):
        write_ts(tmp_path / "out.ts", [[1], [2]], y)
    assert not list(tmp_path.iterdir())


def test_importing_datasets_loads_no_heavy_library():
    code = "import sys, tsrust.datasets; print({'sklearn', 'pandas', 'pooch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
