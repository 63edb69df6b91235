"""A training row's own group must not reach its held-out outputs, and its weight must count."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from mlregret import JointModel
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.layers.label_layer import LabelLayer
from mlregret.learners.joint.members.boosting import Boosting
from mlregret.learners.joint.members.forest import Forest
from mlregret.learners.joint.members.kernel import KernelRidge
from mlregret.learners.joint.members.local_kernel import LocalKernel
from mlregret.learners.joint.members.network import Networks
from mlregret.learners.joint.members.svms import SVMs


def training(X, Y, weights=None, groups=None):
    return JointModel()._training(X, Y, weights, groups)


def held_out_opinions(kind, data):
    return kind().fit_held_out(data).mean_share()


@pytest.mark.parametrize("kind", [SVMs, Networks, KernelRidge, LocalKernel, Forest, Boosting])
def test_no_member_recognises_a_row_by_the_others_of_its_group(kind):
    random = np.random.default_rng(0)
    groups = np.arange(80).repeat(5)
    noise = random.normal(scale=0.5, size=(400, 60))  # too much for the rows to pass for copies
    X = random.normal(size=(80, 60))[groups] + noise
    Y = random.integers(2, size=(80, 3))[groups]
    assert roc_auc_score(Y, held_out_opinions(kind, training(X, Y))) > 0.8
    assert roc_auc_score(Y, held_out_opinions(kind, training(X, Y, groups=groups))) < 0.6


def test_a_folds_own_labels_do_not_set_the_penalties_of_its_svms():
    random = np.random.default_rng(0)
    words = (random.random((120, 80)) < 0.1).astype(float)
    Y = random.integers(2, size=(120, 2))
    data = training(words, Y)
    held = data.folds[0]
    flipped = training(words, np.where(held[:, None], 1 - Y, Y))
    np.testing.assert_array_equal(
        held_out_opinions(SVMs, flipped)[held], held_out_opinions(SVMs, data)[held]
    )


@pytest.mark.parametrize("kind", [SVMs, Networks, KernelRidge, LocalKernel, Boosting])
def test_a_member_sides_with_a_few_heavy_rows_against_many_light_ones(kind):
    X = np.random.default_rng(0).normal(size=(600, 3))
    rule = (X[:, :2] > 0).astype(int)
    is_heavy = np.arange(600) % 3 == 0
    Y = np.where(is_heavy[:, None], rule, 1 - rule)
    data = training(X, Y, weights=np.where(is_heavy, 100.0, 1.0))
    assert roc_auc_score(rule, held_out_opinions(kind, data)) > 0.9


def test_a_label_set_is_counted_without_the_rows_own_group():
    random = np.random.default_rng(0)
    Y = random.integers(2, size=(60, 2))
    groups = random.integers(8, size=60)
    data = training(random.normal(size=(60, 4)), Y, groups=groups)
    same_set = (Y[:, None] == Y).all(axis=2)
    other_group = groups[:, None] != groups
    expected = (same_set & other_group).sum(axis=1)
    np.testing.assert_array_equal(data.own_sets(np.arange(60)).counts, expected)


def test_a_held_out_row_is_not_offered_the_label_set_that_it_alone_has():
    random = np.random.default_rng(0)
    Y = np.eye(3, dtype=int)[random.integers(3, size=300)]
    Y[0] = 1
    held_out = JointModel().fit_held_out(random.normal(size=(300, 4)), Y)
    estimate = held_out.estimate(np.arange(2))
    has_all_labels = estimate.label_sets.all(axis=1)
    own_row, other_row = estimate.listed().toarray()[:, has_all_labels]
    assert own_row == 0 < other_row


def test_a_member_that_is_wrong_about_held_out_rows_gets_no_weight():
    random = np.random.default_rng(0)
    # Every row has two labels of four, so that summaries of a row say nothing of one label.
    Y = random.permuted(np.tile([0, 0, 1, 1], (500, 1)), axis=1)
    contrary = 0.7 - 0.4 * Y + random.normal(scale=0.05, size=Y.shape)
    evidence = Evidence(shares={"contrary": contrary})
    layer = LabelLayer().fit(evidence, Y, weights=np.ones(500), prior=Y.mean(axis=0))
    odds = layer.log_odds(evidence)
    assert abs(odds[Y == 1].mean() - odds[Y == 0].mean()) < 0.05


def test_independent_labels_get_exactly_the_product_of_their_marginals():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 3))
    model = JointModel().fit(X, random.logistic(size=X.shape) < X)
    marginals = model.predict_proba(X[:20])[:, None]
    distribution = model.predict_distribution(X[:20])
    product = np.where(distribution.support, marginals, 1 - marginals).prod(axis=2)
    np.testing.assert_allclose(distribution.probabilities, product, atol=1e-6)


def test_only_an_exact_copy_recalls_the_labels_of_training_rows():
    random = np.random.default_rng(0)
    X = random.normal(size=(150, 4))
    Y = random.integers(2, size=(150, 3))
    model = JointModel().fit(X.repeat(2, axis=0), Y.repeat(2, axis=0))
    assert abs(model.predict_proba(X) - Y).mean() < 0.2
    assert abs(model.predict_proba(random.normal(size=(100, 4))) - 0.5).mean() < 0.15
