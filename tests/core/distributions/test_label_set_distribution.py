from fractions import Fraction
from itertools import permutations, product

import numpy as np
import pytest

from mlregret import InputError, LabelSetDistribution

pytestmark = pytest.mark.filterwarnings("ignore:.* is not declared")


def pairs(y):
    return [(i, j) for i, j in permutations(range(len(y)), 2) if y[i] > y[j]]


def costly_misses(y, h):
    return sum(3 * int(a > b) + int(a < b) for a, b in zip(y, h, strict=True)) ** 2


# Written apart from the library, in exact arithmetic.
DEFINITIONS = {
    "hamming": lambda y, h: Fraction(sum(a != b for a, b in zip(y, h, strict=True)), len(y)),
    "subset": lambda y, h: y != h,
    "f1": lambda y, h: 1 - Fraction(2 * int(np.dot(y, h)), sum(y + h)) if any(y + h) else 0,
    "rank": lambda y, s: sum(s[i] < s[j] for i, j in pairs(y)),
    "normalized_rank": lambda y, s: Fraction(
        sum(s[i] < s[j] for i, j in pairs(y)), len(pairs(y)) or 1
    ),
    costly_misses: costly_misses,
}


@pytest.mark.parametrize("loss", DEFINITIONS)
@pytest.mark.parametrize("m", [1, 2, 3, 4])
def test_decoders_risks_and_ties_against_brute_force(loss, m):
    random = np.random.default_rng(m)
    sets = list(product((0, 1), repeat=m))
    candidates = list(permutations(range(m))) if loss in ("rank", "normalized_rank") else sets
    for _ in range(8):
        support = [sets[i] for i in random.permutation(2**m)[: random.integers(1, 2**m + 1)]]
        # Small whole weights make ties common.
        weights = random.integers(1, random.choice([3, 50]), size=(5, len(support)))
        p = LabelSetDistribution(support, weights / weights.sum(axis=1, keepdims=True))
        found = p.optimal_prediction(loss)
        first_regret = p.regret(candidates[0], loss)
        for row, w in enumerate(weights.tolist()):
            terms = list(zip(support, w, strict=True))
            risks = [
                sum(Fraction(v, sum(w)) * DEFINITIONS[loss](y, h) for y, v in terms)
                for h in candidates
            ]
            assert tuple(found[row]) == candidates[risks.index(min(risks))]
            assert first_regret[row] == pytest.approx(float(risks[0] - min(risks)))


def test_the_lecture_notes_example():
    p = LabelSetDistribution([[0, 0, 0, 0], *(1 - np.eye(4))], [0.30, 0.17, 0.18, 0.17, 0.18])
    assert p.marginal_modes().tolist() == [1, 1, 1, 1]
    assert p.joint_mode().tolist() == [0, 0, 0, 0]
    assert p.marginals() == pytest.approx([0.53, 0.52, 0.53, 0.52])


def test_many_labels_need_only_the_support():
    p = LabelSetDistribution([[1] * 45, [0] * 44 + [1]], [0.6, 0.4])
    assert p.optimal_prediction("f1").sum() == 45
    assert not p.is_independent()
    with pytest.raises(InputError, match="up to m = 12.*search='support'"):
        p.optimal_prediction(costly_misses)
    assert p.optimal_prediction(costly_misses, search="support").sum() == 45


def test_independence():
    assert LabelSetDistribution([[0, 1], [1, 1]], [0.3, 0.7]).is_independent()
    batch = LabelSetDistribution(
        [[0, 0], [0, 1], [1, 0], [1, 1]], [[0.25] * 4, [0.3, 0.2, 0.2, 0.3]]
    )
    assert batch.is_independent().tolist() == [True, False]


@pytest.mark.parametrize(
    "support, probabilities, message",
    [
        ([[0], [0]], [0.5, 0.5], "twice"),
        ([[0], [1]], [0.5, 0.6], "sum to 1"),
        ([[0], [1]], [1.5, -0.5], "non-negative"),
        ([[0], [1]], [1], "1 probabilities for 2"),
    ],
)
def test_refusals(support, probabilities, message):
    with pytest.raises(InputError, match=message):
        LabelSetDistribution(support, probabilities)
