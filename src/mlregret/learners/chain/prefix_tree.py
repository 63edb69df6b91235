"""A chain of classifiers as a tree of label prefixes, and ways to walk that tree."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from mlregret.core.arrays import Features, FloatVector, IntVector, LabelMatrix, Matrix
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.errors import InputError
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.core.messages import progress
from mlregret.learners.base import LearnerWrapper
from mlregret.learners.delegation import fit_labels, probability_of_one, weight_parameters
from mlregret.learners.inputs import Groups, Weights, is_raw
from mlregret.learners.saving.stored import stored

_MAX_ENUMERATED_LABELS = 10  # with more, label sets are sampled
_MAX_PREFIXES = 2**18  # that a walk may hold at one depth
_SAMPLES = 1000  # label sets that are drawn for one row
_BLOCK_ROWS = 64  # rows that walk the tree together
_BLOCK_CELLS = 2**22  # features that a classifier is given at once


class Prefixes(NamedTuple):
    """The nodes that a walk holds at one depth: beginnings of label sets, for several rows."""

    rows: IntVector  #: the instance that each prefix belongs to
    labels: LabelMatrix  #: prefixes by the labels decided so far
    mass: FloatVector  #: each prefix's probability


#: Given prefixes and P(next label = 1), the mass of their children with 0 and with 1.
#: A child of mass 0 is dropped.
Branch = Callable[[Prefixes, FloatVector], tuple[FloatVector, FloatVector]]


class TooManyPrefixes(InputError):
    """A walk of the tree would hold more prefixes than the chain allows."""


@stored(
    "chain", "estimators_", "transformer_", "seed_", "max_enumerated_", "max_prefixes_", "samples_"
)
class ChainModel(LearnerWrapper):
    """The base of the chains, which predict each label from X and the labels before it."""

    estimators_: list[BaseEstimator]  #: a fitted classifier for each label
    transformer_: Pipeline | None  #: the learner's steps that come before labels can be appended
    seed_: int  #: of the samples
    max_enumerated_: int  #: with more labels, label sets are sampled
    max_prefixes_: int  #: that a walk may hold at one depth
    samples_: int  #: label sets that are drawn for one row
    n_jobs: int | None = None  #: for chains that have no such parameter

    def _fit(self, X: Features, Y: LabelMatrix, sample_weight: Weights, groups: Groups) -> None:
        self.seed_ = self._seed()
        self.transformer_ = None
        learner = self.estimator
        # Labels cannot be appended to text or to columns picked by name, so they follow the
        # steps that make the features.
        if isinstance(learner, Pipeline) and len(learner) > 1 and _needs_features(learner, X):
            self.transformer_ = clone(learner[:-1]).fit(X, Y)
            learner = learner[-1]
        X = self._matrix(X)
        parameters = weight_parameters(learner, sample_weight)
        inputs = (with_labels(X, Y[:, :label]) for label in range(Y.shape[1]))
        self.estimators_ = fit_labels(learner, inputs, Y, self.n_jobs, **parameters)
        self.max_enumerated_ = _MAX_ENUMERATED_LABELS
        self.max_prefixes_ = _MAX_PREFIXES
        self.samples_ = _SAMPLES

    def _search(self, X: Matrix, strict: bool = True) -> LabelMatrix:
        """Find each row's mode. No prefix less probable than the greedy label set leads to it.

        Unless `strict`, a row with too many prefixes gets -1 for every label.
        """
        floor = self._walk(X, _greedy).mass * (1 - 1e-9)

        def above_floor(prefixes: Prefixes, p: FloatVector) -> tuple[FloatVector, FloatVector]:
            zero, one = _both(prefixes, p)
            least = floor[prefixes.rows]
            return zero * (zero >= least), one * (one >= least)

        try:
            leaves = self._walk(X, above_floor)
        except TooManyPrefixes:
            if X.shape[0] > 1:
                return np.vstack([self._search(X[[row]], strict) for row in range(X.shape[0])])
            if strict:
                raise
            return np.full((1, len(self.estimators_)), -1, dtype=np.int8)
        best = np.zeros(X.shape[0])
        np.maximum.at(best, leaves.rows, leaves.mass)
        is_mode = leaves.mass >= best[leaves.rows] * (1 - 1e-12)
        _, first_of_each_row = np.unique(leaves.rows[is_mode], return_index=True)
        return leaves.labels[is_mode][first_of_each_row]

    def _leaves(self, X: Matrix, modes: LabelMatrix | None) -> Prefixes:
        """List every label set or, if the labels are many, a sample led by each row's mode."""
        if len(self.estimators_) <= self.max_enumerated_:
            return self._walk(X, _both)
        if modes is None:
            modes = self._search(X, strict=False)
        return _led_by(self._walk(X, self._sampled), modes)

    def _sampled(self, prefixes: Prefixes, p: FloatVector) -> tuple[FloatVector, FloatVector]:
        """Divide each prefix's draws between its two children in proportion, rounding at random.

        The random number is a hash of the prefix, so no row depends on another.
        """
        depth = prefixes.labels.shape[1]
        keys = np.random.default_rng([self.seed_, depth]).integers(2**32, size=depth + 1)
        hashes = (prefixes.labels @ keys[1:] + keys[0]) % 2**32
        uniform = hashes / 2**32
        draws = np.rint(prefixes.mass * self.samples_)
        ones = np.minimum(np.floor(draws * p + uniform), draws)
        return (draws - ones) / self.samples_, ones / self.samples_

    def _matrix(self, X: Any) -> Matrix:
        """Turn X into a matrix to which labels can be appended."""
        if self.transformer_ is not None:
            X = self.transformer_.transform(X)
        return X.tocsr() if sparse.issparse(X) else np.asarray(X)

    def _blocks(self, X: Features, rows: int = _BLOCK_ROWS) -> Iterator[Matrix]:
        """Yield that matrix so many rows at a time, and report the progress."""
        X = self._matrix(X)
        for start in range(0, X.shape[0], rows):
            progress("following the chain", start, X.shape[0])
            yield X[start : start + rows]

    def _walk(self, X: Matrix, branch: Branch) -> Prefixes:
        """Return the leaves that `branch` keeps, by row and then in lexicographic order."""
        rows = X.shape[0]
        no_labels = np.empty((rows, 0), dtype=np.int8)
        prefixes = Prefixes(rows=np.arange(rows), labels=no_labels, mass=np.ones(rows))
        for classifier in self.estimators_:
            p = _next_label(classifier, X, prefixes)
            mass = np.column_stack(branch(prefixes, p))  # prefixes by the next label's values
            parents, values = mass.nonzero()
            if len(parents) > self.max_prefixes_:
                raise TooManyPrefixes(
                    f"the exact search for a joint mode passed {self.max_prefixes_} prefixes, "
                    "because too many labels are uncertain; use fewer labels, or LP+"
                )
            prefixes = Prefixes(
                rows=prefixes.rows[parents],
                labels=np.column_stack([prefixes.labels[parents], values.astype(np.int8)]),
                mass=mass[parents, values],
            )
        return prefixes


def _next_label(classifier: BaseEstimator, X: Matrix, prefixes: Prefixes) -> FloatVector:
    """Return, for each prefix, the probability that the next label is 1."""
    step = max(1, _BLOCK_CELLS // X.shape[1])
    probabilities = []
    for start in range(0, len(prefixes.rows), step):
        block = slice(start, start + step)
        inputs = with_labels(X[prefixes.rows[block]], prefixes.labels[block])
        probabilities.append(probability_of_one(classifier, inputs))
    return np.concatenate(probabilities)


def _both(prefixes: Prefixes, p: FloatVector) -> tuple[FloatVector, FloatVector]:
    """Branch into both children."""
    return prefixes.mass * (1 - p), prefixes.mass * p


def _greedy(prefixes: Prefixes, p: FloatVector) -> tuple[FloatVector, FloatVector]:
    """Branch into the likelier child alone."""
    zero, one = _both(prefixes, p)
    return zero * (p <= 0.5), one * (p > 0.5)


def with_labels(X: Matrix, labels: LabelMatrix) -> Matrix:
    """Append the labels to the features, as further columns."""
    if sparse.issparse(X):
        return sparse.hstack([X, sparse.csr_array(labels)], format="csr")
    return np.hstack([X, labels])


def _needs_features(learner: Pipeline, X: Any) -> bool:
    """Tell whether X is something other than numbers, or its columns are picked by name."""
    if not hasattr(X, "columns"):
        return is_raw(X)
    has_objects = any(dtype.kind == "O" for dtype in X.dtypes)
    return isinstance(learner[0], ColumnTransformer) or has_objects


def _led_by(sample: Prefixes, modes: LabelMatrix) -> Prefixes:
    """Raise each row's exact mode just above any label set that chance put level with it."""
    is_mode = (sample.labels == modes[sample.rows]).all(axis=1)
    mode_mass = np.bincount(sample.rows, weights=sample.mass * is_mode)
    rival_mass = np.zeros(len(modes))
    np.maximum.at(rival_mass, sample.rows, sample.mass * ~is_mode)
    has_mode = modes[:, 0] >= 0  # the search may have given up
    trailing = np.flatnonzero((mode_mass <= rival_mass) & has_mode)
    # A further leaf for the mode makes up the difference.
    rows = np.concatenate([sample.rows, trailing])
    labels = np.vstack([sample.labels, modes[trailing]])
    mass = np.concatenate([sample.mass, (rival_mass - mode_mass)[trailing] + 1e-9])
    totals = np.bincount(rows, weights=mass)
    return Prefixes(rows=rows, labels=labels, mass=mass / totals[rows])


def as_estimate(blocks: list[Prefixes], predicted: LabelMatrix | None = None) -> Estimate:
    """Join the leaves of consecutive blocks of rows into an estimate. Repeated leaves add up."""
    starts = np.cumsum([0] + [block.rows.max() + 1 for block in blocks[:-1]])
    rows = np.concatenate([block.rows + start for block, start in zip(blocks, starts, strict=True)])
    label_sets, columns = distinct_label_sets(np.vstack([block.labels for block in blocks]))
    mass = np.concatenate([block.mass for block in blocks])
    matrix = sparse.csr_array((mass, (rows, columns)))
    return Estimate(
        predicted=predicted,
        label_sets=label_sets,
        probabilities=matrix.data,
        indices=matrix.indices,
        indptr=matrix.indptr,
    )
