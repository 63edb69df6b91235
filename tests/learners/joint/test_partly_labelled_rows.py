"""The joint model and `br_linear` where some training labels are unknown."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC

from mlregret import JointModel
from mlregret.core.distributions.label_rules import LabelRules
from mlregret.core.label_matrix import all_label_sets
from mlregret.learners.joint.layers.partial_rows import agreements
from mlregret.learners.joint.members import MEMBERS
from mlregret.learners.joint.members.label_names import LabelNames
from mlregret.learners.joint.products import as_csr
from mlregret.learners.joint.solver import solve_linear


def problem(rows, seed, hidden=0.5):
    """Features, labels with a share hidden, and the true probabilities."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 4))
    p = expit(2 * (X[:, :3] + X[:, 1:]) + 1)
    return X, np.where(random.random(p.shape) < hidden, np.nan, random.random(p.shape) < p), p


def test_the_solver_equals_liblinear_on_each_labels_known_rows():
    X, Y, _ = problem(200, 0)
    weights, _ = solve_linear(X, Y, tolerance=1e-5, max_passes=2000)
    for own, y in zip(weights.T, Y.T, strict=True):
        peer = LinearSVC(tol=1e-9, dual=False).fit(X[y >= 0], y[y >= 0])
        assert own == pytest.approx(peer.coef_[0], abs=1e-3)


@pytest.mark.parametrize("kind", [kind for kind in MEMBERS if kind is not LabelNames])
def test_each_member_learns_from_partial_rows(kind):
    X, Y, p = problem(800, 0)
    evidence = kind().fit_held_out(JointModel()._training(X, Y, None, None))
    assert roc_auc_score(p > 0.5, np.nan_to_num(evidence.mean_share(), nan=0.5)) > 0.7


def test_an_unknown_label_is_not_a_no():
    X, Y, _ = problem(1500, 0)
    new, _, p = problem(500, 1)
    errors = JointModel().fit(X, Y).predict_proba(new) - p
    assert abs(errors).mean() < 0.05 and abs(errors.mean()) < 0.02


def test_dependence_is_learnt_though_no_row_is_whole():
    random = np.random.default_rng(0)
    X = random.normal(size=(900, 2))
    Y = np.tile(random.integers(2, size=(900, 1)), 4).astype(float)
    Y[np.arange(900), random.integers(4, size=900)] = np.nan
    p = JointModel().fit(X, Y).predict_distribution(X[:20])
    assert p.probabilities[:, [0, -1]].sum(axis=1).min() > 0.9


def test_a_new_tag_is_learnt_beside_labels_that_keep_their_dependence():
    random = np.random.default_rng(0)
    X = random.normal(size=(1300, 2))
    twins = random.integers(2, size=(1000, 1))
    Y = np.column_stack([twins, twins, np.where(np.arange(1000) < 100, X[:1000, 0] > 0, np.nan)])
    fitted = JointModel().fit(X[:1000], Y)
    assert (fitted.predict(X[1000:], loss="subset")[:, 2] == (X[1000:, 0] > 0)).mean() > 0.93
    p = fitted.predict_distribution(X[1000:])
    np.testing.assert_allclose(p.probabilities.sum(axis=1), 1)
    assert p.probabilities[:, p.support[:, 0] == p.support[:, 1]].sum(axis=1).min() > 0.95


def test_a_label_or_a_row_may_be_wholly_unknown():
    X, Y, _ = problem(100, 0)
    Y[:, 1] = Y[0] = np.nan
    assert np.isfinite(JointModel().fit(X, Y).predict_proba(X)).all()


def test_agreement_with_the_known_labels_equals_brute_force():
    Y = problem(300, 0)[1]
    sets = all_label_sets(3)
    chosen = np.random.default_rng(0).integers(-1, 8, size=(300, 5))
    expected = ((sets[chosen] == Y[:, None]) | np.isnan(Y[:, None])).all(axis=2) & (chosen >= 0)
    np.testing.assert_array_equal(agreements(chosen, as_csr(sets), Y), expected)


def test_a_large_hierarchy_that_the_rows_obey_leaves_the_marginals_alone():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 3))
    Y = random.random((400, 13)) < 0.5
    for child in range(1, 13):
        Y[:, child] &= Y[:, (child - 1) // 3]
    implies = {child: [(child - 1) // 3] for child in range(1, 13)}
    fitted = JointModel().fit(X, Y)
    before = fitted.predict_proba(X[:20])
    fitted.obey(LabelRules.from_names({"implies": implies}, list(range(13))))
    np.testing.assert_allclose(fitted.predict_proba(X[:20]), before, atol=2e-3)
    assert fitted.rules_.allow(fitted.predict(X[:20], loss="macro_f1")).all()
