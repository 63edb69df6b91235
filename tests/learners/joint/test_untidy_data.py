"""The joint model on repeated rows, outliers, many categories, rules, and rows it has few of."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.kernel_ridge import KernelRidge as ReferenceRidge
from sklearn.metrics import euclidean_distances

from mlregret import InputError, JointModel, losses, make_method
from mlregret.core.messages import InputWarning
from mlregret.learners.joint import choosing
from mlregret.learners.joint.members import kernel, local_kernel
from mlregret.learners.joint.members.boosting import Boosting
from mlregret.learners.joint.scaling import Scaler


def logistic(rows, seed, signal=1.0, features=4):
    """Features, labels, and the labels' true probabilities."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, features))
    p = expit(signal * (X[:, :3] + X[:, 1:4]))
    return X, (random.random(p.shape) < p).astype(int), p


NEW, TRUTH, TRUE_PROBABILITIES = logistic(1000, 99)


def log_loss_after(X, Y, new=NEW, truth=TRUTH):
    return losses.log_loss(truth, JointModel().fit(X, Y).predict_proba(new))


@pytest.mark.parametrize(("times", "noise"), [(2, 0), (3, 0.01)])
def test_repeating_rows_changes_little(times, noise):
    X, Y, _ = logistic(200, 0)
    repeated = X.repeat(times, axis=0) + noise * logistic(200 * times, 1)[0]
    found = log_loss_after(repeated, Y.repeat(times, axis=0))
    assert found == pytest.approx(log_loss_after(X, Y), rel=0.05)


def test_texts_that_differ_in_case_and_punctuation_are_copies():
    random = np.random.default_rng(0)
    words = random.choice([f"w{n}" for n in range(30)], size=(200, 6))
    texts = list(map(" ".join, words))
    Y = random.integers(2, size=(200, 3))
    twice = texts[:100] + [f"{text.upper()}!" for text in texts[:100]]
    assert log_loss_after(twice, np.tile(Y[:100], (2, 1)), texts[100:], Y[100:]) < 1.05 * np.log(2)


def test_copies_that_recur_are_recognised():
    X, Y, _ = logistic(150, 0, signal=0)
    assert log_loss_after(X.repeat(2, axis=0), Y.repeat(2, axis=0), X, Y) < 0.25


@pytest.mark.parametrize("kind", [kernel.KernelRidge, local_kernel.LocalKernel])
def test_a_kernel_gives_a_new_copy_its_output_without_the_rows_that_it_copies(kind):
    X, Y, _ = logistic(200, 0, features=8)
    X[150:] = X[:50]
    data = JointModel()._training(X, Y, np.linspace(1, 3, 200), None)
    member = kind()
    held_out = member.fit_held_out(data).shares["kernel"]
    np.testing.assert_allclose(member.evidence(data.rows).shares["kernel"], held_out, atol=1e-3)


def test_rows_that_are_equal_by_chance_are_no_copies():
    random = np.random.default_rng(0)
    X = random.integers(8, size=(800, 1))
    p = random.random((8, 3))
    fitted = JointModel({0: tuple("abcdefgh")}).fit(X, random.random((800, 3)) < p[X[:, 0]])
    assert abs(fitted.predict_proba(np.arange(8)[:, None]) - p).mean() < 0.05


@pytest.mark.parametrize("outlier", [1e9, -1e300])
def test_an_outlier_leaves_the_other_rows_scale_alone(outlier):
    X, Y, _ = logistic(300, 0)
    odd = X.copy()
    odd[0, 1] = outlier
    scaled, expected = (Scaler().fit_transform(rows, None).toarray() for rows in (odd, X))
    np.testing.assert_allclose(scaled[1:], expected[1:], atol=0.06)
    assert log_loss_after(odd, Y) == pytest.approx(log_loss_after(X, Y), rel=0.02)


def test_many_categories_stay_sparse():
    X = np.column_stack([np.arange(400) % 200, np.arange(400)]).astype(float)
    X[0, 0] = np.nan
    scaler = Scaler()
    scaler.fit_transform(X, {0: tuple(map(str, range(200)))})
    encoded = scaler.preprocessor.transform(X)
    assert sparse.issparse(encoded) and encoded.nnz <= 2 * len(X)


def test_few_rows_do_as_well_as_logistic_regression():
    gaps = []
    new, _, p = logistic(500, 99, 0.5)
    for X, Y, _ in (logistic(50, seed, 0.5) for seed in range(10)):
        fits = (make_method(name).fit(X, Y) for name in ("joint", "br_logistic"))
        gaps.append(np.subtract(*(abs(fit.predict(new) - p).mean() for fit in fits)))
    assert np.mean(gaps) < 0.005


def test_boosting_finds_a_narrow_rule_among_useless_columns(monkeypatch):
    X = np.random.default_rng(0).lognormal(size=(1500, 25))
    Y = np.column_stack([(X[:, 0] > 0.8) & (X[:, 0] < 1.3), np.arange(1500) % 400 == 0])
    boosted = log_loss_after(X[:800], Y[:800], X[800:], Y[800:])
    monkeypatch.setattr(
        choosing, "MEMBERS", [kind for kind in choosing.MEMBERS if kind is not Boosting]
    )
    assert boosted < log_loss_after(X[:800], Y[:800], X[800:], Y[800:]) / 2


def test_boosting_is_left_out_of_a_wide_table_on_which_it_is_worse():
    X = np.random.default_rng(0).normal(size=(300, 150))
    Y = X @ np.random.default_rng(1).normal(size=(150, 3)) > 0
    assert Boosting not in map(type, JointModel().fit(X, Y).members_)
    assert Boosting in map(type, JointModel().fit(X, abs(X[:, :3]) < 0.5).members_)


def test_the_local_kernel_is_kernel_ridge_on_the_nearest_rows_of_other_groups():
    X, Y, _ = logistic(200, 0)
    data = JointModel()._training(X, Y, None, np.arange(200) // 2)
    member = local_kernel.LocalKernel()
    found = member.fit_held_out(data).shares["kernel"]
    distances = euclidean_distances(data.rows.scaled)
    gram = np.exp(-distances / member.spread**0.5)
    near = 2 + distances[0, 2:].argsort()[:48]
    ridge = ReferenceRidge(alpha=0.1, kernel="precomputed")
    ridge.fit(gram[np.ix_(near, near)], Y[near] - Y.mean(axis=0))
    np.testing.assert_allclose(
        found[0], ridge.predict(gram[:1, near])[0] + Y.mean(axis=0), atol=2e-3
    )


def with_evidence(X, probabilities):
    """Only one feature, so that the other model knows more."""
    return pd.DataFrame(
        np.column_stack([X[:, 0], probabilities]), columns=["x", "p_a", "p_b", "p_c"]
    )


def test_another_models_probabilities_are_recalibrated_and_used():
    X, Y, p = logistic(1000, 0)
    fitted = JointModel(evidence="p_").fit(
        with_evidence(X, p**2), pd.DataFrame(Y, columns=[*"abc"])
    )
    found = fitted.predict_proba(with_evidence(NEW, TRUE_PROBABILITIES**2)).to_numpy()
    assert abs(found - TRUE_PROBABILITIES).mean() < 0.035
    assert np.isfinite(fitted.predict_proba(with_evidence(NEW, TRUTH * np.nan))).all(axis=None)
    with pytest.raises(InputError, match="must hold probabilities"):
        fitted.predict(with_evidence(NEW, 2 * TRUTH))


def test_useless_evidence_costs_under_one_percent():
    X, Y, _ = logistic(500, 0)
    names = ([*"wxyz", "pa", "pb", "pc"], [*"abc"])
    noise = logistic(1500, 1)[2]
    fitted = JointModel(evidence="p", names=names).fit(np.hstack([X, noise[:500]]), Y)
    found = losses.log_loss(TRUTH, fitted.predict_proba(np.hstack([NEW, noise[500:]])))
    assert found < 1.01 * log_loss_after(X, Y)


def test_evidence_that_saw_the_labels_gets_a_warning():
    X, Y, p = logistic(200, 0)
    table = with_evidence(X, 0.6 * Y + 0.4 * p)
    labels = pd.DataFrame(Y, columns=[*"abc"])
    with pytest.warns(InputWarning, match="look fitted to these same rows"):
        JointModel(evidence="p_").fit(table, labels)
    with pytest.raises(InputError, match="no column 'q_a'"):
        JointModel(evidence="q_").fit(table, labels)
