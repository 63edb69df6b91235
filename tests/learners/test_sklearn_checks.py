"""scikit-learn's estimator checks. Those that cannot apply are listed, and must in fact fail."""

import re

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

import mlregret
from mlregret.core.locations import PROJECT
from mlregret.learners.preprocessing import Preprocessor

ESTIMATORS = [
    Preprocessor(),
    mlregret.LinearSVM(),
    mlregret.PairwiseSVM(),
    mlregret.MLRules(n_rules=20),
    mlregret.BinaryRelevance(LogisticRegression()),
    mlregret.LabelPowerset(LogisticRegression()),
    mlregret.LPPlus(LogisticRegression()),
    mlregret.ProbabilisticClassifierChain(LogisticRegression()),
    mlregret.JointModel(),
]


NOT_ZERO_ONE = "it fits on labels that are not 0 and 1"
ONE_TARGET = "it expects the shapes of a single-label classifier"
MULTI_LABEL = {
    "check_classifier_data_not_an_array": NOT_ZERO_ONE,
    "check_classifiers_classes": NOT_ZERO_ONE,
    "check_estimators_dtypes": NOT_ZERO_ONE,
    "check_fit2d_1feature": NOT_ZERO_ONE,
    "check_sample_weights_not_an_array": NOT_ZERO_ONE,
    "check_sample_weights_not_overwritten": NOT_ZERO_ONE,
    "check_sample_weights_pandas_series": NOT_ZERO_ONE,
    "check_sample_weights_shape": NOT_ZERO_ONE,
    "check_classifiers_one_label_sample_weights": ONE_TARGET,
    "check_classifiers_train": ONE_TARGET,
    "check_estimator_sparse_array": ONE_TARGET,
    "check_estimator_sparse_matrix": ONE_TARGET,
}
WEIGHT_IS_REPETITION = [
    "check_sample_weight_equivalence_on_dense_data",
    "check_sample_weight_equivalence_on_sparse_data",
]
SVM = dict.fromkeys(WEIGHT_IS_REPETITION, "the solver stops at a tolerance, as SVC's")
JOINT = dict.fromkeys(WEIGHT_IS_REPETITION, "copies of a row share one row's weight")
UNKNOWN = {"check_supervised_y_no_nan": "NaN in y is an unknown label"}
CANNOT_APPLY = {
    "LinearSVM": SVM,
    "PairwiseSVM": SVM | {"check_classifiers_train": "votes need not agree with the probabilities"},
    "BinaryRelevance": MULTI_LABEL | UNKNOWN | {"check_decision_proba_consistency": ONE_TARGET},
    "JointModel": MULTI_LABEL | UNKNOWN | JOINT,
    "LPPlus": MULTI_LABEL,
    "LabelPowerset": MULTI_LABEL,
    "ProbabilisticClassifierChain": MULTI_LABEL,
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(
    ESTIMATORS, expected_failed_checks=lambda model: CANNOT_APPLY.get(type(model).__name__, {})
)
def test_estimator_check(estimator, check):
    check(estimator)


def test_the_manual_lists_and_counts_the_failing_checks():
    page = (PROJECT / "docs/reference/library.md").read_text(encoding="utf-8")
    assert set(re.findall(r"`(check_\w+)`", page)) == set().union(*CANNOT_APPLY.values())
    assert f"{len(CANNOT_APPLY['JointModel'])} failing checks for `JointModel`" in page
