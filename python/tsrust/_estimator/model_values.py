"""The values in a model file: JSON, with arrays set aside and other types tagged.

A JSON object is always a tag, ``{"tuple": [1, 2]}``, so no value of a user's can be taken for one.
"""

import math
from collections.abc import Callable, Mapping
from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from tsrust import _exports
from tsrust._native import runtime
from tsrust._series.collection import Collection

FORMAT_VERSION = 2
_INPUT_ATTRIBUTES = {
    "n_channels_": int,
    "n_features_in_": int,
    "feature_names_in_": np.ndarray,
    "channel_names_in_": np.ndarray,
}
_BIT_GENERATORS = ["MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"]


class StatefulEstimator(BaseEstimator):
    """An estimator that can hand over, and take back, what fitting learned."""

    def _state(self) -> dict[str, Any]:
        """Return what fitting learned, as arrays, collections and JSON-like values.

        The parameters, and the number and names of the input's channels, are saved already.
        The keys are part of the file format.
        """
        return {}

    def _restore(self, state: dict[str, Any]) -> None:
        """Take over the result of `_state`, which may be damaged: check every shape and index.

        Any ValueError, TypeError or LookupError is reported as a damaged file.
        """

    @classmethod
    def _from_format_1(cls, parameters: dict[str, Any], state: dict[str, Any] | None) -> None:
        """Change the contents of a format 1 file, in place, into a model with the same answers."""


class Encoder:
    """Turns an estimator into JSON values, and collects its arrays and its functions."""

    def __init__(self) -> None:
        self.arrays: list[NDArray[Any]] = []
        self.functions: dict[str, Callable[..., Any]] = {}

    def encode(self, value: Any, name: str) -> Any:
        """Encode the step, parameter or state called `name`. The model itself has no name."""
        prefix = f"{name}__" if name else ""
        match value:
            case np.generic():
                return {"scalar": self.encode(np.asarray(value), name)}
            case float() if not math.isfinite(value):
                return {"float": repr(value)}
            case None | bool() | int() | float() | str():
                return value
            case list():
                return [self.encode(item, name) for item in value]
            case tuple() | range():
                return {"tuple": self.encode(list(value), name)}
            case dict():
                return {"dict": [self.encode(list(pair), name) for pair in value.items()]}
            case Collection():
                parts = [value.values, value.offsets, value.n_channels, value.layout]
                names = [value.channel_names] if value.channel_names else []
                return {"series": self.encode([*parts, *names], name)}
            case timedelta():
                return {"duration": [value.days, value.seconds, value.microseconds]}
            case np.random.RandomState():
                return {"random_state": self.encode(value.get_state(legacy=False), name)}
            case np.random.Generator():
                return {"generator": self.encode(value.bit_generator.state, name)}
            case StatefulEstimator() if _public_class(type(value).__name__) is type(value):
                return {"estimator": self._estimator(value, prefix)}
            case BaseEstimator() if type(value) is _pipeline_class():
                steps = [[key, self.encode(step, prefix + key)] for key, step in value.steps]
                return {"pipeline": steps}
            case BaseEstimator() if hasattr(value, "best_estimator_"):
                return self.encode(value.best_estimator_, name)
            case BaseEstimator() if hasattr(value, "cv_results_"):
                raise ValueError("This search has no best estimator. Fit it with refit=True.")
            case _ if hasattr(value, "__array__"):
                return self._array(np.asarray(value), name)
            case _ if callable(value) and name:
                self.functions[name] = value
                return {"function": name}
        raise ValueError(
            f"A model file cannot hold {name or 'this model'}, which is a {type(value).__name__}. "
            "Save it with skops.io.dump, which needs no pickle."
        )

    def _array(self, array: NDArray[Any], name: str) -> dict[str, Any]:
        if array.dtype.hasobject:
            return {"objects": [list(array.shape), self.encode(array.ravel().tolist(), name)]}
        self.arrays.append(array)
        return {"array": len(self.arrays) - 1}

    def _estimator(self, estimator: StatefulEstimator, prefix: str) -> dict[str, Any]:
        def encode_all(values: Mapping[str, Any]) -> dict[str, Any]:
            return {name: self.encode(value, prefix + name) for name, value in values.items()}

        attributes = vars(estimator)
        is_fitted = any(name.endswith("_") for name in attributes)
        return {
            "class": type(estimator).__name__,
            "parameters": encode_all(estimator.get_params(deep=False)),
            "input": encode_all({k: attributes[k] for k in _INPUT_ATTRIBUTES if k in attributes}),
            "state": encode_all(estimator._state()) if is_fitted else None,
            "output": attributes.get("_sklearn_output_config", {}),
        }


class Decoder:
    """The inverse of `Encoder`. It builds only the types named here, whatever the file says."""

    def __init__(
        self,
        arrays: list[NDArray[Any]],
        functions: Mapping[str, Callable[..., Any]],
        version: int = FORMAT_VERSION,
    ) -> None:
        self.version = version
        self.arrays = arrays
        self.functions = functions

    def decode(self, value: Any) -> Any:
        """Decode one JSON value."""
        match value:
            case list():
                return [self.decode(item) for item in value]
            case {"scalar": array}:
                return self.decode(array)[()]
            case {"float": str(spelling)}:
                return float(spelling)
            case {"tuple": list(items)}:
                return tuple(self.decode(items))
            case {"dict": list(pairs)}:
                return dict(self.decode(pairs))
            case {"array": int(index)} if index >= 0:
                return self.arrays[index]
            case {"objects": [shape, list(items)]}:
                return np.fromiter(self.decode(items), dtype=object).reshape(shape)
            case {"series": list(parts)}:
                return _checked_collection(*self.decode(parts))
            case {"duration": [int(days), int(seconds), int(microseconds)]}:
                return timedelta(days, seconds, microseconds)
            case {"random_state": state}:
                return _generator(np.random.RandomState, self.decode(state))
            case {"generator": state}:
                return _generator(np.random.Generator, self.decode(state))
            case {"function": str(name)}:
                return self.functions[name]
            case {"estimator": dict(fields)}:
                return self._estimator(fields)
            case {"pipeline": [_, *_] as steps}:
                return _pipeline_class()([_checked_step(*self.decode(step)) for step in steps])
            case dict():
                raise ValueError(f"unknown kind of value {list(value)}")
        return value

    def _estimator(self, fields: dict[str, Any]) -> StatefulEstimator:
        def decode_all(values: dict[str, Any]) -> dict[str, Any]:
            return {name: self.decode(value) for name, value in values.items()}

        kind = _public_class(fields["class"])
        if kind is None:
            raise ValueError(f"tsrust has no estimator called {fields['class']!r}")
        parameters = decode_all(fields["parameters"])
        state = None if fields["state"] is None else decode_all(fields["state"])
        if self.version == 1:
            kind._from_format_1(parameters, state)
        estimator = kind(**parameters)
        for name, value in decode_all(fields["input"]).items():
            if type(value) is not _INPUT_ATTRIBUTES[name] or (type(value) is int and value < 1):
                raise ValueError(f"{name} is {value!r}")
            setattr(estimator, name, value)
        if hasattr(estimator, "channel_names_in_"):
            _check_names(estimator.channel_names_in_.tolist(), estimator.n_channels_)
        if state is not None:
            estimator._restore(state)
        elif fields["input"]:
            raise ValueError("the fitted state is missing")
        if fields["output"]:
            estimator.set_output(**fields["output"])
        return estimator


def _pipeline_class() -> Any:
    from sklearn.pipeline import Pipeline

    return Pipeline


def _checked_step(name: Any, step: Any) -> tuple[str, Any]:
    is_skipped = step is None or (isinstance(step, str) and step == "passthrough")
    if not (isinstance(name, str) and (is_skipped or isinstance(step, BaseEstimator))):
        raise ValueError(f"its step {name!r} is no estimator")
    return name, step


def _public_class(name: str) -> type[StatefulEstimator] | None:
    is_top_level = name in _exports.HOMES
    kind = (
        _exports.public(name) if is_top_level else vars(_exports.public("preprocessing")).get(name)
    )
    return kind if isinstance(kind, type) and issubclass(kind, StatefulEstimator) else None


def _check_names(names: Any, n_channels: int) -> None:
    are_text = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
    if not (are_text and len(names) == len(set(names)) == n_channels):
        raise ValueError(f"it has {n_channels} channels, but their names are {names!r}")


def _checked_collection(
    values: Any, offsets: Any, n_channels: int, layout: Any, names: Any = None
) -> Collection:
    if names is not None:
        _check_names(names, n_channels)
    offsets = offsets.astype(np.intp, casting="same_kind")
    series = Collection(values, offsets, n_channels, layout, names and tuple(names))
    if runtime.find_non_finite(series) or layout not in ("2d", "3d", "list"):
        raise ValueError("its series are not finite, or have no known layout")
    return series


def _generator(kind: Callable[[Any], Any], state: dict[str, Any]) -> Any:
    # NumPy trusts these positions, and would read outside its buffers.
    positions = [(state["state"].get("pos", 0), 624), (state.get("buffer_pos", 0), 4)]
    if state["bit_generator"] not in _BIT_GENERATORS or not all(
        0 <= position <= end for position, end in positions
    ):
        raise ValueError("its random generator has an impossible state")
    generator = kind(getattr(np.random, state["bit_generator"])())
    if isinstance(generator, np.random.RandomState):
        generator.set_state(state)
    else:
        generator.bit_generator.state = state
    return generator
