"""Gradient-boosted trees for each label, by LightGBM. They find thresholds and rules in tables."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from mlregret.core.arrays import BoolVector, FloatMatrix, IntVector, Matrix
from mlregret.learners.joint.evidence import Evidence, ranking_error
from mlregret.learners.joint.training import Training
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored
from mlregret.learners.threads import in_threads

if TYPE_CHECKING:  # a model of text alone should not wait for the import
    import lightgbm

_LEAST_ROWS = 60
_LEAST_POSITIVES = 10
_MAX_COLUMNS = 1000
_MAX_LABELS = 60
#: On a table with more columns times labels, a trial decides whether boosting is worth its time.
_SMALL = 400
_TRIED_LABELS = 4
_TRIED_ROUNDS = 150  # an even number of labels keeps two cores busy
_MAX_ROUNDS = 400
_PATIENCE = 10
_FOLDS = 3
_SURE = 4  # the log odds that count as a margin of 1
_SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.15,
    "feature_fraction_bynode": 0.5,
    "lambda_l2": 3,
    "min_gain_to_split": 1,
    "path_smooth": 15,
    "max_cat_threshold": 128,
    "min_data_per_group": 10,
    "cat_l2": 3,
    "cat_smooth": 3,
    "force_row_wise": True,
    "num_threads": 1,
    "verbose": -1,
}


@stored("joint_boosting", "models", "sure")
class Boosting:
    """The mean of one fit per fold. `models` has LightGBM's text for each label and fold."""

    def suits(self, data: Training) -> bool:
        columns = data.rows.numbers.shape[1] if data.rows.scaler.width else 0
        labels = _learnable_labels(data)
        if not (0 < columns <= _MAX_COLUMNS and len(data.Y) >= _LEAST_ROWS and len(labels)):
            return False
        if columns * len(labels) <= _SMALL or not data.so_far.margins:
            return True
        tried = np.unique(labels[np.arange(_TRIED_LABELS) * len(labels) // _TRIED_LABELS])
        odds = _boost(data, tried, data.folds_of(_FOLDS)[:1], _TRIED_ROUNDS)[1]
        others = np.where(np.isnan(odds), np.nan, data.so_far.mean_share())
        return ranking_error(odds, data.Y) < ranking_error(others, data.Y)

    def fit_held_out(self, data: Training) -> Evidence:
        labels = _learnable_labels(data)
        folds = data.folds_of(_FOLDS)
        self.models, odds = _boost(data, labels, folds, _MAX_ROUNDS)
        self.sure = _SURE
        return Evidence(margins={"boosting": odds / self.sure})

    def evidence(self, rows: Views) -> Evidence:
        X = _table(rows)
        odds = np.column_stack([_mean_log_odds(fits, X) for fits in self._boosters])
        return Evidence(margins={"boosting": odds / self.sure})

    @cached_property
    def _boosters(self) -> list[list["lightgbm.Booster"]]:
        import lightgbm

        return [[lightgbm.Booster(model_str=text) for text in texts] for texts in self.models]


def _learnable_labels(data: Training) -> IntVector:
    """Return the labels with enough rows of each value, the most evenly split first."""
    rarer = np.minimum((data.Y == 1).sum(axis=0), (data.Y == 0).sum(axis=0))
    return np.argsort(-rarer, kind="stable")[: min((rarer >= _LEAST_POSITIVES).sum(), _MAX_LABELS)]


def _boost(
    data: Training, labels: IntVector, folds: list[BoolVector], rounds: int
) -> tuple[list[list[str]], FloatMatrix]:
    """Fit these labels without each fold. Return the models, and their held-out log odds."""
    import lightgbm

    X = _table(data.rows)
    rows = len(data.Y)
    settings = _SETTINGS | {
        "seed": data.seed % 2**31,
        "num_leaves": int(np.clip(rows**0.5 / 6, 4, 31)),
        "min_data_in_leaf": min(20, rows // 15),
        # A price on a column's first use keeps useless columns out.
        "cegb_penalty_feature_coupled": [min(15, rows / 100)] * X.shape[1],
    }
    whole = lightgbm.Dataset(X, params=settings, categorical_feature=data.rows.nominal).construct()
    odds = np.full(data.Y.shape, np.nan, np.float32)

    def fit_without(task: tuple[int, BoolVector]) -> str:
        label, held = task
        known = ~np.isnan(data.Y[:, label])
        if not ((known & held).any() and (known & ~held).any()):
            return ""
        kept, left_out = (
            whole.subset(np.flatnonzero(part).tolist())
            .construct()
            .set_label(data.Y[part, label])
            .set_weight(data.weights[part])
            for part in (known & ~held, known & held)
        )
        stopping = lightgbm.early_stopping(_PATIENCE, verbose=False)
        fit = lightgbm.train(settings, kept, rounds, [left_out], callbacks=[stopping])
        odds[held, label] = _mean_log_odds([fit], X[held])
        return fit.model_to_string()

    models: list[list[str]] = [[] for _ in data.Y.T]
    tasks = [(label, held) for label in labels for held in folds]
    for (label, _), text in zip(
        tasks, in_threads("boosting trees", fit_without, tasks), strict=True
    ):
        models[label] += [text] if text else []
    return models, odds


def _table(rows: Views) -> Matrix:
    return sparse.csr_matrix(rows.numbers) if sparse.issparse(rows.numbers) else rows.numbers


def _mean_log_odds(fits: list["lightgbm.Booster"], X: Matrix) -> FloatMatrix:
    if not fits:
        return np.full(X.shape[0], np.nan)
    return np.mean([fit.predict(X, raw_score=True, num_threads=1) for fit in fits], axis=0)
