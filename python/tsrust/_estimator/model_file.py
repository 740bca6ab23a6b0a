"""Model files: a zip archive of one JSON manifest and plain ``.npy`` arrays."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Any, BinaryIO
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from tsrust._estimator.model_values import FORMAT_VERSION, Decoder, Encoder, StatefulEstimator
from tsrust._native import runtime
from tsrust._runtime.memory import TooLargeError
from tsrust._runtime.safe_write import replacing

_MANIFEST = "tsrust.json"


def save(model: BaseEstimator, path: str | PathLike[str], *, metadata: Any = None) -> None:
    """Write a fitted model to a file that `load` opens without running any code.

    Parameters
    ----------
    model : estimator
        A tsrust estimator, or a scikit-learn `Pipeline` of them. Only a pipeline's steps are kept.
        A fitted search, such as `GridSearchCV`, is saved as its best estimator.
    path : str or path-like
        The file to write. An existing file is replaced only once the new one is complete.
    metadata : dict or other JSON value, optional
        Your own notes, for `load_metadata`. NumPy's numbers and arrays become plain ones.

    Examples
    --------
    >>> import tsrust
    >>> from sklearn.pipeline import make_pipeline
    >>> model = make_pipeline(tsrust.preprocessing.Standardize(), tsrust.KNNClassifier())
    >>> tsrust.save(model.fit([[0, 1, 2], [2, 1, 0]], ["up", "down"]), "pipeline.tsrust")
    >>> print(tsrust.load("pipeline.tsrust").predict([[90, 80, 20]]))
    ['down']
    """
    if not isinstance(model, BaseEstimator):
        raise TypeError(f"model must be a fitted estimator or pipeline, not {model!r}.")
    check_is_fitted(model)
    _check_steps_are_fitted(model)
    encoder = Encoder()
    encoded = encoder.encode(model, "")
    try:
        Decoder(encoder.arrays, encoder.functions).decode(encoded)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"This model would not load again; after changing a model, fit it anew. {error}"
        ) from None
    manifest = {
        "format_version": FORMAT_VERSION,
        "written_by": runtime.VERSION,
        "n_arrays": len(encoder.arrays),
        "functions": list(encoder.functions),
        "model": encoded,
    }
    if metadata is not None:
        manifest["metadata"] = _as_json(metadata)
    # A bare ZipInfo has a fixed date, so one model always gives the same bytes.
    with replacing(path) as file, ZipFile(file, "w") as archive:
        archive.writestr(ZipInfo(_MANIFEST), json.dumps(manifest, allow_nan=False))
        for index, array in enumerate(encoder.arrays):
            with archive.open(ZipInfo(f"{index}.npy"), "w", force_zip64=True) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)


def load(path: str | PathLike[str], **functions: Callable[..., Any]) -> Any:
    """Open a model file. No code in it is run, and every index in it is checked.

    Parameters
    ----------
    path : str or path-like
        A file written by `save`, in this release or an earlier one.
    **functions : callable
        The parameters that were functions, which a file cannot hold: ``weighting=fn``. In a
        pipeline, the step's name comes first: ``mapseries__function=fn``.

    Returns
    -------
    estimator
        The fitted model.

    Raises
    ------
    ValueError
        If the file is damaged, is not a model file, or comes from a newer format.

    Examples
    --------
    >>> import tsrust
    >>> tsrust.KNNClassifier().fit([[0, 1, 2], [2, 1, 0]], ["up", "down"]).save("model.tsrust")
    >>> print(tsrust.load("model.tsrust").predict_one([0, 0, 1, 3]))
    up
    """
    with open(path, "rb") as file:
        archive, manifest, version = _open(file, path)
        if version > FORMAT_VERSION:
            raise ValueError(
                f"{path} has format version {version}, from a newer tsrust; this one "
                f"({runtime.VERSION}) reads up to version {FORMAT_VERSION}. Upgrade tsrust."
            )
        with _reported_as_damage(path):
            needed = {str(name) for name in manifest["functions"]}
        _check_functions(path, needed, functions)
        with _reported_as_damage(path):
            arrays = [_read_array(archive, f"{i}.npy") for i in range(manifest["n_arrays"])]
            estimator = Decoder(arrays, functions, version).decode(manifest["model"])
            if version < 1 or not isinstance(estimator, BaseEstimator):
                raise ValueError("it holds no estimator of a known format")
    return estimator


def load_metadata(path: str | PathLike[str]) -> Any:
    """Read the notes that were saved with a model, without loading the model.

    Parameters
    ----------
    path : str or path-like
        A file written by `save`.

    Returns
    -------
    dict, other JSON value, or None
        The `metadata` that `save` was given, as JSON holds it: tuples are lists, and keys are text.

    Examples
    --------
    >>> import tsrust
    >>> model = tsrust.KNNClassifier().fit([[0, 1, 2], [2, 1, 0]], ["up", "down"])
    >>> tsrust.save(model, "model.tsrust", metadata={"sensor": "left wrist", "accuracy": 0.97})
    >>> tsrust.load_metadata("model.tsrust")
    {'sensor': 'left wrist', 'accuracy': 0.97}
    """
    with open(path, "rb") as file:
        return _open(file, path)[1].get("metadata")


def _check_steps_are_fitted(model: Any) -> None:
    """Check what scikit-learn does not: it asks only a pipeline's last step."""
    for _, step in getattr(model, "steps", []):
        if isinstance(step, StatefulEstimator):
            check_is_fitted(step)
        _check_steps_are_fitted(step)


def _as_json(metadata: Any) -> Any:
    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray | np.generic) and value.dtype.kind not in "mM":
            return value.tolist()
        raise TypeError(f"it has {value!r}, a {type(value).__name__}")

    try:
        return json.loads(json.dumps(metadata, allow_nan=False, default=plain))
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"metadata must be JSON: dicts, lists, text, finite numbers, booleans or None; {error}."
        ) from None


def _open(file: BinaryIO, path: str | PathLike[str]) -> tuple[ZipFile, dict[str, Any], int]:
    """Return a model file's archive, its manifest and its format version."""
    with _reported_as_damage(path):
        archive = ZipFile(file)
        unpacked_size = sum(member.file_size for member in archive.infolist())
        runtime.ensure_fits(unpacked_size, f"the model in {path}")
        manifest = json.loads(archive.read(_MANIFEST))
        return archive, manifest, int(manifest["format_version"])


@contextmanager
def _reported_as_damage(path: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except TooLargeError:
        raise
    # zipfile, json and NumPy each have their own ways to fail on arbitrary bytes.
    except Exception as error:
        cause = f"missing entry {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"{path} is damaged, or is not a tsrust model file: {cause}") from error


def _check_functions(path: str | PathLike[str], needed: set[str], given: dict[str, Any]) -> None:
    for name in sorted(needed | given.keys()):
        if name not in needed:
            raise ValueError(f"The model in {path} has no function as {name}; leave it out.")
        if not callable(given.get(name)):
            argument = f"{name}=function" if name.isidentifier() else f"**{{{name!r}: function}}"
            raise ValueError(
                f"The model in {path} had a function as {name}, which a file cannot hold. "
                f"Pass it again: load(path, {argument})."
            )


def _read_array(archive: ZipFile, name: str) -> NDArray[Any]:
    with archive.open(name) as member:
        npy.read_magic(member)
        shape, _, dtype = npy.read_array_header_1_0(member)
        # NumPy would allocate whatever the header claims before it read anything.
        claimed = math.prod(shape) * max(dtype.itemsize, 1)
        present = archive.getinfo(name).file_size - member.tell()
        if claimed != present:
            raise ValueError(f"{name} claims {claimed:,} bytes, and has {present:,}")
        member.seek(0)
        array = npy.read_array(member, allow_pickle=False)
    return np.asarray(array, dtype=array.dtype.newbyteorder("="), order="C")
