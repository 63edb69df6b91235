import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics

from mlregret import InputError, losses

NAN = float("nan")


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("container", [np.array, pd.DataFrame, sparse.csr_array])
def test_losses_equal_scikit_learns(seed, container):
    random = np.random.default_rng(seed)
    Y, H = (random.random((2, 60, 4)) < 0.35).astype(int)
    scores = random.random((60, 4)).round(1)
    for loss, prediction, expected in [
        (losses.hamming, H, metrics.hamming_loss(Y, H)),
        (losses.subset, H, metrics.zero_one_loss(Y, H)),
        (losses.f1, H, 1 - metrics.f1_score(Y, H, average="samples", zero_division=1)),
        (losses.normalized_rank, scores, metrics.label_ranking_loss(Y, scores)),
        (losses.squared_error, scores, metrics.mean_squared_error(Y, scores)),
    ]:
        assert loss(container(Y), container(prediction)) == pytest.approx(expected)


def test_rank_loss_counts_pairs_and_half_ties():
    assert losses.rank([[1, 1, 0, 0]], [[0.1, 0.5, 0.5, 0.2]]) == 2.5


def test_missing_entries_are_left_out():
    truth = [[1, NAN, 0], [NAN] * 3, [1, 1, 1]]
    prediction = [[0, 0, 0], [1, 1, 1], [1, 1, 1]]
    np.testing.assert_equal(losses.hamming.per_instance(truth, prediction), [0.5, NAN, 0])
    assert losses.hamming(truth, prediction) == 0.25


def test_each_target_can_have_its_own_loss():
    mixed = losses.decomposable([lambda y, f: (y - f) ** 2, np.not_equal])
    assert mixed([[1.0, 1]], [[4.0, 0]]) == (9 + 1) / 2
    with pytest.raises(InputError, match="2 per-target losses.*3 targets"):
        mixed([[1, 1, 1]], [[1, 1, 1]])


@pytest.mark.parametrize(
    "loss, truth, prediction, message",
    [
        (losses.hamming, [[1, 0]], [[1, 0, 0]], "shape"),
        (losses.hamming, [1, 0], [1, 0], "truth must have shape"),
        (losses.hamming, [[1, 0], [1]], [[1, 0]], "rectangular"),
        (losses.hamming, [[1, 0]], [[0.7, 0]], "prediction must hold only 0 and 1"),
        (losses.f1, [[1, -1]], [[1, 0]], "truth must hold only 0 and 1"),
        (losses.subset, [[1, 0]], [[1, NAN]], "subset loss: prediction has missing entries"),
        (losses.hamming, [[NAN]], [[1]], "every entry"),
    ],
)
def test_refusals(loss, truth, prediction, message):
    with pytest.raises(InputError, match=message):
        loss(truth, prediction)
