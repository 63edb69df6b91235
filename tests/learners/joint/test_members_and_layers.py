"""Each member and layer on a problem that it must solve alone, and members from outside."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.multioutput import ClassifierChain
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from mlregret import InputError, JointModel, load_model, losses
from mlregret.learners.joint import choosing
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.layers.label_layer import LabelLayer
from mlregret.learners.joint.members import MEMBERS
from mlregret.learners.joint.members.label_names import LabelNames
from mlregret.learners.joint.members.svms import SVMs
from mlregret.learners.joint.products import as_csr
from mlregret.learners.joint.views import Views
from mlregret.learners.pipeline import MethodPipeline
from mlregret.learners.saving.stored import stored
from mlregret.models.model_file import save_model


def planes(rows, seed):
    X = np.random.default_rng(seed).normal(size=(rows, 4))
    return X, (X[:, :3] + X[:, 1:] > 0).astype(int)


def label_outputs(evidence):
    return [*evidence.margins.values(), *evidence.shares.values()]


@pytest.mark.parametrize("kind", [kind for kind in MEMBERS if kind is not LabelNames])
def test_each_member_learns_and_holds_rows_out(kind):
    X, Y = planes(600, 0)
    new, truth = planes(300, 1)
    Y[:, 2] = np.random.default_rng(2).integers(2, size=600)
    data = JointModel()._training(X, Y, None, None)
    member = kind()
    (held_out,) = label_outputs(member.fit_held_out(data))
    scaler = data.rows.scaler
    (outputs,) = label_outputs(member.evidence(Views(new, scaler.transform(new), scaler)))
    assert roc_auc_score(Y[:, :2], held_out[:, :2]) > 0.95
    assert roc_auc_score(truth[:, :2], outputs[:, :2]) > 0.95
    assert roc_auc_score(Y[:, 2], held_out[:, 2]) < 0.6  # the label of pure noise


def test_the_label_layer_recovers_the_true_log_odds_and_ignores_noise():
    random = np.random.default_rng(0)
    odds = random.normal(scale=2, size=(4000, 3)) + [0, -1, 1]
    Y = random.logistic(size=odds.shape) < odds
    evidence = Evidence({"shifted": odds / 5 + [0.1, 0, 0]}, {"noise": random.random(odds.shape)})
    layer = LabelLayer().fit(evidence, Y, np.ones(4000), Y.mean(axis=0))
    assert abs(layer.log_odds(evidence) - odds).mean() < 0.15


def test_the_set_layer_learns_that_labels_exclude_each_other():
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 2))
    Y = np.eye(3)[random.integers(3, size=600)]
    p = JointModel().fit(X, Y).predict_distribution(X[:50])
    assert p.probabilities[:, p.support.sum(axis=1) == 1].sum(axis=1).min() > 0.95


@stored("toy_lengths", "cut")
class Lengths:
    """Sees in the raw text what no term shows: whether it is longer than most."""

    def suits(self, data):
        return bool(data.rows.texts)

    def fit_held_out(self, data):
        self.cut = float(np.median([len(text) for text in data.rows.texts]))
        return self.evidence(data.rows)

    def evidence(self, rows):
        return Evidence(shares={"long": np.array([[len(text) > self.cut] for text in rows.texts])})


class LengthsOfSome(Lengths):
    def fit_held_out(self, data):
        shares = super().fit_held_out(data).shares["long"].astype(float)
        shares[~(data.folds[0] | data.folds[1])] = np.nan
        return Evidence(shares={"long": shares})


def padded(rows, seed):
    spaces = np.random.default_rng(seed).choice([1, 2, 3, 50, 51, 52, 53], size=rows)
    return [f"same{' ' * count}words" for count in spaces], spaces[:, None] > 50


def test_a_member_from_outside_is_fitted_saved_and_loaded(tmp_path):
    texts, Y = padded(200, 0)
    new, truth = padded(50, 1)
    assert losses.hamming(truth, JointModel().fit(texts, Y).predict(new)) > 0.3
    steps = [("preprocess", "passthrough"), ("model", JointModel(extra_members=[Lengths()]))]
    fitted = MethodPipeline(steps).fit(texts, Y)
    save_model(tmp_path / "m", fitted, {})
    loaded = load_model(tmp_path / "m")
    np.testing.assert_array_equal(loaded.predict(new), truth)
    np.testing.assert_array_equal(loaded.predict_proba(new), fitted.predict_proba(new))


def test_a_member_may_speak_of_some_training_rows_only():
    texts, Y = padded(200, 0)
    new, truth = padded(50, 1)
    fitted = JointModel(extra_members=[LengthsOfSome()]).fit(texts, Y)
    np.testing.assert_array_equal(fitted.predict(new), truth)


class Voter:
    """Votes for the label set whose number the first column holds, or for one at random."""

    def __init__(self, is_informed):
        self.is_informed = is_informed

    def suits(self, data):
        return True

    def fit_held_out(self, data):
        self.places = np.argsort(data.sets @ [4, 2, 1])
        return self.evidence(data.rows)

    def evidence(self, rows):
        numbers = rows.raw[:, 0 if self.is_informed else 1].astype(int) % 8
        return Evidence(votes={"votes": as_csr(np.eye(8)[self.places[numbers]])})


@pytest.mark.parametrize("informed_first", [True, False])
def test_two_voters_are_both_heard(monkeypatch, informed_first):
    monkeypatch.setattr(choosing, "MEMBERS", [SVMs])
    X = np.random.default_rng(0).integers(10**6, size=(900, 2))
    Y = X[:, :1] >> np.array([2, 1, 0]) & 1
    voters = [Voter(informed_first), Voter(not informed_first)]
    fitted = JointModel(extra_members=voters).fit(X[:800], Y[:800])
    np.testing.assert_array_equal(fitted.predict(X[800:], loss="subset"), Y[800:])


@pytest.mark.parametrize(
    "classifier",
    [
        LinearSVC(),
        HistGradientBoostingClassifier(max_iter=10),
        RandomForestClassifier(5),
        ClassifierChain(LogisticRegression()),
    ],
    ids=lambda classifier: type(classifier).__name__,
)
def test_any_classifier_is_a_member(monkeypatch, classifier):
    monkeypatch.setattr(choosing, "MEMBERS", [])
    X, Y = planes(300, 0)
    X = pd.DataFrame(X).add_prefix("x").assign(shop=pd.Categorical(["a", "b", None] * 100))
    model = JointModel(extra_members=[classifier])
    p = model.fit(X[:200], Y[:200]).predict_proba(X[200:])
    assert losses.hamming(Y[200:], p > 0.5) < 0.2
    np.testing.assert_array_equal(model.fit(X[:200], Y[:200]).predict_proba(X[200:]), p)


def test_a_pipeline_gets_the_raw_texts(monkeypatch):
    monkeypatch.setattr(choosing, "MEMBERS", [])
    texts = ["red apple", "Red apple"] * 30
    Y = [[0, 1], [1, 1]] * 30
    cased = make_pipeline(CountVectorizer(lowercase=False), MultinomialNB())
    assert JointModel(extra_members=[cased]).fit(texts, Y).predict(texts).tolist() == Y


def test_what_is_no_classifier_is_refused():
    with pytest.raises(InputError, match="extra_members must be scikit-learn classifiers"):
        JointModel(extra_members=[CountVectorizer()]).fit(*planes(30, 0))
