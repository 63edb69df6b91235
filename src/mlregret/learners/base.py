"""The bases of the multi-label methods."""

from dataclasses import fields, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import Tags, check_consistent_length, check_random_state, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from mlregret.core.arrays import Features, FloatMatrix, LabelMatrix, Matrix, MatrixLike, Seed
from mlregret.core.distributions.distribution import LabelSetDistribution
from mlregret.core.distributions.estimate import Estimate, marginals_of
from mlregret.core.distributions.label_rules import LabelRules
from mlregret.core.errors import InputError
from mlregret.core.measures import MEASURES, Loss, LossLike, resolve
from mlregret.core.messages import say
from mlregret.data.splitters.mulan_folds import cross_validation
from mlregret.learners.fixed_answers import Answer, FixedAnswers, own_choice
from mlregret.learners.inputs import (
    Groups,
    PerLabel,
    Weights,
    checked_labels,
    checked_weights,
    is_raw,
    label_names,
    take_rows,
    with_label_names,
)
from mlregret.learners.saving.stored import stored

#: The score of a label that was always 1 in training, and minus that of one that was always 0.
_CERTAIN_SCORE = 1e9
_NEEDS_PROBABILITIES = (
    "rules and given labels need probabilities, which this method does not give; use joint"
)
# A model keeps a held-out estimate and its rules, and `core` knows nothing of model files.
_STORED_FIELDS = {field.name for field in fields(Estimate)} - {"rules", "known"}
stored("estimate", *_STORED_FIELDS)(Estimate)
stored("label_rules", "names", "rules")(LabelRules)


def require_probabilities(estimator: BaseEstimator, user: str) -> None:
    """Refuse a learner that gives no probabilities. `user` names the method that needs them."""
    if not hasattr(estimator, "predict_proba"):
        raise InputError(
            f"{user} needs probabilities, and {type(estimator).__name__} has no predict_proba; "
            "choose another learner, or wrap it in sklearn.calibration.CalibratedClassifierCV"
        )


@stored(
    "method",
    "classes_",
    "n_features_in_",
    "feature_names_in_",
    "label_names_",
    "held_out_",
    "rules_",
)
class MultiLabelClassifier(ClassifierMixin, BaseEstimator):
    """A method, which fits once, gives an `Estimate` for new rows, and decodes it for any loss.

    A subclass has `loss`, `validate` and `random_state` among its parameters, and defines `_fit`
    and `_estimate`. They get X as an array or CSR matrix. One that wraps a learner calls it
    `estimator`, and gets DataFrames and raw text as they are.
    """

    loss: LossLike  #: for which `predict` decodes by default
    validate: bool  #: whether to keep held-out rows even if that loss needs none
    random_state: Seed
    classes_: np.ndarray  #: for scikit-learn, with an entry for each label
    held_out_: Estimate | None  #: for training rows that a fit did not see, with their truth
    label_names_: list[str] | None  #: if the training labels had named columns
    rules_: LabelRules | None = None  #: set by `obey`
    search: str = "all"  #: for methods that have no such parameter
    _takes_unknown_labels = False  #: as NaN in Y
    #: The losses under which the method predicts as it was defined to. It decodes all others.
    _fixed_answers: FixedAnswers = {}
    #: While a MethodPipeline fits this: its earlier steps, and their input.
    _unprocessed: tuple[BaseEstimator, Features] | None = None

    def _fit(self, X: Features, Y: LabelMatrix, sample_weight: Weights, groups: Groups) -> None:
        """Learn from rows that have been checked."""
        raise NotImplementedError

    def _estimate(self, X: Features) -> Estimate:
        """Return what the fit says about checked rows, without held-out rows or rules."""
        raise NotImplementedError

    def _has_probabilities(self) -> bool:
        return hasattr(self.estimator, "predict_proba") if hasattr(self, "estimator") else True

    def _fixed_answer(self, loss: Loss) -> Answer | None:
        """Return how the method's definition says to predict for this loss, if it does."""
        # A loss of the user's own may have a built-in one's name.
        is_named = loss.name in self._fixed_answers and MEASURES.get(loss.name) is loss
        return self._fixed_answers.get(loss.name if is_named else loss.takes)

    def _choose(self, X: Features) -> LabelMatrix:
        """Return the estimate's `predicted`. A subclass may find it at less cost."""
        return np.asarray(self._estimate(X).predicted)

    def _requires_held_out(self) -> bool:
        """Say whether the method cannot predict at all without held-out rows."""
        return False

    def fit(
        self, X: Features, y: MatrixLike, sample_weight: Weights = None, groups: Groups = None
    ) -> Self:
        """Fit on a 0/1 matrix y.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame
            A row of features for each item.
        y : array or DataFrame of shape (rows, labels)
            0 and 1. `JointModel` and `BinaryRelevance` also take NaN, for an unknown label.
        sample_weight : array or None
            How much each row counts. It is refused if the learner takes no weights.
        groups : array or None
            Rows with equal values stay together when the fit splits its rows.
        """
        wants_held_out = (
            resolve(self.loss).needs_held_out or self.validate or self._requires_held_out()
        )
        X, Y = self._training_data(X, y)
        check_consistent_length(Y, sample_weight, groups)
        weights = checked_weights(sample_weight)
        groups = None if groups is None else np.asarray(groups)
        self._fit(X, Y, weights, groups)
        if wants_held_out and self.held_out_ is None and self._has_probabilities():
            try:
                self.held_out_ = self._held_out(X, Y, weights, groups)
            except ValueError as error:
                cause = f"the fit on two thirds of the training rows failed ({error})"
                if self._requires_held_out():
                    raise InputError(f"cannot search for alpha: {cause}") from error
                say(f"{type(self).__name__} tunes no thresholds: {cause}")
        return self

    def obey(self, rules: LabelRules) -> Self:
        """Condition this fit's estimates on the rules, besides any that it has already."""
        check_is_fitted(self)
        if len(rules.names) != len(self.classes_):
            raise InputError(
                f"the rules are for {len(rules.names)} labels, not {len(self.classes_)}"
            )
        if not rules:
            return self
        if not self._has_probabilities():
            raise InputError(_NEEDS_PROBABILITIES)
        self.rules_ = self.rules_.joined(rules) if self.rules_ else rules
        return self

    def estimate(self, X: Features) -> Estimate:
        """Return all that `decode` needs to predict these rows for any loss."""
        return self._completed(self._estimate(self._features(X)))

    def decode(self, estimate: Estimate, loss: LossLike) -> FloatMatrix:
        """Turn an estimate into this method's prediction for `loss`. This needs no fit."""
        loss = resolve(loss)
        fixed_answer = self._fixed_answer(loss)
        # A method's definition knows nothing of rules or given labels.
        if fixed_answer and not estimate.is_conditioned:
            return fixed_answer(estimate)
        return loss.decode(self.as_read(estimate, loss), self.search)

    def marginals_of(self, estimate: Estimate) -> FloatMatrix | None:
        """Return each label's probability, if the estimate has any. This needs no fit."""
        return marginals_of(self.as_read(estimate, resolve(self.loss)))

    def as_read(self, estimate: Estimate, loss: Loss) -> Estimate:
        """Return `adjusted_for`, conditioned on the estimate's rules and known labels."""
        if not estimate.is_conditioned:
            return self.adjusted_for(estimate, loss)
        adjusted = self.adjusted_for(replace(estimate, rules=None, known=None), loss)
        if not adjusted.has_probabilities:
            raise InputError(_NEEDS_PROBABILITIES)
        return replace(adjusted, rules=estimate.rules, known=estimate.known)

    def adjusted_for(self, estimate: Estimate, loss: Loss) -> Estimate:
        """Return the estimate as this method reads it. Methods that share a fit differ here."""
        return estimate

    def predict(self, X: Features, loss: LossLike | None = None) -> PerLabel:
        """Return the prediction for `loss`, by default for the estimator's own loss.

        It is a DataFrame if the training labels were one with named columns.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame
            A row of features for each item.
        loss : name, Loss, function or None
            What the prediction should minimise. Another loss needs no new fit.
        """
        loss = resolve(self.loss if loss is None else loss)
        if self._fixed_answer(loss) is own_choice and not self.rules_:
            prediction = self._choose(self._features(X)).astype(int)
        else:
            prediction = self.decode(self._predictive(X), loss)
        return with_label_names(prediction, self.label_names_, X)

    @available_if(lambda self: self._has_probabilities())
    def predict_proba(self, X: Features) -> PerLabel:
        """Return each label's probability of being 1, as rows by labels.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame
            A row of features for each item.
        """
        return with_label_names(self.marginals_of(self._predictive(X)), self.label_names_, X)

    @available_if(lambda self: self._has_probabilities())
    def predict_distribution(
        self, X: Features, loss: LossLike | None = None
    ) -> LabelSetDistribution:
        """Return each row's distribution over label sets.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame
            A row of features for each item.
        loss : name, Loss, function or None
            It matters only to `LPPlus(alpha="search")`, which has an alpha for each loss.
        """
        loss = resolve(self.loss if loss is None else loss)
        return LabelSetDistribution.of(self.as_read(self._predictive(X), loss))

    def _predictive(self, X: Features) -> Estimate:
        """Return the estimate, from which a subclass may leave out its own choice to save time."""
        return self.estimate(X)

    def _completed(self, estimate: Estimate) -> Estimate:
        """Return the estimate with this fit's held-out rows and rules."""
        return replace(estimate, held_out=self.held_out_, rules=self.rules_)

    def _seed(self) -> int:
        if isinstance(self.random_state, Integral):
            return int(self.random_state)
        return int(check_random_state(self.random_state).randint(2**31))

    def _held_out(self, X: Features, Y: LabelMatrix, weights: Weights, groups: Groups) -> Estimate:
        """Fit a copy on two thirds of the rows, and return its estimate for the others."""
        thirds = cross_validation(len(Y), 3, self._seed(), groups)
        kept, held = thirds[0]
        if not len(kept):
            raise InputError("too few training rows or groups to hold some out")
        inner = type(self)(**self.get_params(deep=False))
        preprocessing = None
        if self._unprocessed:  # the earlier steps must not see the held-out rows either
            preprocessing, X = self._unprocessed
        X_kept = take_rows(X, kept)
        X_held = take_rows(X, held)
        if preprocessing is not None:
            preprocessing = clone(preprocessing)
            X_kept = preprocessing.fit_transform(X_kept, Y[kept])
            X_held = preprocessing.transform(X_held)
        X_kept, Y_kept = inner._training_data(X_kept, Y[kept])
        inner._fit(X_kept, Y_kept, take_rows(weights, kept), take_rows(groups, kept))
        return replace(inner.estimate(X_held), truth=Y[held])

    def _training_data(self, X: Features, y: MatrixLike) -> tuple[Matrix, LabelMatrix]:
        """Check and convert the training rows, and forget what an earlier fit left."""
        if y is None:
            raise InputError("fit requires y to be passed, but the target y is None")
        X = self._features(X, reset=True)
        Y = checked_labels(y)
        check_consistent_length(X, Y)
        if Y.dtype.kind == "f" and not self._takes_unknown_labels:
            raise InputError(
                f"{type(self).__name__} needs rows whose labels are all known, but Y has NaN; "
                "use joint or a method that fits each label alone"
            )
        self.label_names_ = label_names(y)
        self.held_out_ = None
        self.__dict__.pop("rules_", None)  # they were for the labels of the last fit
        # As in OneVsRestClassifier, the labels are the classes. But scorers take two classes for
        # a binary problem, so there each label lists its own, as in MultiOutputClassifier.
        labels = Y.shape[1]
        self.classes_ = np.arange(labels) if labels > 2 else np.tile([0, 1], (labels, 1))
        return X, Y

    def _features(self, X: Features, reset: bool = False) -> Matrix:
        """Check and convert X. With `reset`, record its columns instead of comparing them."""
        if not reset:
            check_is_fitted(self)
        checks: dict[str, Any] = {"accept_sparse": "csr"}
        if hasattr(self, "estimator"):
            # The learner judges the values, and sees a DataFrame's names and types.
            as_it_is = hasattr(X, "columns") or is_raw(X)
            checks |= {"skip_check_array": as_it_is, "dtype": None, "ensure_all_finite": False}
        elif get_tags(self).input_tags.allow_nan:
            checks["ensure_all_finite"] = "allow-nan"
        return validate_data(self, X, reset=reset, **checks)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        learner: Any = getattr(self, "estimator", None)
        tags.input_tags.sparse = learner is None
        if hasattr(learner, "__sklearn_tags__"):
            inputs = get_tags(learner).input_tags
            tags.input_tags.sparse = inputs.sparse
            tags.input_tags.allow_nan = inputs.allow_nan
        tags.target_tags.single_output = False
        tags.target_tags.multi_output = True
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        return tags


@stored("learner_wrapper", "certain_score_")
class LearnerWrapper(MultiLabelClassifier):
    """A method that hands its problems to a learner."""

    estimator: BaseEstimator  #: the learner
    certain_score_: float  #: `_CERTAIN_SCORE`, as it was when the model was fitted
    _needs_probabilities = False  #: of its learner

    def __init__(
        self,
        estimator: BaseEstimator,
        loss: LossLike = "hamming",
        validate: bool = False,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.loss = loss
        self.validate = validate
        self.random_state = random_state

    def _training_data(self, X: Features, y: MatrixLike) -> tuple[Matrix, LabelMatrix]:
        if self._needs_probabilities:
            require_probabilities(self.estimator, type(self).__name__)
        checked = super()._training_data(X, y)
        self.certain_score_ = _CERTAIN_SCORE
        return checked
