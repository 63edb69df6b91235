"""The three problems of section 4.2, whose distributions are known."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlregret.core.arrays import FloatMatrix, FloatVector, IntVector, LabelMatrix
from mlregret.core.label_matrix import all_label_sets
from mlregret.core.seeds import derive_seed
from mlregret.data.dataset import Dataset


@dataclass(frozen=True)
class Problem:
    """A known distribution of features and labels, from which data can be drawn."""

    name: str
    features: int  #: how many there are
    labels: int  #: how many there are
    half_width: float  #: features are uniform on [-half_width, half_width]
    #: Each label's probability of being 1, given X and one label set's earlier labels.
    conditionals: Callable[[FloatMatrix, IntVector], list[FloatVector]]

    @property
    def label_sets(self) -> LabelMatrix:
        """Return every possible label set, one in each row."""
        return all_label_sets(self.labels)

    def probabilities(self, X: FloatMatrix) -> FloatMatrix:
        """Return the true probabilities, as a matrix of instances by `label_sets`."""
        columns = []
        for y in self.label_sets:
            factors = zip(self.conditionals(X, y), y, strict=True)
            columns.append(np.prod([p if present else 1 - p for p, present in factors], axis=0))
        return np.column_stack(columns)

    def sample(self, instances: int, *seed_names: str | int) -> Dataset:
        """Draw a data set. The same `seed_names` always give the same one."""
        random = np.random.default_rng(derive_seed(self.name, *seed_names))
        # Rounded, so that the written file holds the very same numbers.
        X = random.uniform(-self.half_width, self.half_width, (instances, self.features)).round(8)
        bounds = self.probabilities(X).cumsum(axis=1)[:, :-1]
        drawn = (random.random((instances, 1)) >= bounds).sum(axis=1)
        return self.dataset(X, self.label_sets[drawn])

    def dataset(self, X: FloatMatrix, Y: LabelMatrix) -> Dataset:
        """Return these rows as a data set, with the names x1, x2, … and y1, y2, …"""
        label_names = [f"y{i + 1}" for i in range(self.labels)]
        feature_names = [f"x{i + 1}" for i in range(self.features)]
        return Dataset(X, Y.astype(int), label_names, feature_names)

    def lattice(self, order: int) -> FloatMatrix:
        """Return Fibonacci(order) points, the mean over which integrates over the features.

        No two share a coordinate, so a boundary along an axis is resolved far more finely than
        by a square grid.
        """
        step = 1
        count = 1
        for _ in range(order - 2):
            step, count = count, step + count  # the next two Fibonacci numbers
        cells = np.arange(count)[:, None] * np.array([1, step]) % count
        # Off the cell's centre, which for one cell would be the very boundary of XOR.
        unit = (cells[:, : self.features] + 0.499999) / count
        return (2 * unit - 1) * self.half_width


def _logistic(log_odds: FloatVector) -> FloatVector:
    return 1 / (1 + np.exp(-log_odds))


def _independent(X: FloatMatrix, y: IntVector) -> list[FloatVector]:
    x1, x2 = X.T
    return [_logistic(x1 + x2), _logistic(-x1 + x2), _logistic(x1 - x2)]


def _dependent(X: FloatMatrix, y: IntVector) -> list[FloatVector]:
    x = X[:, 0]
    return [_logistic(x), _logistic(-x - 2 * y[0] + 1), _logistic(x + 12 * y[0] - 2 * y[1] - 11)]


def _xor(X: FloatMatrix, y: IntVector) -> list[FloatVector]:
    x1, x2 = X.T
    return [(x1 < 0).astype(float), ((x1 > 0) ^ (x2 > 0)).astype(float)]


PROBLEMS = {
    "independent": Problem(
        "independent", features=2, labels=3, half_width=0.5, conditionals=_independent
    ),
    "dependent": Problem(
        "dependent", features=1, labels=3, half_width=0.5, conditionals=_dependent
    ),
    "xor": Problem("xor", features=2, labels=2, half_width=1.0, conditionals=_xor),
}
