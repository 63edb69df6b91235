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
    IntVector,
    LabelMatrix,
    Matrix,
    MatrixLike,
)
from mlregret.core.distributions import independent, top_sets
from mlregret.core.errors import InputError
from mlregret.core.label_matrix import all_label_sets, as_labels, as_matrix, distinct_label_sets
from mlregret.core.messages import progress
from mlregret.core.sparsity import canonical_csr, dense
from mlregret.core.ties import TIE, first_best

if TYPE_CHECKING:  # SciPy is slow to import, and a dense table needs none of it
    from scipy.sparse import coo_array

MAX_LISTED_LABELS = 20
_MAX_LISTED_CELLS = 2 * 10**8
_BLOCK_CELLS = 2**22
#: How far probabilities may be off, so that a classifier's single-precision output is admitted.
ROUNDING = 1e-4


class Distribution:
    """The probabilities of label sets for a batch of rows, in the form that measures compute with.

    For each row, P(y) = listed(y) + rest * prod_i q_i^y_i (1 - q_i)^(1 - y_i): what the listed sets
    lack to 1 goes to independent labels, whose probabilities q are `rest_marginals`.
    `from_table` and `from_parts` check their arguments; the constructor does not.

    >>> p = Distribution.from_parts([[1, 1]], [[0.4]], [[0.25, 0.25]])
    >>> p.marginals().round(2).tolist(), p.mode().tolist()
    ([[0.55, 0.55]], [[1, 1]])
    """

    rows: int  #: how many
    labels: int  #: how many
    label_sets: LabelMatrix  #: those that are listed: distinct, and in lexicographic order
    sizes: IntVector  #: of the label sets
    listed: Any  #: their probabilities, as rows by label sets
    members: Any  #: `label_sets` in the form of `listed`, to multiply it by
    is_dense: bool  #: whether that form is an array, and not CSR
    has_rest: bool  #: if not, the next two are all 0
    rest: FloatVector  #: each row's probability that is not listed
    rest_marginals: FloatMatrix  #: each label's probability within that rest
    is_conditioned: ClassVar[bool] = False  #: whether some label sets may not be predicted

    def __init__(
        self, label_sets: LabelMatrix, listed: Matrix, rest_marginals: FloatMatrix | None = None
    ) -> None:
        self.rows = listed.shape[0]
        self.labels = label_sets.shape[1]
        self.label_sets = label_sets
        self.sizes = label_sets.sum(axis=1, dtype=int)
        self.listed = listed
        self.is_dense = isinstance(listed, np.ndarray)
        self.members = label_sets if self.is_dense else canonical_csr(label_sets)
        self.has_rest = rest_marginals is not None
        if rest_marginals is None:
            self.rest = np.zeros(self.rows)
            self.rest_marginals = np.zeros((self.rows, self.labels))
        else:
            self.rest = np.maximum(1 - listed.sum(axis=1), 0)
            self.rest_marginals = rest_marginals.clip(0, 1)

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
        masses = canonical_csr(listed)
        rest = 1 - masses.sum(axis=1)
        if rest_marginals is None:
            q = None
            is_rest_proper = (rest < ROUNDING).all()
        else:
            q = np.asarray(rest_marginals, dtype=float)
            is_rest_proper = (abs(q - 0.5) < 0.5 + ROUNDING).all()
        if not ((masses.data > 0).all() and (rest > -ROUNDING).all() and is_rest_proper):
            raise InputError("probabilities must be in [0, 1], and sum to 1 for each instance")
        return cls(np.asarray(label_sets, dtype=np.int8), masses, q)

    def take(self, rows: slice | np.ndarray) -> Self:
        """Return the distributions of some rows."""
        part = copy(self)
        vars(part).pop("table", None)  # cached for all the rows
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
        # A set scores 1 for each label known to be present, and -1 for each known to be absent.
        entries, scores = self._sums_over_labels(np.nan_to_num(2.0 * known - 1))
        full_score = (known == 1).sum(axis=1)
        agrees = scores == full_score[entries.row]
        q = self.rest_or_marginals(kept=agrees)
        log_present, log_absent = independent.logarithms(q)
        log_share = np.nansum(known * log_present + (1 - known) * log_absent, axis=1)
        rest_marginals = np.where(np.isnan(known), q, known)
        return self.reweighted(agrees, log_share, rest_marginals)

    def rest_or_marginals(self, kept: BoolVector) -> FloatMatrix:
        """Return `rest_marginals`, or the marginals where a row has no rest and no kept entry."""
        kept_count = np.bincount(self.entries().row, weights=kept, minlength=self.rows)
        is_empty = (kept_count == 0) & (self.rest == 0)
        if not is_empty.any():
            return self.rest_marginals
        return np.where(is_empty[:, None], self.marginals().clip(0, 1), self.rest_marginals)

    def reweighted(
        self, kept: BoolVector, log_share: FloatVector, rest_marginals: FloatMatrix
    ) -> "Distribution":
        """Keep some `entries` and a share of the rest, and scale each row to 1.

        A row that is left with nothing becomes all rest.
        """
        entries = self.entries()
        masses = entries.data * kept
        listed_total = np.bincount(entries.row, weights=masses, minlength=self.rows)
        rest = np.where(listed_total > 0, self.rest * np.exp(log_share), 1)
        total = listed_total + rest
        entries.data = masses / total[entries.row]
        listed = canonical_csr(entries)
        has_rest = self.has_rest or rest.any()
        result = Distribution(self.label_sets, listed, rest_marginals if has_rest else None)
        result.rest = rest / total  # which may be too small to find by subtraction
        return result

    def blocks(self, cells_per_row: int = 0) -> Iterator[Self]:
        """Yield the rows in blocks that bound the memory, given what the caller needs per row."""
        largest_size = self.sizes.max(initial=0)
        quadrature_nodes = int(4 * self.labels**0.5)
        most_sets = len(self.sizes) if self.is_dense else np.diff(self.listed.indptr).max(initial=0)
        cells_for_labels = (quadrature_nodes + largest_size) * self.labels
        cells_for_sets = most_sets * (largest_size + 1)
        step = max(1, _BLOCK_CELLS // max(cells_for_labels, cells_for_sets, cells_per_row))
        for start in range(0, max(self.rows, 1), step):
            if start:
                progress("decoding", start, self.rows)
            yield self.take(slice(start, start + step))

    def entries(self) -> "coo_array":
        """Return the non-zero entries of `listed`, as a matrix with `row`, `col` and `data`."""
        return canonical_csr(self.listed).tocoo()

    @cached_property
    def support(self) -> LabelMatrix:
        """Return the label sets that may occur: with a rest, all 2^m of them."""
        if not self.has_rest:
            return self.label_sets
        self._check_listable(rows=1)
        return all_label_sets(self.labels)

    @cached_property
    def table(self) -> FloatMatrix:
        """Return each row's probability of each label set in `support`."""
        if not self.has_rest:
            return dense(self.listed)
        self._check_listable(self.rows)
        table = self.rest[:, None] * self._table_of_rest()
        place_values = 1 << np.arange(self.labels)[::-1]
        table[:, self.label_sets @ place_values] += dense(self.listed)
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
        return sets, np.bincount(position, weights=masses).astype(float)

    def marginals(self) -> FloatMatrix:
        """Return each row's probability of each label."""
        return dense(self.listed @ self.members) + self.rest[:, None] * self.rest_marginals

    def probability_of(self, label_sets: LabelMatrix) -> FloatVector:
        """Return each row's probability of the label set that is given for that row."""
        entries, shared = self._sums_over_labels(label_sets)
        given_sizes = label_sets.sum(axis=1)
        is_same = (shared == self.sizes[entries.col]) & (shared == given_sizes[entries.row])
        listed = np.bincount(entries.row, weights=entries.data * is_same, minlength=self.rows)
        return listed + self.rest * self._probability_in_rest(label_sets)

    def probability_of_no_label(self) -> FloatVector:
        """Return each row's probability of the empty set."""
        return self.listed @ (self.sizes == 0) + self.rest * (1 - self.rest_marginals).prod(axis=1)

    def mode(self) -> LabelMatrix:
        """Return each row's most probable label set."""
        if self.is_dense:
            return self.label_sets[first_best(self.table)].astype(int)
        if not self.listed.size:
            return (self.rest_marginals > 0.5 + TIE).astype(int)
        sets, _ = self.most_probable(1)
        return sets[:, 0].astype(int)

    def most_probable(self, k: int) -> tuple[LabelMatrix, FloatMatrix]:
        """Return the k most probable label sets (rows by k by labels), and their probabilities."""
        if k < 1:
            raise InputError(f"the number of label sets must be at least 1, not {k}")
        k = min(k, 2**self.labels)
        blocks = self.blocks(cells_per_row=2 * k * self.labels)
        sets, probabilities = zip(*(block._most_probable(k) for block in blocks), strict=True)
        return np.vstack(sets), np.vstack(probabilities)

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
        log_present, log_absent = self._rest_logarithms()
        log_odds = log_present - log_absent
        entries, odds_of_entries = self._sums_over_labels(log_odds)
        used, places = np.unique(entries.col, return_inverse=True)
        listed = top_sets.Contenders(
            label_sets=self.label_sets[used],
            rows=entries.row,
            places=places,
            listed=entries.data,
            log_odds=odds_of_entries,
        )
        likeliest = self._likeliest_of_rest(k)  # rows by k by labels
        of_rest = top_sets.Contenders(
            label_sets=likeliest.reshape(-1, self.labels),
            rows=np.arange(self.rows).repeat(k),
            places=np.arange(self.rows * k),
            listed=np.zeros(self.rows * k),
            log_odds=(likeliest @ log_odds[:, :, None]).ravel(),
        )
        with np.errstate(divide="ignore"):
            log_empty = log_absent.sum(axis=1) + np.log(self.rest)
        return top_sets.most_probable(listed, of_rest, log_empty, k)

    # What is asked of the rest alone. `Conditioned` overrides these four.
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
        members = canonical_csr(self.members)[entries.col].tocoo()
        terms = values[entries.row[members.row], members.col]
        return entries, np.bincount(members.row, weights=terms, minlength=entries.nnz).astype(float)

    def _check_listable(self, rows: int) -> None:
        if self.labels > MAX_LISTED_LABELS or rows * 2**self.labels > _MAX_LISTED_CELLS:
            raise InputError(
                f"all 2^{self.labels} label sets are too many to list for {self.rows:,} instances; "
                "marginals, most_probable, optimal_prediction and risk need no list"
            )
