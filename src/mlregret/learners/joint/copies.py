"""Find the training rows that repeat each other, exactly or with tiny changes."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.stats import entropy

from mlregret.core.arrays import FloatMatrix, IntMatrix, IntVector
from mlregret.core.sparsity import dense
from mlregret.learners.joint.products import product
from mlregret.learners.joint.views import Views
from mlregret.learners.text.words import words_of
from mlregret.learners.threads import in_threads

_SKETCH_WIDTH = 64  # rows are compared by a random projection onto so many columns
_PART_ROWS = 500  # and only within parts of at most so many rows
_NEIGHBOURS = 30  # the neighbour whose distance sets the scale of what is near
_MAX_REPEATS = 25  # rows that recur more often, on average, are sure to recur in new rows too
#: A near copy is within one of these shares of the distance to a row's thirtieth neighbour: the
#: largest within which there are _EXCESS times as many pairs as chance would give.
_RATIOS = np.geomspace(0.001, 0.3, 25)
_EXCESS = 6


def number_copies(rows: Views, seed: int) -> IntVector:
    """Number the rows from 0, giving copies the same number. Case and punctuation do not count."""
    count = rows.scaled.shape[0]
    if _recur_by_chance(rows):
        return np.arange(count)
    words = [" ".join(words_of(text)) or text for text in rows.texts]
    _, firsts, exact = np.unique(rows.keys_with(words), return_index=True, return_inverse=True)
    random = np.random.default_rng([seed, 0, 3])
    width = rows.scaled.shape[1]
    sketch = product(rows.scaled, random.standard_normal((width, _SKETCH_WIDTH), np.float32))
    # Two partitions, since a cut may fall between two copies.
    search = partial(_near_pairs, sketch[firsts])
    pairs = list(in_threads("looking for copies", search, (0, _SKETCH_WIDTH // 2)))
    numbers = pd.factorize(_components(np.hstack(pairs), len(firsts))[exact])[0]
    return numbers if numbers.max() + 1 >= count / _MAX_REPEATS else np.arange(count)


def merged_groups(groups: IntVector, copies: IntVector) -> IntVector:
    """Join the groups that share a copy, unless that would chain most of the rows together."""
    firsts = np.unique(copies, return_index=True)[1]
    merged = _components(np.array([groups, groups[firsts][copies]]), groups.max() + 1)[groups]
    return merged if np.bincount(merged).max() <= len(groups) / 2 else groups


def _recur_by_chance(rows: Views) -> bool:
    """Tell whether a table has so few combinations of values that unrelated rows share them."""
    if rows.texts or rows.numbers.shape[1] > _SKETCH_WIDTH:
        return False
    columns = dense(rows.numbers[:: 1 + rows.numbers.shape[0] // 100_000]).T
    information = sum(entropy(np.unique(column, return_counts=True)[1]) for column in columns)
    return bool(information < np.log(columns.shape[1]) + 0.1)


def _near_pairs(sketch: FloatMatrix, first_column: int) -> IntMatrix:
    """Return pairs of near copies, as two rows of row numbers."""
    parts = [np.arange(len(sketch))]
    pairs = [np.empty((2, 0), int)]
    while len(parts[0]) > _PART_ROWS:
        first_column += 1
        values = sketch[:, first_column % _SKETCH_WIDTH]
        ordered = (part[values[part].argsort()] for part in parts)
        parts = [half for part in ordered for half in np.array_split(part, 2)]
    for part in parts:
        far = min(_NEIGHBOURS, len(part) // 2)
        if far < 4:
            continue
        points = sketch[part].astype(float)
        lengths = np.square(points).sum(axis=1)
        squares = np.maximum(lengths[:, None] + lengths - 2 * points @ points.T, 1e-12)
        nearest = np.sort(squares.astype(np.float32), axis=1)
        # The number of neighbours grows as the distance to the power of the data's dimension.
        growth = max(np.log(nearest[:, far] / nearest[:, far // 2]).mean() / 2, 1e-3)
        by_chance = len(part) * far * _RATIOS ** (np.log(far / (far // 2)) / growth)
        scales = np.minimum(nearest[:, [far]], nearest[:, far])
        near = np.array(np.nonzero(np.triu(squares < _RATIOS[-1] ** 2 * scales, 1)))
        ratios = np.sqrt(squares[*near] / scales[*near])
        is_excess = 2 * np.sort(ratios).searchsorted(_RATIOS) >= _EXCESS * by_chance
        pairs.append(part[near[:, ratios < _RATIOS[is_excess].max(initial=0)]])
    return np.hstack(pairs)


def _components(pairs: IntMatrix, count: int) -> IntVector:
    """Number `count` items so that those which the pairs link, directly or not, share a number."""
    links = sparse.coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(count, count))
    return connected_components(links, directed=False)[1].astype(int)
