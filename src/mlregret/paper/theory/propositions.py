"""The propositions of section 3, checked on seeded random distributions.

Each check takes the decoders or bounds that it is about, so a wrong one can be seen to fail.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mlregret.core.arrays import BoolVector, FloatVector, LabelMatrix
from mlregret.core.distributions.distribution import LabelSetDistribution
from mlregret.core.label_matrix import all_label_sets
from mlregret.core.seeds import derive_seed

Decoder = Callable[[LabelSetDistribution], LabelMatrix]
Bound = Callable[[int], float]
_SLACK = 1e-9


class Check(NamedTuple):
    """How many random distributions a proposition was tried on, and how many broke it."""

    proposition: str
    labels: int
    distributions: int
    violations: int
    holds: bool


def _check(proposition: str, p: LabelSetDistribution, satisfied: BoolVector) -> Check:
    violations = int((~satisfied).sum())
    return Check(
        proposition=proposition,
        labels=p.support.shape[1],
        distributions=len(satisfied),
        violations=violations,
        holds=not violations,
    )


def random_distributions(
    labels: int, count: int, random: np.random.Generator
) -> LabelSetDistribution:
    """Draw distributions that range from nearly uniform to concentrated on a few label sets."""
    sharpness = random.uniform(0, 3 * labels, (count, 1))
    weights = random.exponential(size=(count, 2**labels)) ** sharpness
    probabilities = weights / weights.sum(axis=1, keepdims=True)
    return LabelSetDistribution(all_label_sets(labels), probabilities)


def independent_distributions(
    labels: int, count: int, random: np.random.Generator
) -> LabelSetDistribution:
    """Draw distributions whose labels are independent, with uniform random marginals."""
    marginals = random.random((count, 1, labels))
    sets = all_label_sets(labels)
    return LabelSetDistribution(sets, np.where(sets, marginals, 1 - marginals).prod(axis=2))


def dominated_distributions(
    labels: int, count: int, random: np.random.Generator, least: float
) -> LabelSetDistribution:
    """Draw distributions in which one label set has a probability of at least `least`."""
    rest = random_distributions(labels, count, random)
    share = random.uniform(least, 1, count)
    probabilities = rest.probabilities * (1 - share[:, None])
    probabilities[np.arange(count), random.integers(2**labels, size=count)] += share
    return LabelSetDistribution(rest.support, probabilities)


def check_same_minimiser(
    proposition: str,
    p: LabelSetDistribution,
    for_hamming: Decoder = LabelSetDistribution.marginal_modes,
    for_subset: Decoder = LabelSetDistribution.joint_mode,
) -> Check:
    """Check that both losses have the same best prediction (Proposition 1 and Corollary 1)."""
    return _check(proposition, p, (for_hamming(p) == for_subset(p)).all(axis=1))


def risks_of_random_predictions(
    p: LabelSetDistribution, random: np.random.Generator
) -> tuple[FloatVector, FloatVector]:
    """Return each row's subset 0/1 and Hamming risk. Half predict the mode, to reach low risks."""
    predictions = p.joint_mode()
    predictions[::2] = random.integers(2, size=predictions[::2].shape)
    return p.risk(predictions, "subset"), p.risk(predictions, "hamming")


def check_mutual_bounds(
    p: LabelSetDistribution,
    random: np.random.Generator,
    lower: Bound = lambda m: 1 / m,
    upper: Bound = lambda m: 1,
) -> Check:
    """Check that Hamming risk lies between two multiples of subset 0/1 risk (Proposition 2)."""
    subset, hamming = risks_of_random_predictions(p, random)
    m = p.support.shape[1]
    inside = (lower(m) * subset - _SLACK <= hamming) & (hamming <= upper(m) * subset + _SLACK)
    return _check("Proposition 2", p, inside)


class RegretBound(NamedTuple):
    """A bound on the regret under `loss` of the other loss's decoder, from `least_labels` on."""

    proposition: str
    loss: str
    decoder: Decoder
    bound: Bound
    least_labels: int

    def regret(self, p: LabelSetDistribution) -> FloatVector:
        """Return what the other loss's decoder loses on each distribution, above the optimum."""
        return p.regret(self.decoder(p), self.loss)

    def check(self, p: LabelSetDistribution) -> Check:
        """Count the distributions whose regret is not below the bound."""
        return _check(self.proposition, p, self.regret(p) < self.bound(p.support.shape[1]))


PROPOSITION_3 = RegretBound(
    "Proposition 3",
    loss="subset",
    decoder=LabelSetDistribution.marginal_modes,
    bound=lambda m: 0.5,
    least_labels=2,
)
PROPOSITION_4 = RegretBound(
    "Proposition 4",
    loss="hamming",
    decoder=LabelSetDistribution.joint_mode,
    bound=lambda m: (m - 2) / (m + 2),
    least_labels=4,
)


def check_all(seed: int, count: int, max_labels: int) -> Iterator[Check]:
    """Check every proposition on `count` distributions, for each number of labels from 2."""
    for m in range(2, max_labels + 1):
        random = np.random.default_rng(derive_seed(seed, "propositions", m))
        independent = independent_distributions(m, count, random)
        yield check_same_minimiser("Proposition 1 (independent labels)", independent)
        dominated = dominated_distributions(m, count, random, least=0.5)
        yield check_same_minimiser("Proposition 1 (dominant mode)", dominated)
        certain = dominated_distributions(m, count, random, least=1)
        yield check_same_minimiser("Corollary 1", certain)
        general = random_distributions(m, count, random)
        yield check_mutual_bounds(general, random)
        for stated in (PROPOSITION_3, PROPOSITION_4):
            if m >= stated.least_labels:
                yield stated.check(general)
