from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.neighbors import KNeighborsClassifier

from tsrust import TooLargeError, dtw_matrix, gak_matrix
from tsrust._distance import matrix as matrix_module

both_matrices = pytest.mark.parametrize(
    "matrix", [dtw_matrix, partial(gak_matrix, sigma=5)], ids=["dtw", "gak"]
)


def make_ragged(n_cases, longest):
    rng = np.random.default_rng(n_cases)
    return [rng.standard_normal(length) for length in rng.integers(1, longest + 1, n_cases)]


@both_matrices
@pytest.mark.parametrize(
    ("n_rows", "n_columns", "longest"),
    [(130, None, 70), (40, 90, 70), (1, 5000, 20), (5000, 2, 20), (4, None, 1500), (1, 8, 1500)],
)
def test_threads_and_order_do_not_show(matrix, n_rows, n_columns, longest):
    X, Y = make_ragged(n_rows, longest), n_columns and make_ragged(n_columns, longest)
    expected = matrix(X, Y, n_jobs=1)
    assert_array_equal(matrix(X, Y, n_jobs=5, out=np.full_like(expected, np.nan)), expected)
    assert_array_equal(matrix(Y or X, X[::-1]).T[::-1], expected)


def test_a_symmetric_matrix_of_more_series_than_are_sorted_together():
    levels = np.arange(4200.0)
    X = [np.r_[level, np.zeros(1 + case % 2)] for case, level in enumerate(levels)]
    assert_array_equal(dtw_matrix(X), abs(levels[:, None] - levels))


@both_matrices
@pytest.mark.parametrize(("n_rows", "n_columns"), [(70, None), (50, 40), (1, 700), (700, 1)])
def test_a_cluster_gets_tiles_that_make_the_same_matrix(matrix, n_rows, n_columns, monkeypatch):
    X, Y = make_ragged(n_rows, 20), n_columns and make_ragged(n_columns, 20)
    expected, sizes, fill = matrix(X, Y), [], matrix_module._fill

    def counting_fill(measure, rows, columns, out, run):
        sizes.append(out.size / (2 if columns is None else 1))
        fill(measure, rows, columns, out, run)

    monkeypatch.setattr(matrix_module, "on_cluster", lambda: True)
    monkeypatch.setattr(matrix_module, "_fill", counting_fill)
    assert_array_equal(matrix(X, Y, out=np.full_like(expected, np.nan)), expected)
    assert len(sizes) > 1
    assert sum(sizes) == expected.size / (1 if Y else 2)


@both_matrices
def test_out_may_be_a_memory_map(matrix, tmp_path):
    X = make_ragged(30, 20)
    out = np.lib.format.open_memmap(tmp_path / "matrix.npy", "w+", float, (30, 30))
    assert matrix(X, out=out) is out
    out.flush()
    assert_array_equal(np.load(tmp_path / "matrix.npy"), matrix(X))


@both_matrices
@pytest.mark.parametrize(
    ("out", "error", "cause"),
    [
        ([[0.0] * 3] * 3, TypeError, "NumPy array"),
        (np.ma.masked_all((3, 3)), TypeError, "NumPy array"),
        (np.zeros((3, 4)), ValueError, "shape"),
        (np.zeros((3, 3), np.float32), ValueError, "float64"),
        (np.zeros((3, 3), np.dtype(float).newbyteorder()), ValueError, "float64"),
        (np.zeros((3, 3), order="F"), ValueError, "C order"),
        (np.zeros((3, 6))[:, ::2], ValueError, "contiguous"),
        (np.zeros(73, np.uint8)[1:].view(float).reshape(3, 3), ValueError, "aligned"),
        (np.frombuffer(bytes(72)).reshape(3, 3), ValueError, "read-only"),
    ],
)
def test_a_bad_out_is_refused(matrix, out, error, cause):
    with pytest.raises(error, match=cause):
        matrix(np.eye(3), out=out)


@both_matrices
def test_out_may_lie_beside_the_input_but_not_on_it(matrix, tmp_path):
    np.save(tmp_path / "both.npy", np.random.default_rng(0).standard_normal((6, 3)))
    one_buffer = [np.load(tmp_path / "both.npy")] * 2
    one_file = [np.load(tmp_path / "both.npy", mmap_mode=mode) for mode in ["r", "r+"]]
    for source, target in [one_buffer, one_file]:
        with pytest.raises(ValueError, match="shares memory with Y"):
            matrix(np.eye(3), source[:3], out=target[2:5])
        assert_array_equal(matrix(source[:3], out=target[3:]), matrix(source[:3]))


@both_matrices
def test_a_matrix_that_cannot_fit_is_refused_with_its_size(matrix):
    with pytest.raises(TooLargeError, match=r"8\.0 TB"):
        matrix(np.zeros((1_000_000, 1)))


@both_matrices
def test_verbose_counts_every_pair(matrix, capsys):
    matrix(np.eye(5), verbose=True)
    assert "25/25" in capsys.readouterr().err


def test_distances_feed_scipy_and_scikit_learn():
    y = np.arange(20) % 2
    X = [np.sin(np.linspace(0, 3 + 6 * label, 20 + case)) for case, label in enumerate(y)]
    distances = dtw_matrix(X)
    clusters = fcluster(linkage(squareform(distances), "average"), 2, "maxclust")
    assert_array_equal(clusters != clusters[0], y)
    nearest = KNeighborsClassifier(1, metric="precomputed").fit(distances[:10, :10], y[:10])
    assert_array_equal(nearest.predict(dtw_matrix(X[10:], X[:10])), y[10:])
