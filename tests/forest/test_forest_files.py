"""Copies and model files of forests: new ones, damaged ones and those of format 1."""

import copy
import json
import pickle
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import RidgeClassifier

import tsrust
from reference import forests as twin
from reference.forests import outputs
from tsrust import (
    CIFClassifier,
    ContinuousIntervalTree,
    DrCIFClassifier,
    DrCIFRegressor,
    TSFClassifier,
)
from tsrust.datasets import make_cbf

X, Y = make_cbf(60, 64, random_state=0)
X = X.reshape(60, 1, 64)
CODES = np.unique(Y, return_inverse=True)[1]
LEVELS = X[:, 0, 15:30].mean(axis=1)
QUERIES, QUERY_LABELS = make_cbf(45, 64, random_state=1)
FORMAT_1 = Path(__file__).with_name("format_1")


@pytest.mark.parametrize(
    "forest", [DrCIFRegressor(), CIFClassifier(ContinuousIntervalTree(3), class_weight={0: 9})]
)
def test_copies_and_files_keep_everything(forest, tmp_path):
    cases = [case[:, : 40 + index % 9] for index, case in enumerate(X)]
    forest.set_params(n_estimators=3).fit(cases, CODES).save(tmp_path / "model")
    for other in [
        tsrust.load(tmp_path / "model"),
        copy.deepcopy(forest),
        pickle.loads(pickle.dumps(forest)),
    ]:
        np.testing.assert_array_equal(outputs(other, list(QUERIES)), outputs(forest, list(QUERIES)))
        assert other.intervals_[:] == forest.intervals_[:]
        assert type(other.estimators_[-1]) is type(forest.estimators_[-1])


def test_a_foreign_base_estimator_pickles_but_does_not_save(tmp_path):
    forest = TSFClassifier(RidgeClassifier(), n_estimators=5, random_state=0).fit(X, Y)
    assert pickle.loads(pickle.dumps(forest)).score(QUERIES, QUERY_LABELS) > 0.8
    with pytest.raises(ValueError, match="pickle"):
        forest.save(tmp_path / "model")


def restored(model, state):
    model = copy.copy(model)
    model._restore(state)
    return model


def test_a_damaged_table_is_refused_or_is_still_the_mean_of_sound_trees():
    forest = DrCIFClassifier(n_estimators=2, n_intervals=1, random_state=0).fit(X, Y)
    queries, accepted = QUERIES[:3], set()
    for name, table in forest._state()["tables"].items():
        values = [0, 1, 2**32 - 2] if table.dtype.kind == "u" else [np.nan, -1, 0.5]
        for cell, value in product(range(table.size), values):
            if table.flat[cell] == value:
                continue
            state = forest._state()
            state["tables"][name].flat[cell] = value
            try:
                damaged = restored(forest, state)
            except ValueError:
                continue
            accepted.add((name, value))
            trees = enumerate(damaged.estimators_)
            each = [tree.predict_proba(twin.columns(damaged, at, queries)) for at, tree in trees]
            np.testing.assert_array_equal(damaged.predict_proba(queries), np.mean(each, axis=0))
            np.testing.assert_array_equal(np.sum(each, axis=2), 1)
    # Only another threshold, gain or index within range describes another forest.
    assert {name for name, _ in accepted} == {
        "nodes",
        "splits",
        "outputs",
        "intervals",
        "attributes",
    }
    assert {value for _, value in accepted} == {0, 1, -1, 0.5}


def test_a_split_on_the_column_after_the_last_is_refused():
    tree = ContinuousIntervalTree().fit(np.eye(2), [0, 1])
    state = tree._state()
    state["tables"]["nodes"][0, 0] = 2
    with pytest.raises(ValueError, match="inconsistent"):
        restored(tree, state)


@pytest.mark.parametrize("leaf", [[1.5, -0.5], [0.5, 0.4], [np.nan, 1]])
@pytest.mark.parametrize(
    "model", [TSFClassifier(n_estimators=1), ContinuousIntervalTree()], ids=repr
)
def test_a_leaf_that_holds_no_probabilities_is_refused(model, leaf):
    state = model.fit(np.zeros((2, 5)), [0, 1])._state()
    state["tables"]["values"][:, 0] = leaf
    with pytest.raises(ValueError, match=r"probabilities|inconsistent"):
        restored(model, state)


@pytest.mark.parametrize("weights", [[1, -1, 1], [1, np.nan, 1], [0, 0, 0], [1, 1]])
def test_damaged_class_weights_are_refused(weights):
    forest = TSFClassifier(n_estimators=1).fit(X, Y)
    with pytest.raises(ValueError, match=r"class weights|reshape"):
        restored(forest, forest._state() | {"class_weights": np.array(weights)})


def test_a_file_names_its_views_and_attributes():
    forest = DrCIFRegressor(n_estimators=5, random_state=0).fit(X, LEVELS)
    state = forest._state()
    assert state["views"] == ("base", "differences", "periodogram")
    # As a build that lists the attributes the other way round would have written it.
    state["attributes"] = state["attributes"][::-1]
    state["tables"]["attributes"] = 28 - state["tables"]["attributes"]
    np.testing.assert_array_equal(restored(forest, state).predict(QUERIES), forest.predict(QUERIES))
    with pytest.raises(ValueError, match='no attribute called "skew"'):
        restored(forest, state | {"attributes": ["skew"] * 29})


@pytest.mark.parametrize("name", ["weighted", "kelvin", "stretching", "spectra"])
def test_format_1_keeps_its_weighting_spectrum_and_stretching(name, tmp_path):
    """The files and their outputs were written by tsrust 0.1.0."""
    record = json.loads((FORMAT_1 / "outputs.json").read_text())[name]
    phases = np.outer([1, 1.7], np.arange(record["length"]))
    queries = [273.15 + case % 3 + np.sin(phases * (0.3 + 0.13 * case)) for case in range(1, 16, 2)]
    model = tsrust.load(FORMAT_1 / f"{name}.tsrust")
    tsrust.save(model, tmp_path / "again")
    for one in [model, tsrust.load(tmp_path / "again"), copy.deepcopy(model)]:
        assert outputs(one, queries).tolist() == record["outputs"]
