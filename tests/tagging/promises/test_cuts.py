"""The cuts keep their levels in simulations whose true rates are known in closed form."""

import numpy as np
import pytest
from scipy.stats import binomtest

from mlregret.tagging.promises.cuts import Trials, precision_cut, recall_cut

RUNS = 300


def trials(seed, groups, size=1, power=1):
    """Probabilities p are uniform, and right at the rate p^power. A group's trials are copies."""
    random = np.random.default_rng(seed)
    p = random.random(groups)
    parts = p, random.random(groups) < p**power, np.arange(groups)
    probabilities, is_right, numbers = (part.repeat(size) for part in parts)
    return Trials(probabilities, is_right, np.arange(groups * size), numbers)


@pytest.mark.parametrize(("size", "power"), [(1, 1), (1, 2), (10, 1)])
def test_the_precision_holds_nine_times_in_ten_and_wastes_little(size, power):
    cuts = [precision_cut(trials(seed, 1000, size, power), 0.8) for seed in range(RUNS)]
    found = np.array([cut for cut in cuts if cut is not None])
    true_rates = (1 - found ** (power + 1)) / (power + 1) / (1 - found)
    assert (true_rates < 0.8).sum() <= 0.1 * RUNS
    if power == 1:  # with hindsight, 40% of the trials would pass
        assert (1 - found).sum() / RUNS > 0.3


@pytest.mark.parametrize("size", [1, 10])
def test_the_recall_holds_nine_times_in_ten_and_wastes_little(size):
    true_rates = 1 - np.array([recall_cut(trials(s, 400, size), 0.8) for s in range(RUNS)]) ** 2
    failures = int((true_rates < 0.8).sum())
    assert binomtest(failures, RUNS, 0.1, alternative="greater").pvalue > 0.05
    assert true_rates.mean() < 0.85


def test_the_fewest_trials_that_certify_a_level_are_those_of_the_binomial():
    def flawless(count, groups=None):
        rows = np.arange(count)
        return Trials(np.full(count, 0.99), np.ones(count, bool), rows, rows % (groups or 99))

    # 0.9^29 < 0.05 < 0.9^28, and 0.9^22 < 0.1 < 0.9^21.
    assert [precision_cut(flawless(count), 0.9) for count in (0, 28, 29)] == [None, None, 0.99]
    assert [recall_cut(flawless(count), 0.9) for count in (0, 21, 22)] == [None, None, 0.99]
    assert precision_cut(flawless(1000, groups=20), 0.9) is None


def test_a_cut_passes_at_a_risk_of_5_percent_and_not_of_10():
    def with_mistakes(count, wrong):
        return Trials(np.full(count, 0.99), np.arange(count) >= wrong, *[np.arange(count)] * 2)

    p_values = [binomtest(100 - wrong, 100, 0.9, alternative="greater").pvalue for wrong in (4, 5)]
    assert p_values[0] < 0.05 < p_values[1] < 0.1
    assert [precision_cut(with_mistakes(100, wrong), 0.9) for wrong in (4, 5)] == [0.99, None]


def test_testing_stops_at_the_first_cut_that_fails():
    sizes = [200, 30, 600]
    probabilities = np.repeat([0.999, 0.9, 0.85], sizes)
    is_right = np.repeat([True, False, True], sizes)  # all 830 together would pass
    assert precision_cut(Trials(probabilities, is_right, *[np.arange(830)] * 2), 0.9) == 0.999


@pytest.mark.parametrize("alike", [0, 0.3, 1])
def test_groups_cost_only_as_much_as_their_rows_are_alike(alike):
    def grouped(seed):
        """A row shares its group's luck with probability `alike`, and else has its own."""
        random = np.random.default_rng(seed)
        groups = np.arange(100).repeat(10)
        p = random.random(1000) ** 0.3
        luck = np.where(
            random.random(1000) < alike, random.random(100)[groups], random.random(1000)
        )
        return Trials(p, luck < p, np.arange(1000), groups)

    def shares_and_rates(samples):
        cuts = np.array([precision_cut(sample, 0.9) or 1 - 1e-9 for sample in samples])
        shares = 1 - cuts ** (1 / 0.3)
        return shares, (1 - cuts ** (1.3 / 0.3)) / 1.3 / shares

    samples = list(map(grouped, range(RUNS)))
    shares, true_rates = shares_and_rates(samples)
    assert (true_rates < 0.9).sum() <= 0.1 * RUNS
    worst_case, _ = shares_and_rates(sample._replace(units=sample.groups) for sample in samples)
    assert shares.mean() >= worst_case.mean() * (1.5 if alike < 1 else 1)


def test_a_spare_share_moves_each_cut_to_its_safe_side():
    sample = trials(0, 2000)
    cut, spared = (precision_cut(sample, 0.8, spare) for spare in (0, 0.1))
    assert (sample.probabilities >= spared).sum() == pytest.approx(
        0.9 * (sample.probabilities >= cut).sum(), abs=1
    )
    true = sample.probabilities[sample.is_right]
    cut, spared = (recall_cut(sample, 0.8, spare) for spare in (0, 0.1))
    assert (true < spared).sum() == pytest.approx(0.9 * (true < cut).sum(), abs=1)
