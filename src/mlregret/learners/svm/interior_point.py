"""The binary SVM on many rows and few features, by Mehrotra's predictor-corrector method.

A step solves one system of the size of the features, and the number of steps hardly depends on
the rows or on how the features are scaled. It replaces libsvm for speed
(benchmarks/README.md).
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from mlregret.core.arrays import FloatMatrix, FloatVector
from mlregret.core.messages import progress

_GAP = 1e-7  # between the primal and dual objectives, relative, at which the solver stops
_MAX_STEPS = 200  # after which it gives up
_BLOCK_ROWS = 2048  # rows that are added to the system at once
_TO_BOUNDARY = 0.995  # a step goes at most this share of the way to where a variable would be 0


def interior_point(
    X: FloatMatrix, signs: FloatVector, costs: FloatVector
) -> tuple[FloatVector, float, bool]:
    """Return the weights, the intercept, and whether they converged. `costs` is each row's C."""
    Z = np.column_stack([X, np.ones(len(signs))])
    penalty = np.append(np.ones(X.shape[1]), 0)  # none on the intercept
    weights = np.zeros(Z.shape[1])
    duals = np.tile(costs / 2, (2, 1))  # each row's alpha, and C - alpha
    slacks = np.full((2, len(signs)), 2.0)  # each row's margin beyond 1, and its hinge loss
    infeasible = 1.0  # the share that is left of the starting point's errors
    for _ in range(_MAX_STEPS):
        products = duals * slacks
        objective = penalty @ weights**2 / 2 + costs @ slacks[1]
        distance = max(products.sum() / objective, infeasible)
        if distance <= _GAP:
            break
        progress("Fitting an SVM", max(-np.log(distance), 0), -np.log(_GAP))
        system = _NewtonSystem(Z, signs, penalty, weights=weights, duals=duals, slacks=slacks)

        # The predictor aims at a gap of 0. The further it gets, the lower the corrector aims.
        predictor = system.step(-products)
        predicted_duals = duals + predictor.length * predictor.duals
        predicted_slacks = slacks + predictor.length * predictor.slacks
        gap_left = (predicted_duals * predicted_slacks).sum() / products.sum()
        # Rows of little weight have as little share in the gap.
        target = gap_left**3 * products.mean() * costs / costs.mean()
        step = system.step(target - products - predictor.duals * predictor.slacks)

        weights += step.length * step.weights
        duals += step.length * step.duals
        slacks += step.length * step.slacks
        infeasible *= 1 - step.length
    return weights[:-1], weights[-1], distance <= _GAP


class _Step(NamedTuple):
    """A change of all the variables, and how much of it can be taken."""

    weights: FloatVector
    duals: FloatMatrix
    slacks: FloatMatrix
    length: float  #: at most 1; it keeps the duals and slacks positive


class _NewtonSystem:
    """The optimality conditions, linearised at one point and factorised once for two steps."""

    Z: FloatMatrix  #: rows by features, and a column of ones
    signs: FloatVector  #: each row's class, as 1 or -1
    duals: FloatMatrix  #: 2 by rows, at that point
    slacks: FloatMatrix  #: likewise
    weight_error: FloatVector  #: how far the weights are from those that the duals imply
    margin_error: FloatVector  #: how far each row's margin is from what its slacks imply
    curvature: FloatVector  #: each row's weight in the system
    factor: tuple[FloatMatrix, bool]  #: Cholesky's, of the system

    def __init__(
        self,
        Z: FloatMatrix,
        signs: FloatVector,
        penalty: FloatVector,
        weights: FloatVector,
        duals: FloatMatrix,
        slacks: FloatMatrix,
    ) -> None:
        self.Z = Z
        self.signs = signs
        self.duals = duals
        self.slacks = slacks
        self.weight_error = penalty * weights - (signs * duals[0]) @ Z
        self.margin_error = signs * (Z @ weights) + slacks[1] - slacks[0] - 1
        self.curvature = 1 / (slacks / duals).sum(axis=0)
        matrix = np.diag(penalty)
        for start in range(0, len(signs), _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            scaled = Z[rows] * np.sqrt(self.curvature[rows, None])
            matrix += scaled.T @ scaled
        # Keeps the matrix definite where large columns repeat each other.
        matrix[np.diag_indices_from(matrix)] *= 1 + 1e-12
        self.factor = linalg.cho_factor(matrix)

    def step(self, change: FloatMatrix) -> _Step:
        """Return Newton's step towards this `change` of duals * slacks."""
        relative = change / self.duals
        pull = self.signs * (relative[0] - relative[1] - self.margin_error)
        right = (self.curvature * pull) @ self.Z - self.weight_error
        d_weights = linalg.cho_solve(self.factor, right)
        d_alpha = self.signs * self.curvature * (pull - self.Z @ d_weights)
        d_duals = np.array([d_alpha, -d_alpha])
        d_slacks = relative - self.slacks * d_duals / self.duals
        fastest_fall = -min((d_duals / self.duals).min(), (d_slacks / self.slacks).min())
        length = _TO_BOUNDARY / max(fastest_fall, _TO_BOUNDARY)
        return _Step(weights=d_weights, duals=d_duals, slacks=d_slacks, length=length)
