"""The mixture against a table of all label sets, written apart from the library."""

import pickle
from itertools import product

import numpy as np
import pytest
from scipy import sparse, stats

from mlregret import InputError, LabelSetDistribution, losses
from mlregret.core.distributions import arithmetic
from mlregret.core.distributions.estimate import Estimate, distribution_of
from mlregret.core.measures import search


def ingredients(m, kind="mixed", rows=12, seed=0):
    random = np.random.default_rng([m, seed])
    sets = np.unique((random.random((12, m)) < 0.35).astype(np.int8), axis=0)
    listed = random.random((rows, len(sets))) * (random.random((rows, len(sets))) < 0.6)
    listed[:, -1] += 0.01
    share = {"mixed": random.random((rows, 1)), "nearly listed": 1 - 1e-13, "independent": 0}
    listed *= share.get(kind, 1) / listed.sum(axis=1, keepdims=True)
    q = random.random((rows, m)) ** 2
    q[0] = q[0].round()
    q[1, 0] = 1
    q[2, 0] = 0.5
    return sets, listed, None if kind == "listed" else q


def mixture(sets, listed, q):
    csr = sparse.csr_array(listed)
    arrays = {"probabilities": csr.data, "indices": csr.indices, "indptr": csr.indptr}
    return LabelSetDistribution.of(Estimate(label_sets=sets, rest_marginals=q, **arrays))


def brute_force(sets, listed, q):
    every = np.array(list(product((0, 1), repeat=sets.shape[1])))
    table = listed @ (sets[:, None] == every).all(axis=2)
    if q is not None:
        rest = np.maximum(1 - listed.sum(axis=1, keepdims=True), 0)
        table += rest * np.where(every, q[:, None], 1 - q[:, None]).prod(axis=2)
    return every, table


def risks(loss, every, table, predictions):
    rows = zip(table, predictions, strict=True)
    return np.array([p @ loss.per_instance(every, np.tile(h, (len(p), 1))) for p, h in rows])


@losses.measure(per_row=True)
def squared_misses(y, h):
    return (3 * (y > h).sum() + (y < h).sum()) ** 2


@pytest.mark.parametrize("kind", ["mixed", "nearly listed", "independent", "listed"])
@pytest.mark.parametrize("m", [1, 2, 5])
def test_every_decoder_is_optimal(m, kind):
    sets, listed, q = ingredients(m, kind)
    p = mixture(sets, listed, q)
    every, table = brute_force(sets, listed, q)
    np.testing.assert_allclose(p.marginals(), table @ every, atol=1e-12)
    priced = losses.costs(np.arange(m) + 1, 2.5)
    for loss in map(losses.resolve, ["hamming", "subset", "f1", "jaccard", priced, squared_misses]):
        all_risks = table @ np.array([loss.per_instance(every, 0 * every + h) for h in every]).T
        first = (all_risks <= all_risks.min(axis=1, keepdims=True) + 1e-11).argmax(axis=1)
        assert p.optimal_prediction(loss).tolist() == every[first].tolist()
        np.testing.assert_allclose(p.risk(every[-1], loss), all_risks[:, -1], atol=1e-10)
    for loss in (losses.rank, losses.normalized_rank):
        best = LabelSetDistribution(every, table).optimal_prediction(loss)
        found = risks(loss, every, table, p.optimal_prediction(loss))
        np.testing.assert_allclose(found, risks(loss, every, table, best), atol=1e-10)


def test_the_whole_interface_of_a_listed_distribution():
    sets, listed, q = ingredients(4)
    listed[0] = 0
    p = mixture(sets, listed, q)
    every, table = brute_force(sets, listed, q)
    assert p.support.tolist() == every.tolist()
    np.testing.assert_allclose(p.probabilities, table, atol=1e-15)
    assert p.is_independent().tolist() == [True] + [False] * 11
    assert (p.regret(p.optimal_prediction("f1", "support"), "f1") >= -1e-12).all()
    assert p.optimal_prediction("subset", "support").tolist() == p.joint_mode().tolist()
    wide = mixture(*ingredients(40))
    assert not wide.is_independent().any()
    with pytest.raises(InputError, match=r"2\^40 label sets are too many"):
        _ = wide.probabilities


@pytest.mark.parametrize("kind", ["mixed", "independent", "listed"])
@pytest.mark.parametrize("k", [1, 7, 100])
def test_most_probable_sets(k, kind):
    sets, listed, q = ingredients(6, kind)
    every, table = brute_force(sets, listed, q)
    estimate = Estimate(label_sets=sets, probabilities=listed, rest_marginals=q)
    found, probabilities = distribution_of(estimate).most_probable(k)
    np.testing.assert_allclose(probabilities, -np.sort(-table)[:, :k], atol=1e-12)
    positions = found @ 2 ** np.arange(6)[::-1]
    np.testing.assert_allclose(np.take_along_axis(table, positions, 1), probabilities, atol=1e-12)
    assert all(len(set(row)) == min(k, 64) for row in positions)


def test_risks_past_twelve_labels():
    sets, listed, q = ingredients(13, rows=4)
    p = mixture(sets, listed, q)
    every, table = brute_force(sets, listed, q)
    h = np.vstack([np.zeros(13, dtype=int), p.joint_mode()[1], sets[-1], np.ones(13, dtype=int)])
    exact = ["hamming", "subset", "f1", "jaccard", "log_loss", losses.costs(1, np.arange(13))]
    for loss in map(losses.resolve, exact):
        np.testing.assert_allclose(p.risk(h, loss), risks(loss, every, table, h), atol=1e-10)
    np.testing.assert_allclose(p.risk(h, "rank"), risks(losses.rank, every, table, h), rtol=0.03)


def test_f1_and_the_mode_among_a_thousand_labels():
    # With two groups of equal labels, the size of a set is a sum of two binomials.
    q = np.r_[np.full(10, 0.4), np.full(990, 0.02)]
    few = np.arange(11)[:, None]
    many = np.arange(991)
    joint = stats.binom.pmf(few, 10, 0.4) * stats.binom.pmf(many, 990, 0.02)
    p = LabelSetDistribution.of(Estimate(marginals=q[None]))
    assert p.optimal_prediction("f1").tolist() == [[1] * 10 + [0] * 990]
    for k in (10, 60, 1000):
        expected = (joint * 2 * (few + many * (k - 10) / 990) / (few + many + k)).sum()
        assert 1 - p.risk(np.arange(1000) < k, "f1")[0] == pytest.approx(expected, abs=1e-11)
    q = np.random.default_rng(0).random((1, 1000))
    faint = mixture(np.zeros((1, 1000)), [[1e-300]], q)
    assert faint.joint_mode().tolist() == (q > 0.5).tolist()


@pytest.mark.parametrize("kind", ["mixed", "independent", "listed"])
def test_the_approximation_for_jaccard(kind):
    sets, listed, q = ingredients(9, kind, rows=100)
    p = mixture(sets, listed, q)
    every, table = brute_force(sets, listed, q)
    shared = every @ every.T
    sizes = every.sum(axis=1)
    unions = sizes + sizes[:, None] - shared
    indices = table @ np.where(unions, shared / np.maximum(unions, 1), 1)

    def regret(loss):
        chosen = p.optimal_prediction(loss) @ 2 ** np.arange(9)[::-1]
        return indices.max(axis=1) - indices[np.arange(100), chosen]

    assert (regret("jaccard") <= np.minimum(regret("f1"), regret("subset")) + 1e-12).all()
    assert regret("jaccard").mean() < (1e-12 if kind == "independent" else 0.002)


def test_the_approximation_for_a_loss_of_ones_own(monkeypatch):
    p = mixture(*ingredients(6, rows=60))
    least = p.risk(p.optimal_prediction(squared_misses), squared_misses).mean()
    monkeypatch.setattr(search, "MAX_SEARCHED_LABELS", 5)
    approximate = p.optimal_prediction(squared_misses)
    monkeypatch.undo()
    assert least <= p.risk(approximate, squared_misses).mean() < 1.03 * least


@pytest.mark.parametrize("kind", ["mixed", "listed"])
def test_a_row_does_not_depend_on_the_others(kind, monkeypatch):
    sets, listed, q = ingredients(30, kind, rows=6)
    csr = sparse.csr_array(listed)
    arrays = {"probabilities": csr.data, "indices": csr.indices, "indptr": csr.indptr}
    estimate = Estimate(label_sets=sets, rest_marginals=q, **arrays)
    for loss in map(losses.resolve, ["subset", "f1", "jaccard", "normalized_rank", squared_misses]):
        for scope in ("all", "support"):
            together = loss.decode(estimate, scope).tolist()
            alone = [loss.decode(estimate.take([row]), scope)[0].tolist() for row in range(6)]
            assert together == alone
            with monkeypatch.context() as patch:
                patch.setattr(arithmetic, "_BLOCK_CELLS", 1)
                assert loss.decode(estimate, scope).tolist() == together


@pytest.mark.parametrize(
    "listed, q", [([[1.2]], [[0.5]]), ([[-0.2]], [[0.5]]), ([[0.2]], [[np.nan]]), ([[0.2]], [[2]])]
)
def test_improper_probabilities_are_refused(listed, q):
    with pytest.raises(InputError, match="probabilities must"):
        mixture([[1]], listed, q)


@pytest.mark.parametrize("kind", ["mixed", "listed", "dense"])
def test_a_pickle_keeps_every_probability(kind):
    sets, listed, q = ingredients(4, "listed" if kind == "dense" else kind)
    p = LabelSetDistribution(sets, listed) if kind == "dense" else mixture(sets, listed, q)
    every, table = brute_force(sets, listed, q)
    copied = pickle.loads(pickle.dumps(p))
    np.testing.assert_allclose(copied.marginals(), table @ every, atol=1e-12)
    np.testing.assert_array_equal(copied.probabilities, p.probabilities)


def test_the_probability_of_a_set_is_the_same_dense_or_sparse():
    sets, listed, _ = ingredients(4, "listed")
    every, table = brute_force(sets, listed, None)
    for build in (arithmetic.Distribution.from_table, arithmetic.Distribution.from_parts):
        found = [build(sets, listed).probability_of(np.tile(y, (12, 1))) for y in every]
        np.testing.assert_allclose(found, table.T, atol=1e-15)
