"""The arithmetic of distributions over label sets. It knows nothing of measures."""

from collections.abc import Iterator
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from mlregret.core.arrays import (
    BoolVector,
    FloatMatrix,
    FloatVector,
    LabelMatrix,
    Matrix,
    MatrixLike,
)
from mlregret.core.distributions import independent
from mlregret.core.errors import InputError
from mlregret.core.label_matrix import all_label_sets, as_labels, as_matrix, distinct_label_sets
from mlregret.core.messages import progress
from mlregret.core.sparsity import dense
from mlregret.core.ties import TIE, first_best

if TYPE_CHECKING:  # SciPy is slow to import, and a dense table needs none of it
    from scipy.sparse import coo_array, csr_array

MAX_LISTED_LABELS = 20
_MAX_LISTED_CELLS = 2 * 10**8
_BLOCK_CELLS = 2**22
#: How far probabilities may be off, so that a classifier's single-precision output is admitted.
ROUNDING = 1e-4


class Distribution:
    """For each of some rows, P(y) = listed(y) + rest * prod_i q_i^y_i (1 - q_i)^(1 - y_i).

    `label_sets` are distinct and in lexicographic order. `listed` is rows by label sets, dense or
    sparse. What a row lacks to 1 is its `rest`, which goes to independent labels whose
    probabilities q are `rest_marginals`. `from_table` and `from_parts` check these arguments.

    >>> p = Distribution.from_parts([[1, 1]], [[0.4]], [[0.25, 0.25]])
    >>> p.marginals().round(2).tolist(), p.mode().tolist()
    ([[0.55, 0.55]], [[1, 1]])
    """

    is_conditioned: ClassVar[bool] = False  #: whether some label sets may not be predicted

    def __init__(
        self, label_sets: LabelMatrix, listed: Matrix, rest_marginals: FloatMatrix | None = None
    ) -> None:
        self.label_sets = label_sets
        self.listed: Any = listed  # an array if `is_dense`, and otherwise in CSR form
        self.rows = listed.shape[0]
        self.labels = label_sets.shape[1]
        self.sizes = label_sets.sum(axis=1, dtype=int)  # of the label sets
        self.is_dense = isinstance(listed, np.ndarray)
        self.has_rest = rest_marginals is not None
        self.rest = np.zeros(self.rows)
        self.rest_marginals = np.zeros((self.rows, self.labels))
        if rest_marginals is not None:
            self.rest = np.maximum(1 - listed.sum(axis=1), 0)
            self.rest_marginals = rest_marginals.clip(0, 1)
        self._members = label_sets if self.is_dense else _csr(label_sets)

    @classmethod
    def from_table(cls, support: MatrixLike, probabilities: MatrixLike) -> Self:
        """Build a dense distribution with no rest. The label sets may come in any order."""
        given = as_labels(support, "support")
        label_sets, position = distinct_label_sets(given)
        if len(label_sets) < len(given):
            raise InputError("support lists a label set twice")
        table = as_matrix(probabilities, "probabilities")
        if table.shape[1] != len(given):
            raise InputError(f"{table.shape[1]} probabilities for {len(given)} label sets")
        if (table < 0).any() or not np.allclose(table.sum(axis=1), 1, rtol=0, atol=ROUNDING):
            raise InputError("probabilities must be non-negative and sum to 1 for each instance")
        return cls(label_sets, table[:, position.argsort()])

    @classmethod
    def from_parts(
        cls, label_sets: MatrixLike, listed: MatrixLike, rest_marginals: MatrixLike | None = None
    ) -> Self:
        """Build a sparse distribution, which serves for any number of labels."""
        masses = _csr(listed)
        rest = 1 - masses.sum(axis=1)
        q = None if rest_marginals is None else np.asarray(rest_marginals, dtype=float)
        is_complete = rest < ROUNDING if q is None else abs(q - 0.5) < 0.5 + ROUNDING
        if not ((masses.data > 0).all() and (rest > -ROUNDING).all() and is_complete.all()):
            raise InputError("probabilities must be in [0, 1], and sum to 1 for each instance")
        return cls(np.asarray(label_sets, dtype=np.int8), masses, q)

    def take(self, rows: slice | np.ndarray) -> Self:
        """Return the distributions of some rows."""
        part = copy(self)
        vars(part).pop("table", None)
        part.listed = self.listed[rows]
        part.rest = self.rest[rows]
        part.rest_marginals = self.rest_marginals[rows]
        part.rows = len(part.rest)
        return part

    def allows(self, label_sets: LabelMatrix) -> BoolVector:
        """Say for each row whether its set may be predicted. Without conditions, any may."""
        return np.ones(self.rows, dtype=bool)

    def of_highest_gain(self, gains: FloatMatrix) -> LabelMatrix:
        """Return each row's allowed set whose labels have the highest sum of `gains`."""
        return (gains > 0).astype(int)

    def without_forbidden(self, gains: FloatMatrix, candidates: LabelMatrix) -> FloatMatrix:
        """Return `gains`, rows by candidate sets, with -inf where a row does not allow the set."""
        return gains

    def given(self, known: FloatMatrix) -> "Distribution":
        """Condition each row on its known labels, which are 0 or 1. NaN leaves a label open."""
        entries, signs = self._sums_over_labels(np.nan_to_num(2.0 * known - 1))
        agrees = signs == (known == 1).sum(axis=1)[entries.row]
        q = self.rest_or_marginals(agrees)
        present, absent = independent.logarithms(q)
        log_share = np.nansum(known * present + (1 - known) * absent, axis=1)
        return self.reweighted(agrees, log_share, np.where(np.isnan(known), q, known))

    def rest_or_marginals(self, kept: BoolVector) -> FloatMatrix:
        """Return `rest_marginals`, or the marginals where a row has no rest and no kept entry."""
        is_empty = (np.bincount(self.entries().row, kept, self.rows) == 0) & (self.rest == 0)
        if not is_empty.any():
            return self.rest_marginals
        return np.where(is_empty[:, None], self.marginals().clip(0, 1), self.rest_marginals)

    def reweighted(
        self, kept: BoolVector, log_share: FloatVector, rest_marginals: FloatMatrix
    ) -> "Distribution":
        """Keep some `entries` and a share of the rest, and scale each row to 1.

        A row that is left with nothing becomes all rest.
        """
        listed = self.entries()
        totals = np.bincount(listed.row, listed.data * kept, self.rows)
        rest = np.where(totals > 0, self.rest * np.exp(log_share), 1)
        listed.data = listed.data * kept / (totals + rest)[listed.row]
        has_rest = self.has_rest or rest.any()
        result = Distribution(self.label_sets, _csr(listed), rest_marginals if has_rest else None)
        result.rest = rest / (totals + rest)  # which may be too small to find by subtraction
        return result

    def blocks(self, cells_per_row: int = 0) -> Iterator[Self]:
        """Yield the rows in blocks that bound the memory, given what the caller needs per row."""
        largest = self.sizes.max(initial=0)
        terms = int(4 * self.labels**0.5) + largest  # quadrature nodes, and sizes of sets
        sets = len(self.sizes) if self.is_dense else np.diff(self.listed.indptr).max(initial=0)
        step = max(1, _BLOCK_CELLS // max(terms * self.labels, sets * (largest + 1), cells_per_row))
        for start in range(0, max(self.rows, 1), step):
            if start:
                progress("decoding", start, self.rows)
            yield self.take(slice(start, start + step))

    def entries(self) -> "coo_array":
        """Return the non-zero entries of `listed`, as a matrix with `row`, `col` and `data`."""
        return _csr(self.listed).tocoo()

    @cached_property
    def support(self) -> LabelMatrix:
        """Return the label sets that may occur: with a rest, all 2^m of them."""
        if not self.has_rest:
            return self.label_sets
        self._check_listable(1)
        return all_label_sets(self.labels)

    @cached_property
    def table(self) -> FloatMatrix:
        """Return each row's probability of each label set in `support`."""
        if not self.has_rest:
            return dense(self.listed)
        self._check_listable(self.rows)
        table = self.rest[:, None] * self._table_of_rest()
        table[:, self.label_sets @ (1 << np.arange(self.labels)[::-1])] += dense(self.listed)
        return table

    def outcomes(self, row: int, draws: int = 1000) -> tuple[LabelMatrix, FloatVector]:
        """Return one row's listed sets and some draws from its rest, with their probabilities."""
        one = self.take(slice(row, row + 1))
        entries = one.entries()
        sets = self.label_sets[entries.col]
        masses = entries.data
        if not self.rest[row]:
            return sets, masses
        if 2**self.labels <= draws:
            return self.support, one.table[0]
        drawn = independent.uniforms(draws, self.labels) < self.rest_marginals[row]
        sets, position = distinct_label_sets(np.vstack([sets, drawn]))
        masses = np.r_[masses, np.full(draws, self.rest[row] / draws)]
        return sets, np.bincount(position, masses).astype(float)

    def marginals(self) -> FloatMatrix:
        """Return each row's probability of each label."""
        return dense(self.listed @ self._members) + self.rest[:, None] * self.rest_marginals

    def marginals_over_size(self) -> Iterator[FloatMatrix]:
        """Yield, for k = 1, ..., m, each row's mean of y_i / (|y| + k) for each label i."""
        offsets = np.arange(1, self.labels + 1)[:, None]
        if self.is_dense:
            for k in offsets:
                yield self.listed @ (self.label_sets / (self.sizes + k)[:, None])
            return
        # Summing the sets of each size first takes one sparse product, and not one for each k.
        entries = self.entries()
        sizes, position = np.unique(self.sizes[entries.col], return_inverse=True)
        cells = entries.data, (entries.row * len(sizes) + position, entries.col)
        split = type(self.listed)(cells, shape=(self.rows * len(sizes), len(self.label_sets)))
        by_size = dense(split @ self._members).reshape(self.rows, len(sizes), self.labels)
        chunks = np.split(offsets, range(16, self.labels, 16))
        of_rest = independent.marginals_over_size(self.rest_marginals, chunks)
        for k in chunks:
            means = 1 / (sizes + k) @ by_size
            if self.has_rest:
                means += self.rest[:, None, None] * next(of_rest)
            yield from means.transpose(1, 0, 2)

    def marginals_per_pair(self) -> FloatMatrix:
        """Return the mean of y_i / (|y| (m - |y|)) for each label i, up to a constant per row."""
        pairs = np.maximum(self.sizes * (self.labels - self.sizes), 1)
        means = dense(self.listed / pairs @ self._members)
        if self.has_rest:
            means += self.rest[:, None] * independent.marginals_per_pair(self.rest_marginals)
        return means

    def probability_of(self, label_sets: LabelMatrix) -> FloatVector:
        """Return each row's probability of the label set that is given for that row."""
        entries, shared = self._sums_over_labels(label_sets)
        same = (shared == self.sizes[entries.col]) & (shared == label_sets.sum(axis=1)[entries.row])
        of_rest = self._probability_in_rest(label_sets)
        return np.bincount(entries.row, entries.data * same, self.rows) + self.rest * of_rest

    def probability_of_no_label(self) -> FloatVector:
        """Return each row's probability of the empty set."""
        return self.listed @ (self.sizes == 0) + self.rest * (1 - self.rest_marginals).prod(axis=1)

    def mode(self) -> LabelMatrix:
        """Return each row's most probable label set."""
        if self.is_dense:
            return self.label_sets[first_best(self.table)].astype(int)
        if not self.listed.size:
            return (self.rest_marginals > 0.5 + TIE).astype(int)
        return self.most_probable(1)[0][:, 0].astype(int)

    def most_probable(self, k: int) -> tuple[LabelMatrix, FloatMatrix]:
        """Return the k most probable label sets (rows by k by labels), and their probabilities."""
        if k < 1:
            raise InputError(f"the number of label sets must be at least 1, not {k}")
        k = min(k, 2**self.labels)
        parts = [block._most_probable(k) for block in self.blocks(2 * k * self.labels)]
        return np.vstack([part[0] for part in parts]), np.vstack([part[1] for part in parts])

    def is_independent(self, tolerance: float) -> BoolVector:
        """Say for each row whether it is within `tolerance` of the product of its marginals."""
        if self.is_dense:
            return self._distance_to_product() <= tolerance
        # Two bounds on the distance settle nearly every row without listing the label sets.
        modes = self.mode()
        product = independent.probability_of(self.marginals(), modes)
        differs = abs(self.probability_of(modes) - product) > tolerance
        agrees = (1 - self.rest) * (self.labels + 1) <= tolerance
        for row in np.flatnonzero(~differs & ~agrees):
            agrees[row] = self.take(slice(row, row + 1))._distance_to_product()[0] <= tolerance
        return agrees

    def _distance_to_product(self) -> FloatVector:
        """Return each row's total variation distance to the product of its marginals."""
        product = np.ones_like(self.table)
        for present, marginal in zip(self.support.T, self.marginals().T[:, :, None], strict=True):
            product *= np.where(present, marginal, 1 - marginal)
        outside_support = 1 - product.sum(axis=1)
        return (np.abs(self.table - product).sum(axis=1) + outside_support) / 2

    def _most_probable(self, k: int) -> tuple[LabelMatrix, FloatMatrix]:
        """Rank each row's listed sets and its rest's best k, as no other set can be in the top."""
        present, absent = self._rest_logarithms()
        entries, odds = self._sums_over_labels(present - absent)
        others = self._likeliest_of_rest(k)
        used, position = np.unique(entries.col, return_inverse=True)
        sets, places = distinct_label_sets(np.vstack([self.label_sets[used], *others]))
        rows = np.r_[entries.row, np.arange(self.rows).repeat(k)]
        keys = rows * len(sets) + np.r_[places[position], places[len(used) :]]
        # Of a set that is both, the listed entry comes first.
        keys, first = np.unique(keys, return_index=True)
        rows, places = np.divmod(keys, len(sets))
        odds = np.r_[odds, (others @ (present - absent)[:, :, None]).ravel()][first]
        masses = np.r_[entries.data, np.zeros(self.rows * k)][first]
        with np.errstate(divide="ignore"):
            of_rest = odds + (absent.sum(axis=1) + np.log(self.rest))[rows]
            logs = np.logaddexp(np.log(masses), of_rest)
        # Among many labels even the mode is improbable, so ties are judged on the logarithms.
        order = np.lexsort((-logs.round(10), rows))
        # Where conditions leave fewer than k sets, the mode repeats with probability 0.
        exists = np.arange(k) < np.bincount(rows, minlength=self.rows)[:, None]
        best = order[rows.searchsorted(np.arange(self.rows))[:, None] + np.arange(k) * exists]
        return sets[places[best]], np.exp(logs[best]) * exists

    # What is asked of the rest alone. Rules change the answers.
    def _rest_logarithms(self) -> tuple[FloatMatrix, FloatMatrix]:
        return independent.logarithms(self.rest_marginals)

    def _likeliest_of_rest(self, k: int) -> LabelMatrix:
        return independent.likeliest_sets(self.rest_marginals, k)

    def _probability_in_rest(self, label_sets: LabelMatrix) -> FloatVector:
        return independent.probability_of(self.rest_marginals, label_sets)

    def _table_of_rest(self) -> FloatMatrix:
        return independent.all_probabilities(self.rest_marginals)

    def _sums_over_labels(self, values: FloatMatrix) -> tuple["coo_array", FloatVector]:
        """Return `entries`, and for each the sum of its row's `values` over its set's labels."""
        entries = self.entries()
        members = _csr(self._members)[entries.col].tocoo()
        terms = values[entries.row[members.row], members.col]
        return entries, np.bincount(members.row, terms, entries.nnz).astype(float)

    def _check_listable(self, rows: int) -> None:
        if self.labels > MAX_LISTED_LABELS or rows << self.labels > _MAX_LISTED_CELLS:
            raise InputError(
                f"all 2^{self.labels} label sets are too many to list for {self.rows:,} instances; "
                "marginals, most_probable, optimal_prediction and risk need no list"
            )


def _csr(matrix: MatrixLike) -> "csr_array":
    """Return a sparse copy that stores each non-zero entry once."""
    from scipy.sparse import csr_array

    result = csr_array(matrix, dtype=float, copy=True)
    result.sum_duplicates()
    result.eliminate_zeros()
    return result
