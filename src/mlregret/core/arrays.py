"""Names for the kinds of array that the package passes around.

A matrix has one row per instance, unless a comment beside it says otherwise. SciPy and pandas
are only named here, so that light jobs need not import them.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

if TYPE_CHECKING:
    import pandas as pd
    from scipy import sparse

FloatVector: TypeAlias = NDArray[np.floating]
FloatMatrix: TypeAlias = NDArray[np.floating]
#: Three or more axes, which a comment names.
FloatArray: TypeAlias = NDArray[np.floating]
IntVector: TypeAlias = NDArray[np.integer]
IntMatrix: TypeAlias = NDArray[np.integer]
BoolVector: TypeAlias = NDArray[np.bool_]
BoolMatrix: TypeAlias = NDArray[np.bool_]
#: Rows by labels, each entry 0 or 1.
LabelMatrix: TypeAlias = NDArray[Any]
#: Numbers, dense or in compressed sparse rows.
Matrix: TypeAlias = Union[NDArray[Any], "sparse.csr_array"]
#: Whatever a caller may give for a matrix of numbers, before it is checked.
MatrixLike: TypeAlias = Union[ArrayLike, "sparse.sparray", "pd.DataFrame"]
#: Rows of features: numbers, a DataFrame that may also hold text and categories, or texts.
Features: TypeAlias = Union[Matrix, "pd.DataFrame", Sequence[Any]]
#: A dataset's nominal columns: by position, the values whose places the column holds.
Categories: TypeAlias = dict[int, tuple[str, ...]]
#: What scikit-learn takes as `random_state`.
Seed: TypeAlias = int | np.random.RandomState | None
