"""Find the implications and exclusions that every row obeys, and that chance does not explain."""

from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import gammaln

from mlregret.analysis.differences import LEVEL
from mlregret.core.arrays import BoolMatrix, FloatMatrix, IntMatrix, IntVector, LabelMatrix

#: For each label, the labels that it implies.
Implications = dict[int, set[int]]


class _PairCounts(NamedTuple):
    """For each pair of labels, how many rows that know both have which, as labels by labels."""

    both: IntMatrix
    first_only: IntMatrix
    second_only: IntMatrix
    neither: IntMatrix


def find_rules(Y: LabelMatrix, groups: IntVector | None) -> tuple[Implications, list[list[int]]]:
    """Return the implications, and the lists of labels of which no row has two.

    With independent labels, the chance of finding any rule is at most LEVEL.
    """
    labels = Y.shape[1]
    counts = _pair_counts(Y)
    never_without = counts.first_only == 0
    never_with = counts.both == 0
    if groups is not None:  # a group's rows are not independent evidence, so one stands for all
        _, first_rows = np.unique(groups, return_index=True)
        counts = _pair_counts(Y[first_rows])
    both, first_only, second_only, neither = counts
    # Each pair is tried for two implications and one exclusion.
    limit = np.log(LEVEL / max(3 * labels * (labels - 1) / 2, 1))
    implies = never_without & (_log_chance(both, second_only, neither) < limit)
    excludes = never_with & (_log_chance(first_only, neither, second_only) < limit)
    np.fill_diagonal(implies, val=False)
    implications = _without_shortcuts(implies)
    return implications, _cliques(_without_inherited(excludes, implications))


def _pair_counts(Y: LabelMatrix) -> _PairCounts:
    true = sparse.csc_array(Y == 1, dtype=np.int32)
    unknown = sparse.csc_array(np.isnan(Y), dtype=np.int32)
    both = (true.T @ true).toarray()
    first_with_second_unknown = (true.T @ unknown).toarray()
    first_only = true.sum(axis=0)[:, None] - both - first_with_second_unknown
    second_only = first_only.T
    holes = unknown.sum(axis=0)
    both_known = len(Y) - holes[:, None] - holes + (unknown.T @ unknown).toarray()
    neither = both_known - both - first_only - second_only
    return _PairCounts(both, first_only, second_only, neither)


def _log_chance(drawn: IntMatrix, other_fits: IntMatrix, misfits: IntMatrix) -> FloatMatrix:
    """Return the log of the chance that rows drawn at random all fit: Fisher's exact p-value."""
    fits = drawn + other_fits
    log_fitting_draws = gammaln(fits + 1) - gammaln(other_fits + 1)
    log_all_draws = gammaln(fits + misfits + 1) - gammaln(other_fits + misfits + 1)
    return log_fitting_draws - log_all_draws


def _implied(label: int, implications: Implications) -> set[int]:
    """Return the label and all that follow from it."""
    reached = {label}
    pending = [label]
    while pending:
        new = implications[pending.pop()] - reached
        reached |= new
        pending += new
    return reached


def _without_shortcuts(implies: BoolMatrix) -> Implications:
    """Drop each implication that follows from those that remain."""
    kept = {label: set(np.flatnonzero(row).tolist()) for label, row in enumerate(implies)}
    for child, parent in np.argwhere(implies).tolist():
        kept[child].remove(parent)
        if parent not in _implied(child, kept):
            kept[child].add(parent)
    return kept


def _without_inherited(excludes: BoolMatrix, implications: Implications) -> BoolMatrix:
    """Drop each exclusion that follows from one between the labels that its two imply."""
    kept = excludes.copy()
    implied = [_implied(label, implications) for label in implications]
    for a, b in np.argwhere(np.triu(excludes)):
        kept[a, b] = kept[b, a] = False  # so that it cannot follow from itself
        follows = any(kept[pair] for pair in product(implied[a], implied[b]))
        kept[a, b] = kept[b, a] = not follows
    return kept


def _cliques(excludes: BoolMatrix) -> list[list[int]]:
    """Cover the pairs, greedily, with lists whose labels all exclude each other."""
    cliques = []
    covered = np.zeros_like(excludes)
    for a, b in np.argwhere(np.triu(excludes)).tolist():
        if not covered[a, b]:
            clique = [a, b]
            while (candidates := excludes[clique].all(axis=0)).any():
                clique.append(int(candidates.argmax()))
            covered[np.ix_(clique, clique)] = True
            cliques.append(sorted(clique))
    return cliques
