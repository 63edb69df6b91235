"""Error rates by seeded simulation.

`pytest -s` prints those that docs/explanation/statistics.md quotes.
"""

from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pytest
from dependence_verdicts import dependence_of
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support

from mlregret.analysis.dependence import wrong_loss
from mlregret.analysis.differences import best_methods, paired_difference
from mlregret.analysis.labels import label_scores
from mlregret.analysis.rank_tests import friedman_test, holm, wilcoxon_tests
from mlregret.analysis.summary import Cell, ranks
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.measures import resolve
from mlregret.data.sources.synthetic import PROBLEMS
from mlregret.experiment.evaluation import GivenFold, score_dataset
from mlregret.experiment.sampling_error import CROSS_VALIDATION_FACTOR

HAMMING = resolve("hamming")
SUBSET = resolve("subset")


def folds_of(truth, predicted, parts):
    return [
        GivenFold(truth[rows], Estimate(predicted=predicted[rows]), rows, 1, number)
        for number, rows in enumerate(parts, start=1)
    ]


def scored(truth, predictions, losses, parts=None, **options):
    parts = parts or np.array_split(np.arange(len(truth)), 3)
    methods = {name: folds_of(truth, each, parts) for name, each in predictions.items()}
    return score_dataset("d", methods, losses, **options)


def covers(scores, method, loss, truth):
    _, low, high = paired_difference([scores], {method: 1}, loss)
    return low <= truth <= high


def cross_validated_noise(random, groups):
    """Five least-squares fits, each on useless features of its own. Every true loss is 1/2."""
    truth = (random.random((groups.max() + 1, 3)) < 0.5)[groups].astype(int)
    parts = [np.flatnonzero(groups % 3 == fold) for fold in range(3)]
    predictions = {}
    for name in "abcde":
        X = random.normal(size=(groups.max() + 1, 8))[groups]
        X += 0.3 * random.normal(size=X.shape)
        predictions[name] = np.empty_like(truth)
        for test in parts:
            train = np.delete(np.arange(len(X)), test)
            predictions[name][test] = X[test] @ np.linalg.lstsq(X[train], truth[train] - 0.5)[0] > 0
    return truth, predictions, parts


def noise_rates(groups, heeded, runs=400):
    """Per 100 runs: the interval covers the truth; all five equal methods stay; one is left."""
    random = np.random.default_rng(0)
    outcomes = []
    for _ in range(runs):
        truth, predictions, parts = cross_validated_noise(random, groups)
        scores = scored(truth, predictions, [HAMMING], parts, groups=groups if heeded else None)
        best = best_methods(scores, "hamming")
        covered = np.mean([covers(scores, name, "hamming", 0.5) for name in predictions])
        outcomes.append([covered, len(best) == 5, len(best) == 1])
    rates = 100 * np.mean(outcomes, axis=0)
    print(f"\n{groups.max() + 1} groups, heeded {heeded}: covered, all kept, sole winner", rates)
    return rates


@pytest.mark.parametrize("sizes", [[10] * 30, range(1, 31)], ids=["equal", "unequal"])
def test_with_groups_intervals_cover_and_equal_methods_stay(sizes):
    covered, kept, sole = noise_rates(np.repeat(np.arange(len(sizes)), sizes), heeded=True)
    assert 92 <= covered <= 98 and kept >= 93 and sole <= 1


def test_without_groups_equal_methods_stay():
    """The usual error by row is not widened, so on pure noise it is known to cover under 95."""
    covered, kept, sole = noise_rates(np.arange(300), heeded=False)
    assert 85 <= covered <= 98 and kept >= 93 and sole <= 1


def test_errors_that_ignore_groups_would_not_do():
    assert noise_rates(np.repeat(np.arange(30), 10), heeded=False, runs=100)[0] < 70


@pytest.mark.parametrize("fifth", ["e", "constant"])
def test_equal_methods_stay_and_a_worse_one_goes(fifth):
    random = np.random.default_rng(0)
    kept = 0
    dropped = 0
    equal = [*"abcd", fifth]
    rates = dict.fromkeys(equal, 0.2) | {"worse": 0.3}
    one_test_set = [np.arange(300)]
    for _ in range(400):
        wrong = {name: 1 * (random.random((300, 3)) < rate) for name, rate in rates.items()}
        best = best_methods(
            scored(np.zeros((300, 3), int), wrong, [HAMMING], one_test_set), "hamming"
        )
        kept = kept + ({*equal} <= {*best})
        dropped = dropped + ("worse" not in best)
    print(f"\nwith {fifth}: all equal methods kept, the worse dropped:", kept / 4, dropped / 4)
    assert kept / 4 >= 93 and dropped / 4 >= 95


def test_many_methods_do_not_hide_that_constant_is_beaten():
    """A gap of 2.9 standard errors is short of the 3.1 that all 28 pairs of eight would need."""
    wrong = np.repeat([[0, 1], [1, 0], [0, 0]], [121, 80, 799], axis=0)
    good = wrong[:, :1]
    bad = wrong[:, 1:]
    assert stats.ttest_rel(bad, good).statistic == pytest.approx(2.9, abs=0.01)
    for name, stays in (("constant", False), ("another", True)):
        predictions = dict.fromkeys("abcdefg", good) | {name: bad}
        scores = scored(0 * good, predictions, [HAMMING], [np.arange(1000)])
        assert (name in best_methods(scores, "hamming")) == stays


def test_a_small_fold_widens_the_error():
    wrong = 1 * (np.random.default_rng(0).random((1040, 2)) < 0.3)
    parts = [np.arange(40), np.arange(40, 1040)]
    scores = scored(0 * wrong, {"a": wrong}, [HAMMING], parts)
    expected = np.hypot(*(stats.sem(wrong[rows].mean(axis=1)) for rows in parts)) / 2
    assert scores.standard_error({"a": 1}, "hamming") == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("name, size", [("micro_f1", 1), ("macro_f1", 1), ("macro_f1", 10)])
def test_bootstrap_errors_are_the_spread_over_samples(name, size):
    """Within 15%, for one method and for a paired difference, by row and by group."""
    random = np.random.default_rng(0)
    loss = resolve(name)
    groups = np.repeat(np.arange(180), size)
    parts = np.array_split(np.arange(len(groups)), 3)
    values = []
    errors = []
    for run in range(500):
        truth = random.random((180, 4)) < [0.5, 0.3, 0.2, 0.15]
        a = truth ^ (random.random(truth.shape) < 0.2)
        b = a ^ (random.random(truth.shape) < 0.05)
        truth, a, b = (1 * each[groups] for each in (truth, a, b))
        means = [np.mean([loss(truth[rows], h[rows]) for rows in parts]) for h in (a, b)]
        values.append([means[0], means[0] - means[1]])
        if run < 8:
            scores = scored(truth, {"a": a, "b": b}, [loss], groups=groups if size > 1 else None)
            errors.append([scores.standard_error(w, name) for w in ({"a": 1}, {"a": 1, "b": -1})])
    # These predictions come from no fit, so they do not need the widening that groups bring.
    widening = CROSS_VALIDATION_FACTOR**0.5 if size > 1 else 1
    ratios = np.mean(errors, axis=0) / widening / np.std(values, axis=0)
    print(f"\n{name}, groups of {size}: bootstrap error over true spread", ratios)
    assert ratios == pytest.approx(1, abs=0.15)


def test_a_loss_without_counts_is_resampled_alike():
    truth, a = 1 * (np.random.default_rng(0).random((2, 40, 3)) < 0.4)
    loss = resolve("micro_f1")
    errors = [
        scored(truth, {"a": a}, [each], [np.arange(40)]).standard_error({"a": 1}, "micro_f1")
        for each in (loss, replace(loss, of_counts=None))
    ]
    assert errors[0] == pytest.approx(errors[1])


def noisy_estimate(problem, random):
    """A sample, and its true distribution blurred as a fit's would be."""
    known = PROBLEMS[problem]
    sample = known.sample(1000, int(random.integers(2**31)))
    probabilities = known.probabilities(sample.X) * random.lognormal(0, 0.1, (1000, 8))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    return sample.Y, Estimate(label_sets=known.label_sets, probabilities=probabilities)


@pytest.mark.parametrize("problem, least, most", [("independent", 0, 7), ("dependent", 95, 100)])
def test_dependence_and_the_wrong_loss_cost_only_where_they_should(problem, least, most):
    random = np.random.default_rng(0)
    pays = 0
    costly = 0
    for _ in range(100):
        truth, estimate = noisy_estimate(problem, random)
        predictions = HAMMING.decode(estimate), SUBSET.decode(estimate)
        pays += dependence_of(truth, *predictions, "subset").verdict == "pays"
        folds = [GivenFold(truth, estimate, np.arange(1000))]
        costs = wrong_loss(score_dataset("d", {"a": folds}, [HAMMING, SUBSET]))
        costly += next(row.low > 0 for row in costs if row.loss == "subset")
    print(f"\n{problem}: dependence pays, the wrong loss costs", pays, costly)
    assert least <= pays <= most and least <= costly <= most


def test_the_verdicts_of_dependence():
    truth = np.zeros((60, 2), int)
    wrong = np.tile([[0, 0], [0, 1]], (30, 1))
    pairs = (wrong, truth), (truth, wrong), (wrong, wrong)
    found = [dependence_of(truth, *pair, "subset") for pair in pairs]
    assert [row.verdict for row in found] == ["pays", "costs", "no evidence"]
    expected = stats.ttest_1samp(wrong[:, 1], 0).confidence_interval()
    assert found[0][2:7] == pytest.approx((0.5, 0, 0.5, *expected))


def test_each_labels_scores_are_scikit_learns():
    truth, predicted = 1 * (np.random.default_rng(0).random((2, 50, 3)) < [0.5, 0.2, 0])
    rows = label_scores(scored(truth, {"a": predicted}, [HAMMING], label_names=["x", "y", "z"]))
    *ratios, support = precision_recall_fscore_support(truth, predicted, zero_division=0)
    assert [row[3:] for row in rows] == list(zip("xyz", support, *ratios, strict=True))


def cells_of(means):
    return [
        Cell(str(i), f"m{j}", "loss", mean, 0, rank)
        for i, row in enumerate(np.asarray(means, dtype=float).tolist())
        for j, (mean, rank) in enumerate(zip(row, ranks(row), strict=True))
    ]


def test_friedmans_p_is_exact_for_few_data_sets():
    assert friedman_test(cells_of([[1, 2]] * 4), "loss").p_value == 0.125
    tied = [[1, 2, 3], [1.5, 1.5, 3], [2, 1, 3], [1, 3, 2]]
    spreads = [(np.sum(rows, axis=0) ** 2).sum() for rows in product(*map(permutations, tied))]
    expected = np.mean(spreads >= spreads[0])
    assert friedman_test(cells_of(tied), "loss").p_value == pytest.approx(expected)


def test_friedmans_drawn_p_nears_chi_squares_for_many_data_sets():
    means = np.random.default_rng(0).random((40, 4)) + [0, 0, 0.1, 0.1]
    test = friedman_test(cells_of(means), "loss")
    expected = stats.friedmanchisquare(*means.T)
    assert test.statistic == pytest.approx(expected.statistic)
    assert test.p_value == pytest.approx(expected.pvalue, abs=0.01)


def test_wilcoxon_with_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.005]) == pytest.approx([0.06, 0.03, 0.06, 0.02])
    # Six wins of six have 2 of the 64 patterns of signs. Equal methods cannot be told apart.
    tests = wilcoxon_tests(cells_of([[0, gap, gap] for gap in range(1, 7)]), "loss")
    assert [test[3:] for test in tests] == [(6, 0, 1 / 32, 3 / 32)] * 2 + [(0, 0, 1, 1)]
