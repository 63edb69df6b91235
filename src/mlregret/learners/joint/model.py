"""The recommended method. docs/explanation/joint.md has its equations."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np
from joblib import parallel_config
from scipy import sparse
from scipy.special import expit
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils import check_consistent_length
from threadpoolctl import threadpool_limits

from mlregret.core.arrays import (
    Categories,
    Features,
    FloatMatrix,
    FloatVector,
    IntVector,
    LabelMatrix,
    MatrixLike,
    Seed,
)
from mlregret.core.distributions.estimate import Estimate, distribution_of, marginals_of
from mlregret.core.errors import InputError
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.core.measures import Loss, LossLike
from mlregret.core.measures.search import MAX_SEARCHED_LABELS
from mlregret.core.messages import progress
from mlregret.learners.held_out import BLOCK_ROWS, HeldOutRows
from mlregret.learners.inputs import Groups, Weights, checked_weights, row_count
from mlregret.learners.joint.choosing import fit_members
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.layers.copy_layer import CopyLayer
from mlregret.learners.joint.layers.hierarchy import shaped_for_hierarchy
from mlregret.learners.joint.layers.label_layer import LabelLayer
from mlregret.learners.joint.layers.partial_rows import with_independent
from mlregret.learners.joint.layers.set_layer import SetLayer
from mlregret.learners.joint.members import Member
from mlregret.learners.joint.members.classifier import ClassifierMember
from mlregret.learners.joint.members.encoders.encoded_text import EncodedText
from mlregret.learners.joint.members.encoders.finetuning import FineTuned
from mlregret.learners.joint.members.encoders.opening import open_encoder, open_encoder_to_train
from mlregret.learners.joint.members.given_probabilities import (
    GivenProbabilities,
    columns_with_prefix,
)
from mlregret.learners.joint.preparation import prepare
from mlregret.learners.joint.products import in_half_precision
from mlregret.learners.joint.raw_features import RawFeatureClassifier
from mlregret.learners.joint.rising import rising_columns
from mlregret.learners.joint.scaling import Scaler
from mlregret.learners.joint.stored_parts import check_parts
from mlregret.learners.joint.training import OwnSets, Training, shares_of
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored
from mlregret.learners.threads import in_threads

#: The layers have few weights, so they learn from a sample. The label layer's has at most so many
#: rows times labels, unless that leaves fewer rows than the least.
_LABEL_LAYER_CELLS = 2_500_000
_LEAST_LABEL_LAYER_ROWS = 2000
_SET_LAYER_ROWS = 10_000


@stored(
    "joint",
    "scaler_",
    "label_sets_",
    "commonest_",
    "scarce_",
    "members_",
    "label_layer_",
    "set_layer_",
    "copy_layer_",
)
class JointModel(RawFeatureClassifier):
    """One distribution over all label sets, decoded for each loss. It has nothing to tune.

    X may be an array or a sparse matrix, with NaN for missing values; a DataFrame, whose string
    columns are text and whose `category` columns are nominal; or a list of texts. NaN in y
    is an unknown label.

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
        the extra `onnx` if it has an ONNX file, and otherwise the extra `encoders`.
    finetune : bool
        Also train that encoder on the labels. It needs the extra `encoders`.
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

    scaler_: Scaler
    label_sets_: LabelMatrix  #: those of the training rows, in lexicographic order
    commonest_: IntVector  #: the places in `label_sets_` of the commonest set, the next, and so on
    scarce_: IntVector  #: labels that few rows know, which stay independent of the others
    rising_: list[int]  #: the columns that were left out for telling only when a row came
    members_: list[Member]
    label_layer_: LabelLayer
    set_layer_: SetLayer
    copy_layer_: CopyLayer | None  #: only where some training rows are copies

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

    check_stored = check_parts  # loading a model file calls it

    def fit_held_out(
        self, X: Features, y: MatrixLike, sample_weight: Weights = None, groups: Groups = None
    ) -> HeldOutRows:
        """Fit as `fit` does, and return what the model says of each row without having seen it."""
        X, Y = self._training_data(X, y)
        check_consistent_length(Y, sample_weight, groups)
        groups = None if groups is None else np.asarray(groups)
        return self._fit_all(X, Y, checked_weights(sample_weight), groups)

    def _fit(self, X: Features, Y: LabelMatrix, sample_weight: Weights, groups: Groups) -> None:
        self._fit_all(X, Y, sample_weight, groups)

    def _fit_all(
        self, X: Features, Y: LabelMatrix, weights: Weights, groups: Groups
    ) -> HeldOutRows:
        asked_for = list(self._asked_for())
        # BLAS rounds differently for each number of its own threads.
        with parallel_config("threading", n_jobs=self.n_jobs or 1), threadpool_limits(1):
            data = self._training(X, Y, weights, groups)
            self.members_, evidence = fit_members(data, asked_for)
            self._fit_layers(data, evidence)
        # Rows of weight 0 are not in `data`, so the caller numbers the others differently.
        taught = np.arange(len(Y)) if weights is None else np.flatnonzero(weights)
        all_groups = np.full(len(Y), -1)
        all_groups[taught] = data.groups

        def estimate(rows: IntVector) -> Estimate:
            return self._held_out_estimate(data, evidence, taught.searchsorted(rows))

        return HeldOutRows(taught[evidence.complete_rows(data.seed)], all_groups, estimate)

    def _asked_for(self) -> Iterator[Member]:
        """Yield the members that the parameters add."""
        if self.evidence:
            yield GivenProbabilities(self.evidence_columns())
        if self.encoder and self.finetune:
            encoder = open_encoder_to_train(str(self.encoder))
            yield EncodedText(encoder, label_names=self._names()[1])
            yield FineTuned(encoder)
        elif self.encoder:
            yield EncodedText(open_encoder(str(self.encoder)), label_names=self._names()[1])
        elif self.finetune:
            raise InputError("finetune needs an encoder; name one with `encoder=`")
        yield from map(_as_member, self.extra_members)

    def evidence_columns(self) -> list[int]:
        """Return the positions of the columns that hold another model's probabilities."""
        if not self.evidence:
            return []
        return columns_with_prefix(self.evidence, *self._names())

    def _names(self) -> tuple[list[str], list[str]]:
        """Return the names of the features and of the labels, as far as they are known."""
        features = list(getattr(self, "feature_names_in_", []))
        return self.names or (features, getattr(self, "label_names_", None) or [])

    def _training(self, X: Features, Y: LabelMatrix, weights: Weights, groups: Groups) -> Training:
        """Prepare the rows for the members, and keep the scaler and the label sets."""
        self.rising_ = rising_columns(X, Y, self._names()[0], nominal=list(self.categories or ()))
        ignored = [*self.evidence_columns(), *self.rising_]

        def fit_scaler(X: Features) -> Views:
            scaler = Scaler()
            scaled = scaler.fit_transform(X, self.categories, ignored)
            return Views(X, scaled, scaler)

        data = prepare(X, Y, weights, groups, fit_scaler, self._seed())
        self.scaler_ = data.rows.scaler
        self.scarce_ = data.scarce
        self.label_sets_, self.commonest_ = distinct_label_sets(data.sets.astype(np.int8).toarray())
        return replace(data, label_names=self._names()[1])

    def _fit_layers(self, data: Training, evidence: Evidence) -> None:
        """Fit each layer on the members' held-out evidence, for a sample of the usable rows."""
        task = "weighing the members"
        usable = evidence.complete_rows(data.seed)
        sample = usable[: max(_LEAST_LABEL_LAYER_ROWS, _LABEL_LAYER_CELLS // data.Y.shape[1])]
        rows = np.sort(sample)
        Y = data.Y[rows]

        progress(task, 0, 2)
        self.label_layer_ = LabelLayer()
        self.label_layer_.fit(evidence.take(rows), Y, data.weights[rows], shares_of(data.Y))

        progress(task, 1, 2)
        set_rows = sample[:_SET_LAYER_ROWS]
        set_evidence = evidence.take(set_rows)
        odds = self._without_scarce(self.label_layer_.log_odds(set_evidence))
        self.set_layer_ = SetLayer().fit(odds, set_evidence, data, set_rows)

        def summarise(block: slice) -> tuple[FloatMatrix, FloatVector]:
            distribution = distribution_of(self._held_out_estimate(data, evidence, rows[block]))
            return distribution.marginals().clip(0, 1), distribution.probability_of(Y[block] == 1)

        marginals, likelihoods = zip(*in_threads(task, summarise, _blocks(len(rows))), strict=True)
        self.held_out_ = Estimate(marginals=in_half_precision(np.vstack(marginals)), truth=Y)
        self.copy_layer_ = None
        if data.remembers_copies:
            self.copy_layer_ = CopyLayer().fit(data, rows, np.concatenate(likelihoods))

    def _held_out_estimate(self, data: Training, evidence: Evidence, rows: IntVector) -> Estimate:
        """Return some training rows' estimate, in which a row does not count its own label set."""
        listed, rest_marginals = self._mixture(evidence.take(rows), data.own_sets(rows))
        return replace(self._as_estimate(listed, rest_marginals), truth=data.Y[rows])

    def _estimate(self, X: Features) -> Estimate:
        rows = Views(X, self.scaler_.transform(X), self.scaler_)
        blocks = _blocks(row_count(X))

        def mixture(block: slice) -> tuple[sparse.csr_array, FloatMatrix]:
            part = rows.take(block) if len(blocks) > 1 else rows
            evidence = Evidence.pooled(member.evidence(part) for member in self.members_)
            listed, rest_marginals = self._mixture(evidence)
            if self.copy_layer_:
                listed = self.copy_layer_.mixed(listed, part)
            return listed, rest_marginals

        listed, rest_marginals = zip(*in_threads("predicting", mixture, blocks), strict=True)
        return self._as_estimate(sparse.vstack(listed, format="csr"), np.vstack(rest_marginals))

    def as_read(self, estimate: Estimate, loss: Loss) -> Estimate:
        """Return the estimate, reshaped if its rules form a hierarchy of many labels."""
        estimate = super().as_read(estimate, loss)
        if estimate.rules and len(estimate.rules.names) > MAX_SEARCHED_LABELS:
            return shaped_for_hierarchy(estimate, estimate.rules)
        return estimate

    def _mixture(
        self, evidence: Evidence, own: OwnSets | None = None
    ) -> tuple[sparse.csr_array, FloatMatrix]:
        """Return the probabilities of the training rows' label sets, and the rest's marginals."""
        odds = self.label_layer_.log_odds(evidence)
        listed, rest = self.set_layer_.mixture(self._without_scarce(odds), evidence, own)
        rest[:, self.scarce_] = expit(odds[:, self.scarce_])
        return listed, rest

    def _without_scarce(self, odds: FloatMatrix) -> FloatMatrix:
        """Return log odds by which the scarce labels are absent, as in the label sets."""
        is_scarce = np.isin(np.arange(odds.shape[1]), self.scarce_)
        return np.where(is_scarce, -self.label_layer_.max_log_odds, odds)

    def _as_estimate(self, listed: sparse.csr_array, rest_marginals: FloatMatrix) -> Estimate:
        """Keep only the label sets that some row lists, for there may be as many as rows."""
        used, indices = np.unique(self.commonest_[listed.indices], return_inverse=True)
        parts = listed.data, indices.astype(np.int32), listed.indptr
        sets = self.label_sets_[used]
        listed = sparse.csr_array(parts, (listed.shape[0], len(used)))
        if len(self.scarce_):
            sets, listed = with_independent(sets, listed, self.scarce_, rest_marginals)
        return Estimate(
            label_sets=sets,
            probabilities=listed.data,
            indices=listed.indices,
            indptr=listed.indptr,
            rest_marginals=rest_marginals,
        )


@stored("joint_independent")
class IndependentJointModel(JointModel):
    """`JointModel`'s fit, decoded as the product of its marginals."""

    def adjusted_for(self, estimate: Estimate, loss: Loss) -> Estimate:
        """Keep only each label's own probability."""
        return Estimate(marginals=marginals_of(estimate), held_out=estimate.held_out)


def _as_member(extra: BaseEstimator | Member) -> Member:
    """Return one of `extra_members` as a member that may be fitted."""
    if isinstance(extra, Member):
        return deepcopy(extra)
    if not (isinstance(extra, BaseEstimator) and is_classifier(extra)):
        raise InputError(f"extra_members must be scikit-learn classifiers, not {extra!r}")
    return ClassifierMember(extra)


def _blocks(rows: int) -> list[slice]:
    return [slice(start, start + BLOCK_ROWS) for start in range(0, rows, BLOCK_ROWS)]
