"""A distribution conditioned on rules and on the labels that are known, which it remembers."""

from typing import Self

import numpy as np

from mlregret.core.arrays import BoolMatrix, BoolVector, FloatMatrix, FloatVector, LabelMatrix
from mlregret.core.distributions import independent
from mlregret.core.distributions.arithmetic import Distribution
from mlregret.core.distributions.label_rules import LabelRules
from mlregret.core.distributions.trellis import IMPOSSIBLE


class Conditioned(Distribution):
    """P(y | y obeys the rules and has the known labels). In `known`, NaN leaves a label open.

    Rules make the labels of the rest depend on each other. The marginals, the table, the most
    probable sets and the probability of a set allow for that. The other inherited sums take them
    for independent, with their exact marginals.

    Known labels that the rules forbid are kept. The others are then conditioned as if the fewest
    of them that have to, the `flipped` ones, had the other value.
    """

    is_conditioned = True

    def __init__(
        self, prior: Distribution, rules: LabelRules | None, known: FloatMatrix | None
    ) -> None:
        self.prior = prior
        self.rules = rules or LabelRules(("",) * prior.labels)
        self.known = np.full((prior.rows, prior.labels), np.nan) if known is None else known
        self.flipped = in_conflict(self.rules, self.known)
        given = prior if known is None else prior.given(known)
        allowed = self.rules.allow(given.label_sets)[given.entries().col]
        q = given.rest_or_marginals(allowed)
        #: Rows by labels by (absent, present). Over an allowed set they add up to its log share.
        self.logs = np.stack(independent.logarithms(q)[::-1], axis=2)
        self.logs[~np.isnan(self.known)] = 0
        total, marginals = self.rules.trellis.marginals(self._keeping_known(self.logs))
        self.logs -= total[:, None, None] / prior.labels
        vars(self).update(vars(given.reweighted(allowed, total, self._with_known(marginals))))

    def take(self, rows: slice | np.ndarray) -> Self:
        part = super().take(rows)
        part.prior = self.prior.take(rows)
        part.known = self.known[rows]
        part.flipped = self.flipped[rows]
        part.logs = self.logs[rows]
        return part

    def allows(self, label_sets: LabelMatrix) -> BoolVector:
        """Say for each row whether its set has the known labels and obeys the rules."""
        has_known = ~(label_sets == 1 - self.known).any(axis=1)
        return has_known & self.rules.allow(label_sets != self.flipped)

    def _allows_each(self, all_sets: LabelMatrix) -> BoolMatrix:
        """Return `allows` as rows by all 2^m label sets, which are in lexicographic order."""
        bits = 1 << np.arange(self.labels)[::-1, None]
        numbers = np.arange(len(all_sets))
        has_known = numbers & (~np.isnan(self.known) @ bits) == (self.known == 1) @ bits
        return has_known & self.rules.allow(all_sets)[numbers ^ (self.flipped @ bits)]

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
        marginals = super().marginals().clip(0, 1)
        # Rounding alone could put a child above its parent.
        pairs = [labels for kind, labels in self.rules.rules if kind == "implies"]
        children, parents = np.array(pairs, dtype=int).reshape(-1, 2).T
        while True:
            excess = marginals[:, children] - marginals[:, parents]
            rows, rules = ((excess > 0) & ~self.flipped.any(axis=1, keepdims=True)).nonzero()
            if not len(rows):
                return self._with_known(marginals)
            marginals[rows, parents[rules]] = marginals[rows, children[rules]]

    def mode(self) -> LabelMatrix:
        return self.most_probable(1)[0][:, 0].astype(int)

    def is_independent(self, tolerance: float) -> BoolVector:
        if self.rules:
            return self._distance_to_product() <= tolerance
        return super().is_independent(tolerance)

    def _rest_logarithms(self) -> tuple[FloatMatrix, FloatMatrix]:
        return self.logs[:, :, 1], self.logs[:, :, 0]

    def _likeliest_of_rest(self, k: int) -> LabelMatrix:
        return self.rules.trellis.best(self._keeping_known(self.logs), k) ^ self.flipped[:, None]

    def _probability_in_rest(self, label_sets: LabelMatrix) -> FloatVector:
        logs = np.where(label_sets, *self._rest_logarithms()).sum(axis=1)
        return np.exp(np.where(self.allows(label_sets), logs, IMPOSSIBLE))

    def _table_of_rest(self) -> FloatMatrix:
        present, absent = self._rest_logarithms()
        logs = present @ self.support.T + absent @ (1 - self.support.T)
        return np.exp(np.where(self._allows_each(self.support), logs, IMPOSSIBLE))

    def _keeping_known(self, scores: np.ndarray) -> np.ndarray:
        ruled_out = abs(1 - self.known - self.flipped)[:, :, None] == [0, 1]
        return np.where(ruled_out, IMPOSSIBLE, scores)

    def _with_known(self, values: FloatMatrix) -> FloatMatrix:
        return np.where(np.isnan(self.known), values, self.known)


def in_conflict(rules: LabelRules, known: FloatMatrix) -> BoolMatrix:
    """Mark in each row the fewest known labels that would have to change to obey the rules."""
    if not rules or np.isnan(known).all():
        return np.zeros(known.shape, dtype=bool)
    agreement = (known[:, :, None] == [0, 1]) * [1, 1 + 1e-6]  # in a tie, trust the present label
    return rules.trellis.best(agreement)[:, 0] == 1 - known
