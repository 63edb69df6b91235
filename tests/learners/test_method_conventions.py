"""What every method shares: fit, estimate and decode, and scikit-learn's conventions."""

import logging

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_multilabel_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import make_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from skmultilearn import problem_transform

from mlregret import (
    BinaryRelevance,
    InputError,
    LabelPowerset,
    LinearSVM,
    LPPlus,
    MLRules,
    PairwiseSVM,
    ProbabilisticClassifierChain,
    losses,
)
from mlregret.core.measures import MEASURES
from mlregret.data.splitters.mulan_folds import cross_validation
from mlregret.learners.baselines.adapter import AnyEstimator
from mlregret.learners.baselines.lp_plus import LPMode
from mlregret.learners.baselines.rakel import RAkEL
from mlregret.learners.baselines.relevance import IndependentLabels
from mlregret.learners.chain import greedy
from mlregret.learners.pipeline import MethodPipeline

pytestmark = pytest.mark.filterwarnings("error::FutureWarning", "error::DeprecationWarning")

X, Y = make_multilabel_classification(90, 8, n_classes=3, random_state=0)
LOGISTIC = LogisticRegression(max_iter=1000)
RELEASED = [BinaryRelevance, LabelPowerset, LPPlus, ProbabilisticClassifierChain]
WRAPPERS = [*RELEASED, LPMode, IndependentLabels, greedy.ClassifierChain, RAkEL]


@pytest.mark.parametrize("kind", [*WRAPPERS, greedy.ChainEnsemble, AnyEstimator])
def test_an_estimator_with_no_fit_and_no_learner_decodes_as_the_fitted_one_predicts(kind):
    learner = MultiOutputClassifier(LOGISTIC) if kind is AnyEstimator else LOGISTIC
    model = kind(learner, validate=True, random_state=0).fit(X, Y)
    estimate = model.estimate(X[:9])
    for loss in MEASURES:
        assert (kind(None).decode(estimate, loss) == model.predict(X[:9], loss=loss)).all()
    assert (kind(None).marginals_of(estimate) == model.predict_proba(X[:9])).all()


def test_the_papers_methods_keep_their_choice_under_the_papers_losses():
    svm = BinaryRelevance(LinearSVM()).fit(X, Y)
    assert (svm.predict(X, loss="rank") == svm.predict(X)).all()
    assert (svm.predict(X, loss="coverage") == svm.decision_function(X)).all()
    votes = LabelPowerset(PairwiseSVM()).fit(X, Y)
    estimate = votes.estimate(X)
    mode = votes.predict_distribution(X).joint_mode()
    for loss in ("hamming", "subset", "f1", "rank", "normalized_rank"):
        assert (votes.decode(estimate, loss) == votes.predict(X)).all()
        assert (LPMode(None).decode(estimate, loss) == mode).all()
    assert (votes.decode(estimate, "jaccard") == votes.predict(X)).all()
    assert (LPMode(None).decode(estimate, "jaccard") != mode).any()


@pytest.mark.parametrize("kind", [LinearSVM, MLRules])
def test_a_subclass_that_changes_the_features_shares_nothing(kind):
    class Squared(kind):
        def fit(self, X, y, **parameters):
            return super().fit(X**2, y, **parameters)

        def decision_function(self, X):
            return super().decision_function(X**2)

    features = np.random.default_rng(0).normal(size=(80, 2))
    labels = abs(features) > 0.7
    parameters = {"random_state": 0} if kind is MLRules else {}
    expected = BinaryRelevance(kind(**parameters)).fit(features**2, labels).predict(features**2)
    model = BinaryRelevance(Squared(**parameters)).fit(features, labels)
    assert (model.predict(features) == expected).all()


def test_a_subclass_keeps_its_own_predict_in_label_powerset():
    class First(PairwiseSVM):
        def predict(self, X):
            return np.zeros(len(X), dtype=int)

    assert not LabelPowerset(First()).fit(X, Y).estimate(X).predicted.any()


def test_alpha_is_searched_on_the_first_of_three_folds_by_group():
    groups = np.arange(90) // 5
    model = LPPlus(KNeighborsClassifier(1), "search", random_state=3).fit(X, Y, groups=groups)
    kept, held = cross_validation(90, 3, 3, groups)[0]
    inner = LPPlus(KNeighborsClassifier(1)).fit(X[kept], Y[kept])
    for loss in (losses.hamming, losses.subset):
        alphas = np.arange(20, -1, -1) / 20
        values = [loss(Y[held], inner.set_params(alpha=a).predict(X[held], loss)) for a in alphas]
        best = alphas[np.round(values, 9).argmin()]
        assert model.alpha_for(model.estimate(X), loss) == best
        assert LPPlus(None, "search").alpha_for(model.estimate(X), loss) == best


@pytest.mark.parametrize("first", [StandardScaler(), "passthrough"])
def test_held_out_rows_take_no_part_in_their_preprocessing(first):
    model = LPPlus(LOGISTIC, validate=True, random_state=3)
    pipeline = MethodPipeline([("preprocess", first), ("model", model)]).fit(X, Y)
    kept, held = cross_validation(90, 3, 3)[0]
    inner = make_pipeline(first, LPPlus(LOGISTIC)).fit(X[kept], Y[kept])
    assert (model.marginals_of(pipeline[-1].held_out_) == inner.predict_proba(X[held])).all()


def test_a_failed_inner_fit_matters_only_to_the_alpha_search():
    learner = KNeighborsClassifier(80)
    assert LPPlus(learner, validate=True).fit(X, Y).held_out_ is None
    with pytest.raises(InputError, match="alpha"):
        LPPlus(learner, alpha="search").fit(X, Y)


@pytest.mark.parametrize("random_state", [0, None])
def test_a_sampled_chain_treats_each_row_alone_and_keeps_its_mode(random_state):
    features, labels = make_multilabel_classification(
        90, 4, n_classes=12, n_labels=6, random_state=0
    )
    chain = ProbabilisticClassifierChain(LOGISTIC, random_state=random_state).fit(features, labels)
    test = features[:30]
    marginals = chain.predict_proba(test)
    assert chain.predict_proba(test[::-1])[::-1] == pytest.approx(marginals, abs=1e-12)
    assert chain.predict_proba(test[7:8]) == pytest.approx(marginals[7:8], abs=1e-12)
    # With few samples, chance puts another label set first for most rows.
    chain.samples_ = 10
    assert (chain.predict_distribution(test).joint_mode() == chain.predict(test)).all()
    chain.max_prefixes_ = 10
    assert chain.predict(test[:1], loss="hamming").shape == (1, 12)


@pytest.mark.parametrize(
    "estimator, scores",
    [
        (OneVsRestClassifier(LOGISTIC), lambda fitted: fitted.predict_proba(X)),
        (KNeighborsClassifier(), lambda fitted: np.array(fitted.predict_proba(X))[:, :, 1].T),
        (RidgeClassifier(), lambda fitted: fitted.decision_function(X)),
    ],
)
def test_any_estimator_ranks_by_its_scores(estimator, scores):
    ours = AnyEstimator(estimator).fit(X, Y)
    theirs = clone(estimator).fit(X, Y)
    assert (ours.predict(X, loss="rank") == scores(theirs)).all()
    assert (ours.predict(X, loss="f1") == theirs.predict(X)).all()


@pytest.mark.parametrize("estimator", [ClassifierChain(LOGISTIC), KNeighborsClassifier()])
def test_any_estimator_with_constant_labels(estimator):
    padded = AnyEstimator(estimator).fit(X, np.column_stack([np.zeros(90), Y, np.ones(90)]))
    alone = AnyEstimator(estimator).fit(X, Y)
    for method in ("predict", "predict_proba"):
        expected = np.column_stack([np.zeros(90), getattr(alone, method)(X), np.ones(90)])
        assert (getattr(padded, method)(X) == expected).all()


def test_any_estimator_with_loose_conventions():
    class Loose(problem_transform.BinaryRelevance):
        def __init__(self, classifier, require_dense):
            super().__init__(classifier, list(require_dense))

    # Its predictions are sparse, and its predict_proba fails.
    model = AnyEstimator(Loose(RidgeClassifier(), [True, True]), validate=True).fit(X, Y)
    assert (model.predict(X, loss="rank") == RidgeClassifier().fit(X, Y).predict(X)).all()


@pytest.mark.parametrize("kind", [*WRAPPERS, AnyEstimator])
def test_a_learner_that_returns_nan_is_named(kind):
    class Broken(DecisionTreeClassifier):
        def predict_proba(self, X):
            return np.full_like(super().predict_proba(X), np.nan)

        def predict(self, X):
            return super().predict(X) * np.nan

    with pytest.raises(InputError, match=r"Broken\.predict\w* returned NaN"):
        kind(Broken()).fit(X, Y).estimate(X)


@pytest.mark.parametrize("kind", RELEASED)
def test_predictions_keep_label_names(kind):
    features = pd.DataFrame(X, index=np.arange(90) + 5)
    model = kind(LOGISTIC).fit(features, pd.DataFrame(Y, columns=list("cab")))
    for output in (model.predict(features), model.predict_proba(features)):
        assert list(output.columns) == list("cab") and output.index.equals(features.index)
    assert isinstance(model.fit(X, Y).predict(X), np.ndarray)


@pytest.mark.parametrize("kind", RELEASED)
def test_scorers_with_two_labels(kind):
    two = Y[:, :2]
    parts = cross_validation(90, 2, 0)
    grid = {"estimator__fit_intercept": [False, True]}
    search = GridSearchCV(kind(LOGISTIC), grid, cv=parts, scoring="roc_auc", error_score="raise")
    scores = cross_val_predict(kind(LOGISTIC), X, two, cv=parts, method="predict_proba")
    expected = np.mean([roc_auc_score(two[test], scores[test]) for _, test in parts])
    assert search.fit(X, two).cv_results_["mean_test_score"][1] == pytest.approx(expected)
    ours = cross_val_score(kind(LOGISTIC), X, two, cv=parts, scoring=make_scorer(losses.subset))
    assert 1 - ours == pytest.approx(cross_val_score(kind(LOGISTIC), X, two, cv=parts))


def test_decision_function_is_one_vs_rests():
    ours = BinaryRelevance(LOGISTIC, n_jobs=1).fit(X, np.column_stack([Y, np.zeros(90)]))
    theirs = OneVsRestClassifier(LOGISTIC).fit(X, Y)
    assert ours.decision_function(X)[:, :3] == pytest.approx(theirs.decision_function(X))
    assert (ours.decision_function(X).argmin(axis=1) == 3).all()


def test_labels_fitted_at_once_and_their_progress(caplog):
    with caplog.at_level(logging.DEBUG, "mlregret"):
        together = BinaryRelevance(LinearSVM(), n_jobs=2).fit(X, Y)
    shares = [record.share for record in caplog.records if record.msg == "fitting labels"]
    assert shares == [1 / 3, 2 / 3, 1]
    alone = BinaryRelevance(LinearSVM()).fit(X, Y)
    assert (together.decision_function(X) == alone.decision_function(X)).all()


@pytest.mark.parametrize("kind", RELEASED)
def test_a_weight_is_a_repeated_row(kind):
    weights = np.arange(90) % 3 + 1
    learner = make_pipeline("passthrough", LogisticRegression(solver="newton-cholesky", tol=1e-9))
    weighted = kind(learner).fit(X, Y, sample_weight=weights)
    repeated = kind(learner).fit(X.repeat(weights, axis=0), Y.repeat(weights, axis=0))
    assert weighted.predict_proba(X) == pytest.approx(repeated.predict_proba(X), abs=1e-5)
    with pytest.raises(InputError, match="LinearDiscriminantAnalysis takes no sample_weight"):
        kind(LinearDiscriminantAnalysis()).fit(X, Y, sample_weight=weights)


@pytest.mark.parametrize("kind", WRAPPERS)
@pytest.mark.parametrize("container", [list, np.array, pd.Series, pd.DataFrame])
def test_a_learner_that_starts_from_text_or_named_columns(kind, container):
    rows = ["red apple", "red car", "green apple"] * 6
    labels = [[1, 1], [1, 0], [0, 1]] * 6
    if container is pd.DataFrame:
        rows = {"words": rows, "size": [1.0] * 18}
        first = make_column_transformer((OneHotEncoder(), ["words"]), (StandardScaler(), ["size"]))
    else:
        first = CountVectorizer()
    model = kind(make_pipeline(first, LOGISTIC), validate=True, random_state=0)
    assert model.fit(container(rows), labels).predict(container(rows)).tolist() == labels
    assert len(model.held_out_.truth) == 6


@pytest.mark.parametrize("tags", [[["a"], ["a", "b"]], [{"a"}, {"b"}], [[1, 2], [3]], ["a|b", "a"]])
def test_lists_of_tags_are_sent_to_the_binarizer(tags):
    with pytest.raises(InputError, match="MultiLabelBinarizer"):
        BinaryRelevance(LOGISTIC).fit([[0], [1]], tags)
