"""The binary SVM on many rows and few features, by Mehrotra's predictor-corrector method.

A step solves one system of the size of the features, and the number of steps hardly depends on
the rows or on how the features are scaled. It replaces libsvm for speed (docs/performance.md).
"""

import numpy as np
from scipy import linalg

from mlregret.core.arrays import FloatMatrix, FloatVector
from mlregret.core.messages import progress

_GAP = 1e-7
_MAX_STEPS = 200
_BLOCK_ROWS = 2048


def interior_point(
    X: FloatMatrix, signs: FloatVector, costs: FloatVector
) -> tuple[FloatVector, float, bool]:
    """Return the weights, the intercept, and whether they converged. `costs` is each row's C."""
    Z = np.column_stack([X, np.ones(len(signs))])
    penalty = np.append(np.ones(X.shape[1]), 0)
    weights = np.zeros(Z.shape[1])
    # Row 0: alpha, and the margin beyond 1. Row 1: C - alpha, and the hinge loss.
    duals = np.tile(costs / 2, (2, 1))
    slacks = np.full((2, len(signs)), 2.0)
    infeasible = 1.0
    for _ in range(_MAX_STEPS):
        products = duals * slacks
        objective = penalty @ weights**2 / 2 + costs @ slacks[1]
        distance = max(products.sum() / objective, infeasible)
        if distance <= _GAP:
            break
        progress("Fitting an SVM", max(-np.log(distance), 0), -np.log(_GAP))
        system = _NewtonSystem(Z, signs, penalty, weights, duals, slacks)
        _, d_duals, d_slacks, length = system.step(-products)
        predicted = ((duals + length * d_duals) * (slacks + length * d_slacks)).sum()
        # Rows of little weight have as little share in the gap.
        target = (predicted / products.sum()) ** 3 * products.mean() * costs / costs.mean()
        d_weights, d_duals, d_slacks, length = system.step(target - products - d_duals * d_slacks)
        weights += length * d_weights
        duals += length * d_duals
        slacks += length * d_slacks
        infeasible *= 1 - length
    return weights[:-1], weights[-1], distance <= _GAP


class _NewtonSystem:
    """The optimality conditions, linearised at one point and factorised once for two steps."""

    def __init__(
        self,
        Z: FloatMatrix,  # rows by features, and a column of ones
        signs: FloatVector,
        penalty: FloatVector,
        weights: FloatVector,
        duals: FloatMatrix,  # 2 by rows
        slacks: FloatMatrix,  # 2 by rows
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

    def step(self, change: FloatMatrix) -> tuple[FloatVector, FloatMatrix, FloatMatrix, float]:
        """Return a step towards a `change` of duals * slacks, and a length that keeps both > 0."""
        relative = change / self.duals
        pull = self.signs * (relative[0] - relative[1] - self.margin_error)
        right = (self.curvature * pull) @ self.Z - self.weight_error
        d_weights = linalg.cho_solve(self.factor, right)
        d_alpha = self.signs * self.curvature * (pull - self.Z @ d_weights)
        d_duals = np.array([d_alpha, -d_alpha])
        d_slacks = relative - self.slacks * d_duals / self.duals
        fastest_fall = -min((d_duals / self.duals).min(), (d_slacks / self.slacks).min())
        return d_weights, d_duals, d_slacks, 0.995 / max(fastest_fall, 0.995)
