"""MiniRocket, MultiRocket and Hydra as scikit-learn transformers."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from tsrust._estimator.base import SeriesEstimator
from tsrust._estimator.isolation import all_or_nothing
from tsrust._rocket.convolutions import (
    BATCH_SIZE,
    Convolutions,
    Singles,
    feature_table,
    shuffled_cases,
)
from tsrust._runtime.parameters import check_int, draw_seed
from tsrust._runtime.threads import count_threads
from tsrust._runtime.types import CollectionLike, RandomStateLike
from tsrust._series.collection import Collection

_MAX_KERNELS = 1_000_000
_MAX_GROUPS = _MAX_GROUP_SIZE = 1024


@dataclass(eq=False, repr=False)
class ConvolutionTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, SeriesEstimator):
    """A transformer that pools the outputs of random kernels."""

    _method: ClassVar[str]
    # Its weight beside other transforms in a ridge model.
    _say: ClassVar[float] = 1.0

    n_kernels: int
    _: KW_ONLY
    random_state: RandomStateLike = None
    n_jobs: int | None = None
    verbose: bool = False

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    @all_or_nothing
    def fit(self, X: CollectionLike, y: object = None) -> Self:
        """Draw kernels that suit the lengths, channels and scale of the series.

        Parameters
        ----------
        X : collection of series
            A 2-D or 3-D array, or a list of series whose lengths may differ.
        y : ignored

        Returns
        -------
        self
        """
        series, seed = self._fit_input(X), draw_seed(self.random_state)
        sample = series.take(shuffled_cases(series, 0, seed)[0][:BATCH_SIZE])
        self._convolutions_ = self._draw(sample, seed, count_threads(self.n_jobs))
        return self

    def transform(self, X: CollectionLike) -> Singles:
        """Compute the features of each series.

        Parameters
        ----------
        X : collection of series
            Series with the channels seen in `fit`. In a list, they may have any lengths.

        Returns
        -------
        ndarray of shape (n_cases, n_features), of float32
            The features.
        """
        series = self._new_input(X)
        return feature_table([self._convolutions_], series, self.n_jobs, self.verbose)

    @property
    def _n_features_out(self) -> int:
        return self._convolutions_.native.n_features

    def _sizes(self) -> tuple[int, int]:
        return check_int("n_kernels", self.n_kernels, 1, _MAX_KERNELS), 1

    def _draw(self, series: Collection, seed: int, n_threads: int) -> Convolutions:
        return Convolutions.fit(self._method, self._sizes(), series, seed, n_threads)

    def _state(self) -> dict[str, Any]:
        return {"convolutions": self._convolutions_.parts}

    def _restore(self, state: dict[str, Any]) -> None:
        self._convolutions_ = Convolutions.restore(state["convolutions"], self.n_channels_)


@dataclass(eq=False, repr=False)
class MiniRocket(ConvolutionTransformer):
    """Describe a series by how often each of many small kernels responds to it.

    Each feature is the share of one kernel's outputs that lie above a bias. There are 84 kernels,
    used at dilations up to the length of the training series, with biases from the quantiles
    of their outputs on training series. It is the fastest of the three convolution transforms.

    Parameters
    ----------
    n_kernels : int, default=10_000
        The number of features, up to a million. It is rounded down to a multiple of 84, or up
        to 84.
    random_state : int, RandomState or Generator, optional
        The seed for the channels and training series that each kernel draws.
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

    Notes
    -----
    Columns run by dilation, then kernel, then bias. Beyond its ends, a series is read as the
    typical level of its channel in training. Every other kernel leaves out the outputs that read
    beyond the ends, but always keeps the middle one or two.

    References
    ----------
    Dempster, Schmidt and Webb (2021). MiniRocket: a very fast (almost) deterministic transform for
    time series classification. KDD.

    Examples
    --------
    >>> import tsrust
    >>> X, y = tsrust.datasets.make_cbf(30, random_state=0)
    >>> tsrust.MiniRocket(random_state=0).fit_transform(X).shape
    (30, 9996)
    """

    _method = "minirocket"

    n_kernels: int = 10_000


@dataclass(eq=False, repr=False)
class MultiRocket(ConvolutionTransformer):
    """Describe a series and its differences by where, how long and how strongly kernels respond.

    It has the kernels and biases of `MiniRocket`, once for the series and once for its
    differences. The outputs above each bias give four features: their share, their longest
    stretch, their mean height above the bias, and their mean position.

    Parameters
    ----------
    n_kernels : int, default=6_250
        An eighth of the number of features, up to a million. It is rounded down to a multiple of
        84, or up to 84.
    random_state : int, RandomState or Generator, optional
        The seed for the channels and training series that each kernel draws.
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

    Notes
    -----
    The columns form eight equal blocks: the four features in the order above, for the series and
    then for its differences. Stretches and positions are shares of the length. All four features
    are 0 if no output is above the bias.

    References
    ----------
    Tan, Dempster, Bergmeir and Webb (2022). MultiRocket: multiple pooling operators and
    transformations for fast and effective time series classification. Data Mining and Knowledge
    Discovery 36.

    Examples
    --------
    >>> import tsrust
    >>> X, y = tsrust.datasets.make_cbf(30, random_state=0)
    >>> tsrust.MultiRocket(random_state=0).fit_transform(X).shape
    (30, 49728)
    """

    _method = "multirocket"

    n_kernels: int = 6_250


@dataclass(eq=False, repr=False)
class Hydra(ConvolutionTransformer):
    """Describe a series by how often each kernel of a group matches it best.

    At each time point, the random kernels of a group compete. The one with the largest output adds
    that output to its soft count, and the one with the smallest adds 1 to its hard count. Half of
    the groups read the series, and half its differences.

    Parameters
    ----------
    n_kernels : int, default=8
        The kernels in a group, up to 1,024.
    n_groups : int, default=64
        The groups at each dilation, up to 1,024. Above 1, it is rounded down to an even number.
    random_state : int, RandomState or Generator, optional
        The seed for the weights and channels.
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

    Notes
    -----
    Counts are divided by the length of the series. Columns run by series or differences, then
    dilation, then group, then soft or hard, then kernel. The dilations are the powers of 2 up to
    an eighth of the training length.

    References
    ----------
    Dempster, Schmidt and Webb (2023). Hydra: competing convolutional kernels for fast and accurate
    time series classification. Data Mining and Knowledge Discovery 37.

    Examples
    --------
    >>> import tsrust
    >>> X, y = tsrust.datasets.make_cbf(30, random_state=0)
    >>> tsrust.Hydra(random_state=0).fit_transform(X).shape
    (30, 4096)
    """

    _method = "hydra"
    # It has the fewest features. Half predicted better than a full say on 24 of 33 archive sets.
    _say = 0.5

    n_kernels: int = 8
    n_groups: int = 64

    def _sizes(self) -> tuple[int, int]:
        n_kernels = check_int("n_kernels", self.n_kernels, 1, _MAX_GROUP_SIZE)
        return n_kernels, check_int("n_groups", self.n_groups, 1, _MAX_GROUPS)
