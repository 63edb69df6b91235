import pickle
from copy import deepcopy
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from calibrated_rows import calibrated, ece
from sklearn import metrics
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

from mlregret import InputError, LabelSetDistribution, losses
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.measures import MEASURES, resolve, thresholded_f1
from mlregret.core.messages import InputWarning


@pytest.mark.parametrize("seed", range(3))
def test_new_measures_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    Y, H = (random.random((2, 60, 5)) < 0.3).astype(int)
    Y[0] = seed > 0
    Y[1] = 0
    H[1] = 0
    Y[2:, seed] = 0
    H[:, seed] = 0
    S = random.random((60, 5)).round(1)
    for name, prediction, expected in [
        ("jaccard", H, 1 - metrics.jaccard_score(Y, H, average="samples", zero_division=1)),
        ("micro_f1", H, 1 - metrics.f1_score(Y, H, average="micro")),
        ("macro_f1", H, 1 - metrics.f1_score(Y, H, average="macro", zero_division=1)),
        ("average_precision", S, 1 - metrics.label_ranking_average_precision_score(Y, S)),
        ("coverage", S, metrics.coverage_error(Y, S)),
        ("log_loss", S, metrics.log_loss(Y.ravel(), S.ravel())),
        ("log_loss", H, metrics.log_loss(Y.ravel(), H.ravel().astype(float))),
    ]:
        assert resolve(name)(Y, prediction) == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:No positive class")
@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_areas_and_calibration_equal_their_references_under_any_weights(decimals):
    rows = calibrated(80, 6, seed=decimals)
    random = np.random.default_rng(0)
    truth = rows.truth
    scores = rows.marginals.round(decimals)
    truth[:, 0] = 0
    truth[:, 1] = 1
    truth[:, 2] = np.arange(80) == 7
    for weights in (np.ones(80, int), random.poisson(size=80) * (np.arange(80) != 7)):
        Y = truth.repeat(weights, axis=0)
        S = scores.repeat(weights, axis=0)
        both = np.ptp(Y, axis=0) > 0
        for loss, expected in [
            (losses.macro_auc, 1 - metrics.roc_auc_score(Y[:, both], S[:, both])),
            (losses.macro_average_precision, 1 - metrics.average_precision_score(Y, S)),
            (
                losses.micro_average_precision,
                1 - metrics.average_precision_score(Y, S, average="micro"),
            ),
            (losses.calibration_error, ece(Y, S)),
        ]:
            assert loss(Y, S) == pytest.approx(expected, abs=1e-12)
            assert loss.weighted(truth, scores)(weights) == pytest.approx(expected, abs=1e-12)


def test_areas_with_no_true_label():
    areas = losses.macro_auc, losses.micro_average_precision, losses.macro_average_precision
    assert [loss([[0, 0], [0, 0]], [[0.1, 0.2], [0.3, 0.4]]) for loss in areas] == [0.5, 1, 1]


@pytest.mark.parametrize(
    "name, k", [("one_error", 1), ("precision_at_2", 2), ("precision_at_9", 9)]
)
def test_tied_labels_share_the_top_places(name, k):
    random = np.random.default_rng(k)
    Y = random.integers(2, size=(30, 4))
    S = random.integers(3, size=(30, 4))
    tops = [np.lexsort((np.tile(order, (30, 1)), -S))[:, :k] for order in permutations(range(4))]
    hits = np.mean([np.take_along_axis(Y, top, 1).sum(axis=1) for top in tops], axis=0)
    np.testing.assert_allclose(resolve(name).per_instance(Y, S), 1 - hits / k, atol=1e-12)


def test_per_label_losses_decode_at_any_number_of_labels():
    random = np.random.default_rng(0)
    p = random.random((20, 300))
    alarm, miss = random.random((2, 300)) * 5
    expected = (p > alarm / (alarm + miss)).tolist()
    assert losses.costs(alarm, miss).decode(Estimate(marginals=p)).tolist() == expected
    listed = LabelSetDistribution([[1] * 40, [0] * 39 + [1]], [0.3, 0.7])
    assert listed.optimal_prediction(losses.decomposable(lambda y, h: 3 * (y > h) + (y < h))).all()


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: losses.costs(1, -1), "not negative"),
        (lambda: losses.costs([1, 2], [1, 2, 3]), "as many"),
        (lambda: losses.costs([1, 2], 1)([[1, 0, 0]], [[1, 0, 0]]), "for 2 labels, not 3"),
        (lambda: losses.log_loss([[1]], [[2.5]]), "not scores"),
        (lambda: losses.calibration_error([[1]], [[2.5]]), "not scores"),
        (lambda: losses.macro_f1.per_instance([[1]], [[1]]), "not a mean"),
        (lambda: resolve("jacard"), "did you mean 'jaccard'"),
        (lambda: resolve("precision_at_0"), "unknown loss"),
        (lambda: resolve("cost"), "needs prices"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_ranking_measures_take_the_best_that_there_is():
    marginals, scores, predicted = np.array([[[0.2, 0.1]], [[-1, -2]], [[0, 0]]])
    full = Estimate(predicted, scores, marginals)
    for loss in (losses.rank, losses.coverage, losses.precision_at_3):
        assert loss.decode(full) is marginals
        assert loss.decode(replace(full, marginals=None)) is scores
        assert loss.decode(Estimate(predicted)) is predicted
    assert losses.log_loss.decode(Estimate(predicted, scores)) is predicted


def test_columns_are_matched_by_name():
    Y = pd.DataFrame(np.eye(3, dtype=int), columns=list("abc"))
    for loss in MEASURES.values():
        assert loss(Y, Y[["c", "a", "b"]]) == loss(Y, Y) == loss(Y, pd.DataFrame(Y.to_numpy()))
    with pytest.raises(InputError, match="names the labels"):
        losses.hamming(Y, Y.rename(columns={"a": "z"}))
    thresholds = pd.Series({"c": 2, "a": 0.5, "b": 0.5})
    assert losses.threshold(Y, thresholds).diagonal().tolist() == [1, 1, 0]


def test_a_loss_makes_a_scorer():
    rows = calibrated(40, 3)
    tree = DecisionTreeClassifier(random_state=0)
    ours, theirs = map(metrics.make_scorer, (losses.hamming, metrics.hamming_loss))
    assert "hamming" in repr(ours)
    scores = [cross_val_score(tree, rows.marginals, rows.truth, scoring=s) for s in (ours, theirs)]
    np.testing.assert_allclose(*scores)


def test_pickles_and_copies():
    for loss in MEASURES.values():
        assert pickle.loads(pickle.dumps(loss)) is deepcopy(loss) is loss
    priced = pickle.loads(pickle.dumps(losses.costs(1, 9)))
    assert priced.decode(Estimate(marginals=np.full((1, 20), 0.2))).all()
    # From release 0.1: hamming, decomposable(operator.ne) and instancewise(numpy.dot).
    released = (
        b"(lp0\ncmlregret.losses\nhamming\np1\nacmlregret.losses\nLoss\np2\n(Vdecomposabl"
        b"e\np3\ncfunctools\npartial\np4\n(cmlregret.losses\n_mean_over_targets\np5\ntp6\nR"
        b"p7\n(g5\n(c_operator\nne\np8\ntp9\n(dp10\nNtp11\nbI00\nI00\nI01\ntp12\nRp13\nag2\n(Vcu"
        b"stom\np14\ng4\n(cmlregret.losses\n_row_by_row\np15\ntp16\nRp17\n(g15\n(cnumpy\ndot"
        b"\np18\ntp19\n(dp20\nNtp21\nbI01\nI01\nI00\ntp22\nRp23\na."
    )
    hamming, per_target, per_row = pickle.loads(released)
    assert hamming is losses.hamming
    assert (per_target([[1, 0]], [[0, 0]]), per_row([[1, 1]], [[1, 1]])) == (0.5, 2)


@pytest.mark.parametrize("name", ["micro_f1", "macro_f1"])
@pytest.mark.parametrize("distort", [lambda p: p, lambda p: p**3], ids=["calibrated", "too low"])
def test_thresholds_come_near_the_best_in_hindsight(name, distort):
    held = calibrated(3000, 4)
    test = calibrated(20_000, 4, seed=1)
    held = replace(held, marginals=distort(held.marginals))
    loss = resolve(name)
    found = loss(
        test.truth, loss.decode(Estimate(marginals=distort(test.marginals), held_out=held))
    )
    best = min(loss(test.truth, test.marginals > t) for t in np.arange(0.1, 0.6, 0.02))
    assert found < best + 0.005


def test_rare_labels_do_better_than_at_their_held_out_peak():
    held = calibrated(300, 60, shift=-5)
    test = calibrated(10_000, 60, seed=1, shift=-5)
    peaks = []
    for y, p in zip(held.truth.T, held.marginals.T, strict=True):
        order = p.argsort()[::-1]
        peaks.append(p[order][(y[order].cumsum() / (y.sum() + np.arange(1, 301))).argmax()])
    ours = losses.macro_f1(test.truth, losses.macro_f1.decode(replace(test, held_out=held)))
    assert ours < losses.macro_f1(test.truth, test.marginals >= peaks) - 0.01


def test_thresholds_are_chosen_once_and_their_lack_is_told_once(monkeypatch):
    rows = calibrated(20, 2)
    calls = []
    monkeypatch.setattr(thresholded_f1, "_threshold", lambda *_: calls.append(1) or 0.5)
    for block in (slice(10), slice(10, 20)):
        losses.micro_f1.decode(replace(rows, held_out=rows).take(block))
    assert len(calls) == 1
    thresholded_f1._warn_once.cache_clear()
    with pytest.warns(InputWarning, match="threshold 0.3") as caught:
        predictions = [losses.macro_f1.decode(rows) for _ in range(2)]
    assert len(caught) == 1
    assert predictions[0].tolist() == (rows.marginals > 0.3).tolist()
