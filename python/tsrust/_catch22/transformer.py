"""catch22 as a scikit-learn transformer."""

from collections import deque
from collections.abc import Callable
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from tsrust._catch22.features import FeaturesLike, Source, blocks, choose, feature_table, is_large
from tsrust._estimator.base import SeriesEstimator, all_or_nothing
from tsrust._runtime.parameters import check_bool
from tsrust._runtime.threads import count_threads
from tsrust._runtime.types import CollectionLike, Floats
from tsrust._series.collection import Collection


class Catch22(TransformerMixin, SeriesEstimator):
    """Turn each series into a row of catch22 features.

    It learns nothing but the number of channels, so only column names need `fit`.

    Parameters
    ----------
    features : str or list of str, optional
        Short or long names, in the order wanted. Only these are computed. By default, all 22.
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
        features: FeaturesLike = None,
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
        """Check the parameters and the series, and record the number of channels.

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
        source = _source(X, self._fit_input)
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
        return self._table(_source(X, self._new_input))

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
        return self._table(_source(X, self._fit_input))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Return the name of each column of the result.

        Parameters
        ----------
        input_features : array-like of str, optional
            The names of the time points of a table, which are only checked.

        Returns
        -------
        ndarray of str objects
            Short names, or those given as `features`. With several channels, each starts with
            ``channel0_``, ``channel1_`` and so on.
        """
        check_is_fitted(self, "n_channels_")
        if input_features is not None:
            self._check_input_features(np.asarray(input_features, dtype=object))
        names = choose(self.features, self.catch24).names
        if self.n_channels_ > 1:
            names = tuple(f"channel{i}_{name}" for i in range(self.n_channels_) for name in names)
        return np.array(names, dtype=object)

    def _check_input_features(self, given: NDArray[np.object_]) -> None:
        # The wording is scikit-learn's, which its estimator checks look for.
        if not np.array_equal(given, getattr(self, "feature_names_in_", given)):
            raise ValueError("input_features is not equal to feature_names_in_.")
        if len(given) != getattr(self, "n_features_in_", len(given)):
            raise ValueError(
                "input_features should have length equal to number of features "
                f"({self.n_features_in_}), got {len(given)}."
            )

    def _restore(self, state: dict[str, Any]) -> None:
        self._checked_parameters()

    def _checked_parameters(self) -> tuple[bytes, bool]:
        positions = choose(self.features, self.catch24).positions
        return positions, check_bool("mask_nans", self.mask_nans)

    def _table(self, source: Source) -> Floats:
        return feature_table(source, *self._checked_parameters(), self.n_jobs, self.verbose)


def _source(X: CollectionLike, convert: Callable[[CollectionLike], Collection]) -> Source:
    if not is_large(X):
        return convert(X)
    # The first case shows the shape of them all.
    convert(X[:1])
    return cast("Source", X)
