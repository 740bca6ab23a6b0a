"""Names for the array types in signatures."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Labels: TypeAlias = NDArray[Any]

# A 2-D or 3-D array, a numeric data frame, or a list of series: too open a set to spell out.
CollectionLike: TypeAlias = Any
RandomStateLike: TypeAlias = "int | np.random.RandomState | np.random.Generator | None"
