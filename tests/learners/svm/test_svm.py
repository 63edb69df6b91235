import numpy as np
import pytest
from scipy import optimize, sparse
from scipy.special import expit
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.svm import SVC

from mlregret import LinearSVM, PairwiseSVM
from mlregret.core.errors import InputError
from mlregret.learners.svm import coordinate_descent, coupling
from mlregret.learners.svm import linear as svm
from mlregret.learners.svm.calibration import _SCALE
from mlregret.learners.svm.coupling import couple_least_squares
from mlregret.learners.svm.lanes import LANES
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
    expected = reference.decision_function(X)
    X = container(X)
    machines = fit_machines(X, y, 1, svm.gram_matrix(X), np.ones(120))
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
    return [part[0, 1] for part in fit_sigmoids(own, y, np.ones(len(y)), calibration)]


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
    outputs = np.array([1, 2, 3, -1, -2, -3.0])
    y = np.repeat([0, 1], 3)

    def objective(slope):
        return (
            np.logaddexp(0, -slope * abs(outputs)).sum() + 1e-8 * (slope * outputs.std(ddof=1)) ** 2
        )

    best = optimize.minimize_scalar(objective, bounds=(1, 40), options={"xatol": 1e-6}).x
    assert sigmoid_of(outputs, y, "converged") == pytest.approx([best, 0], abs=1e-3)


def couple(pairwise, counts, tolerance=1e-3):
    limits = tolerance, 10**5, 1e-15, _SCALE
    return coupling.couple(coupling.weighted_wins(pairwise, counts), counts, limits)


def test_a_rows_coupling_does_not_depend_on_the_other_rows(monkeypatch):
    logits = np.random.default_rng(0).normal(size=(300, 11, 11))
    pairwise = expit(logits - logits.transpose(0, 2, 1))
    counts = np.arange(1, 12)
    alone = np.vstack([couple(row[None], counts) for row in pairwise])
    monkeypatch.setattr(coupling, "_TERMS_A_CALL", 1)
    assert (couple(pairwise, counts) == alone).all()


def test_consistent_pairwise_probabilities_are_recovered():
    p = np.random.default_rng(0).dirichlet(np.ones(5) * 2, size=10)
    pairwise = p[:, :, None] / (p[:, :, None] + p[:, None, :])
    assert couple(pairwise, np.arange(1, 6), tolerance=1e-7) == pytest.approx(p, abs=1e-4)
    assert couple_least_squares(pairwise, 1e-7, 1e-15) == pytest.approx(p)


def test_coupling_maximises_the_weighted_likelihood():
    logits = np.random.default_rng(1).normal(size=(4, 4))
    pairwise = expit(logits - logits.T)
    counts = np.array([1, 5, 20, 3])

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


def many_rows_problem(kind):
    random = np.random.default_rng(0)
    if kind == "sparse text":
        X = sparse.random_array((400, 600), density=0.02, format="csr", rng=random)
    elif kind == "wide":
        X = random.uniform(size=(60, 2100))
    else:
        X = random.uniform(size=(400, 8)) + 5
        X = np.column_stack([X, X[:, 0], np.ones(400)])
    signal = X @ random.normal(size=X.shape[1]) + random.normal(size=X.shape[0])
    return X, signal > np.quantile(signal, 0.98 if kind == "rare label" else 0.7)


@pytest.mark.parametrize("kind", ["few features", "rare label", "sparse text", "wide"])
@pytest.mark.parametrize("C, weighted", [(1, False), (0.05, False), (10, True)])
def test_the_solvers_for_many_rows_reach_libsvms_optimum(monkeypatch, kind, C, weighted):
    X, y = many_rows_problem(kind)
    weights = np.arange(len(y)) % 3 if weighted else np.ones(len(y))

    def objective(model):
        hinge = np.maximum(1 - (2 * y - 1) * model.decision_function(X), 0)
        return (model.coef_**2).sum() / 2 + C * weights @ hinge

    reference = SVC(C=C, kernel="linear", tol=1e-6).fit(svm.dense(X), y, weights)
    monkeypatch.setattr(svm, "MAX_GRAM_ROWS", 0)
    model = LinearSVM(C).fit(X, y, weights)
    X = svm.dense(X)
    assert objective(model) <= objective(reference) * (1 + 1e-4)


def test_a_solver_that_stops_short_says_so(monkeypatch):
    monkeypatch.setattr(svm, "MAX_GRAM_ROWS", 0)
    monkeypatch.setattr(coordinate_descent, "_MAX_CHECKS", 1)
    with pytest.warns(ConvergenceWarning, match="scale the features"):
        LinearSVM().fit(*many_rows_problem("sparse text"))


@pytest.mark.parametrize("classes", [2, 4])
def test_a_whole_weight_is_a_repeated_row(classes):
    X, y = make_blobs(150, 3, centers=classes, cluster_std=3.5, random_state=0)
    weights = np.random.default_rng(0).integers(3, size=150) * (1 + 2 * (y == 0))
    model, output = (
        (LinearSVM(), "decision_function") if classes == 2 else (PairwiseSVM(), "predict_proba")
    )
    repeated = getattr(model.fit(X.repeat(weights, axis=0), y.repeat(weights)), output)(X)
    assert getattr(model.fit(X, y, weights), output)(X) == pytest.approx(repeated, abs=0.02)
    assert getattr(model.fit(X, y), output)(X) != pytest.approx(repeated, abs=0.1)


@pytest.mark.parametrize("calibration", ["early_stopped", "converged", "platt"])
def test_a_class_of_weight_zero_keeps_its_column_and_is_never_predicted(calibration):
    X, y = make_blobs(90, 3, centers=3, random_state=0)
    model = PairwiseSVM(calibration=calibration, random_state=0).fit(X, y, y != 1)
    votes, probabilities = model.predict_with_proba(X)
    assert probabilities.shape == (90, 3) and probabilities.sum(axis=1) == pytest.approx(1)
    assert 1 not in votes and 1 not in probabilities.argmax(axis=1)


@pytest.mark.parametrize("weights", [[0, 0], [1, -1], [1, 1, 1]])
def test_impossible_weights_are_refused(weights):
    with pytest.raises(InputError, match="sample_weight"):
        LinearSVM().fit([[0], [1]], [0, 1], weights)


@pytest.mark.parametrize("classes", [2, 4, 7, 33])
def test_sums_over_opponents_hold_from_the_floor_to_certainty(classes):
    random = np.random.default_rng(0)
    size = classes + -classes % 4
    p = 10 ** random.uniform(-17, 0, (size, LANES))
    p[:, 0] = 1e-17
    p[:, 1] = 1
    weights = np.pad(np.tril(random.uniform(1, 1e6, (classes, classes)), -1), (0, size - classes))
    single = np.float32(_SCALE * p)
    sums = np.empty_like(single)
    coupling._sum_over_opponents(np.float32(weights), single, sums)
    expected = ((weights + weights.T)[..., None] / (p[:, None] + p)).sum(axis=1)
    assert _SCALE * sums == pytest.approx(expected, rel=1e-5)
