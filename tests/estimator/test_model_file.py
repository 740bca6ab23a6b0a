import io
import json
import os
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import tsrust
from catalog import ESTIMATORS, labelled_series, name_of, output_of
from saved_models import CURRENT, FOLDER, MODELS, functions_of, queries_for
from tsrust._estimator.model_values import Decoder, Encoder
from tsrust._series.collection import Collection
from tsrust.preprocessing import MapSeries, Resample

X, Y = labelled_series(lengths=(15, 25))


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.tsrust"


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_members(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def npy_bytes(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=name_of)
def test_a_loaded_model_is_the_saved_one(estimator, path):
    model = clone(estimator).fit(X, Y)
    model.save(path)
    loaded = type(model).load(path, **functions_of(model))
    assert repr(loaded) == repr(model)
    assert vars(loaded).keys() == vars(model).keys()
    assert_array_equal(output_of(loaded, X), output_of(model, X))


@pytest.mark.parametrize("file", sorted(FOLDER.glob("*/*.tsrust")), ids=lambda file: file.stem)
def test_files_of_every_format_version_still_open(file):
    model = tsrust.load(file, **functions_of(MODELS[file.stem]))
    expected = json.loads(file.with_name("outputs.json").read_text())[file.stem]
    assert_allclose(output_of(model, queries_for(model)), expected, rtol=1e-9, atol=1e-12)


@pytest.mark.parametrize("labels", [np.array(["é", "007", "NA"], object), np.int8([-1, 5, 7])])
def test_labels_keep_their_type(labels, path):
    tsrust.KNNClassifier().fit(X, labels[Y]).save(path)
    assert_array_equal(tsrust.load(path).predict(X), labels[Y], strict=True)


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])
def test_a_random_generator_is_saved_with_its_state(make, path):
    model = tsrust.TSFClassifier(n_estimators=2, random_state=make(3)).fit(X, Y)
    model.save(path)
    assert tsrust.load(path).random_state.bytes(8) == model.random_state.bytes(8)


def test_column_names_and_output_settings_are_saved(path):
    pandas = pytest.importorskip("pandas")
    table = pandas.DataFrame(np.eye(4), columns=list("abcd"))
    tsrust.Catch22().set_output(transform="pandas").fit(table).save(path)
    loaded = tsrust.load(path)
    assert list(loaded.feature_names_in_) == list("abcd")
    assert isinstance(loaded.transform(table), pandas.DataFrame)


def test_a_function_must_be_given_again(path):
    def weighting(distances):
        return np.exp(-distances)

    model = tsrust.KNNClassifier(5, weighting=weighting).fit(X, Y)
    model.save(path)
    with pytest.raises(ValueError, match=r"load\(path, weighting=function\)"):
        tsrust.load(path)
    assert_array_equal(output_of(tsrust.load(path, weighting=weighting), X), output_of(model, X))


def test_a_pipeline_is_saved_with_its_steps(path):
    steps = [MapSeries(np.abs), "passthrough", make_pipeline(Resample()), tsrust.KNNClassifier(3)]
    model = make_pipeline(*steps).fit(X, Y)
    tsrust.save(model, path)
    with pytest.raises(ValueError, match=r"load\(path, mapseries__function=function\)"):
        tsrust.load(path)
    loaded = tsrust.load(path, mapseries__function=np.abs)
    assert repr(loaded) == repr(model)
    assert_array_equal(output_of(loaded, X), output_of(model, X))
    with pytest.raises(ValueError, match=r"decisiontreeclassifier.*skops"):
        tsrust.save(make_pipeline(tsrust.Catch22(), DecisionTreeClassifier()).fit(X, Y), path)


def test_a_search_is_saved_as_its_best_estimator(path):
    pipeline = make_pipeline(Resample(9), tsrust.KNNClassifier())
    search = GridSearchCV(pipeline, {"resample__n_timepoints": [1, 12]}, cv=2).fit(X, Y)
    tsrust.save(search, path)
    assert repr(tsrust.load(path)) == repr(search.best_estimator_)
    assert_array_equal(output_of(tsrust.load(path), X), output_of(search, X))
    with pytest.raises(ValueError, match="refit=True"):
        tsrust.save(clone(search).set_params(refit=False).fit(X, Y), path)


def test_metadata_comes_back_as_json_without_the_model(path):
    model = make_pipeline(MapSeries(np.abs), tsrust.KNNClassifier()).fit(X, Y)
    tsrust.save(model, path)
    assert tsrust.load_metadata(path) is None
    # "array" is also a tag of the format, and must not be read as one.
    notes = {"array": 0, "wer": "Zoë", "n": np.int64(3), "scores": np.array([0.5, 1])}
    tsrust.save(model, path, metadata=notes)
    assert tsrust.load_metadata(path) == {"array": 0, "wer": "Zoë", "n": 3, "scores": [0.5, 1]}
    for bad in [{"when": np.datetime64(0, "ns")}, [np.nan], {1, 2}]:
        with pytest.raises(ValueError, match="metadata must be JSON"):
            tsrust.save(model, path, metadata=bad)


def test_the_names_of_kept_series_are_saved_and_checked():
    series = Collection(np.zeros(6), np.array([0, 3]), 2, "list", ("ax", "ay"))
    encoded = (encoder := Encoder()).encode(series, "series")
    assert Decoder(encoder.arrays, {}).decode(encoded).channel_names == ("ax", "ay")
    encoded["series"][-1] = {"tuple": ["ax", "ax"]}
    with pytest.raises(ValueError, match="2 channels, but their names"):
        Decoder(encoder.arrays, {}).decode(encoded)


def test_what_cannot_be_saved_is_refused(path):
    with pytest.raises(NotFittedError):
        tsrust.KNNClassifier().save(path)
    with pytest.raises(ValueError, match=r"base_estimator.*skops"):
        tsrust.TSFClassifier(DecisionTreeClassifier(), n_estimators=2).fit(X, Y).save(path)
    with pytest.raises(NotFittedError):
        tsrust.save(make_pipeline(Resample(), tsrust.KNNClassifier().fit(X, Y)), path)
    with pytest.raises(ValueError, match=r"would not load again.*k=99"):
        tsrust.KNNClassifier().fit(X, Y).set_params(k=99).save(path)
    assert not list(path.parent.iterdir())


def test_a_failed_save_leaves_the_old_file_whole(path, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    tsrust.KNNClassifier().fit(X, Y).save(path)
    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        tsrust.KNNClassifier(3).fit(X, Y).save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_other_files_are_refused_with_the_cause(path):
    tsrust.KNNClassifier().fit(X, Y).save(path)
    members = members_of(path)
    with pytest.raises(ValueError, match="holds a KNNClassifier, not a GAKClassifier"):
        tsrust.GAKClassifier.load(path)
    newer = json.loads(members["tsrust.json"]) | {"format_version": 99}
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    np.lib.format.write_array_header_1_0(header, claim)
    for changed, message in [
        (members | {"tsrust.json": json.dumps(newer)}, "version 99, from a newer tsrust"),
        (members | {"0.npy": header.getvalue()}, "claims 8,000,000,000,000 bytes"),
        (members | {"0.npy": npy_bytes(np.array([{}]))}, "damaged"),
        ({"weights.npy": members["0.npy"]}, "not a tsrust model file"),
    ]:
        write_members(path, changed)
        with pytest.raises(ValueError, match=message):
            tsrust.load(path)


@given(data=st.data())
def test_damaged_bytes_never_give_another_model(path, data):
    model = tsrust.KNNClassifier(3).fit(X[:4], Y[:4])
    model.save(path)
    content = bytearray(path.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(content[: data.draw(st.none() | st.integers(0, len(content)))])
    with suppress(ValueError):
        assert_array_equal(output_of(tsrust.load(path), X), output_of(model, X))


def places_in(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places_in(node[key])


def tampered(array, data):
    changes = [array[..., :-1], array[None], array.astype(str), array[::-1]] if array.ndim else []
    if array.size and array.dtype.kind in "iuf":
        changes.append(changed := array.copy())
        value = data.draw(st.sampled_from([-1, 0, 1, 3, 2**31 - 1, 2**62]))
        changed.flat[data.draw(st.integers(0, array.size - 1))] = np.array(value).astype(
            array.dtype
        )
    return data.draw(st.sampled_from([*reversed(changes), np.array(np.nan)]))


@pytest.mark.parametrize("name", MODELS)
@settings(max_examples=30)
@given(data=st.data())
def test_a_well_formed_file_with_wrong_contents_is_refused_or_works(name, path, data):
    members = members_of(data.draw(st.sampled_from(sorted(FOLDER.glob(f"*/{name}.tsrust")))))
    member = data.draw(st.sampled_from(sorted(members)))
    if member.endswith(".npy"):
        members[member] = npy_bytes(tampered(np.load(io.BytesIO(members[member])), data))
    else:
        manifest = json.loads(members[member])
        node, key = data.draw(st.sampled_from(list(places_in(manifest))))
        node[key] = data.draw(st.sampled_from([None, -1, 0, 2, 10**12, 0.5, "x", [], {}]))
        members[member] = json.dumps(manifest)
    write_members(path, members)
    with suppress(ValueError):
        model = tsrust.load(path, **functions_of(MODELS[name]))
        assert output_of(model, queries_for(model)).size


def test_every_estimator_has_a_fixture():
    assert {name_of(model) for model in MODELS.values()} >= set(map(name_of, ESTIMATORS))
    assert {file.stem for file in CURRENT.glob("*.tsrust")} == MODELS.keys()
