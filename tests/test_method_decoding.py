from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import make_multilabel_classification

from mlregret import Dataset, make_method
from mlregret.experiment.config import load_config
from mlregret.experiment.fitting import fit_splits
from mlregret.experiment.method_decoding import method_folds
from mlregret.experiment.predictions import write_predictions
from mlregret.experiment.splits import dataset_splits, validation_split
from mlregret.workflow.plan import Plan

X, Y = make_multilabel_classification(120, 6, n_classes=4, random_state=0)
SPLIT = next(dataset_splits(Dataset(X, Y, list("abcd"), list("uvwxyz")), 3, 1))


@pytest.mark.parametrize("name", ["br_svm", "br_mlrules", "lp_svm", "lp_psvm", "lp_plus", "pcc"])
def test_stored_outputs_decode_as_the_estimators_predict(name, tmp_path):
    method = Plan(load_config({"methods": [name]})).methods[name]
    write_predictions(tmp_path / "p.npz", {}, fit_splits(method["model"], [SPLIT]))
    (fold,) = method_folds(method, {"model": [tmp_path / "p.npz"]})
    for loss in ("hamming", "subset", "f1"):
        estimator = make_method(name, loss=loss, random_state=SPLIT.seed).fit(
            SPLIT.train.X, SPLIT.train.Y
        )
        assert (fold.predict(loss) == estimator.predict(SPLIT.test.X)).all()


def test_validation_uses_training_rows_alone():
    inner = validation_split(replace(SPLIT, test=None))
    rows = np.vstack([inner.train.X, inner.test.X])
    assert sorted(rows.tolist()) == sorted(SPLIT.train.X.tolist())
    assert len(inner.test.Y) == 27


def test_any_multi_label_estimator_with_a_nested_learner():
    inner = {"learner": "sklearn.tree.DecisionTreeClassifier", "parameters": {"max_depth": 2}}
    common = {"preprocessing": "scale", "learner": "sklearn.multioutput.MultiOutputClassifier"}
    (whole,) = fit_splits(
        common | {"type": "estimator", "parameters": {"estimator": inner}}, [SPLIT]
    )
    (relevance,) = fit_splits(common | {"type": "br"} | inner, [SPLIT])
    assert (whole.predicted == relevance.predicted).all()
