"""The learning curve. `pytest -s` prints the rates that docs/explanation/statistics.md quotes."""

import numpy as np
import pytest
from scipy import stats

from mlregret.analysis.learning_curve import learning_curve
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.measures import hamming, subset
from mlregret.data.dataset import Dataset
from mlregret.experiment.evaluation import GivenFold, score_dataset
from mlregret.experiment.fewer_rows import with_fewer_rows
from mlregret.experiment.splits import dataset_splits
from mlregret.presentation.learning_curve import curve_sentence


def test_parts_are_nested_and_keep_groups_whole():
    rows = np.arange(720)
    data = Dataset(rows[:, None], np.zeros((720, 1)), ["a"], ["x"], groups=rows // 3)
    split = next(dataset_splits(data, folds=3, seed=1))
    parts = [with_fewer_rows(split, one_in) for one_in in (100, 8, 2, 1)]
    kept = [set(part.train.X.flat) for part in parts]
    assert list(map(len, kept)) == [30, 60, 240, 480]
    assert kept[0] < kept[1] < kept[2] < kept[3]
    assert all(set(np.bincount(part.train.groups)) <= {0, 3} for part in parts)
    assert all(part.test is split.test for part in parts)


def test_the_saving_is_a_paired_t_interval_for_two_losses_together():
    half, whole = 1 * (np.random.default_rng(0).random((2, 100, 3)) < [[[0.4]], [[0.1]]])
    methods = {
        part: [GivenFold(0 * wrong, Estimate(predicted=wrong), np.arange(100))]
        for part, wrong in {"4": half, "2": half, "1": whole}.items()
    }
    scores = score_dataset("d", methods, [hamming, subset])
    points = list(learning_curve(scores, "m", {"4": 10, "2": 10, "1": 20}))
    assert [point.rows for point in points] == [10, 20, 10, 20]
    expected = stats.ttest_rel(half.mean(axis=1), whole.mean(axis=1)).confidence_interval(0.975)
    assert (points[1].saving_low, points[1].saving_high) == pytest.approx(expected)
    assert f"from {half.mean():.4f} to {whole.mean():.4f}" in curve_sentence(points, scores, "M")
    assert "too few" in curve_sentence(points[:1], scores, "M")


def sentence_on(data):
    """Cross-validate least squares on half of the training rows, and on all."""
    methods = {"2": [], "1": []}
    for split in dataset_splits(data, folds=3, seed=1):
        for part, folds in methods.items():
            train = with_fewer_rows(split, int(part)).train
            predicted = split.test.X @ np.linalg.lstsq(train.X, train.Y - 0.5)[0] > 0
            estimate = Estimate(predicted=1 * predicted)
            folds.append(GivenFold(split.test.Y, estimate, split.test_rows, fold=split.fold))
    scores = score_dataset("d", methods, [hamming, subset])
    return curve_sentence(list(learning_curve(scores, "m", {"2": 100, "1": 200})), scores, "M")


@pytest.mark.parametrize("signal, least, most", [(0, 0, 5), (1, 90, 100)])
def test_more_rows_are_advised_only_where_they_help(signal, least, most):
    random = np.random.default_rng(0)
    advised = 0
    for _ in range(200):
        X = random.normal(size=(300, 50))
        Y = 1 * (signal * X @ random.normal(size=(50, 3)) + random.normal(size=(300, 3)) > 0)
        advised += sentence_on(Dataset(X, Y, [], [])).startswith("More labelled rows would")
    print(f"\nsignal {signal}: more rows are advised in {advised} of 200 runs")
    assert least <= advised / 2 <= most
