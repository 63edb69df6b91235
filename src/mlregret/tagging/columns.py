"""The columns of a prediction that name labels."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

from mlregret.core.arrays import LabelMatrix
from mlregret.core.distributions.estimate import Estimate, distribution_of

#: By name, a value for each row.
Columns = dict[str, Any]


def tags_of(matrix: LabelMatrix, names: Sequence[str]) -> list[list[str]]:
    """Return the names of the labels that each row has."""
    return [list(compress(names, row)) for row in matrix.tolist()]


def top_columns(estimate: Estimate, names: Sequence[str], k: int) -> Columns:
    """Return the columns of the k most probable label sets, and of their probabilities."""
    label_sets, probabilities = distribution_of(estimate).most_probable(k)
    columns: Columns = {}
    for place in range(label_sets.shape[1]):
        # Rules and given labels may leave too few sets, and then the first is repeated.
        is_repeat = (label_sets[:, place] == label_sets[:, 0]).all(axis=1) & (place > 0)
        cells = zip(tags_of(label_sets[:, place], names), is_repeat, strict=True)
        columns[f"set_{place + 1}"] = [None if repeated else tags for tags, repeated in cells]
        columns[f"probability_{place + 1}"] = probabilities[:, place].tolist()
    return columns
