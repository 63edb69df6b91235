"""The recommended method. docs/joint.md has its equations."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace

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
from mlregret.core.estimate import Estimate, distribution_of, marginals_of
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.core.measures import Loss, LossLike
from mlregret.core.messages import progress, say
from mlregret.learners.inputs import row_count, take_rows
from mlregret.learners.joint.classifier import ClassifierMember
from mlregret.learners.joint.copies import merged_groups, number_copies
from mlregret.learners.joint.copy_layer import CopyLayer
from mlregret.learners.joint.encoded_text import EncodedText
from mlregret.learners.joint.encoder import Encoder
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.finetuning import FineTuned
from mlregret.learners.joint.given_probabilities import GivenProbabilities, columns_with_prefix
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
_LABEL_LAYER_CELLS, _SET_LAYER_ROWS = 4_000_000, 10_000
_BLOCK_ROWS = 2000


@stored(
    "joint",
    "scaler_",
    "label_sets_",
    "commonest_",
    "members_",
    "label_layer_",
    "set_layer_",
    "copy_layer_",
)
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
    encoder : str or None
        A pretrained text encoder, as its name on the Hugging Face Hub or as a folder. It needs
        the extra `encoders`.
    finetune : bool
        Also train that encoder on the labels.
    evidence : str or None
        A prefix. The columns `<prefix><label>` hold another model's out-of-fold probabilities,
        which are weighed as a member.
    names : (feature names, label names) or None
        For `evidence` and `encoder`, where X and y are not DataFrames.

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
        encoder: str | None = None,
        finetune: bool = False,
        evidence: str | None = None,
        names: tuple[list[str], list[str]] | None = None,
    ) -> None:
        self.categories = categories
        self.loss = loss
        self.random_state = random_state
        self.validate = validate
        self.n_jobs = n_jobs
        self.extra_members = extra_members
        self.encoder = encoder
        self.finetune = finetune
        self.evidence = evidence
        self.names = names

    def _fit(
        self,
        X: Features,
        Y: LabelMatrix,
        sample_weight: FloatVector | None,
        groups: IntVector | None,
    ) -> None:
        members = [*(kind() for kind in MEMBERS), *self._asked_for()]
        # BLAS rounds differently for each number of its own threads.
        with parallel_config("threading", n_jobs=self.n_jobs or 1), threadpool_limits(1):
            data = self._training(X, Y, sample_weight, groups)
            self.members_, outputs = [], []
            for member in members:
                if member.suits(data):
                    self.members_.append(member)
                    outputs.append(member.fit_held_out(data))
                    data = replace(data, so_far=Evidence.pooled(outputs))
            self._fit_layers(data, data.so_far)

    def _asked_for(self) -> Iterator[Member]:
        """Yield the members that the parameters add."""
        if self.evidence:
            yield GivenProbabilities(self._evidence_columns())
        if self.encoder:
            encoder = Encoder(str(self.encoder))
            yield EncodedText(encoder, self.names[1] if self.names else self.label_names_)
            yield from [FineTuned(encoder)] if self.finetune else []
        elif self.finetune:
            raise InputError("finetune needs an encoder; name one with --encoder")
        yield from map(_as_member, self.extra_members)

    def _evidence_columns(self) -> list[int]:
        if not self.evidence:
            return []
        names = self.names or (getattr(self, "feature_names_in_", []), self.label_names_ or [])
        return columns_with_prefix(self.evidence, *names)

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
        self.scaler_, seed, ignored = Scaler(), self._seed(), self._evidence_columns()
        rows = Views(X, self.scaler_.fit_transform(X, self.categories, ignored), self.scaler_)
        copies = number_copies(rows, seed)
        _, originals, sizes = np.unique(copies, return_index=True, return_counts=True)
        if len(originals) < 0.9 * len(Y):  # a term or category of one row would pass for common
            self.scaler_.fit_transform(take_rows(X, originals), self.categories, ignored)
            rows = Views(X, self.scaler_.transform(X), self.scaler_)
        self.label_sets_, position = distinct_label_sets(Y)
        self.commonest_ = np.argsort(-np.bincount(position), kind="stable").astype(np.int32)
        return Training(
            rows=rows,
            Y=Y,
            weights=weights / weights.mean() / sizes[copies],
            groups=merged_groups(groups, copies),
            sets=as_csr(self.label_sets_[self.commonest_]),
            position=np.argsort(self.commonest_)[position].astype(np.int32),
            seed=seed,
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

        def summarise(block: slice) -> tuple[FloatMatrix, FloatVector]:
            own = data.own_sets(rows[block])
            mixture = self.set_layer_.mixture(odds[block], held_out.take(block), own)
            distribution = distribution_of(self._as_estimate(*mixture))
            return distribution.marginals().clip(0, 1), distribution.probability_of(Y[block])

        marginals, likelihoods = zip(*in_threads(task, summarise, _blocks(len(rows))), strict=True)
        found, order = np.vstack(marginals, dtype=np.float32), rows.argsort()
        self.held_out_ = Estimate(marginals=found[order], truth=Y[order])
        self.copy_layer_ = None
        if data.weights.sum() < len(data.Y) - 0.5:  # there are copies, so new rows may be some too
            self.copy_layer_ = CopyLayer().fit(data, rows, np.concatenate(likelihoods))

    def _estimate(self, X: Features) -> Estimate:
        def mixture(block: slice) -> tuple[sparse.csr_array, FloatMatrix]:
            part = rows.take(block)
            evidence = Evidence.pooled(member.evidence(part) for member in self.members_)
            listed, rest = self.set_layer_.mixture(self.label_layer_.log_odds(evidence), evidence)
            return self.copy_layer_.mixed(listed, part) if self.copy_layer_ else listed, rest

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
