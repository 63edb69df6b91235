"""The columns of a prediction that name labels."""

from collections.abc import Sequence
from itertools import compress
from typing import Any

from mlregret.core.arrays import LabelMatrix
from mlregret.core.distributions.estimate import Estimate, distribution_of

#: By name, a value for each row.
Columns = dict[str, Any]


def tags_of(matrix: LabelMatrix, names: Sequence[str]) -> list[list[str]]:
    return [list(compress(names, row)) for row in matrix.tolist()]


def top_columns(estimate: Estimate, names: Sequence[str], k: int) -> Columns:
    """Return the columns of the k most probable label sets, and of their probabilities."""
    label_sets, probabilities = distribution_of(estimate).most_probable(k)
    columns: Columns = {}
    for place in range(label_sets.shape[1]):
        tags: list[list[str] | None] = list(tags_of(label_sets[:, place], names))
        # Rules and given labels may leave too few sets, and then the first is repeated.
        for row in (label_sets[:, place] == label_sets[:, 0]).all(axis=1).nonzero()[0]:
            tags[row] = None if place else tags[row]
        columns[f"set_{place + 1}"] = tags
        columns[f"probability_{place + 1}"] = probabilities[:, place].tolist()
    return columns
