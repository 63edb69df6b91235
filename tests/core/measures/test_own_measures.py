"""Functions that users give as measures, declared or not."""

import pickle
import sys
from copy import deepcopy
from dataclasses import replace
from types import ModuleType

import cloudpickle
import numpy as np
import pytest
from calibrated_rows import calibrated, ece
from sklearn import metrics
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from mlregret import BinaryRelevance, InputError, losses
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.measures import resolve
from mlregret.core.messages import InputWarning
from mlregret.experiment.scores import Measure

pytestmark = pytest.mark.filterwarnings("ignore:.* is not declared")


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
    loss = named(function)
    twin = resolve(twin)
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
    rows = replace(calibrated(30, 50), held_out=calibrated(100, 50, seed=1))
    loss = named(function)
    assert loss(rows.truth, loss.decode(rows)) < 0.8 * loss(rows.truth, rows.marginals > 0.5)


def test_a_named_measure_of_scores_gets_the_marginals():
    rows = calibrated(40, 4)
    loss = resolve("sklearn.metrics.roc_auc_score")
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
            precision = (Y * H).sum() / H.sum()
            recall = (Y * H).sum() / Y.sum()
            return 5 * precision * recall / (4 * precision + recall)

    rows = calibrated(300, 4, shift=-3)
    loss = named(f2)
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


def test_a_calibration_error_gets_probabilities_once_it_is_declared(named):
    with pytest.warns(InputWarning, match="two matrices, of true labels and of 0/1 predictions"):
        named(ece)
    with pytest.warns(InputWarning, match="ece is not declared.*two 0/1 vectors"):
        resolve(ece)
    loss = named(losses.measure(ece, takes="probabilities"))
    rows = calibrated(2000, 4)
    estimates = rows, replace(rows, marginals=rows.marginals**2), Estimate(rows.marginals > 0.5)
    honest, distorted, bare = (loss(rows.truth, loss.decode(one)) for one in estimates)
    assert honest == ece(rows.truth, rows.marginals) < distorted
    assert bare == pytest.approx(metrics.hamming_loss(rows.truth, rows.marginals > 0.5))


@pytest.mark.parametrize("per_row", [True, False])
@pytest.mark.parametrize("takes, twin", [("scores", "coverage"), ("probabilities", "log_loss")])
def test_a_declared_function_is_given_what_a_built_in_one_is(takes, twin, per_row):
    loss = losses.measure(lambda y, p: np.mean((y - p) ** 2), takes, per_row)
    rows = calibrated(20, 3)
    twin = resolve(twin)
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
    truth = [[1, 0], [1, 1]]
    prediction = [[0, 0], [1, 1]]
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


@pytest.mark.parametrize(
    "call, message",
    [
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
