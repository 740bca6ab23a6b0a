"""catch22 as a scikit-learn transformer."""

import re
from collections import deque
from importlib import import_module
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from tsrust._catch22.features import FeaturesLike, Source, as_source, blocks, choose, feature_table
from tsrust._estimator.base import SeriesEstimator
from tsrust._estimator.isolation import all_or_nothing
from tsrust._runtime.parameters import check_bool
from tsrust._runtime.threads import count_threads
from tsrust._runtime.types import CollectionLike, Floats
from tsrust._series.frames import case_index, is_nested, is_panel
from tsrust._series.names import Names


class Catch22(TransformerMixin, SeriesEstimator):
    """Turn each series into a row of catch22 features.

    It learns nothing but the channels, so only column names need `fit`. It follows scikit-learn's
    ``set_output``. In a ``ColumnTransformer`` it takes columns whose cells are series, or a block
    of columns that holds one series in each row.

    Parameters
    ----------
    features : "all", str or list of str, default="all"
        Short or long names, in the order wanted. Only these are computed. None means "all".
    catch24 : bool, default=False
        Whether to append ``mean`` and ``std``.
    mask_nans : bool, default=True
        Whether a feature that a short or constant series lacks gets a fixed stand-in, or NaN.
    n_jobs : int, optional
        The number of threads. By default, every core.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    n_channels_ : int
        The number of channels seen in `fit`.
    channel_names_in_ : ndarray of str
        Their names, if they had any.
    n_features_in_ : int
        The length of the series seen in `fit`, if they were a 2-D array.

    See Also
    --------
    catch22 : The same as a function, with the reference.

    Examples
    --------
    >>> import numpy as np, tsrust
    >>> X = np.random.default_rng(0).standard_normal((5, 2, 100))
    >>> transformer = tsrust.Catch22(["trev", "dfa"])
    >>> transformer.fit_transform(X).shape
    (5, 4)
    >>> transformer.get_feature_names_out().tolist()
    ['channel0_trev', 'channel0_dfa', 'channel1_trev', 'channel1_dfa']
    """

    def __init__(
        self,
        features: FeaturesLike = "all",
        *,
        catch24: bool = False,
        mask_nans: bool = True,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.features = features
        self.catch24 = catch24
        self.mask_nans = mask_nans
        self.n_jobs = n_jobs
        self.verbose = verbose

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    @all_or_nothing
    def fit(self, X: CollectionLike, y: object = None) -> Self:
        """Check the parameters and the series, and record the channels.

        Parameters
        ----------
        X : collection of series
            A 2-D or 3-D array, or a list of series whose lengths may differ.
        y : ignored

        Returns
        -------
        self
        """
        self._checked_parameters()
        count_threads(self.n_jobs)
        source = as_source(_named(X), self._fit_input)
        # Converting the blocks checks them.
        deque(blocks(source, 0, len(source)), maxlen=0)
        return self

    def transform(self, X: CollectionLike) -> Floats:
        """Compute the features of each channel of each series.

        Parameters
        ----------
        X : collection of series
            A 2-D or 3-D array, or a list of series whose lengths may differ.

        Returns
        -------
        ndarray of shape (n_cases, n_channels * n_features)
            All features of the first channel come first.
        """
        return self._table(as_source(X, self._new_input), X)

    @all_or_nothing
    def fit_transform(self, X: CollectionLike, y: object = None) -> Floats:
        """Do `fit` and `transform`, reading the series once.

        Parameters
        ----------
        X : collection of series
            A 2-D or 3-D array, or a list of series whose lengths may differ.
        y : ignored

        Returns
        -------
        ndarray of shape (n_cases, n_channels * n_features)
            All features of the first channel come first.
        """
        return self._table(as_source(_named(X), self._fit_input), X)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Return the name of each column of the result.

        Parameters
        ----------
        input_features : array-like of str, optional
            The names of the channels. After fitting on a table with a series in each row, the
            names of its columns, which are only checked.

        Returns
        -------
        ndarray of str objects
            Short names, or those given as `features`, after the channel's name: ``ax_mode_5``.
            Unnamed channels are ``channel0``, ``channel1`` and so on, and a lone one adds nothing.
        """
        check_is_fitted(self, "n_channels_")
        channels = self._channel_names()
        if input_features is not None:
            given = np.asarray(input_features, dtype=object)
            if hasattr(self, "n_features_in_"):
                self._check_time_points(given)
            else:
                channels = self._given_channels(tuple(map(str, given))) or channels
        if not channels and self.n_channels_ > 1:
            channels = tuple(f"channel{position}" for position in range(self.n_channels_))
        prefixes = [f"{channel}_" for channel in channels] if channels else [""]
        names = choose(self.features, self.catch24).names
        return np.array([prefix + name for prefix in prefixes for name in names], dtype=object)

    def _given_channels(self, given: tuple[str, ...]) -> Names:
        """Return `input_features` as the names of the channels, unless they name none."""
        known = self._channel_names()
        is_stand_in = all(re.fullmatch(r"x\d+", name) for name in given)
        is_column_of_recordings = len(given) == 1 < self.n_channels_
        if is_stand_in or is_column_of_recordings:
            return None
        if len(given) != self.n_channels_ or given != (known or given):
            raise ValueError(
                f"input_features is {list(given)}, but Catch22 was fitted with "
                + (f"the channels {list(known)}." if known else f"{self.n_channels_} channels.")
            )
        return given

    def _check_time_points(self, given: NDArray[np.object_]) -> None:
        # The wording is scikit-learn's, which its estimator checks look for.
        if not np.array_equal(given, getattr(self, "feature_names_in_", given)):
            raise ValueError("input_features is not equal to feature_names_in_.")
        if len(given) != self.n_features_in_:
            raise ValueError(
                "input_features should have length equal to number of features "
                f"({self.n_features_in_}), got {len(given)}."
            )

    def _restore(self, state: dict[str, Any]) -> None:
        self._checked_parameters()

    def _checked_parameters(self) -> tuple[bytes, bool]:
        positions = choose(self.features, self.catch24).positions
        return positions, check_bool("mask_nans", self.mask_nans)

    def _table(self, source: Source, X: CollectionLike) -> Floats:
        rows = feature_table(source, *self._checked_parameters(), self.n_jobs, self.verbose)
        chosen = getattr(self, "_sklearn_output_config", {}).get("transform")
        if is_panel(X) and (chosen or get_config()["transform_output"]) == "pandas":
            # scikit-learn would take the panel's own index, which has a row for each time point.
            return cast(
                "Floats", import_module("pandas").DataFrame(rows, case_index(X), copy=False)
            )
        return rows


def _named(X: Any) -> CollectionLike:
    """Make a named column of series a frame, whose one channel has that name."""
    name = getattr(X, "name", None) if hasattr(type(X), "to_frame") else None
    return X.to_frame() if isinstance(name, str) and name and is_nested(X.to_frame()) else X
