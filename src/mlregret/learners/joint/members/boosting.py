"""Gradient-boosted trees for each label, by LightGBM. They find thresholds and rules in tables."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from mlregret.core.arrays import BoolVector, FloatMatrix, IntVector, Matrix
from mlregret.learners.joint.earning import saving_on
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.layers.label_layer import log_likelihoods
from mlregret.learners.joint.members.booster_text import checked_text
from mlregret.learners.joint.training import Training
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored
from mlregret.learners.threads import in_threads

if TYPE_CHECKING:  # a model of text alone should not wait for the import
    import lightgbm

_LEAST_ROWS = 60  # fewer are not boosted
_LEAST_POSITIVES = 10  # a label needs so many rows of each value
_MAX_COLUMNS = 1000  # a wider table is not boosted
_MAX_LABELS = 60  # of further labels, only the other members speak
#: On a table with more columns times labels, a trial decides whether boosting is worth its time.
_SMALL = 400
_TRIAL_PRICE = 0.01  # the share of the log loss that it must save there
_TRIED_LABELS = 4  # in that trial; an even number keeps two cores busy
_TRIED_ROUNDS = 150  # the most trees of one fit in that trial
_MAX_ROUNDS = 400  # the most trees of one fit otherwise
_PATIENCE = 8  # a fit stops after so many trees that do not help its held-out rows
_FOLDS = 3  # fewer than the other members have, for time
_SURE = 4  # the log odds that count as a margin of 1
#: LightGBM's parameters, other than those that depend on the data.
_SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.18,
    "feature_fraction_bynode": 0.5,
    "lambda_l2": 3,
    "path_smooth": 15,
    # A split takes out one category. A group of them overfits, so it is for very many alone.
    "max_cat_to_onehot": 128,
    "min_data_per_group": 10,
    "force_row_wise": True,
    "num_threads": 1,
    "verbose": -1,
}
#: Few rows allow few splits, so groups of categories may then do better. Both ways are tried.
_IN_GROUPS = {"max_cat_to_onehot": 4}


@stored("joint_boosting", "models", "sure")
class Boosting:
    """Boosts trees for each label, on the columns that are not text, without each inner fold."""

    models: list[list[str]]  #: LightGBM's text for each label and fold; none for a skipped label
    sure: float  #: the log odds that count as a margin of 1

    def check_stored(self) -> None:
        """Refuse loaded trees that are not sound, and keep only what was checked."""
        self.models = [list(map(checked_text, texts)) for texts in self.models]

    def suits(self, data: Training) -> bool:
        """Suit a small table, or a larger one on which a trial adds to the members so far."""
        columns = data.rows.numbers.shape[1] if data.rows.scaler.width else 0
        labels = _learnable_labels(data)
        if not 0 < columns <= _MAX_COLUMNS or len(data.Y) < _LEAST_ROWS or not len(labels):
            return False
        if columns * len(labels) <= _SMALL or not data.so_far.margins:
            return True
        return _wins_trial(data, labels)

    def fit_held_out(self, data: Training) -> Evidence:
        """Boost without each fold, and return the margins of the rows that it held out."""
        labels = _learnable_labels(data)
        folds = data.folds_of(_FOLDS)
        ways = [{}, _IN_GROUPS] if data.rows.nominal and not data.is_large else [{}]
        fits = [_boost(data, labels, folds, rounds=_MAX_ROUNDS, **way) for way in ways]
        self.models, odds = max(fits, key=lambda fit: _log_likelihood(fit[1], data))
        self.sure = _SURE
        return Evidence(margins={"boosting": odds / self.sure})

    def evidence(self, rows: Views) -> Evidence:
        """Return the mean margin of the folds' fits; NaN for a label that was skipped."""
        X = _table(rows)
        odds = np.column_stack([_mean_log_odds(fits, X) for fits in self._boosters])
        return Evidence(margins={"boosting": odds / self.sure})

    @cached_property
    def _boosters(self) -> list[list["lightgbm.Booster"]]:
        import lightgbm

        return [[lightgbm.Booster(model_str=text) for text in texts] for texts in self.models]


def _learnable_labels(data: Training) -> IntVector:
    """Return the labels with enough rows of each value, the most evenly split first."""
    rarer_value_rows = np.minimum((data.Y == 1).sum(axis=0), (data.Y == 0).sum(axis=0))
    count = min((rarer_value_rows >= _LEAST_POSITIVES).sum(), _MAX_LABELS)
    return np.argsort(-rarer_value_rows, kind="stable")[:count]


def _wins_trial(data: Training, labels: IntVector) -> bool:
    """Tell whether a short fit of a few labels saves enough of one fold's log loss."""
    evenly_spaced = np.arange(_TRIED_LABELS) * len(labels) // _TRIED_LABELS
    tried = np.unique(labels[evenly_spaced])
    _, odds = _boost(data, tried, folds=data.folds_of(_FOLDS)[:1], rounds=_TRIED_ROUNDS)
    return saving_on(tried, Evidence(margins={"boosting": odds / _SURE}), data) >= _TRIAL_PRICE


def _boost(
    data: Training, labels: IntVector, folds: list[BoolVector], rounds: int, **changes: int
) -> tuple[list[list[str]], FloatMatrix]:
    """Fit these labels without each fold. Return the models, and their held-out log odds."""
    import lightgbm

    X = _table(data.rows)
    settings = _settings(rows=len(data.Y), columns=X.shape[1], seed=data.seed) | changes
    whole = lightgbm.Dataset(X, params=settings, categorical_feature=data.rows.nominal).construct()
    odds = np.full(data.Y.shape, np.nan, np.float32)

    def subset(rows: BoolVector, label: int) -> lightgbm.Dataset:
        part = whole.subset(np.flatnonzero(rows).tolist()).construct()
        part.set_label(data.Y[rows, label])
        part.set_weight(data.weights[rows])
        return part

    def fit_without(task: tuple[int, BoolVector]) -> str | None:
        label, held = task
        known = ~np.isnan(data.Y[:, label])
        training = known & ~held
        validation = known & held
        if not (training.any() and validation.any()):
            return None
        fit = lightgbm.train(
            settings,
            train_set=subset(training, label),
            num_boost_round=rounds,
            valid_sets=[subset(validation, label)],
            callbacks=[lightgbm.early_stopping(_PATIENCE, verbose=False)],
        )
        odds[held, label] = _mean_log_odds([fit], X[held])
        return checked_text(fit.model_to_string())

    tasks = [(label, held) for label in labels for held in folds]
    texts = in_threads("boosting trees", fit_without, tasks)
    models: list[list[str]] = [[] for _ in range(data.Y.shape[1])]
    for (label, _), text in zip(tasks, texts, strict=True):
        if text:
            models[label].append(text)
    return models, odds


def _log_likelihood(odds: FloatMatrix, data: Training) -> float:
    return float(data.weights @ log_likelihoods(np.nan_to_num(odds), data.Y))


def _settings(rows: int, columns: int, seed: int) -> dict[str, Any]:
    """Return LightGBM's parameters for a table of this size."""
    caution = float(np.clip(rows / 1000, 3, 30))  # in forming groups of categories
    return _SETTINGS | {
        "cat_smooth": caution,
        "cat_l2": caution,
        "seed": seed % 2**31,
        "num_leaves": int(np.clip(rows**0.5 / 4, 4, 46)),
        "min_data_in_leaf": min(20, rows // 15),
        # A price on a column's first use keeps useless columns out.
        "cegb_penalty_feature_coupled": [min(15, rows / 100)] * columns,
    }


def _table(rows: Views) -> Matrix:
    """Return the unscaled columns, in a type that LightGBM takes."""
    return sparse.csr_matrix(rows.numbers) if sparse.issparse(rows.numbers) else rows.numbers


def _mean_log_odds(fits: list["lightgbm.Booster"], X: Matrix) -> FloatMatrix:
    if not fits:
        return np.full(X.shape[0], np.nan)
    return np.mean([fit.predict(X, raw_score=True, num_threads=1) for fit in fits], axis=0)
