import numpy as np
import pytest

from mlregret import LabelSetDistribution
from mlregret.paper.theory import propositions, tightness
from mlregret.paper.theory.propositions import PROPOSITION_3, PROPOSITION_4


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_every_proposition_holds():
    checks = list(propositions.check_all(seed=1, count=300, max_labels=5))
    assert len({check.proposition for check in checks}) == 6
    assert all(check.holds for check in checks)


def test_a_wrong_decoder_fails_proposition_1_and_its_corollary(random):
    for p in (
        propositions.independent_distributions(3, 200, random),
        propositions.dominated_distributions(3, 200, random, 0.5),
        propositions.dominated_distributions(3, 200, random, 1),
    ):
        assert not propositions.check_same_minimiser(
            "", p, lambda p: p.marginal_modes()[:, ::-1]
        ).holds


def test_proposition_1_fails_without_its_conditions(random):
    p = propositions.dominated_distributions(3, 500, random, 0.3)
    assert not propositions.check_same_minimiser("", p).holds


@pytest.mark.parametrize("wrong", [{"lower": lambda m: 1.1 / m}, {"upper": lambda m: 0.9}])
def test_a_wrong_bound_fails_proposition_2(random, wrong):
    p = propositions.random_distributions(3, 500, random)
    assert not propositions.check_mutual_bounds(p, random, **wrong).holds


@pytest.mark.parametrize("stated", [PROPOSITION_3, PROPOSITION_4])
def test_a_wrong_bound_or_decoder_fails_the_regret_checks(stated, random):
    p = propositions.random_distributions(4, 500, random)
    assert not stated._replace(bound=lambda m: 0.05).check(p).holds
    assert not stated._replace(decoder=lambda p: 1 - p.joint_mode()).check(p).holds
    assert tightness.compare_supremum(stated, 4).tight
    assert not tightness.compare_supremum(stated._replace(bound=lambda m: 0.51), 4).tight


def test_extremal_regrets_follow_their_closed_forms():
    for name, m, delta, regret, _ in tightness.extremal_regrets(6):
        if name == "Proposition 3":
            assert regret == pytest.approx(0.5 - 3 * delta)
        else:
            assert regret == pytest.approx((m - 2) / (m + 2) - delta * 2 * m / (m + 1))


def test_suprema():
    found = [row.supremum for row in tightness.suprema(6)]
    assert found == pytest.approx([1 / 2] * 5 + [1 / 6, 2 / 9, 2 / 6, 3 / 7, 4 / 8])


def test_an_exact_tie_reaches_the_bound_of_proposition_3():
    assert PROPOSITION_3.regret(LabelSetDistribution([[0, 1], [1, 0]], [0.5, 0.5])) == 0.5
