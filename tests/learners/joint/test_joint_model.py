import numpy as np
import pandas as pd
import pytest
from dependence_verdicts import dependence_of
from scipy import sparse
from sklearn.kernel_ridge import KernelRidge as ReferenceRidge
from sklearn.metrics import euclidean_distances

from mlregret import JointModel, losses
from mlregret.core.label_matrix import all_label_sets
from mlregret.data.sources.synthetic import PROBLEMS
from mlregret.learners.joint import training
from mlregret.learners.joint.members import kernel


def correlated(rows, labels=5, seed=0):
    """The labels share noise, so they depend on each other given the features."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 6))
    noise = 2 * random.normal(size=(rows, 1)) + random.normal(size=(rows, labels))
    return X, (X @ np.random.default_rng(1).normal(size=(6, labels)) + noise > 1).astype(int)


@pytest.fixture(scope="module")
def model():
    return JointModel().fit(*correlated(600))


@pytest.mark.parametrize("loss", [losses.hamming, losses.subset, losses.f1], ids=lambda x: x.name)
def test_every_set_is_possible_and_decoding_equals_brute_force(model, loss):
    X = correlated(50, seed=2)[0]
    sets = all_label_sets(5)
    p = model.predict_distribution(X).probabilities
    assert p.shape == (50, 32) and (p > 0).all()
    np.testing.assert_allclose(p.sum(axis=1), 1)
    np.testing.assert_allclose(p @ sets, model.predict_proba(X))
    table = loss.per_instance(sets.repeat(32, axis=0), np.tile(sets, (32, 1))).reshape(32, 32)
    np.testing.assert_array_equal(model.predict(X, loss=loss), sets[(p @ table).argmin(axis=1)])


def test_probabilities_are_calibrated(model):
    X, Y = correlated(3000, seed=3)
    p = model.predict_proba(X).ravel()
    bins = pd.DataFrame({"p": p, "y": Y.ravel()}).groupby((5 * p).astype(int)).mean()
    assert (bins.p - bins.y).abs().max() < 0.06


@pytest.mark.parametrize("name", ["independent", "dependent", "xor"])
def test_the_risk_is_near_the_bayes_risk(name):
    problem = PROBLEMS[name]
    regrets = []
    X = problem.lattice(16)
    sets = problem.label_sets
    p = problem.probabilities(X)
    for sample in range(4):
        data = problem.sample(1000, "test", sample)
        fitted = JointModel().fit(data.X, data.Y)
        estimate = fitted.estimate(X)
        for loss, over_labels in (("hamming", np.mean), ("subset", np.any)):
            bayes = (p @ over_labels(sets[:, None] != sets, axis=2)).min(axis=1).mean()
            wrong = over_labels(fitted.decode(estimate, loss)[:, None] != sets, axis=2)
            regrets.append((p * wrong).sum(axis=1).mean() - bayes)
    assert np.reshape(regrets, (-1, 2)).mean(axis=0).max() < 0.012


@pytest.mark.parametrize(("name", "pays"), [("independent", False), ("dependent", True)])
def test_dependence_pays_only_where_there_is_some(name, pays):
    for sample in range(4):
        train, test = (PROBLEMS[name].sample(1000, part, sample) for part in ("train", "test"))
        fitted = JointModel().fit(train.X, train.Y)
        modes = fitted.predict(test.X, loss="hamming"), fitted.predict(test.X, loss="subset")
        assert (dependence_of(test.Y, *modes, "subset").verdict == "pays") == pays


@pytest.mark.parametrize("many_rows", [training.MANY_ROWS, 100], ids=["small", "large"])
def test_neither_threads_nor_other_rows_change_a_bit(monkeypatch, many_rows):
    monkeypatch.setattr(training, "MANY_ROWS", many_rows)
    X, Y = correlated(300)
    p = JointModel().fit(X, Y).predict_proba(X)
    again = JointModel(n_jobs=2).fit(X, Y)
    np.testing.assert_array_equal(again.predict_proba(X[::-1])[::-1], p)
    np.testing.assert_array_equal(again.predict_proba(X[7:8]), p[7:8])


def test_sparse_rows_give_what_dense_rows_give(model):
    X, Y = correlated(600)
    from_sparse = JointModel().fit(sparse.csr_array(X), Y).predict_proba(sparse.csr_array(X))
    np.testing.assert_allclose(from_sparse, model.predict_proba(X), atol=1e-3)


def test_twenty_rows_with_gaps_categories_and_constant_labels():
    colours = pd.Categorical(["red", "blue"] * 10)
    X = pd.DataFrame({"colour": colours, "size": [1.0, 2.0, np.nan, 3.0, 4.0] * 4})
    Y = np.column_stack([colours == "red", np.zeros(20), np.ones(20)]).astype(int)
    fitted = JointModel().fit(X, Y)
    for loss in ("hamming", "subset", "f1", "jaccard", "micro_f1", "macro_f1"):
        np.testing.assert_array_equal(fitted.predict(X, loss=loss), Y, err_msg=loss)


def test_similar_rows_in_one_group_do_not_pass_for_signal():
    random = np.random.default_rng(0)
    groups = np.arange(80).repeat(5)
    X = random.normal(size=(80, 8))[groups]
    Y = random.integers(2, size=(80, 3))[groups]
    X += random.normal(scale=0.35, size=X.shape)  # too much for them to pass for copies

    def held_out_loss(groups):
        return losses.hamming(Y, JointModel().fit(X, Y, groups=groups).held_out_.marginals > 0.5)

    assert held_out_loss(None) < 0.15 and held_out_loss(groups) > 0.35


def test_more_label_sets_than_the_powerset_methods_take():
    X, Y = correlated(7000, labels=40)
    assert len(np.unique(Y, axis=0)) > 4000
    fitted = JointModel().fit(X, Y)
    assert kernel.KernelRidge not in map(type, fitted.members_)
    X, Y = correlated(300, labels=40, seed=4)
    assert losses.hamming(Y, fitted.predict(X)) < 0.7 * Y.mean()


def test_the_kernel_holds_out_a_group_as_a_refit_without_it_would():
    X, Y = correlated(60)
    groups = np.arange(60) // 3
    member = kernel.KernelRidge()
    data = JointModel()._training(X, Y, None, groups)
    evidence = member.fit_held_out(data)
    gram = np.exp(-euclidean_distances(data.rows.scaled) / member.spread**0.5)
    ridge = ReferenceRidge(alpha=kernel._PENALTY, kernel="precomputed")
    expected = ridge.fit(gram[3:, 3:], Y[3:] - Y.mean(axis=0)).predict(gram[:3, 3:])
    np.testing.assert_allclose(evidence.shares["kernel"][:3], expected + Y.mean(axis=0), atol=2e-3)
