"""Names for the array types in signatures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]
type Labels = NDArray[Any]

# A 2-D or 3-D array, a numeric data frame, or a list of series: too open a set to spell out.
type CollectionLike = Any
type RandomStateLike = int | np.random.RandomState | np.random.Generator | None
