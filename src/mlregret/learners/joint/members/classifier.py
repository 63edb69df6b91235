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
    """The mean of one fit per fold. A single-label classifier is fitted once for each label."""

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    def suits(self, data: Training) -> bool:
        return True

    def fit_held_out(self, data: Training) -> Evidence:
        tags = get_tags(self.estimator)
        scaler = data.rows.scaler
        self.takes_raw = isinstance(self.estimator, Pipeline) or scaler.saw_plain_numbers()
        self.takes_sparse = tags.input_tags.sparse
        seeds = [key for key, value in self.estimator.get_params().items() if value is None]
        seeds = [key for key in seeds if key.endswith("random_state")]
        seeded = clone(self.estimator).set_params(**dict.fromkeys(seeds, data.seed))
        takes_matrix = tags.classifier_tags.multi_label and not np.isnan(data.Y).any()
        takes_matrix |= not tags.target_tags.single_output
        X = self._features(data.rows)
        weights = data.weights if np.ptp(data.weights) else None

        def fit_without(held: BoolVector) -> MultiLabelClassifier:
            kept = np.flatnonzero(~held)
            method = AnyEstimator if takes_matrix else BinaryRelevance
            return method(seeded).fit(take_rows(X, kept), data.Y[kept], take_rows(weights, kept))

        self.fits = list(in_threads(f"fitting {type(seeded).__name__}", fit_without, data.folds))
        self.has_margins = self.fits[0].estimate(take_rows(X, np.arange(1))).scores is not None
        outputs = np.empty(data.Y.shape, np.float32)
        for held, fit in zip(data.folds, self.fits, strict=True):
            outputs[held] = _outputs(fit, take_rows(X, np.flatnonzero(held)))
        return self._named(outputs)

    def evidence(self, rows: Views) -> Evidence:
        X = self._features(rows)
        return self._named(np.mean([_outputs(fit, X) for fit in self.fits], axis=0))

    def _features(self, rows: Views) -> Features:
        X = rows.raw if self.takes_raw else rows.scaled
        if isinstance(X, pd.DataFrame):
            return rows.texts if rows.texts and list(X.columns) == [0] else X
        return X if self.takes_sparse else dense(X)

    def _named(self, outputs: FloatMatrix) -> Evidence:
        named = {type(self.estimator).__name__: outputs}
        return Evidence(margins=named) if self.has_margins else Evidence(shares=named)


def _outputs(fit: MultiLabelClassifier, X: Features) -> FloatMatrix:
    """Return the fit's probabilities, or else its scores, or else its predictions."""
    estimate = fit.estimate(X)
    known = estimate.marginals, estimate.scores, estimate.predicted
    # A label that was constant in the fold has a huge score, which would swamp the others.
    return next(values for values in known if values is not None).clip(-10, 10)
