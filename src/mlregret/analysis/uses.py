"""What one method's held-out distributions say about putting it to work."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from mlregret.core.arrays import BoolVector, FloatVector, LabelMatrix
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.distributions.estimate import distribution_of
from mlregret.core.measures import hamming, subset
from mlregret.experiment.predictions import MethodFold
from mlregret.experiment.sampling_error import FoldLoss


@dataclass
class Uses:
    """What was seen of a method's predicted label sets, over the test rows of some folds."""

    #: Of each row whose labels are all known, the probability of its predicted label set.
    confidence: list[float] = field(default_factory=list)
    #: Of each such row, whether that set is right.
    right: list[bool] = field(default_factory=list)
    #: By pair of labels, the rows in which the first was missed and the second wrongly given.
    mistaken: Counter[tuple[int, int]] = field(default_factory=Counter)
    #: By fold, `_completion`.
    completions: list[list[FoldLoss]] = field(default_factory=list)


def random_half(labels: int, seed: int) -> BoolVector:
    """Mark half of the labels, rounded down."""
    return np.random.default_rng(seed).permutation(labels) < labels // 2


def gather_uses(folds: Iterable[MethodFold], given: BoolVector | None) -> Uses:
    """Go through the folds once. With `given`, also predict the other labels from those."""
    uses = Uses()
    for fold in folds:
        distribution = distribution_of(fold.estimator.as_read(fold.estimate, subset))
        truth = fold.truth
        predicted = fold.predict(subset)
        whole = ~np.isnan(truth).any(axis=1)
        uses.confidence += distribution.probability_of(predicted)[whole].tolist()
        uses.right += (truth == predicted).all(axis=1)[whole].tolist()
        uses.mistaken.update(_mistaken(truth, predicted))
        if given is not None and not np.isnan(truth[:, ~given]).all():
            uses.completions.append(_completion(fold, distribution, given))
    return uses


def automation_curve(uses: Uses) -> tuple[FloatVector, FloatVector]:
    """Return, for each cut on the confidence, the share of rows above it and their accuracy."""
    # Rows that differ by rounding alone cannot be parted by a cut.
    falling = -np.round(uses.confidence, 9)
    _, level, rows_at_level = np.unique(falling, return_inverse=True, return_counts=True)
    automated = rows_at_level.cumsum()
    right = np.bincount(level, weights=uses.right).cumsum()
    return automated / rows_at_level.sum(), right / automated


def _mistaken(truth: LabelMatrix, predicted: LabelMatrix) -> dict[tuple[int, int], int]:
    missed = sparse.csr_array(truth > predicted, dtype=int)
    added = sparse.csr_array(truth < predicted, dtype=int)
    return dict((missed.T @ added).todok().items())


def _completion(fold: MethodFold, distribution: Distribution, given: BoolVector) -> list[FoldLoss]:
    """Return the other labels' Hamming loss without and with the given ones, and the saving."""
    scored = np.where(given, np.nan, fold.truth)
    informed = distribution.given(np.where(given, fold.truth, np.nan))
    rows = hamming.usable_rows(scored)
    without = hamming.per_instance(scored, hamming.best(distribution))[rows]
    knowing = hamming.per_instance(scored, hamming.best(informed))[rows]
    by_row = without, knowing, without - knowing
    return [FoldLoss(float(terms.mean()), fold.rows[rows], terms) for terms in by_row]
