"""Any scikit-learn classifier as a member."""

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from mlregret.core.arrays import BoolVector, Features, FloatMatrix
from mlregret.core.sparsity import dense
from mlregret.learners.base import MultiLabelClassifier
from mlregret.learners.baselines.adapter import AnyEstimator
from mlregret.learners.baselines.relevance import BinaryRelevance
from mlregret.learners.inputs import take_rows
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.training import Training
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored
from mlregret.learners.threads import in_threads


@stored("joint_classifier", "estimator", "takes_raw", "takes_sparse", "fits", "has_margins")
class ClassifierMember:
    """Fits a classifier of the user's without each inner fold, and averages the fits.

    A single-label classifier is fitted once for each label.
    """

    estimator: BaseEstimator  #: as the user gave it, unfitted
    takes_raw: bool  #: whether it gets X as that was given, and not encoded and scaled
    takes_sparse: bool  #: whether a sparse X may stay sparse
    fits: list[MultiLabelClassifier]  #: one for each inner fold
    has_margins: bool  #: whether they give scores, and not probabilities or predictions

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    def suits(self, data: Training) -> bool:
        """Suit any data, since the user asked for this member."""
        return True

    def fit_held_out(self, data: Training) -> Evidence:
        """Fit without each fold, and return the outputs for the rows that it held out."""
        tags = get_tags(self.estimator)
        scaler = data.rows.scaler
        self.takes_raw = isinstance(self.estimator, Pipeline) or scaler.saw_plain_numbers()
        self.takes_sparse = tags.input_tags.sparse
        seeded = _seeded(self.estimator, data.seed)
        can_take_matrix = tags.classifier_tags.multi_label and not np.isnan(data.Y).any()
        needs_matrix = not tags.target_tags.single_output
        method = AnyEstimator if can_take_matrix or needs_matrix else BinaryRelevance
        X = self._features(data.rows)
        # Equal weights are left out, since some classifiers take none.
        weights = data.weights if np.ptp(data.weights) else None

        def fit_without(held: BoolVector) -> MultiLabelClassifier:
            kept = np.flatnonzero(~held)
            return method(seeded).fit(
                take_rows(X, kept), data.Y[kept], sample_weight=take_rows(weights, kept)
            )

        self.fits = list(in_threads(f"fitting {type(seeded).__name__}", fit_without, data.folds))
        first_row = take_rows(X, np.arange(1))
        self.has_margins = self.fits[0].estimate(first_row).scores is not None
        outputs = np.empty(data.Y.shape, np.float32)
        for held, fit in zip(data.folds, self.fits, strict=True):
            outputs[held] = _outputs(fit, take_rows(X, np.flatnonzero(held)))
        return self._as_evidence(outputs)

    def evidence(self, rows: Views) -> Evidence:
        """Return the mean of the folds' outputs."""
        X = self._features(rows)
        outputs = [_outputs(fit, X) for fit in self.fits]
        return self._as_evidence(np.mean(outputs, axis=0))

    def _features(self, rows: Views) -> Features:
        """Return the rows in the form that the classifier takes."""
        X = rows.raw if self.takes_raw else rows.scaled
        if isinstance(X, pd.DataFrame):
            was_list_of_texts = rows.texts and list(X.columns) == [0]
            return rows.texts if was_list_of_texts else X
        return X if self.takes_sparse else dense(X)

    def _as_evidence(self, outputs: FloatMatrix) -> Evidence:
        named = {type(self.estimator).__name__: outputs}
        return Evidence(margins=named) if self.has_margins else Evidence(shares=named)


def _seeded(estimator: BaseEstimator, seed: int) -> BaseEstimator:
    """Return a clone in which every `random_state` that was None, at any depth, is the seed."""
    seeds = {
        name: seed
        for name, value in estimator.get_params().items()
        if name.endswith("random_state") and value is None
    }
    return clone(estimator).set_params(**seeds)


def _outputs(fit: MultiLabelClassifier, X: Features) -> FloatMatrix:
    """Return the fit's probabilities, or else its scores, or else its predictions."""
    estimate = fit.estimate(X)
    by_preference = estimate.marginals, estimate.scores, estimate.predicted
    outputs = next(values for values in by_preference if values is not None)
    # A label that was constant in the fold has a huge score, which would swamp the others.
    return outputs.clip(-10, 10)
