import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_multilabel_classification
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier

import mlregret
from mlregret import (
    BinaryRelevance,
    InputError,
    LabelPowerset,
    LinearSVM,
    LPPlus,
    ProbabilisticClassifierChain,
    losses,
    make_method,
)
from mlregret.core.label_matrix import all_label_sets

METHODS = ["br_svm", "br_mlrules", "lp_svm", "lp_psvm", "lp_plus", "lp_plus_platt", "pcc"]
X, Y = make_multilabel_classification(90, 8, n_classes=3, random_state=0)


def test_the_released_names():
    expected = """BinaryRelevance Dataset InputError LPPlus LabelPowerset LabelSetDistribution
    LinearSVM MLRules PairwiseSVM ProbabilisticClassifierChain load_dataset make_method"""
    assert set(expected.split()) <= set(mlregret.__all__)
    assert [getattr(mlregret, name).__name__ for name in expected.split()] == expected.split()


@pytest.mark.parametrize("name", METHODS)
def test_containers_cloning_and_pickling_change_nothing(name):
    method = make_method(name, random_state=0)
    expected = clone(method).fit(X, Y).predict(X)
    assert losses.hamming(Y, expected) < losses.hamming(Y, np.tile(Y.mean(0).round(), (90, 1)))
    for container in (pd.DataFrame, sparse.csr_array, sparse.csc_matrix):
        fitted = pickle.loads(pickle.dumps(clone(method).fit(container(X), container(Y))))
        assert (fitted.predict(container(X)) == expected).all()


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize("container", [np.array, pd.DataFrame, sparse.csr_array])
def test_model_selection(name, container):
    model = make_method(name, random_state=0)["model"]
    grid = {"estimator__n_rules": [1, 5]} if name == "br_mlrules" else {"estimator__C": [0.01, 0.1]}
    search = GridSearchCV(model, grid, cv=2, scoring="f1_micro", error_score="raise")
    scores = cross_validate(search, container(X), Y, cv=2, error_score="raise")["test_score"]
    assert (scores > 0.3).all()


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize(
    "labels",
    [
        [[1, 0, 0]] * 6 + [[1, 0, 1]] * 6,
        [[0]] * 6 + [[1]] * 6,
        [[1, 0]] * 12,
        [[0, 0]] * 6 + [[0, 1]] * 5 + [[1, 1]],
    ],
    ids=["constant labels", "one label", "one label set", "no label, and a set seen once"],
)
def test_degenerate_labels(name, labels):
    features = np.repeat([0.0, 1.0], 6)[:, None]
    predicted = make_method(name, random_state=0).fit(features, labels).predict([[0], [1]])
    assert predicted.tolist() == [labels[0], labels[6]]


def test_binary_relevance_is_one_vs_rest():
    ours, theirs = (
        kind(LogisticRegression()).fit(X, Y) for kind in (BinaryRelevance, OneVsRestClassifier)
    )
    assert (ours.predict(X) == theirs.predict(X)).all()
    assert ours.predict_proba(X) == pytest.approx(theirs.predict_proba(X))


def test_label_powerset_is_guarded():
    learner = DummyClassifier()
    stored_zeros = sparse.csr_array(([1, 0, 0, 1], [0, 1, 0, 1], [0, 2, 4]))
    for labels in (stored_zeros, stored_zeros[::-1]):
        fitted = LabelPowerset(learner).fit([[0], [1]], labels)
        assert fitted.label_sets_.tolist() == [[0, 1], [1, 0]]
    assert not hasattr(learner, "classes_")


def test_lp_plus_shrinks_towards_the_frequencies():
    labels = [[0, 0]] + [[1, 1]] * 3
    model = LPPlus(KNeighborsClassifier(1), alpha=0.8).fit([[0], [1], [2], [3]], labels)
    assert model.predict_distribution([[0]]).probabilities[0] == pytest.approx([0.85, 0.15])
    assert model.predict([[0]], loss=lambda y, h: 10 * (y > h).sum() + (y < h).sum()).tolist() == [
        [1, 1]
    ]


def test_searching_alpha_distrusts_a_learner_of_noise_only():
    random = np.random.default_rng(0)
    features = random.random((600, 1))
    search = LPPlus(KNeighborsClassifier(1), alpha="search", random_state=0)
    assert search.fit(features, random.random((600, 2)) < 0.2).alpha_ < 0.5
    assert search.fit(features, features < [0.2, 0.3]).alpha_ == 1


def test_a_built_in_loss_keeps_its_decoder_when_cloned():
    model = LPPlus(DummyClassifier(), loss=losses.f1)
    assert clone(model).loss is pickle.loads(pickle.dumps(model)).loss is losses.f1


@pytest.mark.parametrize(
    "model, message",
    [
        (LPPlus(LinearSVM()), "predict_proba"),
        (ProbabilisticClassifierChain(LinearSVM()), "predict_proba"),
        (LPPlus(DummyClassifier(), alpha=1.5), "alpha"),
        (LPPlus(DummyClassifier(), loss="haming"), "unknown loss"),
    ],
)
def test_refusals(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(X, Y)


@pytest.mark.parametrize("m", [5, 11])
def test_chain_against_the_product_rule(m):
    features, labels = make_multilabel_classification(
        150, 6, n_classes=m, n_labels=m // 2, random_state=1
    )
    chain = ProbabilisticClassifierChain(LogisticRegression(max_iter=500), random_state=0).fit(
        features, labels
    )
    sets = all_label_sets(m)
    test = features[:70]
    joint = np.ones((len(test), len(sets)))
    for row, x in enumerate(test):
        for label, classifier in enumerate(chain.estimators_):
            inputs = np.hstack([np.tile(x, (len(sets), 1)), sets[:, :label]])
            joint[row] *= classifier.predict_proba(inputs)[np.arange(len(sets)), sets[:, label]]
    assert (chain.predict(test) == sets[joint.argmax(axis=1)]).all()
    # Above ten labels the marginals come from 1000 samples: five standard errors.
    assert chain.predict_proba(test) == pytest.approx(joint @ sets, abs=1e-9 if m == 5 else 0.08)
    chain.max_prefixes_ = 0
    with pytest.raises(InputError, match="prefixes"):
        chain.predict(test)
