"""Listed label sets plus independent labels: a distribution for any number of labels."""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from mlregret.core import independent
from mlregret.core.decoding import MAX_SEARCHED_LABELS, TIE, first_best, loss_table
from mlregret.core.distribution import LabelSetDistribution
from mlregret.core.errors import InputError
from mlregret.core.label_matrix import all_label_sets, distinct_label_sets
from mlregret.core.messages import progress
from mlregret.core.sampling import best_on_samples, sampled_risk

if TYPE_CHECKING:
    from mlregret.core.loss import Loss

MAX_LISTED_LABELS = 20
_MAX_LISTED_CELLS = 2 * 10**8
_BLOCK_CELLS = 2**22


class MixtureDistribution(LabelSetDistribution):
    """P(y) = listed(y) + rest * prod_i q_i^y_i (1 - q_i)^(1 - y_i), for a batch of instances.

    Parameters
    ----------
    label_sets : array of shape (label sets, labels)
        Distinct, in lexicographic order. There may be none.
    listed : dense or sparse matrix of shape (instances, label sets)
        What a row lacks to 1 is its `rest`.
    rest_marginals : array of shape (instances, labels), or None if there is no rest

    Examples
    --------
    >>> p = MixtureDistribution([[1, 1]], [[0.4]], [[0.25, 0.25]])
    >>> p.marginals().round(2).tolist(), p.joint_mode().tolist()
    ([[0.55, 0.55]], [[1, 1]])
    """

    _single = False

    def __init__(self, label_sets: Any, listed: Any, rest_marginals: Any = None) -> None:
        from scipy import sparse

        self._sets = np.asarray(label_sets, dtype=np.int8)
        self._members = sparse.csr_array(self._sets).astype(float)
        self._sizes = np.diff(self._members.indptr)
        self._listed = sparse.csr_array(listed, dtype=float, copy=True)
        self._listed.sum_duplicates()
        self._listed.eliminate_zeros()
        self._has_rest = rest_marginals is not None
        rest = 1 - self._listed.sum(axis=1)
        shape = len(rest), self._sets.shape[1]
        q = np.asarray(rest_marginals, dtype=float) if self._has_rest else np.zeros(shape)
        # The tolerance admits a classifier's single-precision output.
        adds_up = (rest > -1e-4).all() and (self._has_rest or (rest < 1e-4).all())
        if not (adds_up and (self._listed.data > 0).all() and (abs(q - 0.5) < 0.5001).all()):
            raise InputError("probabilities must be in [0, 1], and sum to 1 for each instance")
        self._rest, self._q = np.maximum(rest, 0) * self._has_rest, q.clip(0, 1)

    @cached_property
    def support(self) -> np.ndarray:  # type: ignore[override]
        """All 2^m label sets, where there is a rest."""
        if not self._has_rest:
            return self._sets
        self._check_listable(1)
        return all_label_sets(self._shape[1])

    @cached_property
    def _batch(self) -> np.ndarray:  # type: ignore[override]
        if not self._has_rest:
            return self._listed.toarray()
        rows, labels = self._shape
        self._check_listable(rows)
        batch = self._rest[:, None] * independent.all_probabilities(self._q)
        batch[:, self._sets @ (1 << np.arange(labels)[::-1])] += self._listed.toarray()
        return batch

    def _check_listable(self, rows: int) -> None:
        labels = self._shape[1]
        if labels > MAX_LISTED_LABELS or rows << labels > _MAX_LISTED_CELLS:
            raise InputError(
                f"all 2^{labels} label sets are too many to list for {self._shape[0]:,} instances; "
                "marginals, most_probable, optimal_prediction and risk need no list"
            )

    def is_independent(self, tolerance: float = 1e-9) -> np.ndarray:
        # Two bounds on the distance settle nearly every case without listing the label sets.
        modes, marginals = self._mode(), self._marginals()
        product = np.where(modes, marginals, 1 - marginals).prod(axis=1)
        differs = abs(self._probability_of(modes) - product) > tolerance
        agrees = (1 - self._rest) * (self._shape[1] + 1) <= tolerance
        for row in np.flatnonzero(~differs & ~agrees):
            one = self._rows(slice(row, row + 1))
            agrees[row] = LabelSetDistribution.is_independent(one, tolerance)[0]
        return agrees

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self._q), self._q.shape[1]

    def _rows(self, rows: slice) -> Self:
        part = copy(self)
        vars(part).pop("_batch", None)
        part._listed, part._rest, part._q = self._listed[rows], self._rest[rows], self._q[rows]
        return part

    def _blocks(self, cells_per_row: int = 0) -> Iterator[Self]:
        rows, labels = self._shape
        terms = int(4 * labels**0.5) + self._sizes.max(initial=0)  # nodes, and sizes
        entries = np.diff(self._listed.indptr).max(initial=0) * (self._sizes.max(initial=0) + 1)
        step = max(1, _BLOCK_CELLS // max(terms * labels, entries, cells_per_row))
        for start in range(0, max(rows, 1), step):
            if start:
                progress("decoding", start, rows)
            yield self._rows(slice(start, start + step))

    def _marginals(self) -> np.ndarray:
        return (self._listed @ self._members).toarray() + self._rest[:, None] * self._q

    def _mode(self) -> np.ndarray:
        if not self._listed.nnz:
            return (self._q > 0.5 + TIE).astype(int)
        return self._most_probable(1)[0][:, 0].astype(int)

    def _most_probable(self, k: int) -> tuple[np.ndarray, np.ndarray]:
        k = min(k, 2 ** self._shape[1])
        parts = [block._top(k) for block in self._blocks(2 * k * self._shape[1])]
        return np.vstack([part[0] for part in parts]), np.vstack([part[1] for part in parts])

    def _top(self, k: int) -> tuple[np.ndarray, np.ndarray]:
        """A set that is not listed for a row can win only if it is among the rest's best k."""
        instances, labels = self._shape
        present, absent = independent.logarithms(self._q)
        listed, odds = self._summed(present - absent)
        others = independent.likeliest_sets(self._q, k)
        used, position = np.unique(listed.col, return_inverse=True)
        sets, places = distinct_label_sets(np.vstack([self._sets[used], *others]))
        rows = np.r_[listed.row, np.arange(instances).repeat(k)]
        keys = rows * len(sets) + np.r_[places[position], places[len(used) :]]
        # Of a set that is both, the listed entry comes first.
        keys, first = np.unique(keys, return_index=True)
        rows, places = np.divmod(keys, len(sets))
        odds = np.r_[odds, (others @ (present - absent)[:, :, None]).ravel()][first]
        masses = np.r_[listed.data, np.zeros(instances * k)][first]
        with np.errstate(divide="ignore"):
            of_rest = odds + (absent.sum(axis=1) + np.log(self._rest))[rows]
            logs = np.logaddexp(np.log(masses), of_rest)
        # Among many labels even the mode is improbable, so ties are judged on the logarithms.
        order = np.lexsort((-logs.round(10), rows))
        best = order[rows.searchsorted(np.arange(instances))[:, None] + np.arange(k)]
        return sets[places[best]], np.exp(logs[best])

    def _summed(self, values: np.ndarray) -> tuple[Any, np.ndarray]:
        """The listed entries, and for each the sum of its row's values over its set's labels."""
        listed = self._listed.tocoo()
        members = self._members[listed.col].tocoo()
        own = values[listed.row[members.row], members.col]
        return listed, np.bincount(members.row, own, listed.nnz)

    def _probability_of(self, predictions: np.ndarray) -> np.ndarray:
        listed, shared = self._summed(predictions)
        same = (shared == self._sizes[listed.col]) & (shared == predictions.sum(axis=1)[listed.row])
        product = np.where(predictions, self._q, 1 - self._q).prod(axis=1)
        return np.bincount(listed.row, listed.data * same, len(product)) + self._rest * product

    def _empty_probability(self) -> np.ndarray:
        return self._listed @ (self._sizes == 0) + self._rest * (1 - self._q).prod(axis=1)

    def _f1_gains(self) -> Iterator[np.ndarray]:
        instances, labels = self._shape
        listed = self._listed.tocoo()
        sizes, position = np.unique(self._sizes[listed.col], return_inverse=True)
        cells = listed.data, (listed.row * len(sizes) + position, listed.col)
        split = type(self._listed)(cells, shape=(instances * len(sizes), len(self._sets)))
        by_size = (split @ self._members).toarray().reshape(instances, len(sizes), labels)
        chunks = np.split(np.arange(1, labels + 1)[:, None], range(16, labels, 16))
        of_rest = independent.f1_gains(self._q, chunks)
        for k in chunks:
            gains = 2 / (sizes + k) @ by_size
            if self._has_rest:
                gains += self._rest[:, None, None] * next(of_rest)
            yield from gains.transpose(1, 0, 2)

    def _marginals_per_pair(self) -> np.ndarray:
        pairs = np.maximum(self._sizes * (self._shape[1] - self._sizes), 1)
        listed = (self._listed.multiply(1 / pairs) @ self._members).toarray()
        return listed + self._rest[:, None] * independent.marginals_per_pair(self._q)

    def _risk(self, predictions: np.ndarray, loss: Loss) -> np.ndarray:
        exact = not self._has_rest or self._shape[1] <= MAX_SEARCHED_LABELS
        risks, start = [], 0
        for block in self._blocks(len(self.support) if exact else 0):
            own = predictions[start : start + block._shape[0]]
            start += len(own)
            risks.append(
                LabelSetDistribution._risk(block, own, loss) if exact else loss._risk(block, own)
            )
        return np.concatenate(risks)

    def _sampled_risk(self, predictions: np.ndarray, loss: Loss) -> np.ndarray:
        return sampled_risk(self, predictions, loss)

    def _best_listed(self, loss: Loss) -> np.ndarray:
        """Of each row's own listed sets and its mode."""
        best, indptr = self._mode(), self._listed.indptr
        for row, mode in enumerate(best):
            own = self._sets[self._listed.indices[indptr[row] : indptr[row + 1]]]
            candidates = distinct_label_sets(np.vstack([own, mode]))[0]
            truths, masses = self._outcomes(row)
            best[row] = candidates[
                first_best(-masses[None] @ loss_table(loss, truths, candidates).T)
            ]
        return best

    def _best_of_all(self, loss: Loss) -> np.ndarray:
        labels = self._shape[1]
        if labels > MAX_SEARCHED_LABELS:
            return best_on_samples(self, loss)
        candidates = all_label_sets(labels)
        if self._has_rest:
            table = _full_table(loss, labels)
        else:
            table = loss_table(loss, self._sets, candidates)
        return np.vstack([block._best_of(candidates, table) for block in self._blocks(2**labels)])

    def _outcomes(self, row: int, draws: int = 1000) -> tuple[np.ndarray, np.ndarray]:
        """One row's listed sets and draws from its rest, with their probabilities."""
        entries = slice(*self._listed.indptr[row : row + 2])
        sets, masses = self._sets[self._listed.indices[entries]], self._listed.data[entries]
        if not self._rest[row]:
            return sets, masses
        if 2 ** self._shape[1] <= draws:
            return self.support, self._rows(slice(row, row + 1))._batch[0]
        drawn = independent.uniforms(draws, self._shape[1]) < self._q[row]
        sets, position = distinct_label_sets(np.vstack([sets, drawn]))
        return sets, np.bincount(position, np.r_[masses, np.full(draws, self._rest[row] / draws)])


@lru_cache(maxsize=4)
def _full_table(loss: Loss, labels: int) -> np.ndarray:
    """It takes 4^m calls of the loss, and every fold and block of rows asks for it."""
    return loss_table(loss, all_label_sets(labels), all_label_sets(labels))


def as_mixture(distribution: LabelSetDistribution) -> MixtureDistribution:
    if isinstance(distribution, MixtureDistribution):
        return distribution
    return MixtureDistribution(distribution.support, distribution._batch)
