"""How tight Propositions 3 and 4 are: their extremal distributions, and the true suprema."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog

from mlregret.core.distributions.distribution import LabelSetDistribution
from mlregret.core.label_matrix import all_label_sets
from mlregret.core.measures.loss_tables import loss_table
from mlregret.losses import resolve
from mlregret.paper.theory.propositions import PROPOSITION_3, PROPOSITION_4, RegretBound

DELTAS = (0.1, 0.03, 0.01, 0.003, 0.001, 0.0001)


def extremal_for_subset(labels: int, delta: float) -> LabelSetDistribution:
    """Put nearly all probability on two complementary sets, so the marginal modes are neither."""
    first = np.arange(labels) < labels // 2
    return LabelSetDistribution(
        [first, ~first, [0] * labels], [0.5 - delta, 0.5 - delta, 2 * delta]
    )


def extremal_for_hamming(labels: int, delta: float) -> LabelSetDistribution:
    """Make the empty set barely the mode, and put the rest on and next to the full set."""
    support = [[0] * labels, [1] * labels, *(1 - np.eye(labels))]
    even = 1 / (labels + 2)
    others = [even - delta / (labels + 1)] * (labels + 1)
    return LabelSetDistribution(support, [even + delta, *others])


class Extremal(NamedTuple):
    """The regret of one extremal distribution, beside the bound that it nears as `delta` falls."""

    proposition: str
    labels: int
    delta: float
    regret: float
    bound: float


def extremal_regrets(max_labels: int) -> Iterator[Extremal]:
    """Yield both propositions' extremal regrets, for each number of labels and each of DELTAS."""
    for stated, extremal in (
        (PROPOSITION_3, extremal_for_subset),
        (PROPOSITION_4, extremal_for_hamming),
    ):
        for m in range(stated.least_labels, max_labels + 1):
            for delta in DELTAS:
                regret = float(stated.regret(extremal(m, delta)))
                yield Extremal(stated.proposition, m, delta, regret, stated.bound(m))


def supremum(labels: int, loss: str, decoded_for: str) -> float:
    """Return the most that the optimal prediction for `decoded_for` can lose under `loss`.

    By symmetry that prediction is the empty set, and its rival has the first k labels. Being
    optimal is a set of linear constraints on the probabilities, so each k is a linear program.
    """
    sets = all_label_sets(labels)
    decoded = loss_table(resolve(decoded_for), sets, sets)
    measured = loss_table(resolve(loss), sets, sets)
    programs = (
        linprog(
            measured[2**k - 1] - measured[0],
            A_ub=decoded[0] - decoded,
            b_ub=np.zeros(len(sets)),
            A_eq=np.ones((1, len(sets))),
            b_eq=[1],
        )
        for k in range(1, labels + 1)
    )
    return max(-program.fun for program in programs)


class Supremum(NamedTuple):
    """The greatest regret that any distribution has, beside the bound that the paper states."""

    proposition: str
    labels: int
    supremum: float
    bound: float
    applies: bool  #: whether the paper states the bound for this many labels
    tight: bool  #: whether the two are equal


def compare_supremum(stated: RegretBound, labels: int) -> Supremum:
    """Work out the supremum for this many labels, and set it beside the stated bound."""
    other_loss = "hamming" if stated.loss == "subset" else "subset"
    value = supremum(labels, stated.loss, decoded_for=other_loss)
    bound = stated.bound(labels)
    applies = labels >= stated.least_labels
    tight = math.isclose(value, bound, abs_tol=1e-7)
    return Supremum(stated.proposition, labels, value, bound, applies, tight)


def suprema(max_labels: int) -> list[Supremum]:
    """Compare both propositions with their suprema, for each number of labels from 2."""
    bounds = PROPOSITION_3, PROPOSITION_4
    return [compare_supremum(stated, m) for stated in bounds for m in range(2, max_labels + 1)]
