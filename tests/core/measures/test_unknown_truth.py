"""Measures on a truth with unknown labels. `pytest -s` prints the coverage that the docs quote."""

import numpy as np
import pytest
from sklearn import metrics

from mlregret import losses
from mlregret.analysis.differences import paired_difference
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.errors import InputError
from mlregret.core.measures import MEASURES
from mlregret.experiment.evaluation import GivenFold, score_dataset
from mlregret.experiment.scores import read_scores, write_scores
from mlregret.presentation.advice import advice

RANDOM = np.random.default_rng(0)
P = RANDOM.random((60, 5)).round(1).clip(0.1, 0.9)
H = (P > 0.5).astype(int)
Y = np.where(RANDOM.random(P.shape) < 0.3, np.nan, RANDOM.random(P.shape) < P)
Y[0] = np.nan
KNOWN = ~np.isnan(Y)
WHOLE = KNOWN.all(axis=1)
BY_ROW = [loss for loss in MEASURES.values() if loss.is_mean] + [losses.precision_at(2)]


def scored(truth, estimate, measures, **options):
    folds = [GivenFold(truth, estimate, np.arange(len(truth)))]
    return score_dataset("d", {"m": folds}, measures, **options)


@pytest.mark.parametrize("loss", BY_ROW, ids=lambda loss: loss.name)
def test_a_row_is_scored_as_its_known_part(loss):
    given = H if loss.takes == "labels" else P
    rows = zip(Y, given, KNOWN, strict=True)
    expected = [loss([y[known]], [h[known]]) if known.any() else np.nan for y, h, known in rows]
    np.testing.assert_allclose(loss.per_instance(Y, given), expected)
    assert loss(Y, given) == pytest.approx(np.nanmean(expected))


def test_costs_keep_each_labels_price():
    cost = losses.costs([1, 2, 4], [8, 16, 32])
    assert cost([[np.nan, 0, 1], [np.nan] * 3], [[1, 1, 0], [1, 1, 1]]) == 34


@pytest.mark.parametrize(
    "loss, reference, given",
    [
        (losses.micro_f1, metrics.f1_score, H),
        (losses.macro_f1, metrics.f1_score, H),
        (losses.macro_auc, metrics.roc_auc_score, P),
        (losses.micro_average_precision, metrics.average_precision_score, P),
        (losses.macro_average_precision, metrics.average_precision_score, P),
    ],
)
def test_measures_of_all_rows_match_scikit_learn_on_the_known_cells(loss, reference, given):
    by_label = [reference(y[k], h[k]) for y, h, k in zip(Y.T, given.T, KNOWN.T, strict=True)]
    expected = np.mean(by_label) if "macro" in loss.name else reference(Y[KNOWN], given[KNOWN])
    never_known = np.c_[Y, np.full(len(Y), np.nan)]
    assert 1 - loss(never_known, np.c_[given, given[:, 0]]) == pytest.approx(expected)


def test_calibration_error_is_that_of_the_known_cells():
    error = losses.calibration_error
    assert error(Y, P) == pytest.approx(error([Y[KNOWN]], [P[KNOWN]]))


@pytest.mark.parametrize("per_row", [True, False])
def test_a_users_measure_gets_whole_rows(per_row):
    last_wrong = losses.measure(lambda y, h: np.mean(y[..., 4] != h[..., 4]), per_row=per_row)
    assert last_wrong(Y, H) == pytest.approx(np.mean(Y[WHOLE, 4] != H[WHOLE, 4]))
    with pytest.raises(InputError, match="labels are all known"):
        scored(Y[~WHOLE], Estimate(predicted=H[~WHOLE]), [last_wrong])


@pytest.mark.parametrize("loss", [losses.micro_f1, losses.macro_f1])
def test_unknown_held_out_cells_do_not_move_a_threshold(loss):
    grid = np.linspace(0, 1, 500)[:, None]
    truth = Y[:, :1]
    with_all, with_known = (
        loss.decode(Estimate(marginals=grid, held_out=Estimate(marginals=P[r, :1], truth=truth[r])))
        for r in (slice(None), KNOWN[:, 0])
    )
    assert np.array_equal(with_all, with_known) and 0 < with_all.mean() < 1


def test_scores_count_the_rows_and_cells_that_were_used(tmp_path):
    own = losses.measure(lambda Y, P: abs(Y - P).max(), takes="probabilities")
    scores = scored(Y, Estimate(marginals=P), [losses.hamming, losses.subset, own], resamples=20)
    write_scores(tmp_path / "d.csv", scores)
    sentence = advice(read_scores(tmp_path / "d.csv"), {"m": "m"})[-1]
    usable = KNOWN.any(axis=1).sum()
    assert f"{usable} for Hamming loss and subset 0/1 loss; {WHOLE.sum()} for <lambda>" in sentence
    assert scores.freedom == pytest.approx(WHOLE.sum() - 1)
    assert sum(scores.diagnostics.reliability["m"][0]) == KNOWN.sum()
    assert scores.diagnostics.counts["m"]["hamming"][1] == (H * KNOWN).sum(axis=0).tolist()


@pytest.mark.parametrize("size", [1, 5], ids=["rows", "groups"])
def test_intervals_cover_with_half_of_the_cells_unknown(size):
    """A group shares its labels and mistakes. Hamming loss is 0.2, and so is 1 - micro F1."""
    random = np.random.default_rng(0)
    covered = []
    groups = np.arange(100).repeat(size)
    for _ in range(300):
        truth, wrong = (random.random((100, 3))[groups] < share for share in (0.5, 0.2))
        hidden = np.where(random.random(truth.shape) < 0.5, np.nan, truth)
        scores = scored(
            hidden,
            Estimate(predicted=(truth ^ wrong).astype(int)),
            [losses.hamming, losses.micro_f1],
            groups=groups if size > 1 else None,
            resamples=50,
        )
        intervals = (paired_difference([scores], {"m": 1}, loss) for loss in scores.losses)
        covered.append([low <= 0.2 <= high for _, low, high in intervals])
    rates = 100 * np.mean(covered, axis=0)
    print(f"\nGroups of {size}: coverage of Hamming loss and micro F1", rates)
    assert ((rates >= 91) & (rates <= 99)).all()
