"""Maximum likelihood rule ensembles (Dembczyński, Kotłowski, Słowiński, ICML 2008)."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted

from mlregret.core.arrays import BoolVector, FloatMatrix, FloatVector, IntVector, Matrix, Seed
from mlregret.core.errors import InputError
from mlregret.core.sparsity import dense
from mlregret.learners.rules.growth import (
    DAMPING,
    Condition,
    SortedColumns,
    grow_rule,
    sort_columns,
)
from mlregret.learners.saving.stored import stored
from mlregret.learners.single_label import BinaryLearner

_MAX_DRAWS = 10  # halves of the rows on which no rule is found, before learning ends


@stored("rule", "conditions", "weight")
class Rule(NamedTuple):
    """A weight that counts for the rows which meet all of some conditions."""

    conditions: list[Condition]  #: none in the default rule, which covers every row
    weight: float  #: what it adds to the log-odds


@stored("mlrules", "_rules")
class MLRules(BinaryLearner):
    """A binary classifier whose log-odds are a sum of weighted rules.

    A missing value (NaN) fails every condition.

    Parameters
    ----------
    n_rules : int
        How many rules follow the default rule. Learning ends sooner if ten draws in a row find
        none.
    shrinkage : float
        The factor on each rule's Newton step.
    criterion : {"newton", "gradient"}
        The score by which conditions are chosen.
    random_state : int, RandomState or None
        Draws the half of the rows on which each rule is grown.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"depth": [1, 2] * 20})
    >>> model = MLRules(n_rules=1, random_state=0).fit(X, [0, 1] * 20)
    >>> print(model.format_rules())
    +0.000  always
    +0.500  if depth >= 1.5
    """

    _rules: list[Rule]  #: the default rule, and then the others in the order they were found

    def __init__(
        self,
        n_rules: int = 50,
        shrinkage: float = 0.5,
        criterion: str = "newton",
        random_state: Seed = None,
    ) -> None:
        self.n_rules = n_rules
        self.shrinkage = shrinkage
        self.criterion = criterion
        self.random_state = random_state

    def _share_between_labels(self, X: Matrix) -> SortedColumns:
        """Sort the columns once, for `fit` to take as `_shared` with each label."""
        return sort_columns(check_array(X, **self._feature_checks()))

    def fit(self, X: Matrix, y: ArrayLike, *, _shared: SortedColumns | None = None) -> Self:
        """Fit the default rule, and then add one rule at a time, as in boosting.

        Parameters
        ----------
        X : array or sparse matrix
            A row of numbers for each item.
        y : array
            The class of each row, one of two.
        """
        if self.criterion not in ("newton", "gradient"):
            raise InputError(f"criterion must be 'newton' or 'gradient', not {self.criterion!r}")
        if self.n_rules < 0 or self.shrinkage <= 0:
            raise InputError("n_rules must not be negative, and shrinkage must be positive")
        X, y = self._training_data(X, y)
        columns = sort_columns(X) if _shared is None else _shared
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31))

        log_odds = np.zeros(len(y))
        gradients, curvatures = _derivatives(y, log_odds)
        default = Rule(conditions=[], weight=self._weight(gradients, curvatures))
        self._rules = [default]
        log_odds += default.weight
        for _ in range(self.n_rules):
            gradients, curvatures = _derivatives(y, log_odds)
            found = self._next_rule(columns, gradients, curvatures, random)
            if found is None:
                break
            rule, covered = found
            self._rules.append(rule)
            log_odds += rule.weight * covered
        return self

    def _next_rule(
        self,
        columns: SortedColumns,
        gradients: FloatVector,
        curvatures: FloatVector,
        random: np.random.Generator,
    ) -> tuple[Rule, BoolVector] | None:
        """Grow a rule for the class that is underrated, and return it with the rows it covers.

        It is grown on half of the rows, and must still favour that class on all of them.
        """
        rows = len(gradients)
        sign = 1.0 if gradients.sum() >= 0 else -1.0
        for _ in range(_MAX_DRAWS):
            conditions, covered = grow_rule(
                columns,
                sample=random.permutation(rows) < rows // 2,
                g=sign * gradients,
                h=curvatures,
                newton=self.criterion == "newton",
            )
            weight = self._weight(gradients[covered], curvatures[covered])
            if conditions and sign * weight > 0:
                return Rule(conditions, weight), covered
        return None

    def _weight(self, gradients: FloatVector, curvatures: FloatVector) -> float:
        """Return the damped and shrunk Newton step for the rows that have these derivatives."""
        return float(self.shrinkage * gradients.sum() / (DAMPING + curvatures.sum()))

    def decision_function(self, X: Matrix) -> FloatVector:
        """Return each row's log-odds of the second class.

        Parameters
        ----------
        X : array or sparse matrix
            A row of numbers for each item.
        """
        X = self._features(X)
        used = sorted({feature for rule in self._rules for feature, _, _ in rule.conditions})
        used_columns = np.ascontiguousarray(dense(X[:, used]).T)
        columns = dict(zip(used, used_columns, strict=True))
        log_odds = np.zeros(X.shape[0])
        for conditions, weight in self._rules:
            covered = np.ones(X.shape[0], dtype=bool)
            for feature, at_least, cut in conditions:
                covered &= columns[feature] >= cut if at_least else columns[feature] <= cut
            log_odds += weight * covered
        return log_odds

    def predict_proba(self, X: Matrix) -> FloatMatrix:
        """Return each class's probability, as rows by the two classes.

        Parameters
        ----------
        X : array or sparse matrix
            A row of numbers for each item.
        """
        log_odds = self.decision_function(X)
        return expit(np.column_stack([-log_odds, log_odds]))

    def format_rules(self, feature_names: Sequence[str] | None = None) -> str:
        """Write one rule per line, with its weight.

        Parameters
        ----------
        feature_names : list of str or None
            By default those of the training DataFrame.
        """
        check_is_fitted(self)
        numbered = [f"x{feature}" for feature in range(self.n_features_in_)]
        names = getattr(self, "feature_names_in_", numbered)
        if feature_names is not None:
            if len(feature_names) != len(names):
                raise InputError(f"{len(feature_names)} names for {len(names)} features")
            names = feature_names
        lines = []
        for conditions, weight in self._rules:
            body = " and ".join(
                f"{names[feature]} {'>=' if at_least else '<='} {cut:g}"
                for feature, at_least, cut in conditions
            )
            lines.append(f"{weight:+.3f}  " + (f"if {body}" if body else "always"))
        return "\n".join(lines)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _derivatives(y: IntVector, log_odds: FloatVector) -> tuple[FloatVector, FloatVector]:
    """Return the slope of each row's log-likelihood in its log-odds, and minus its curvature."""
    p = expit(log_odds)
    return y - p, p * (1 - p) + 1e-5
