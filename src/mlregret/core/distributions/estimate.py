"""What a fit says about some rows: a distribution over label sets, or what it can of one."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlregret.core.array_checks import check_csr, check_shape, require
from mlregret.core.arrays import FloatMatrix, FloatVector, IntVector, LabelMatrix
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.distributions.conditioned import Conditioned
from mlregret.core.distributions.label_rules import LabelRules
from mlregret.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Estimate:
    """What a fit returns for some rows: plain arrays, which are stored as they are.

    A method fills in those that it has, which may be less than a distribution. An estimate does no
    arithmetic, and only notes its conditions: `distribution_of` applies them.
    """

    predicted: LabelMatrix | None = None  #: the method's own 0/1 choice
    scores: FloatMatrix | None = None  #: higher for a likelier label, on any scale
    marginals: FloatMatrix | None = None  #: each label's probability
    label_sets: LabelMatrix | None = None  #: in lexicographic order
    frequencies: FloatVector | None = None  #: of the label sets in training
    #: Rows by label sets. With `indices` and `indptr`, the values of that matrix in CSR form.
    probabilities: FloatMatrix | None = None
    indices: IntVector | None = None
    indptr: IntVector | None = None
    #: The mass that a row's `probabilities` leave over goes to independent labels with these.
    rest_marginals: FloatMatrix | None = None
    #: The rows' labels, where they are known.
    truth: LabelMatrix | None = None
    #: The same method on training rows that it had not seen, with their `truth`.
    held_out: "Estimate | None" = None
    #: What the distribution is conditioned on. The arrays above are as they were before that.
    rules: LabelRules | None = None
    known: FloatMatrix | None = None  #: 0, 1, or NaN for a label that is open

    @property
    def is_conditioned(self) -> bool:
        """Say whether there are rules or known labels to keep to."""
        return self.rules is not None or self.known is not None

    @property
    def has_probabilities(self) -> bool:
        """Say whether there is enough to make a distribution."""
        return self.probabilities is not None or self.marginals is not None

    def listed(self) -> Any:
        """Return `probabilities` as a matrix of rows by label sets, dense or CSR."""
        if self.indptr is None or self.label_sets is None:
            return self.probabilities
        from scipy import sparse

        shape = len(self.indptr) - 1, len(self.label_sets)
        return sparse.csr_array((self.probabilities, self.indices, self.indptr), shape=shape)

    def check_stored(self) -> None:
        """Raise ValueError if arrays from a file do not fit together."""
        by_row = (self.predicted, self.scores, self.marginals, self.rest_marginals, self.truth)
        shapes = {values.shape for values in by_row if values is not None}
        require(len(shapes) <= 1, "the arrays have different rows or labels")
        if self.label_sets is None:
            return
        sets = len(self.label_sets)
        for rows, labels in shapes:
            check_shape(self.label_sets, sets, labels)
            check_shape(self.frequencies, sets)
            if self.indptr is None:
                check_shape(self.probabilities, rows, sets)
        if self.indptr is not None:
            rows = shapes.pop()[0] if shapes else len(self.indptr) - 1
            values = np.asarray(self.probabilities)
            check_csr(values, np.asarray(self.indices), self.indptr, (rows, sets))

    def take(self, rows: slice | np.ndarray) -> "Estimate":
        """Return some of the rows, with the same `held_out`."""
        taken = {}
        for name in ("predicted", "scores", "marginals", "rest_marginals", "truth", "known"):
            values = getattr(self, name)
            if values is not None:
                taken[name] = values[rows]
        if self.indptr is not None:
            part = self.listed()[rows]
            taken.update(probabilities=part.data, indices=part.indices, indptr=part.indptr)
        elif self.probabilities is not None:
            taken.update(probabilities=self.probabilities[rows])
        return replace(self, **taken)


def distribution_of(estimate: Estimate) -> Distribution:
    """Return the estimate's distribution. Marginals alone stand for independent labels."""
    if estimate.is_conditioned:
        prior = distribution_of(replace(estimate, rules=None, known=None))
        return Conditioned(prior, estimate.rules, estimate.known)
    if estimate.probabilities is not None:
        if estimate.indptr is None and estimate.rest_marginals is None:
            return Distribution.from_table(estimate.label_sets, estimate.probabilities)
        listed = estimate.listed()
        return Distribution.from_parts(estimate.label_sets, listed, estimate.rest_marginals)
    if estimate.marginals is None:
        raise InputError("this method gives no probabilities")
    rows, labels = estimate.marginals.shape
    return Distribution.from_parts(
        label_sets=np.empty((0, labels)),
        listed=np.empty((rows, 0)),
        rest_marginals=estimate.marginals,
    )


def marginals_of(estimate: Estimate) -> FloatMatrix | None:
    """Return the marginals of the estimate's distribution, or else its own `marginals`."""
    if estimate.probabilities is None and not estimate.is_conditioned:
        return estimate.marginals
    return distribution_of(estimate).marginals().clip(0, 1)
