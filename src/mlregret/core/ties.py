"""The rule for ties, which keeps rounding errors from deciding a prediction.

Of the predictions whose risks agree to within TIE, the lexicographically smallest wins.
"""

import numpy as np

from mlregret.core.arrays import FloatMatrix, IntMatrix, IntVector

TIE = 1e-12


def first_best(gains: FloatMatrix) -> IntVector:
    """Return each row's first column whose gain is within TIE of the highest."""
    highest = gains.max(axis=1, keepdims=True)
    return (gains >= highest - TIE).argmax(axis=1)


def ranks(values: FloatMatrix) -> IntMatrix:
    """Rank each row's values from 0 up. Of tied values, the earlier gets the lower rank."""
    order = np.round(values / TIE).argsort(axis=1, kind="stable")
    return order.argsort(axis=1)
