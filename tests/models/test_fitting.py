"""The workflow's fits are the library's, and tuning sees the training rows alone."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_multilabel_classification
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import hamming_loss
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from mlregret import Dataset, InputError, make_method
from mlregret.data.splitters.mulan_folds import cross_validation
from mlregret.experiment.fold_fitting import fit_splits
from mlregret.experiment.predictions import method_folds, write_predictions
from mlregret.experiment.splits import dataset_splits
from mlregret.models.config import load_config
from mlregret.models.methods import Method

X, Y = make_multilabel_classification(120, 6, n_classes=4, random_state=0)
DATA = Dataset(X, Y, list("abcd"), list("uvwxyz"))
SPLIT = next(dataset_splits(DATA, 3, 1))
DEFINED = load_config()["method_definitions"]
LOGISTIC = {"learner": "sklearn.linear_model.LogisticRegression"}


def fold_of(definition, split=SPLIT):
    method = Method.from_config(definition, 0.95)
    (fold,) = method_folds(method, fit_splits(method.model, [split], validate=True))
    return fold


@pytest.mark.parametrize(
    "name, alpha", [*((name, 0.95) for name in DEFINED), ("lp_plus", "search")]
)
def test_stored_outputs_decode_as_the_estimators_predict(name, alpha, tmp_path):
    method = Method.from_config(DEFINED[name], alpha)
    write_predictions(tmp_path / "p.npz", {}, fit_splits(method.model, [SPLIT], validate=True))
    (fold,) = method_folds(replace(method, files=(tmp_path / "p.npz",)))
    estimator = make_method(name, loss="macro_f1", random_state=SPLIT.seed)
    if alpha == "search":
        estimator.set_params(model__alpha=alpha)
    estimator.fit(SPLIT.train.X, SPLIT.train.Y)
    for loss in ("hamming", "subset", "f1", "jaccard", "macro_f1", "average_precision"):
        assert (fold.predict(loss) == estimator.predict(SPLIT.test.X, loss=loss)).all(), loss


def test_thresholds_never_see_the_test_labels():
    flipped = replace(SPLIT, test=replace(SPLIT.test, Y=1 - SPLIT.test.Y))
    usual, other = (fold_of(DEFINED["br_logistic"], split) for split in (SPLIT, flipped))
    assert (usual.predict("macro_f1") == other.predict("macro_f1")).all()


def test_any_multi_label_estimator_with_a_nested_learner():
    inner = {"learner": "sklearn.tree.DecisionTreeClassifier", "parameters": {"max_depth": 2}}
    outer = {"learner": "sklearn.multioutput.MultiOutputClassifier"}
    whole = fold_of(outer | {"type": "estimator", "parameters": {"estimator": inner}})
    assert (whole.predict("hamming") == fold_of(inner | {"type": "br"}).predict("hamming")).all()


def test_learners_nested_in_a_list():
    steps = [["scale", {"learner": "sklearn.preprocessing.StandardScaler"}], ["fit", LOGISTIC]]
    fold = fold_of(
        {"type": "br", "learner": "sklearn.pipeline.Pipeline", "parameters": {"steps": steps}}
    )
    plain = OneVsRestClassifier(make_pipeline(StandardScaler(), LogisticRegression()))
    expected = plain.fit(SPLIT.train.X, SPLIT.train.Y).predict(SPLIT.test.X)
    assert (fold.predict("hamming") == expected).all()


@pytest.mark.parametrize("groups", [None, np.arange(120) // 6])
def test_tuning_is_a_search_within_the_training_rows(groups):
    split = next(dataset_splits(replace(DATA, groups=groups), 3, 1))
    train = split.train
    values = [0.01, 3, 1000]

    def plain(C, rows):
        model = make_pipeline(MinMaxScaler(), OneVsRestClassifier(LogisticRegression(C=C)))
        return model.fit(train.X[rows], train.Y[rows])

    inner = cross_validation(len(train.Y), 3, split.seed, train.groups)
    best = min(
        values,
        key=lambda C: sum(
            hamming_loss(train.Y[b], plain(C, a).predict(train.X[b])) for a, b in inner
        ),
    )
    fold = fold_of(LOGISTIC | {"type": "br", "grid": {"C": values}, "tune_for": "hamming"}, split)
    assert fold.chosen == {"estimator__C": best} and best != values[0] and fold.times["fit_s"] > 0
    assert (fold.predict("hamming") == plain(best, slice(None)).predict(split.test.X)).all()


def test_a_grid_may_hold_the_types_own_parameters():
    tuned = DEFINED["lp_plus"] | {"grid": {"alpha": [0, 1]}, "tune_for": "subset"}
    fold = fold_of(tuned)
    assert fold.chosen == {"alpha": 1}
    expected = fold_of(DEFINED["lp_plus"] | {"alpha": 1}).predict("hamming")
    assert (fold.predict("hamming") == expected).all()
    # Decoding happens later, from the stored arrays, and must use what was chosen.
    only_prior = fold_of(tuned | {"grid": {"alpha": [0]}}).predict("subset")
    assert len(np.unique(only_prior, axis=0)) == 1


def test_a_learner_that_returns_nan_is_named_for_it():
    broken = {"type": "br", "learner": f"{__name__}.Undecided"}
    with pytest.raises(InputError, match="repeat 1, fold 1: .*NaN"):
        fold_of(broken)


class Undecided(LogisticRegression):
    def predict_proba(self, X):
        return np.full((len(X), 2), np.nan)


def test_ones_own_type_is_decoded_for_f1_like_the_baselines():
    own = fold_of(LOGISTIC | {"type": "sklearn.multiclass.OneVsRestClassifier"})
    baseline = fold_of(LOGISTIC | {"type": "br_plus"})
    assert (own.predict("f1") == baseline.predict("f1")).all()
    assert (own.predict("f1") != own.predict("hamming")).any()
