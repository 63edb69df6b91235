"""The recommended method. docs/joint.md has its equations."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import pandas as pd
from joblib import parallel_config
from scipy import sparse
from sklearn.base import BaseEstimator, is_classifier
from threadpoolctl import threadpool_limits

from mlregret.core.arrays import (
    Categories,
    Features,
    FloatMatrix,
    FloatVector,
    IntVector,
    LabelMatrix,
    Seed,
)
from mlregret.core.errors import InputError
from mlregret.core.estimate import Estimate, marginals_of
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.core.measures import Loss, LossLike
from mlregret.core.messages import progress, say
from mlregret.learners.inputs import row_count, take_rows
from mlregret.learners.joint.classifier import ClassifierMember
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.label_layer import LabelLayer
from mlregret.learners.joint.members import MEMBERS, Member
from mlregret.learners.joint.products import as_csr
from mlregret.learners.joint.scaling import RawFeatureClassifier, Scaler
from mlregret.learners.joint.set_layer import SetLayer
from mlregret.learners.joint.training import Training, shares_of
from mlregret.learners.joint.views import Views
from mlregret.learners.stored import stored
from mlregret.learners.threads import in_threads

#: The layers have few weights, so they learn from a sample of rows: at most these, but 2000 rows.
_LABEL_LAYER_CELLS, _SET_LAYER_ROWS = 4_000_000, 20_000
_BLOCK_ROWS = 2000


@stored("joint", "scaler_", "label_sets_", "commonest_", "members_", "label_layer_", "set_layer_")
class JointModel(RawFeatureClassifier):
    """One distribution over all label sets, decoded for each loss. It has nothing to tune.

    X may be an array or a sparse matrix, with NaN for missing values; a DataFrame, whose string
    columns are text and whose `category` columns are nominal; or a list of texts.

    Parameters
    ----------
    categories : dict or None
        A `Dataset`'s `categories`: the values of each nominal column, which holds their positions.
    loss : name, Loss or function
        What `predict` minimises unless told otherwise.
    random_state : int, RandomState or None
        The seed.
    validate : bool
        It changes nothing here: every fit has held-out probabilities to tune thresholds on.
    n_jobs : int or None
        The number of threads. The predictions are the same for any.
    extra_members : list of scikit-learn classifiers
        More members, each weighed by how well it predicts rows that it did not see. A Pipeline
        gets X as it was given. So does any other classifier if X is plain numbers; otherwise
        it gets X encoded and scaled.

    Examples
    --------
    >>> X, Y = [[0]] * 1000, [[0, 0]] * 400 + [[0, 1]] * 300 + [[1, 1]] * 300
    >>> model = JointModel().fit(X, Y)
    >>> model.predict([[0]], loss="hamming").tolist(), model.predict([[0]], loss="subset").tolist()
    ([[0, 1]], [[0, 0]])
    """

    def __init__(
        self,
        categories: Categories | None = None,
        loss: LossLike = "hamming",
        random_state: Seed = 0,
        validate: bool = False,
        n_jobs: int | None = None,
        extra_members: Sequence[BaseEstimator | Member] = (),
    ) -> None:
        self.categories = categories
        self.loss = loss
        self.random_state = random_state
        self.validate = validate
        self.n_jobs = n_jobs
        self.extra_members = extra_members

    def _fit(
        self,
        X: Features,
        Y: LabelMatrix,
        sample_weight: FloatVector | None,
        groups: IntVector | None,
    ) -> None:
        members = [*(kind() for kind in MEMBERS), *map(_as_member, self.extra_members)]
        # BLAS rounds differently for each number of its own threads.
        with parallel_config("threading", n_jobs=self.n_jobs or 1), threadpool_limits(1):
            data = self._training(X, Y, sample_weight, groups)
            self.members_ = [member for member in members if member.suits(data)]
            self._fit_layers(data, Evidence.pooled(m.fit_held_out(data) for m in self.members_))

    def _training(
        self, X: Features, Y: LabelMatrix, weights: FloatVector | None, groups: IntVector | None
    ) -> Training:
        """Scale the features and number the label sets."""
        if weights is None:
            weights = np.ones(len(Y))
        elif not weights.all():
            kept = np.flatnonzero(weights)
            X, Y, weights, groups = (take_rows(part, kept) for part in (X, Y, weights, groups))
        if groups is not None:
            groups = pd.factorize(groups, use_na_sentinel=False)[0]
            if not groups.any():
                say("the training rows are all of one group, so joint holds out single rows")
        if groups is None or not groups.any():
            groups = np.arange(len(Y))
        self.scaler_ = Scaler()
        self.label_sets_, position = distinct_label_sets(Y)
        self.commonest_ = np.argsort(-np.bincount(position), kind="stable").astype(np.int32)
        return Training(
            rows=Views(X, self.scaler_.fit_transform(X, self.categories), self.scaler_),
            Y=Y,
            weights=weights / weights.mean(),
            groups=groups,
            sets=as_csr(self.label_sets_[self.commonest_]),
            position=np.argsort(self.commonest_)[position].astype(np.int32),
            seed=self._seed(),
        )

    def _fit_layers(self, data: Training, held_out: Evidence) -> None:
        task, count = "weighing the members", max(2000, _LABEL_LAYER_CELLS // data.Y.shape[1])
        progress(task, 0, 2)
        rows = np.random.default_rng([data.seed, 0, 2]).permutation(len(data.Y))
        rows = rows[held_out.is_complete()[rows]][:count]
        held_out, Y = held_out.take(rows), data.Y[rows]
        self.label_layer_ = LabelLayer().fit(held_out, Y, data.weights[rows], shares_of(data.Y))
        odds, first = self.label_layer_.log_odds(held_out), slice(_SET_LAYER_ROWS)
        progress(task, 1, 2)
        self.set_layer_ = SetLayer().fit(odds[first], held_out.take(first), data, rows[first])

        def marginals(block: slice) -> FloatMatrix:
            own = data.own_sets(rows[block])
            mixture = self.set_layer_.mixture(odds[block], held_out.take(block), own)
            return np.asarray(marginals_of(self._as_estimate(*mixture)))

        found = np.vstack(list(in_threads(task, marginals, _blocks(len(rows)))), dtype=np.float32)
        self.held_out_ = Estimate(marginals=found[rows.argsort()], truth=Y[rows.argsort()])

    def _estimate(self, X: Features) -> Estimate:
        def mixture(block: slice) -> tuple[sparse.csr_array, FloatMatrix]:
            part = rows.take(block)
            evidence = Evidence.pooled(member.evidence(part) for member in self.members_)
            return self.set_layer_.mixture(self.label_layer_.log_odds(evidence), evidence)

        rows = Views(X, self.scaler_.transform(X), self.scaler_)
        listed, rest = zip(*in_threads("predicting", mixture, _blocks(row_count(X))), strict=True)
        return self._as_estimate(sparse.vstack(listed, format="csr"), np.vstack(rest))

    def _as_estimate(self, listed: sparse.csr_array, rest_marginals: FloatMatrix) -> Estimate:
        """Keep only the label sets that some row lists, for there may be as many as rows."""
        used, indices = np.unique(self.commonest_[listed.indices], return_inverse=True)
        return Estimate(
            label_sets=self.label_sets_[used],
            probabilities=listed.data,
            indices=indices.astype(np.int32),
            indptr=listed.indptr,
            rest_marginals=rest_marginals,
        )


@stored("joint_independent")
class IndependentJointModel(JointModel):
    """`JointModel`'s fit, decoded as the product of its marginals."""

    def adjusted_for(self, estimate: Estimate, loss: Loss) -> Estimate:
        return Estimate(marginals=marginals_of(estimate), held_out=estimate.held_out)


def _as_member(extra: BaseEstimator | Member) -> Member:
    if isinstance(extra, Member):
        return deepcopy(extra)
    if not (isinstance(extra, BaseEstimator) and is_classifier(extra)):
        raise InputError(f"extra_members must be scikit-learn classifiers, not {extra!r}")
    return ClassifierMember(extra)


def _blocks(rows: int) -> list[slice]:
    return [slice(start, start + _BLOCK_ROWS) for start in range(0, rows, _BLOCK_ROWS)]
