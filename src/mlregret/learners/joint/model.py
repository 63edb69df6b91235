"""The recommended method. docs/joint.md has its equations."""

from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse

from mlregret.core.estimate import Estimate
from mlregret.core.label_matrix import distinct_label_sets
from mlregret.core.messages import progress
from mlregret.core.mixture import marginals_of
from mlregret.learners.joint.forest import Forest
from mlregret.learners.joint.kernel import KernelRidge
from mlregret.learners.joint.label_layer import LabelLayer
from mlregret.learners.joint.products import rows_of
from mlregret.learners.joint.scaling import RawFeatureClassifier, Scaler
from mlregret.learners.joint.set_layer import SetLayer
from mlregret.learners.joint.svms import FoldedSVMs
from mlregret.losses import Loss, LossLike


class JointModel(RawFeatureClassifier):
    """One distribution over all label sets, decoded for each loss. It has nothing to tune."""

    def __init__(
        self,
        categories: dict[int, tuple[str, ...]] | None = None,
        loss: LossLike = "hamming",
        random_state: Any = 0,
        validate: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.categories = categories
        self.loss = loss
        self.random_state = random_state
        self.validate = validate
        self.n_jobs = n_jobs

    def _fit(self, X: Any, Y: np.ndarray, sample_weight: Any, groups: Any) -> None:
        rows, seed = len(Y), self._seed()
        weights = (
            np.ones(rows) if sample_weight is None else sample_weight / sample_weight.mean() + 1e-6
        )
        groups = np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]
        self.scaler_ = Scaler()
        X = self.scaler_.fit_transform(X, self.categories)
        self.label_sets_, position = distinct_label_sets(Y)
        counts = np.bincount(position)
        self.order_ = np.argsort(-counts, kind="stable")
        position, counts = np.argsort(self.order_)[position].astype(np.int32), counts[self.order_]
        self.sets_ = rows_of(self.label_sets_[self.order_])
        indicators = sparse.csr_array((np.ones(rows), (np.arange(rows), position)))
        common = (counts > max(1, np.r_[counts, 0][min(200, len(counts))])).sum()
        targets = rows_of(sparse.hstack([rows_of(Y), indicators[:, : max(common, 1)]]))

        def each(function: Any, items: Any) -> list:
            items, results = list(items), []
            tasks = map(delayed(function), items)
            for result in Parallel(self.n_jobs, prefer="threads", return_as="generator")(tasks):
                results.append(result)
                progress("fitting", len(results), len(items))
            return results

        self.svms_, self.kernel_, self.forest_ = FoldedSVMs(), KernelRidge(), Forest()
        held_out = (
            self.svms_.fit(X, Y, weights, groups, seed, each),
            self.kernel_.fit(X, targets, weights, groups, each),
            self.forest_.fit(X, Y, position, groups, seed, each),
        )
        taken = np.sort(
            np.random.default_rng(seed).permutation(rows)[: max(2000, 3_000_000 // Y.shape[1])]
        )
        outputs, votes, of_sets = self._outputs(*(part[taken] for part in held_out))
        prior = (Y.sum(axis=0) + 0.5) / (rows + 1)
        self.label_layer_ = LabelLayer().fit(outputs, Y[taken], weights[taken], prior)
        odds = self.label_layer_.log_odds(outputs)
        own = sparse.csr_array((np.ones(rows), (groups, position)))
        self.set_layer_ = SetLayer().fit(
            odds,
            outputs,
            votes,
            of_sets,
            self.sets_,
            counts,
            position[taken],
            Y[taken],
            groups[taken],
            weights[taken],
            own,
        )
        marginals = 1 / (1 + np.exp(-odds))
        self.held_out_ = Estimate(marginals=marginals.astype(np.float32), truth=Y[taken])

    def _outputs(self, linear: Any, kernel: Any, votes: Any) -> Any:
        labels = linear.shape[1]
        outputs = {
            "linear": linear,
            "kernel": kernel[:, :labels],
            "forest": (votes @ self.sets_).toarray(),
        }
        return outputs, votes, np.ascontiguousarray(kernel[:, labels:])

    def _estimate(self, X: Any) -> Estimate:
        X, parts = self.scaler_.transform(X), []
        for start in range(0, X.shape[0], 1000):
            block = X[start : start + 1000]
            outputs, votes, of_sets = self._outputs(
                self.svms_.outputs(block), self.kernel_.outputs(block), self.forest_.votes(block)
            )
            parts.append(
                self.set_layer_.mixture(
                    self.label_layer_.log_odds(outputs), outputs, votes, of_sets
                )
            )
        listed = sparse.vstack([part[0] for part in parts], format="csr")
        return Estimate(
            label_sets=self.label_sets_,
            probabilities=listed.data,
            indices=self.order_[listed.indices].astype(np.int32),
            indptr=listed.indptr,
            rest_marginals=np.vstack([part[1] for part in parts]),
        )


class IndependentJointModel(JointModel):
    """`JointModel`'s fit, decoded as the product of its marginals."""

    def _as_decoded(self, estimate: Estimate, loss: Loss) -> Estimate:
        return Estimate(marginals=marginals_of(estimate), held_out=estimate.held_out)
