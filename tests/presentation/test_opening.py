"""The first lines of a comparison: the method to use, how good it is, and the labels that fail."""

import numpy as np
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support, precision_score, recall_score

from mlregret.core.distributions.estimate import Estimate
from mlregret.core.measures import hamming, subset
from mlregret.experiment.evaluation import GivenFold, score_dataset
from mlregret.presentation.each_label import label_table, tallies
from mlregret.presentation.opening import opening

RANDOM = np.random.default_rng(0)
TRUTH = 1 * (RANDOM.random((400, 4)) < [0.5, 0.4, 0.3, 0.2])
NAMES = ["w", "x", "y", "z"]


def spoilt(rate):
    return TRUTH ^ (RANDOM.random(TRUTH.shape) < rate)


def scored(truth, **predictions):
    methods = {
        name: [GivenFold(truth, Estimate(predicted=labels), np.arange(len(truth)))]
        for name, labels in predictions.items()
    }
    return score_dataset("d", methods, [hamming, subset], label_names=NAMES)


def opened(truth=TRUTH, training=None, **predictions):
    titles = {name: name.capitalize() for name in predictions}
    return opening(scored(truth, **predictions), titles, training)


def test_the_method_to_use():
    good = spoilt(0.05)
    none = 0 * TRUTH
    assert opened(joint=spoilt(0.2), a=good, constant=none).headline == "Use A (fit --method a)."
    assert opened(a=good, joint=good, constant=none).headline == "Use Joint. A may be as good."
    assert opened(a=spoilt(0.5), constant=none).headline.startswith("No method can be recommended")
    one_slip_fewer = good.copy()
    row = (good != TRUTH).any(axis=1).argmax()
    one_slip_fewer[row] = TRUTH[row]
    assert opened(joint=good, joint_independent=one_slip_fewer).headline == "Use Joint."
    assert opened(constant=none).headline == "Only Constant was run."


def test_a_method_that_is_better_for_one_loss_is_named():
    few_rows_all_wrong = TRUTH ^ (np.arange(400) < 160)[:, None]
    one_label_wrong = TRUTH ^ np.outer(np.arange(400) < 300, [1, 0, 0, 0])
    headline = opened(joint=few_rows_all_wrong, a=one_label_wrong).headline
    assert headline == "Use Joint. But for Hamming loss, A is better."


def test_how_good_it_is_agrees_with_scikit_learn():
    predicted = spoilt(0.1)
    whole, single, _ = opened(a=predicted, constant=0 * TRUTH).lines
    is_right = (predicted == TRUTH).all(axis=1)
    low, high = stats.norm.interval(0.95, is_right.mean(), stats.sem(is_right))
    assert (
        f"in {is_right.mean():.0%} of the test rows (95% interval {low:.0%} to {high:.0%})" in whole
    )
    assert whole.endswith(f"features gets {(~TRUTH.any(axis=1)).mean():.0%}.")
    assert f" {precision_score(TRUTH, predicted, average='micro'):.0%} of the labels" in single
    assert f"finds {recall_score(TRUTH, predicted, average='micro'):.0%} " in single


def test_labels_that_fail_or_that_no_row_bears_on():
    truth = TRUTH * [1, 1, 1, 0]
    predicted = spoilt(0.02) * [1, 1, 0, 1]
    failing, untaught, untested = opened(truth, TRUTH * [1, 1, 0, 1], a=predicted).lines[2:]
    assert "1 of the 3 with at least 10 test rows" in failing
    assert failing.endswith(f"'y' (F1 0.000, found in 0 of {truth[:, 2].sum()} rows).")
    assert untaught == "In no training row, and so not learned: 'y'."
    assert untested == "In no test row, and so not judged: 'z'."

    worst, *others, last = label_table(tallies(scored(truth, a=predicted), "a")).rows
    assert worst == ["y", str(truth[:, 2].sum()), "–", "0.000", "0.000"]
    assert last == ["z", "0", "0.000", "–", "–"]
    *ratios, _ = precision_recall_fscore_support(truth[:, :2], predicted[:, :2])
    expected = [[f"{ratio:.3f}" for ratio in label] for label in np.transpose(ratios)]
    assert [row[2:] for row in sorted(others)] == expected
