import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from mlregret import InputError, make_method
from mlregret.learners.baselines.linear import LinearRelevance
from mlregret.learners.joint.scaling import Scaler
from mlregret.learners.joint.solver import solve_linear


def problem(rows=200, features=60, labels=11):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, features)) * (random.random((rows, features)) < 0.3)
    scores = X @ random.normal(size=(features, labels)) + random.normal(size=(rows, labels))
    return X, (scores > 1).astype(int)


@pytest.mark.parametrize("C", [0.1, 3.0])
def test_the_solver_finds_liblinears_optimum(C):
    X, Y = problem()
    X = normalize(X)
    weights = np.arange(len(Y)) % 3.0
    W, biases = solve_linear(X, Y, C, sample_weight=weights, tolerance=1e-5, max_passes=1000)
    for label, y in enumerate(Y.T):
        peer = LinearSVC(C=C, tol=1e-9, dual=False).fit(X, y, weights)
        assert W[:, label] == pytest.approx(peer.coef_[0], abs=1e-3)
        assert biases[label] == pytest.approx(peer.intercept_[0], abs=1e-3)


def test_sparse_rows_of_length_one_are_fitted_as_they_are():
    X, Y = problem()
    X = sparse.csr_array(normalize(X))
    expected = np.column_stack([LinearSVC().fit(X, y).decision_function(X) for y in Y.T])
    assert make_method("br_linear").fit(X, Y).decision_function(X) == pytest.approx(
        expected, abs=0.1
    )


def test_scaling_ignores_units_and_storage():
    X, _ = problem()
    X[:, :5] = np.random.default_rng(1).lognormal(size=(len(X), 5))
    scaled = Scaler().fit_transform(X, None).toarray()
    assert np.square(scaled).sum(axis=1).mean() == pytest.approx(1)
    for other in (sparse.csr_array(X), X * np.logspace(-6, 6, X.shape[1]) + 0.5):
        assert Scaler().fit_transform(other, None).toarray() == pytest.approx(scaled, abs=1e-5)


def test_text_categories_missing_values_and_constant_labels():
    X = pd.DataFrame(
        {
            "body": ["red apple", "green pear"] * 15,
            "shop": pd.Categorical(["a", "b", "c"] * 10),
            "price": [1.0, np.nan, 3.0, 2.0, 1.0] * 6,
        }
    )
    Y = np.column_stack([X.body == "red apple", X.shop == "c", np.ones(30), np.zeros(30)])
    assert (LinearRelevance().fit(X, Y).predict(X) == Y).all()
    assert (LinearRelevance().fit(list(X.body), Y[:, :1]).predict(["apple"]) == [[1]]).all()


def test_a_bad_penalty_is_refused():
    with pytest.raises(InputError, match="C must be a positive number"):
        LinearRelevance(C=0).fit(*problem())
