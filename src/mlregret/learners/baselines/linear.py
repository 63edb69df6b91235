"""Binary relevance with a linear solver that fits all labels at once."""

from numbers import Real

import numpy as np

from mlregret.core.array_checks import check_shape
from mlregret.core.arrays import (
    Categories,
    Features,
    FloatMatrix,
    FloatVector,
    IntVector,
    LabelMatrix,
    MatrixLike,
    Seed,
)
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.errors import InputError
from mlregret.learners.fixed_answers import own_choice
from mlregret.learners.inputs import with_label_names
from mlregret.learners.joint.products import product
from mlregret.learners.joint.raw_features import RawFeatureClassifier
from mlregret.learners.joint.scaling import Scaler
from mlregret.learners.joint.solver import solve_linear
from mlregret.learners.saving.stored import stored
from mlregret.losses import LossLike


@stored("linear_relevance", "scaler_", "weights_", "biases_")
class LinearRelevance(RawFeatureClassifier):
    """One linear SVM per label, with the squared hinge loss. It gives scores, not probabilities.

    It takes the features that `JointModel` takes, and scales them in the same way.

    Parameters
    ----------
    C : float
        The weight of the loss against the penalty.
    categories, loss, random_state, validate : as in `JointModel`

    Examples
    --------
    >>> X, Y = [[0], [1], [3], [4]], [[0, 1], [0, 1], [1, 1], [1, 1]]
    >>> LinearRelevance().fit(X, Y).predict([[0], [5]]).tolist()
    [[0, 1], [1, 1]]
    """

    scaler_: Scaler  #: turns X into the columns that are weighed
    weights_: FloatMatrix  #: those columns by labels
    biases_: FloatVector  #: one for each label

    _fixed_answers = {"labels": own_choice}

    def __init__(
        self,
        C: float = 1.0,
        categories: Categories | None = None,
        loss: LossLike = "hamming",
        random_state: Seed = 0,
        validate: bool = False,
    ) -> None:
        self.C = C
        self.categories = categories
        self.loss = loss
        self.random_state = random_state
        self.validate = validate

    def _fit(
        self,
        X: Features,
        Y: LabelMatrix,
        sample_weight: FloatVector | None,
        groups: IntVector | None,
    ) -> None:
        if not (isinstance(self.C, Real) and 0 < self.C < np.inf):
            raise InputError(f"C must be a positive number, not {self.C!r}")
        self.scaler_ = Scaler()
        X = self.scaler_.fit_transform(X, self.categories)
        weights, biases = solve_linear(X, Y, self.C, sample_weight=sample_weight, seed=self._seed())
        has_zero = (Y == 0).any(axis=0)
        has_one = (Y == 1).any(axis=0)
        is_constant = ~(has_zero & has_one)
        weights[:, is_constant] = 0
        biases[is_constant] = np.where(has_one[is_constant], 1, -1)
        self.weights_ = weights
        self.biases_ = biases

    def check_stored(self) -> None:
        """Refuse loaded arrays that do not fit together."""
        columns = self.scaler_.columns_made_of(self.n_features_in_)
        check_shape(self.weights_, columns, len(self.biases_))

    def _estimate(self, X: Features) -> Estimate:
        scores = product(self.scaler_.transform(X), self.weights_) + self.biases_
        return Estimate(predicted=(scores > 0).astype(np.int8), scores=scores)

    def _has_probabilities(self) -> bool:
        return False

    def decision_function(self, X: Features) -> MatrixLike:
        """Return each label's score, which is positive where the label is predicted."""
        return with_label_names(self.estimate(X).scores, self.label_names_, X)
