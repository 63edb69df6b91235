import pickle
import sys
from copy import deepcopy
from dataclasses import replace
from itertools import permutations
from types import ModuleType

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

from mlregret import BinaryRelevance, InputError, LabelSetDistribution, losses
from mlregret.core.estimate import Estimate
from mlregret.core.measures import MEASURES, resolve, thresholded_f1
from mlregret.core.messages import InputWarning
from mlregret.experiment.scores import Measure

pytestmark = pytest.mark.filterwarnings("ignore:.* is not declared")


def calibrated(rows, labels, seed=0, shift=-1.5):
    random = np.random.default_rng(seed)
    p = 1 / (1 + np.exp(-random.normal(shift, 1.5, (rows, labels))))
    return Estimate(marginals=p, truth=(random.random(p.shape) < p).astype(int))


@pytest.mark.parametrize("seed", range(3))
def test_new_measures_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    Y, H = (random.random((2, 60, 5)) < 0.3).astype(int)
    Y[0], Y[1], H[1], Y[2:, seed], H[:, seed] = seed > 0, 0, 0, 0, 0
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
    rows, random = calibrated(80, 6, seed=decimals), np.random.default_rng(0)
    truth, scores = rows.truth, rows.marginals.round(decimals)
    truth[:, 0], truth[:, 1], truth[:, 2] = 0, 1, np.arange(80) == 7
    for weights in (np.ones(80, int), random.poisson(size=80) * (np.arange(80) != 7)):
        Y, S = truth.repeat(weights, axis=0), scores.repeat(weights, axis=0)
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
    Y, S = random.integers(2, size=(30, 4)), random.integers(3, size=(30, 4))
    tops = [np.lexsort((np.tile(order, (30, 1)), -S))[:, :k] for order in permutations(range(4))]
    hits = np.mean([np.take_along_axis(Y, top, 1).sum(axis=1) for top in tops], axis=0)
    np.testing.assert_allclose(resolve(name).per_instance(Y, S), 1 - hits / k, atol=1e-12)


def test_per_label_losses_decode_at_any_number_of_labels():
    random = np.random.default_rng(0)
    p, (alarm, miss) = random.random((20, 300)), random.random((2, 300)) * 5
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
        (lambda: resolve("no_such_module.f"), "cannot import"),
        (lambda: resolve("math.pi"), "must be a function"),
        (lambda: resolve("math.sqrt"), "fails: TypeError"),
        (lambda: losses.measure(np.dot, takes="proba"), "takes must be .* not 'proba'"),
        (lambda: losses.measure(takes=["labels"]), "takes must be"),
        (lambda: losses.measure(np.dot, per_row="no"), "per_row must be True or False"),
        (lambda: losses.measure(greater_is_better=None), "greater_is_better must be True"),
        (lambda: losses.measure("scores"), "needs a function"),
        (lambda: losses.measure(losses.f1), "a measure already"),
        (lambda: losses.measure(lambda y: 0), "must take the truth and a prediction"),
        (lambda: losses.measure(np.subtract)([[1]], [[1]]), "one number for two matrices"),
        (lambda: losses.measure(lambda y, h: None, per_row=True)([[1]], [[1]]), "not None"),
        (lambda: losses.measure(lambda y, h: np.nan, per_row=True)([[1]], [[1]]), "not finite"),
        (lambda: losses.measure(overall_f1)([[1]], [[0.5]]), "only 0 and 1"),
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
    rows, tree = calibrated(40, 3), DecisionTreeClassifier(random_state=0)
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
    held, test = calibrated(3000, 4), calibrated(20_000, 4, seed=1)
    held, loss = replace(held, marginals=distort(held.marginals)), resolve(name)
    found = loss(
        test.truth, loss.decode(Estimate(marginals=distort(test.marginals), held_out=held))
    )
    best = min(loss(test.truth, test.marginals > t) for t in np.arange(0.1, 0.6, 0.02))
    assert found < best + 0.005


def test_rare_labels_do_better_than_at_their_held_out_peak():
    held, test = calibrated(300, 60, shift=-5), calibrated(10_000, 60, seed=1, shift=-5)
    peaks = []
    for y, p in zip(held.truth.T, held.marginals.T, strict=True):
        order = p.argsort()[::-1]
        peaks.append(p[order][(y[order].cumsum() / (y.sum() + np.arange(1, 301))).argmax()])
    ours = losses.macro_f1(test.truth, losses.macro_f1.decode(replace(test, held_out=held)))
    assert ours < losses.macro_f1(test.truth, test.marginals >= peaks) - 0.01


def test_thresholds_are_chosen_once_and_their_lack_is_told_once(monkeypatch):
    rows, calls = calibrated(20, 2), []
    monkeypatch.setattr(thresholded_f1, "_threshold", lambda *_: calls.append(1) or 0.5)
    for block in (slice(10), slice(10, 20)):
        losses.micro_f1.decode(replace(rows, held_out=rows).take(block))
    assert len(calls) == 1
    thresholded_f1._warn_once.cache_clear()
    with pytest.warns(InputWarning, match="threshold 0.3") as caught:
        predictions = [losses.macro_f1.decode(rows) for _ in range(2)]
    assert len(caught) == 1
    assert predictions[0].tolist() == (rows.marginals > 0.3).tolist()


def overall_f1(Y, H):
    return 2 * (Y * H).sum() / (Y.sum() + H.sum())


@pytest.fixture
def named(monkeypatch):
    def name(function):
        if isinstance(function, str):
            return resolve(function)
        monkeypatch.setitem(sys.modules, "mine", ModuleType("mine"))
        sys.modules["mine"].measure = function
        return resolve("mine.measure")

    return name


@pytest.mark.parametrize(
    "function, twin",
    [
        (lambda y, h: (y != h).sum() / len(y), "hamming"),
        (lambda y, h: float((y != h).any()), "subset"),
        (lambda a, b: (a != b).any(axis=1).mean(), "subset"),
        (lambda a, b: (a != b).any(axis=1), "subset"),
        (lambda y, h: np.ones(4) @ (y != h) / 4, "hamming"),
        (lambda a, b: 1 - metrics.f1_score(a, b, average="macro", zero_division=1), "macro_f1"),
        (overall_f1, "micro_f1"),
        (losses.jaccard, "jaccard"),
        ("sklearn.metrics.hamming_loss", "hamming"),
        ("sklearn.metrics.zero_one_loss", "subset"),
        ("sklearn.metrics.accuracy_score", "subset"),
        ("sklearn.metrics.coverage_error", "coverage"),
        ("sklearn.metrics.label_ranking_average_precision_score", "average_precision"),
    ],
)
def test_named_functions_of_vectors_or_matrices(function, twin, named):
    rows = replace(calibrated(40, 4), held_out=calibrated(100, 4, seed=1))
    loss, twin = named(function), resolve(twin)
    assert (loss.name.count("."), loss.is_mean) in {(1, twin.is_mean), (2, twin.is_mean)}
    prediction = loss.decode(rows)
    np.testing.assert_equal(prediction, twin.decode(rows))
    assert loss(rows.truth, prediction) == pytest.approx(twin(rows.truth, prediction))


@pytest.mark.parametrize(
    "function",
    [
        lambda y, h: (4 * (y > h) + (y < h)).sum(),
        lambda Y, H: (4 * (Y > H) + (Y < H)).sum(axis=1).mean(),
        lambda Y, H: 1 - metrics.fbeta_score(Y, H, beta=3, average="micro"),
    ],
)
def test_named_functions_decode_many_labels(function, named):
    rows, loss = replace(calibrated(30, 50), held_out=calibrated(100, 50, seed=1)), named(function)
    assert loss(rows.truth, loss.decode(rows)) < 0.8 * loss(rows.truth, rows.marginals > 0.5)


def test_a_named_measure_of_scores_gets_the_marginals():
    rows, loss = calibrated(40, 4), resolve("sklearn.metrics.roc_auc_score")
    expected = 1 - metrics.roc_auc_score(rows.truth, rows.marginals)
    assert loss(rows.truth, loss.decode(rows)) == pytest.approx(expected)


def test_a_function_that_equals_an_area_on_labels_is_still_given_labels(named):
    def imbalance(Y, H):
        return (((Y > H).sum(0) / Y.sum(0) + (Y < H).sum(0) / (1 - Y).sum(0)) / 2).mean()

    assert named(imbalance).takes == "labels"


def test_a_function_that_names_an_axis_gets_matrices(named):
    worst = named(lambda y, h: (y != h).mean(axis=0).max())
    assert worst([[1, 0], [1, 0]], [[0, 0], [0, 0]]) == 1


def test_a_gain_that_is_undefined_without_a_hit(named):
    def f2(Y, H):
        with np.errstate(invalid="ignore"):
            precision, recall = (Y * H).sum() / H.sum(), (Y * H).sum() / Y.sum()
            return 5 * precision * recall / (4 * precision + recall)

    rows, loss = calibrated(300, 4, shift=-3), named(f2)
    rows = replace(rows, marginals=rows.marginals / 2)  # so that most rules predict nothing
    assert loss.is_gain
    best = max(f2(rows.truth, rows.marginals > t) for t in (0.02, 0.05, 0.1, 0.2))
    assert f2(rows.truth, loss.decode(replace(rows, held_out=rows))) >= best


def test_a_row_on_which_a_function_is_undefined_is_named(named):
    precision = named(lambda y, h: (y * h).sum() / h.sum())
    with pytest.raises(InputError, match="not finite for a row with 1 true and 0 predicted"):
        precision([[1, 1], [1, 0]], [[1, 0], [0, 0]])


def dice_of_y(y, h):
    return (2 * (y * h).sum() + 1e-9) / (y.sum() + h.sum() + 1e-9)


def dice_of_capital_y(Y, H):
    return dice_of_y(Y, H)


@pytest.mark.parametrize("dice", [dice_of_y, dice_of_capital_y])
@pytest.mark.parametrize("per_row, average", [(True, "samples"), (False, "micro")])
def test_the_declaration_and_not_an_arguments_name_decides(dice, per_row, average, named, recwarn):
    rows = replace(calibrated(40, 4), held_out=calibrated(2000, 4, seed=1))
    loss = named(losses.measure(dice, per_row=per_row, greater_is_better=True))
    prediction = loss.decode(rows)
    expected = metrics.f1_score(rows.truth, prediction, average=average, zero_division=1)
    assert Measure.of(loss).shown(loss(rows.truth, prediction)) == pytest.approx(expected)
    assert loss(rows.truth, prediction) < loss(rows.truth, rows.marginals > 0.5)
    assert (loss.name, loss.needs_held_out, len(recwarn)) == ("mine.measure", not per_row, 0)


@pytest.mark.parametrize(
    "dice, given, average",
    [(dice_of_y, "two 0/1 vectors", "samples"), (dice_of_capital_y, "two matrices", "micro")],
)
def test_an_undeclared_function_is_guessed_at_with_a_warning(dice, given, average, named):
    rows = calibrated(40, 4)
    with pytest.warns(InputWarning, match=f"{given}.*higher will count as better.*losses.measure"):
        loss = named(dice)
    expected = metrics.f1_score(rows.truth, rows.marginals > 0.3, average=average, zero_division=1)
    assert 1 - loss(rows.truth, rows.marginals > 0.3) == pytest.approx(expected)


def ece(Y, P):
    bins = np.minimum(P * 10, 9).astype(int).ravel()
    return abs(np.bincount(bins, (Y - P).ravel())).sum() / Y.size


def test_a_calibration_error_gets_probabilities_once_it_is_declared(named):
    with pytest.warns(InputWarning, match="two matrices, of true labels and of 0/1 predictions"):
        named(ece)
    with pytest.warns(InputWarning, match="ece is not declared.*two 0/1 vectors"):
        resolve(ece)
    loss, rows = named(losses.measure(ece, takes="probabilities")), calibrated(2000, 4)
    estimates = rows, replace(rows, marginals=rows.marginals**2), Estimate(rows.marginals > 0.5)
    honest, distorted, bare = (loss(rows.truth, loss.decode(one)) for one in estimates)
    assert honest == ece(rows.truth, rows.marginals) < distorted
    assert bare == pytest.approx(metrics.hamming_loss(rows.truth, rows.marginals > 0.5))


@pytest.mark.parametrize("per_row", [True, False])
@pytest.mark.parametrize("takes, twin", [("scores", "coverage"), ("probabilities", "log_loss")])
def test_a_declared_function_is_given_what_a_built_in_one_is(takes, twin, per_row):
    loss = losses.measure(lambda y, p: np.mean((y - p) ** 2), takes, per_row)
    rows, twin = calibrated(20, 3), resolve(twin)
    predicted = (rows.marginals > 0.5).astype(int)
    listed = Estimate(label_sets=np.eye(3), probabilities=np.tile([0.2, 0.3, 0.5], (20, 1)))
    for estimate in (rows, listed, Estimate(predicted, rows.marginals - 9), Estimate(predicted)):
        expected = metrics.mean_squared_error(rows.truth, twin.decode(estimate))
        assert loss(rows.truth, loss.decode(estimate)) == pytest.approx(expected)


def test_measures_of_one_name_are_tuned_apart():
    rows = replace(calibrated(50, 4), held_out=calibrated(200, 4, seed=1))
    misses = losses.measure(lambda Y, H: (Y > H).sum())
    false_alarms = losses.measure(lambda Y, H: (Y < H).sum())
    assert misses.decode(rows).mean() > 0.8 > 0.2 > false_alarms.decode(rows).mean()


@losses.measure
def worst_label(Y, H):
    return (Y != H).mean(axis=0).max()


@losses.measure(takes="probabilities", per_row=True, greater_is_better=True)
def likelihood(y, p):
    return np.where(y, p, 1 - p).prod()


def test_declared_measures_pickle():
    truth, prediction = [[1, 0], [1, 1]], [[0, 0], [1, 1]]
    wrapped = losses.measure(metrics.zero_one_loss)
    for loss in (worst_label, likelihood, resolve(f"{__name__}.worst_label"), wrapped):
        for copied in (pickle.loads(pickle.dumps(loss)), deepcopy(loss)):
            assert (copied.name, copied(truth, prediction)) == (loss.name, 0.5)


def test_a_declared_measure_is_an_estimators_loss():
    rows = calibrated(60, 3)
    model = clone(BinaryRelevance(LogisticRegression(), loss=likelihood))
    model = pickle.loads(pickle.dumps(model.fit(rows.marginals, rows.truth)))
    np.testing.assert_allclose(model.predict(rows.marginals), model.predict_proba(rows.marginals))


def test_a_measure_that_a_script_declares_reaches_other_processes(monkeypatch):
    script = ModuleType("__main__")
    script.losses = losses
    exec("@losses.measure\ndef errors(Y, H): return (Y != H).sum()", vars(script))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "__main__", script)
        sent = cloudpickle.dumps(script.errors)
    assert pickle.loads(sent)([[1, 1]], [[0, 0]]) == 2
