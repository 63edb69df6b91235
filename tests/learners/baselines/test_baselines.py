"""Each baseline against scikit-learn, brute force or its definition."""

import numpy as np
import pytest
from scipy import sparse
from sklearn import multioutput
from sklearn.datasets import make_multilabel_classification
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier

from mlregret.core.label_matrix import all_label_sets
from mlregret.core.measures import resolve
from mlregret.learners.baselines import mlknn
from mlregret.learners.baselines.constant import Constant
from mlregret.learners.baselines.rakel import RAkEL
from mlregret.learners.baselines.relevance import IndependentLabels
from mlregret.learners.chain.greedy import ChainEnsemble, ClassifierChain

X, Y = make_multilabel_classification(100, 6, n_classes=4, random_state=0)
X, TEST, Y = X[:80], X[80:], Y[:80]
SETS = all_label_sets(4)
LOGISTIC = LogisticRegression(max_iter=1000)


@pytest.mark.parametrize("name", ["hamming", "subset", "f1", "jaccard", "micro_f1", "macro_f1"])
def test_no_constant_beats_the_constant_on_the_training_rows(name):
    loss = resolve(name)
    model = Constant().fit(X, Y)
    least = min(loss(Y, np.tile(candidate, (80, 1))) for candidate in SETS)
    assert loss(Y, model.predict(X, loss=name)) == pytest.approx(least)
    assert model.predict_proba(TEST) == pytest.approx(np.tile(Y.mean(axis=0), (20, 1)))
    assert model.estimate(TEST).probabilities is None


def test_independent_labels_maximise_expected_f1():
    p = OneVsRestClassifier(LOGISTIC).fit(X, Y).predict_proba(TEST)
    joint = np.where(SETS, p[:, None], 1 - p[:, None]).prod(axis=2)
    table = np.array([resolve("f1").per_instance(SETS, np.tile(h, (16, 1))) for h in SETS])
    predicted = IndependentLabels(LOGISTIC).fit(X, Y).predict(TEST, loss="f1")
    assert (predicted == SETS[(joint @ table.T).argmin(axis=1)]).all()
    assert (predicted != (p > 0.5)).any()


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize("learner", [LOGISTIC, RidgeClassifier()])
def test_the_chain_is_scikit_learns(learner, container):
    train = container(X)
    test = container(TEST)
    ours = ClassifierChain(learner).fit(train, Y)
    theirs = multioutput.ClassifierChain(learner).fit(train, Y)
    assert (ours.predict(test) == theirs.predict(test)).all()
    if learner is LOGISTIC:
        assert ours.predict_proba(test) == pytest.approx(theirs.predict_proba(test))
    else:
        assert ours.estimate(test).scores == pytest.approx(theirs.decision_function(test))


def test_the_ensemble_is_the_mean_of_scikit_learns_chains():
    ours = ChainEnsemble(LOGISTIC, n_chains=3, random_state=0).fit(X, Y)
    chains = [multioutput.ClassifierChain(LOGISTIC, order=o).fit(X, Y) for o in ours.orders_]
    expected = np.mean([chain.predict_proba(TEST) for chain in chains], axis=0)
    assert len(np.unique(ours.orders_, axis=0)) > 1
    assert ours.predict_proba(TEST) == pytest.approx(expected)
    assert (ours.predict(TEST) == (expected > 0.5)).all()


def test_rakel_votes_over_label_powersets():
    ours = RAkEL(LOGISTIC, k=2, random_state=0).fit(X, Y)
    assert len(ours.subsets_) == 6
    votes, marginals = np.zeros((2, 20, 4))
    for pair in ours.subsets_:
        member = LogisticRegression(max_iter=1000).fit(X, Y[:, pair] @ [2, 1])
        votes[:, pair] += all_label_sets(2)[member.predict(TEST)]
        marginals[:, pair] += member.predict_proba(TEST) @ all_label_sets(2)[member.classes_] / 3
    assert (ours.predict(TEST) == (votes >= 2)).all()
    assert ours.predict_proba(TEST) == pytest.approx(marginals)


@pytest.mark.parametrize("labels", [1, 2, 7, 45])
def test_rakel_covers_every_label(labels):
    subsets = RAkEL(None, n_models=1, random_state=0)._draw_subsets(labels)
    assert set(subsets.ravel()) == set(range(labels))
    assert all(len(set(subset)) == min(3, labels) for subset in subsets)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_mlknn_against_its_definition(container, monkeypatch):
    def count(x, label, without=None):
        others = [row for row in range(80) if row != without]
        return Y[sorted(others, key=lambda row: ((X[row] - x) ** 2).sum())[:5], label].sum()

    expected = np.empty((20, 4))
    for label, y in enumerate(Y.T):
        counts = np.array([count(x, label, row) for row, x in enumerate(X)])
        for row, x in enumerate(TEST):
            same = counts == count(x, label)
            zero, one = (
                (1 + has.sum()) / 82 * (1 + (same & has).sum()) / (6 + has.sum())
                for has in (y == 0, y == 1)
            )
            expected[row, label] = one / (zero + one)
    monkeypatch.setattr(mlknn, "_BLOCK_CELLS", 80 * 7)
    model = mlknn.MLkNN(k=5).fit(container(X), Y)
    assert model.predict_proba(container(TEST)) == pytest.approx(expected)


@pytest.mark.parametrize(
    "model",
    [Constant(), mlknn.MLkNN()]
    + [kind(LOGISTIC) for kind in (IndependentLabels, ClassifierChain, ChainEnsemble, RAkEL)],
)
@pytest.mark.parametrize("rows", [1, 6])
def test_constant_labels_and_few_rows(model, rows):
    model.set_params(validate=True).fit(X[:rows], [[1, 0]] * rows)
    assert model.predict(TEST).tolist() == [[1, 0]] * 20
