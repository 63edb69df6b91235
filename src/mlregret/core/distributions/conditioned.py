"""A distribution conditioned on rules and on the labels that are known, which it remembers."""

from typing import Self

import numpy as np

from mlregret.core.arrays import (
    BoolMatrix,
    BoolVector,
    FloatArray,
    FloatMatrix,
    FloatVector,
    LabelMatrix,
)
from mlregret.core.distributions import independent
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.distributions.label_rules import LabelRules
from mlregret.core.distributions.trellis import IMPOSSIBLE


class Conditioned(Distribution):
    """A `Distribution` that allows only the label sets that obey rules and have the known labels.

    It is P(y | y is allowed), and it keeps a decoder to those sets: a forbidden one could have the
    least risk even though it has no probability.

    Rules make the labels of the rest depend on each other. The marginals, the table, the most
    probable sets and the probability of a set allow for that. The other sums take them for
    independent, with their exact marginals.

    Known labels that the rules forbid are kept. The others are then conditioned as if the fewest
    of them that have to, the `flipped` ones, had the other value.
    """

    prior: Distribution  #: before the conditions
    rules: LabelRules  #: possibly empty
    known: FloatMatrix  #: 0, 1, or NaN for a label that is open
    flipped: BoolMatrix  #: the known labels that the rules take to have the other value
    #: Rows by labels by (absent, present). Over an allowed set they add up to the log of its share
    #: of the rest.
    logs: FloatArray
    is_conditioned = True

    def __init__(
        self, prior: Distribution, rules: LabelRules | None, known: FloatMatrix | None
    ) -> None:
        self.prior = prior
        self.rules = rules or LabelRules(("",) * prior.labels)
        self.known = np.full((prior.rows, prior.labels), np.nan) if known is None else known
        self.flipped = in_conflict(self.rules, self.known)
        given = prior if known is None else prior.given(known)
        is_allowed = self.rules.allow(given.label_sets)[given.entries().col]

        log_present, log_absent = independent.logarithms(given.rest_or_marginals(kept=is_allowed))
        self.logs = np.stack([log_absent, log_present], axis=2)
        self.logs[~np.isnan(self.known)] = 0  # `given` has already allowed for these
        log_share, marginals = self.rules.trellis.marginals(self._keeping_known(self.logs))
        self.logs -= log_share[:, None, None] / prior.labels

        posterior = given.reweighted(is_allowed, log_share, self._with_known(marginals))
        vars(self).update(vars(posterior))  # the inherited fields

    def take(self, rows: slice | np.ndarray) -> Self:
        """Return the distributions of some rows, with their conditions."""
        part = super().take(rows)
        part.prior = self.prior.take(rows)
        part.known = self.known[rows]
        part.flipped = self.flipped[rows]
        part.logs = self.logs[rows]
        return part

    def allows(self, label_sets: LabelMatrix) -> BoolVector:
        """Say for each row whether its set has the known labels and obeys the rules."""
        has_known = ~(label_sets == 1 - self.known).any(axis=1)
        as_rules_see_them = label_sets != self.flipped
        return has_known & self.rules.allow(as_rules_see_them)

    def _allows_each(self, all_sets: LabelMatrix) -> BoolMatrix:
        """Return `allows` as rows by all 2^m label sets, which are in lexicographic order."""
        # A set's place in that order is its labels read as a binary number.
        set_bits = np.arange(len(all_sets))
        place_values = 1 << np.arange(self.labels)[::-1, None]
        known_bits = ~np.isnan(self.known) @ place_values
        present_bits = (self.known == 1) @ place_values
        flipped_bits = self.flipped @ place_values
        has_known = (set_bits & known_bits) == present_bits
        return has_known & self.rules.allow(all_sets)[set_bits ^ flipped_bits]

    def of_highest_gain(self, gains: FloatMatrix) -> LabelMatrix:
        """Take the labels that gain, and search the trellis in the rows that forbid that set."""
        best = super().of_highest_gain(gains)
        rows = np.flatnonzero(~self.allows(best))
        if len(rows):
            best[rows] = self.take(rows)._best_path(gains[rows])
        return best

    def without_forbidden(self, gains: FloatMatrix, candidates: LabelMatrix) -> FloatMatrix:
        """Give -inf to what a row forbids. The candidates must be all 2^m sets, in order."""
        return np.where(self._allows_each(candidates), gains, -np.inf)

    def _best_path(self, gains: FloatMatrix) -> LabelMatrix:
        scores = np.stack([np.zeros_like(gains), gains], axis=2)
        best = self.rules.trellis.best(self._keeping_known(scores))[:, 0]
        return best ^ self.flipped

    def marginals(self) -> FloatMatrix:
        """Return each label's probability: exactly 0 or 1 if known, and never above a parent's."""
        marginals = super().marginals().clip(0, 1)
        # Rounding alone could put a child above its parent.
        implications = [labels for kind, labels in self.rules.rules if kind == "implies"]
        children, parents = np.array(implications, dtype=int).reshape(-1, 2).T
        obeys_rules = ~self.flipped.any(axis=1, keepdims=True)
        while True:
            is_above = marginals[:, children] > marginals[:, parents]
            rows, pairs = (is_above & obeys_rules).nonzero()
            if not len(rows):
                return self._with_known(marginals)
            marginals[rows, parents[pairs]] = marginals[rows, children[pairs]]

    def mode(self) -> LabelMatrix:
        """Return each row's most probable allowed set. Rules leave no shortcut to it."""
        sets, _ = self.most_probable(1)
        return sets[:, 0].astype(int)

    def is_independent(self, tolerance: float) -> BoolVector:
        """Compare each row with the product of its marginals: under rules, set by set."""
        if self.rules:
            return self._distance_to_product() <= tolerance
        return super().is_independent(tolerance)

    def _rest_logarithms(self) -> tuple[FloatMatrix, FloatMatrix]:
        return self.logs[:, :, 1], self.logs[:, :, 0]

    def _likeliest_of_rest(self, k: int) -> LabelMatrix:
        likeliest = self.rules.trellis.best(self._keeping_known(self.logs), k)
        return likeliest ^ self.flipped[:, None]

    def _probability_in_rest(self, label_sets: LabelMatrix) -> FloatVector:
        log_present, log_absent = self._rest_logarithms()
        logs = np.where(label_sets, log_present, log_absent).sum(axis=1)
        return np.exp(np.where(self.allows(label_sets), logs, IMPOSSIBLE))

    def _table_of_rest(self) -> FloatMatrix:
        log_present, log_absent = self._rest_logarithms()
        logs = log_present @ self.support.T + log_absent @ (1 - self.support.T)
        return np.exp(np.where(self._allows_each(self.support), logs, IMPOSSIBLE))

    def _keeping_known(self, scores: FloatArray) -> FloatArray:
        """Return the trellis's scores, with each known label's other value made impossible."""
        other_value = np.where(self.flipped, self.known, 1 - self.known)
        is_ruled_out = other_value[:, :, None] == [0, 1]
        return np.where(is_ruled_out, IMPOSSIBLE, scores)

    def _with_known(self, values: FloatMatrix) -> FloatMatrix:
        return np.where(np.isnan(self.known), values, self.known)


def in_conflict(rules: LabelRules, known: FloatMatrix) -> BoolMatrix:
    """Mark in each row the fewest known labels that would have to change to obey the rules."""
    if not rules or np.isnan(known).all():
        return np.zeros(known.shape, dtype=bool)
    agreement = (known[:, :, None] == [0, 1]) * [1, 1 + 1e-6]  # in a tie, trust the present label
    nearest_allowed = rules.trellis.best(agreement)[:, 0]
    return nearest_allowed == 1 - known
