"""Linear SVMs, fitted on folds and averaged."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from mlregret.learners.joint.products import product
from mlregret.learners.joint.solver import solve_linear

FOLDS = 5
C = 0.5


class FoldedSVMs:
    def fit(self, X, Y, weights, groups, seed, each: Callable) -> np.ndarray:
        folds = np.random.default_rng(seed).permutation(groups.max() + 1)[groups] % FOLDS
        held_out = np.zeros(Y.shape, np.float32)

        def fit_fold(fold):
            held = folds == fold
            W, biases = solve_linear(
                X, Y, C, sample_weight=weights * ~held, seed=seed, tolerance=0.1
            )
            held_out[held] = product(X[held], W) + biases
            return W, biases

        W, biases = zip(*each(fit_fold, range(FOLDS)), strict=True)
        self.weights, self.biases = sum(W) / FOLDS, sum(biases) / FOLDS
        return held_out

    def outputs(self, X: sparse.csr_array) -> np.ndarray:
        return product(X, self.weights) + self.biases
