"""Distributions conditioned on rules and on known labels, against brute force."""

import pickle
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, RidgeClassifier

from mlregret import BinaryRelevance, LabelSetDistribution
from mlregret.core.distributions.estimate import Estimate, marginals_of
from mlregret.core.distributions.label_rules import LabelRules
from mlregret.core.errors import InputError
from mlregret.core.measures import MEASURES, Loss, costs, resolve
from mlregret.experiment.predictions import FoldOutput, read_predictions, write_predictions
from mlregret.storage.archives import read_header

MAPPING = {
    "implies": {"b": ["a"], "c": ["b", "e"], "d": "a"},
    "at_most_one": [["b", "d", "f"]],
    "at_least_one": [["e", "f"]],
}


def obeys(Y):
    a, b, c, d, e, f = np.moveaxis(Y, -1, 0)[:6]
    return (b <= a) & (c <= b) & (c <= e) & (d <= a) & (b + d + f <= 1) & (e + f >= 1)


def rules_for(labels):
    return LabelRules.from_names(MAPPING, [*"abcdef", *range(labels - 6)])


def case(labels, kind, conditions, rows=12):
    """Return a conditioned estimate, all sets, which each row allows, and their probabilities."""
    rng = np.random.default_rng(labels)
    sets = np.array(list(product([0, 1], repeat=labels)))
    chosen = np.sort(rng.choice(len(sets), len(sets) if kind == "dense" else 20, replace=False))
    q = rng.random((rows, labels))
    listed = rng.dirichlet(np.full(len(chosen), 0.3), rows)
    listed *= {"dense": 1, "mixed": 0.6, "independent": 0}[kind]
    table = np.where(sets, q[:, None], 1 - q[:, None]).prod(axis=2) * (1 - listed.sum(1))[:, None]
    table[:, chosen] += listed
    parts = sparse.csr_array(listed)
    estimate = {
        "dense": Estimate(label_sets=sets[chosen], probabilities=listed),
        "independent": Estimate(marginals=q),
        "mixed": Estimate(
            label_sets=sets[chosen],
            probabilities=parts.data,
            indices=parts.indices,
            indptr=parts.indptr,
            rest_marginals=q,
        ),
    }[kind]
    allowed = np.ones(table.shape, bool)
    if "rules" in conditions:
        estimate = replace(estimate, rules=rules_for(labels))
        allowed = allowed & obeys(sets)
    if "known" in conditions:
        known = np.where(rng.random(q.shape) < 0.4, rng.choice(sets[obeys(sets)], rows), np.nan)
        estimate = replace(estimate, known=known)
        allowed &= ~(sets == 1 - known[:, None]).any(axis=2)
    return estimate, sets, allowed, table * allowed / (table * allowed).sum(axis=1, keepdims=True)


def number(Y):
    return Y.astype(int) @ (1 << np.arange(Y.shape[-1])[::-1])


@pytest.mark.parametrize("conditions", ["rules", "known", "rules known"])
@pytest.mark.parametrize("kind", ["dense", "mixed", "independent"])
@pytest.mark.parametrize("labels", [7, 13])
def test_conditioning_equals_brute_force(labels, kind, conditions):
    estimate, sets, allowed, table = case(labels, kind, conditions)
    p = pickle.loads(pickle.dumps(LabelSetDistribution.of(estimate)))
    rows = np.arange(len(table))
    assert np.allclose(p.probabilities, table)
    assert np.allclose(p.marginals(), table @ sets)
    assert np.allclose(p.probability_of(sets[-3]), table[:, -3])
    top, masses = p.most_probable(6)
    assert np.allclose(masses, -np.sort(-table)[:, :6])
    assert np.allclose(p.probability_of(top[:, 0]), table.max(axis=1))
    assert allowed[rows[:, None], number(top)].all()

    prices = np.random.default_rng(0).random((2, labels)) ** 4
    prices[1, 0] = 0  # so that nothing but a condition speaks for the first label
    for loss in map(resolve, ["hamming", costs(*prices), "subset", "f1", "jaccard"]):
        best = p.optimal_prediction(loss)
        assert allowed[rows, number(best)].all()
        if labels < 13:
            losses = [loss.per_instance(sets, np.tile(own, (len(sets), 1))) for own in sets]
            risks = np.where(allowed, table @ np.transpose(losses), np.inf)
            assert np.allclose(risks[rows, number(best)], risks.min(axis=1))


@pytest.mark.parametrize("labels", [7, 13])
@pytest.mark.parametrize("parent", [Loss, type(resolve("hamming")), type(resolve("subset"))])
def test_an_own_decoder_that_ignores_the_conditions_is_made_to_obey(parent, labels):
    class EveryLabel(parent):
        def best(self, distribution):
            return np.ones((distribution.rows, distribution.labels), dtype=int)

    loss = EveryLabel("misses", lambda truth, prediction: (truth > prediction).sum(axis=1))
    estimate, _, allowed, _ = case(labels, "mixed", "rules known")
    assert loss.decode(replace(estimate, rules=None, known=None)).all()
    assert allowed[np.arange(len(allowed)), number(loss.decode(estimate))].all()


@pytest.mark.parametrize("name", MEASURES)
def test_every_measure_keeps_to_the_conditions(name):
    estimate, sets, allowed, table = case(7, "independent", "rules known")
    held_out = Estimate(marginals=estimate.marginals, truth=sets[table.argmax(axis=1)])
    loss = resolve(name)
    best = loss.decode(replace(estimate, held_out=held_out))
    if loss.takes == "labels":
        assert allowed[np.arange(len(allowed)), number(best)].all()
    else:
        # A known label scores above every label that is known to be absent.
        lowest_present = np.where(estimate.known == 1, best, np.inf).min(axis=1)
        highest_absent = np.where(estimate.known == 0, best, -np.inf).max(axis=1)
        assert (lowest_present > highest_absent).all()


@pytest.mark.parametrize("name", ["micro_f1", "macro_f1"])
def test_thresholds_are_tuned_on_conditioned_probabilities(name):
    estimate, sets, _, table = case(7, "mixed", "rules", rows=300)
    rng = np.random.default_rng(0)
    loss = resolve(name)
    truth = np.array([rng.choice(sets, p=row) for row in table])
    held_out = replace(estimate, rules=None, truth=truth)
    best = loss.decode(replace(estimate, held_out=held_out))
    plain = Estimate(marginals=table @ sets, truth=truth)
    free = loss.decode(replace(plain, held_out=plain))
    assert obeys(best).all() and 0 < obeys(free).mean() < 1
    assert (best == free)[obeys(free)].all()


def test_a_large_hierarchy_is_obeyed_and_no_child_exceeds_its_parent():
    rng = np.random.default_rng(0)
    children = np.arange(3, 300)
    parents = children // 3 - 1
    mapping = {"implies": dict(zip(children, parents, strict=True)), "at_least_one": "all"}
    q = rng.choice([0, 1e-3, 0.1, 0.9, 1], (20, 300), p=[0.1, 0.6, 0.2, 0.08, 0.02])
    estimate = Estimate(marginals=q, rules=LabelRules.from_names(mapping, range(300)))
    predictions = [resolve(n).decode(estimate) for n in ("hamming", "subset", "f1")]
    for values in (marginals_of(estimate), *predictions):
        assert (values[:, children] <= values[:, parents]).all() and values.any(axis=1).all()


def test_given_is_exact_where_the_known_labels_are_very_improbable():
    known = np.r_[np.ones(400), np.nan]
    p = LabelSetDistribution.of(Estimate(marginals=np.full((1, 401), 0.01))).given(known)
    assert np.allclose(p.marginals(), np.r_[np.ones(400), 0.01])


def test_labels_that_no_listed_set_has_leave_the_others_their_marginals():
    p = LabelSetDistribution([[0, 0, 0], [0, 1, 1]], [0.7, 0.3])
    assert np.allclose(p.given([1, np.nan, np.nan]).marginals(), [1, 0.3, 0.3])
    assert np.allclose(
        p.given([0, np.nan, np.nan]).given([np.nan, 1, np.nan]).marginals(), [0, 1, 1]
    )
    with pytest.raises(InputError, match="only 0 and 1"):
        p.given([-1, 0, 0])


@pytest.mark.parametrize("loss", ["hamming", "subset", "f1"])
def test_given_labels_that_break_a_rule_are_kept_and_the_other_rules_hold(loss):
    known = np.array([[0, 1, *[np.nan] * 4]])
    estimate = Estimate(marginals=np.full((1, 6), 0.1), rules=rules_for(6), known=known)
    best = resolve(loss).decode(estimate)
    assert list(estimate.rules.broken_by(best)) == ["'b' implies 'a'"]


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ({"implise": {"a": ["b"]}}, "did you mean 'implies'"),
        ({"implies": {"a": ["z"]}}, "'z', which is no label"),
        ({"implies": [["a", "b"]]}, "write the rule as in implies"),
        ({"at_least_one": [[]]}, "write the rule as in at_least_one"),
        (
            {"implies": {"a": "b", "d": "c", "b": "c"}, "at_most_one": ["a", "c"]},
            ": 'a' implies 'b'; 'b' implies 'c'; at most one of 'a', 'c'$",
        ),
        ({"at_least_one": [["a"], ["b"]], "at_most_one": "all"}, "contradict each other"),
    ],
)
def test_bad_rules_are_refused_by_name(mapping, message):
    with pytest.raises(InputError, match=message):
        LabelRules.from_names(mapping, "abcd")


def test_entangled_rules_are_refused(monkeypatch):
    monkeypatch.setattr("mlregret.core.distributions.trellis.MAX_STATES", 5)
    with pytest.raises(InputError, match="too entangled"):
        rules_for(6)


def test_a_method_and_its_stored_predictions_obey(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 8))
    Y = rng.integers(2, size=(60, 6))
    model = BinaryRelevance(LogisticRegression(), validate=True).fit(X, Y)
    assert not obeys(model.predict(X)).all()
    model.obey(rules_for(6))
    for loss in ("hamming", "subset", "f1", "macro_f1"):
        assert obeys(model.predict(X, loss)).all()
    assert np.allclose(model.predict_distribution(X).marginals(), model.predict_proba(X))
    path = tmp_path / "predictions.npz"
    write_predictions(path, {}, [FoldOutput(1, 1, np.arange(60), Y, model.estimate(X))])
    [stored] = read_predictions([path])
    assert stored.estimate.rules == rules_for(6) and read_header(path)["format_version"] == 3
    with pytest.raises(InputError, match="need probabilities"):
        BinaryRelevance(RidgeClassifier()).fit(X, Y).obey(rules_for(6))
