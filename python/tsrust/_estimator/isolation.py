"""Keeping a fit apart from the model that it replaces.

A fit works on a draft, and takes effect by replacing the estimator's whole ``__dict__``. A
prediction holds on to the ``__dict__`` that it began with. So a failed fit changes nothing, and a
thread that predicts while another refits sees the old model or the new, never a mixture.
"""

import functools
from collections.abc import Callable
from typing import Any, Concatenate, cast


def all_or_nothing[Estimator, **Arguments, Result](
    fit: Callable[Concatenate[Estimator, Arguments], Result],
) -> Callable[Concatenate[Estimator, Arguments], Result]:
    """Run `fit` on a draft with no fitted attributes, and adopt the draft if it succeeds."""

    @functools.wraps(fit)
    def guarded(self: Estimator, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        draft = _twin(self, {name: value for name, value in vars(self).items() if name[-1] != "_"})
        result = fit(draft, *args, **kwargs)
        self.__dict__ = draft.__dict__
        return cast(Result, self) if result is draft else result

    return guarded


def on_snapshot(method: Callable[..., Any]) -> Callable[..., Any]:
    """Run `method` on the model as it is when the call begins."""

    @functools.wraps(method)
    def isolated(self: object, /, *args: Any, **kwargs: Any) -> Any:
        return method(_twin(self, self.__dict__), *args, **kwargs)

    return isolated


def _twin[Estimator](estimator: Estimator, attributes: dict[str, Any]) -> Estimator:
    twin = object.__new__(type(estimator))
    twin.__dict__ = attributes
    return twin
