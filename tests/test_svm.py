import numpy as np
import pytest
from scipy import optimize, sparse
from scipy.special import expit
from sklearn.datasets import make_blobs
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.svm import SVC

from mlregret import LinearSVM, PairwiseSVM
from mlregret.learners.svm import linear as svm
from mlregret.learners.svm.coupling import couple, couple_least_squares
from mlregret.learners.svm.machines import fit_machines
from mlregret.learners.svm.sigmoids import fit_sigmoids


@pytest.fixture(params=["gram", "too large for a gram"])
def either_solver(request, monkeypatch):
    if request.param != "gram":
        monkeypatch.setattr(svm, "MAX_GRAM_ROWS", 0)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize("classes, features", [(2, 3), (5, 3), (2, 40), (5, 40)])
def test_outputs_and_votes_are_libsvms(either_solver, container, classes, features):
    X, y = make_blobs(120, features, centers=classes, cluster_std=5, random_state=0)
    X /= 10
    reference = SVC(kernel="linear", decision_function_shape="ovo").fit(X, y)
    expected, X = reference.decision_function(X), container(X)
    machines = fit_machines(X, y, 1, svm.gram_matrix(X))
    outputs = np.vstack(list(machines.outputs(X)))
    upper = outputs[:, *np.triu_indices(classes, 1)]
    assert upper == pytest.approx(-expected[:, None] if classes == 2 else expected, abs=0.01)
    assert machines.own_outputs(X, y) == pytest.approx(outputs[np.arange(120), y])
    assert (
        PairwiseSVM().fit(X, y).predict(X) == reference.predict(sparse.csr_array(X).toarray())
    ).all()
    if classes == 2:
        assert LinearSVM().fit(X, y).decision_function(X) == pytest.approx(expected, abs=0.01)


def sigmoid_of(outputs, y, calibration):
    """Slope and offset for P(class 0)."""
    own = np.column_stack([-outputs, outputs])
    return [part[0, 1] for part in fit_sigmoids(own, y, calibration)]


@pytest.mark.parametrize("calibration", ["early_stopped", "converged", "platt"])
def test_sigmoids_on_overlapping_classes_are_logistic_regression(calibration):
    y = np.repeat([0, 1], [30, 70])
    outputs = np.random.default_rng(0).normal(2 - y, 1)
    targets = np.where(y == 0, 31 / 32, 1 / 72) if calibration == "platt" else 1.0 - y
    reference = LogisticRegression(C=1e12, tol=1e-10).fit(
        np.tile(outputs, 2)[:, None], np.repeat([1, 0], 100), np.concatenate([targets, 1 - targets])
    )
    expected = [reference.coef_[0, 0], reference.intercept_[0]]
    assert sigmoid_of(outputs, y, calibration) == pytest.approx(expected, abs=1e-3)


def test_on_separable_classes_the_converged_sigmoid_is_optimal():
    outputs, y = np.array([1, 2, 3, -1, -2, -3.0]), np.repeat([0, 1], 3)

    def objective(slope):
        return (
            np.logaddexp(0, -slope * abs(outputs)).sum() + 1e-8 * (slope * outputs.std(ddof=1)) ** 2
        )

    best = optimize.minimize_scalar(objective, bounds=(1, 40), options={"xatol": 1e-6}).x
    assert sigmoid_of(outputs, y, "converged") == pytest.approx([best, 0], abs=1e-3)


def test_consistent_pairwise_probabilities_are_recovered():
    p = np.random.default_rng(0).dirichlet(np.ones(5) * 2, size=10)
    pairwise = p[:, :, None] / (p[:, :, None] + p[:, None, :])
    assert couple(pairwise, np.arange(1, 6), tolerance=1e-7) == pytest.approx(p, abs=1e-4)
    assert couple_least_squares(pairwise) == pytest.approx(p)


def test_coupling_maximises_the_weighted_likelihood():
    logits = np.random.default_rng(1).normal(size=(4, 4))
    pairwise, counts = expit(logits - logits.T), np.array([1, 5, 20, 3])

    def deviance(theta):
        fitted = expit(theta[:, None] - theta)
        return -((counts[:, None] + counts) * pairwise * np.log(fitted)).sum()

    best = np.exp(optimize.minimize(deviance, np.zeros(4)).x)
    assert couple(pairwise[None], counts, 1e-7)[0] == pytest.approx(best / best.sum(), abs=1e-4)


def test_saturated_sigmoids_couple_to_a_distribution():
    coupled = couple(np.tri(6, k=-1)[None], np.ones(6))[0]
    assert coupled.sum() == pytest.approx(1) and coupled.argmax() == 5


def test_platt_calibrates_better_where_training_pairs_are_separable():
    X, y = make_blobs(1060, 60, centers=3, cluster_std=30, random_state=0)
    early, platt = (
        log_loss(
            y[60:],
            PairwiseSVM(calibration=name, random_state=0).fit(X[:60], y[:60]).predict_proba(X[60:]),
        )
        for name in ("early_stopped", "platt")
    )
    assert platt < early
