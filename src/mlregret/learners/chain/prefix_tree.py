"""A chain of classifiers as a tree of label prefixes, and ways to walk that tree."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from mlregret.core.errors import InputError
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.learners.base import (
    MultiLabelClassifier,
    fit_unless_constant,
    probability_of_one,
    require_probabilities,
)

MAX_ENUMERATED_LABELS = 10
MAX_PREFIXES = 2**18
_SAMPLES = 1000
_BLOCK_ROWS = 64
_BLOCK_CELLS = 2**22


class Prefixes(NamedTuple):
    rows: np.ndarray  #: the instance that each prefix belongs to
    labels: np.ndarray
    mass: np.ndarray


#: Given prefixes and P(next label = 1), the mass of their children with 0 and with 1.
#: A child of mass 0 is dropped.
Branch = Callable[[Prefixes, np.ndarray], tuple[np.ndarray, np.ndarray]]


class TooManyPrefixes(InputError):
    pass


class ChainModel(MultiLabelClassifier):
    """Label i is predicted from the features and labels 1 to i - 1."""

    def __init__(self, estimator: Any, random_state: Any = None) -> None:
        self.estimator = estimator
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        require_probabilities(self.estimator, "A probabilistic classifier chain")
        X, Y = self._training_data(X, y)
        self.estimators_ = [
            fit_unless_constant(self.estimator, _joined(X, Y[:, :label]), Y[:, label])
            for label in range(Y.shape[1])
        ]
        return self

    def _joint_mode(self, X: Any) -> np.ndarray:
        return np.vstack([self._search(block) for block in self._blocks(X)]).astype(int)

    def _search(self, X: Any) -> np.ndarray:
        """Exact: a prefix less probable than the greedy label set cannot lead to the mode."""
        floor = self._walk(X, _greedy).mass * (1 - 1e-9)

        def above_floor(prefixes: Prefixes, p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            zero, one = _both(prefixes, p)
            return zero * (zero >= floor[prefixes.rows]), one * (one >= floor[prefixes.rows])

        try:
            leaves = self._walk(X, above_floor)
        except TooManyPrefixes:
            if X.shape[0] == 1:
                raise
            return np.vstack([self._search(X[row : row + 1]) for row in range(X.shape[0])])
        best = np.zeros(X.shape[0])
        np.maximum.at(best, leaves.rows, leaves.mass)
        modes = leaves.mass >= best[leaves.rows] * (1 - 1e-12)
        return leaves.labels[modes][np.unique(leaves.rows[modes], return_index=True)[1]]

    def _label_set_probabilities(self, X: Any) -> tuple[np.ndarray, sparse.csr_array]:
        """The label sets reached, and instances by label sets: exact, or from samples."""
        blocks = list(self._blocks(X))
        random = check_random_state(self.random_state)

        def sampled(prefixes: Prefixes, p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            draws = np.rint(prefixes.mass * _SAMPLES).astype(int)
            ones = random.binomial(draws, p)
            return (draws - ones) / _SAMPLES, ones / _SAMPLES

        branch = _both if len(self.estimators_) <= MAX_ENUMERATED_LABELS else sampled
        walks = [self._walk(block, branch) for block in blocks]
        rows = np.concatenate([w.rows + number * _BLOCK_ROWS for number, w in enumerate(walks)])
        label_sets, columns = distinct_label_sets(np.vstack([walk.labels for walk in walks]))
        mass = np.concatenate([walk.mass for walk in walks])
        return label_sets, sparse.csr_array((mass, (rows, columns)))

    def _blocks(self, X: Any) -> Iterator[Any]:
        X = self._features(X)
        X = X if sparse.issparse(X) else np.asarray(X)
        return (X[start : start + _BLOCK_ROWS] for start in range(0, X.shape[0], _BLOCK_ROWS))

    def _walk(self, X: Any, branch: Branch) -> Prefixes:
        """The leaves that `branch` keeps, by row and then in lexicographic order."""
        n = X.shape[0]
        prefixes = Prefixes(np.arange(n), np.empty((n, 0), dtype=np.int8), np.ones(n))
        for classifier in self.estimators_:
            mass = np.column_stack(branch(prefixes, _next_label(classifier, X, prefixes)))
            parents, values = mass.nonzero()
            if len(parents) > MAX_PREFIXES:
                raise TooManyPrefixes(
                    f"the exact search for a joint mode passed {MAX_PREFIXES} prefixes, because "
                    "too many labels are uncertain; use fewer labels, or LP+"
                )
            labels = np.column_stack([prefixes.labels[parents], values.astype(np.int8)])
            prefixes = Prefixes(prefixes.rows[parents], labels, mass[parents, values])
        return prefixes


def _next_label(classifier: Any, X: Any, prefixes: Prefixes) -> np.ndarray:
    step = max(1, _BLOCK_CELLS // X.shape[1])
    blocks = (slice(start, start + step) for start in range(0, len(prefixes.rows), step))
    inputs = (_joined(X[prefixes.rows[block]], prefixes.labels[block]) for block in blocks)
    return np.concatenate([probability_of_one(classifier, block) for block in inputs])


def _both(prefixes: Prefixes, p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return prefixes.mass * (1 - p), prefixes.mass * p


def _greedy(prefixes: Prefixes, p: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    zero, one = _both(prefixes, p)
    return zero * (p <= 0.5), one * (p > 0.5)


def _joined(X: Any, labels: np.ndarray) -> Any:
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_array(labels)], format="csr")
    return np.hstack([X, labels])
