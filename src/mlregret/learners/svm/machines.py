"""The outputs of all one-vs-one machines, from one row of inner products.

The machine for classes i and j outputs pull[i, j] - pull[j, i] + intercept[i, j], where pull[i, j]
sums class i's support vectors. This replaces SVC's own outputs for speed: the paper's SVM columns
run 5 times as fast as on SVC alone (docs/explanation/performance.md).
It also keeps pickles out of models.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numba import njit

from mlregret.core.array_checks import check_indices, check_shape
from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, IntVector, Matrix
from mlregret.core.messages import progress
from mlregret.core.sparsity import dense
from mlregret.learners.saving.stored import stored
from mlregret.learners.svm.linear import inner_products, solve

_BLOCK_CELLS = 2**19  # inner products or outputs that are held at once


@stored("pair_machines", "vectors", "vector_rows", "vector_classes", "weights", "intercepts")
@dataclass(frozen=True)
class PairMachines:
    """A linear SVM for each pair of classes, on vectors that the pairs share."""

    vectors: Matrix  #: the support vectors, or each class's copy of the unit vectors
    vector_rows: IntVector | None  #: their rows in the training data, if they are such rows
    vector_classes: IntVector  #: the class of each vector
    weights: FloatMatrix  #: [s, j]: vector s in the machine of its class against class j
    intercepts: FloatMatrix  #: [i, j], antisymmetric

    def check_stored(self) -> None:
        """Refuse loaded arrays that do not fit together."""
        classes = len(self.intercepts)
        vectors = self.vectors.shape[0]
        check_shape(self.intercepts, classes, classes)
        check_shape(self.weights, vectors, classes)
        check_shape(self.vector_classes, vectors)
        check_indices(self.vector_classes, classes)

    def outputs(self, X: Matrix) -> Iterator[FloatArray]:
        """Yield outputs in blocks of rows. [row, i, j] is positive where i is preferred to j."""
        for _, products in self._product_blocks(X, output_cells=self.intercepts.size):
            yield _all_outputs(products, self.vector_classes, self.weights, self.intercepts)

    def own_outputs(self, X: Matrix, y: IntVector, gram: FloatMatrix | None = None) -> FloatMatrix:
        """Return, at [row, j], the output of the machine for the row's own class against j."""

        def from_products(products: FloatMatrix, columns: IntVector, y: IntVector) -> FloatMatrix:
            return _own_outputs(
                products,
                columns,
                y,
                vector_classes=self.vector_classes,
                weights=self.weights,
                intercepts=self.intercepts,
            )

        if gram is not None and self.vector_rows is not None:
            return from_products(gram, self.vector_rows, y)
        all_vectors = np.arange(len(self.weights), dtype=np.int32)
        blocks = self._product_blocks(X, output_cells=len(self.intercepts))
        return np.vstack([from_products(block, all_vectors, y[rows]) for rows, block in blocks])

    def _product_blocks(self, X: Matrix, output_cells: int) -> Iterator[tuple[slice, FloatMatrix]]:
        """Yield runs of rows and their products with the vectors, given a row's size of output."""
        step = max(1, _BLOCK_CELLS // max(output_cells, len(self.weights)))
        for start in range(0, X.shape[0], step):
            progress("Applying the pairs' machines", start, X.shape[0])
            rows = slice(start, start + step)
            yield rows, inner_products(X[rows], self.vectors)


def fit_machines(
    X: Matrix, y: IntVector, C: float, gram: FloatMatrix | None, row_weights: FloatVector
) -> PairMachines:
    """Fit a machine for each pair of classes. y must hold every class from 0 to k - 1."""
    solution = solve(X, y, C=C, gram=gram, weights=row_weights)
    classes = len(solution.classes_)
    vector_classes = y[solution.support_]
    # libsvm lists each vector's k - 1 opponents in order, skipping its own class.
    weights = np.zeros((len(vector_classes), classes))
    opponents = np.arange(classes) != vector_classes[:, None]
    weights[opponents] = np.abs(dense(solution.dual_coef_)).T.ravel()
    upper = np.zeros((classes, classes))
    # scikit-learn flips libsvm's sign when there are two classes.
    upper[np.triu_indices(classes, 1)] = solution.intercept_ * (-1 if classes == 2 else 1)
    intercepts = upper - upper.T
    vectors = X[solution.support_]
    features = X.shape[1]
    if classes * features >= len(weights):
        return PairMachines(
            vectors=vectors,
            vector_rows=solution.support_,
            vector_classes=vector_classes,
            weights=weights,
            intercepts=intercepts,
        )
    # With few features, it is cheaper to sum each class's vectors once and for all.
    rows_by_class = [vector_classes == i for i in range(classes)]
    return PairMachines(
        vectors=np.tile(np.eye(features), (classes, 1)),
        vector_rows=None,
        vector_classes=np.arange(classes).repeat(features),
        weights=np.vstack([vectors[rows].T @ weights[rows] for rows in rows_by_class]),
        intercepts=intercepts,
    )


@njit(cache=True)
def most_votes(outputs: FloatArray) -> IntVector:
    """Return each row's class with most wins. The earlier class takes a draw, and a tie."""
    winners = np.zeros(len(outputs), np.int64)
    for row in range(len(outputs)):
        most = -1
        for i in range(outputs.shape[1]):
            against = outputs[row, i]
            votes = 0
            for j in range(len(against)):
                votes += (against[j] > 0) | ((against[j] == 0) & (i < j))
            if votes > most:
                winners[row] = i
                most = votes
    return winners


@njit(cache=True)
def _all_outputs(
    products: FloatMatrix, vector_classes: IntVector, weights: FloatMatrix, intercepts: FloatMatrix
) -> FloatArray:
    """Compute a block of `PairMachines.outputs` from products, which are rows by vectors."""
    classes = len(intercepts)
    outputs = np.zeros((len(products), classes, classes))
    for row in range(len(products)):
        pull = outputs[row]
        for vector, i in enumerate(vector_classes):
            product = products[row, vector]
            if product != 0:
                for j in range(classes):
                    pull[i, j] += weights[vector, j] * product
        for i in range(classes):
            for j in range(i):
                pull[i, j] += intercepts[i, j] - pull[j, i]
                pull[j, i] = -pull[i, j]
    return outputs


@njit(cache=True)
def _own_outputs(
    products: FloatMatrix,  # rows by vectors
    columns: IntVector,
    y: IntVector,
    vector_classes: IntVector,
    weights: FloatMatrix,  # vectors by classes
    intercepts: FloatMatrix,  # classes by classes
) -> FloatMatrix:
    """Compute `PairMachines.own_outputs`. `columns` says where each vector is in `products`."""
    outputs = np.empty((len(y), len(intercepts)))
    for row, own in enumerate(y):
        for j in range(len(intercepts)):
            outputs[row, j] = intercepts[own, j]
        for vector, i in enumerate(vector_classes):
            product = products[row, columns[vector]]
            if i == own:
                for j in range(len(intercepts)):
                    outputs[row, j] += weights[vector, j] * product
            else:
                outputs[row, i] -= weights[vector, own] * product
    return outputs
