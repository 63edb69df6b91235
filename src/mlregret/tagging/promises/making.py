"""Making a reference: from a fit's inner folds, from the latest rows, or from a checked file."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from mlregret.core.arrays import Features, IntVector, LabelMatrix
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.messages import without_progress
from mlregret.data.row_hashes import row_hashes
from mlregret.learners.held_out import HeldOutRows
from mlregret.learners.inputs import take_rows
from mlregret.models.fitting import estimate_of
from mlregret.tagging.promises.familiar import Familiar
from mlregret.tagging.promises.reference import Reference, packed_sample
from mlregret.tagging.promises.shift import profile_of

#: Of more training rows, a check knows a sample, so that the model file stays small.
_MOST_HASHES = 100_000
#: Rows that recur more often than this, on average, are equal by nature and not by copying.
_MOST_REPEATS = 10


@dataclass(frozen=True)
class ReferenceMaker:
    """Makes references for one fitted model."""

    pipeline: Pipeline
    familiar: Familiar
    layout: dict[str, Any]
    label_names: list[str]

    def of_training(self, X: Features, held_out: HeldOutRows, source: str) -> Reference:
        """Return the reference of some training rows. X has the features of them all."""
        hashes = row_hashes(X)
        return self._reference(X, held_out, source)._replace(
            trained_hashes=np.unique(short_hashes(hashes))[:_MOST_HASHES],
            recurrence=float(pd.Series(hashes).duplicated(keep=False).mean()),
        )

    def of_checked(self, X: Features, held_out: HeldOutRows, before: Reference) -> Reference:
        """Return the reference of checked rows, in place of the one `before`."""
        hashes = short_hashes(row_hashes(take_rows(X, held_out.rows)))
        return self._reference(X, held_out, "checked")._replace(
            trained_hashes=before.trained_hashes,
            checked_hashes=np.unique(hashes)[:_MOST_HASHES],
            recurrence=before.recurrence,
        )

    def _reference(self, X: Features, held_out: HeldOutRows, source: str) -> Reference:
        blocks = held_out.blocks()
        rows, estimate = next(blocks)
        model = self.pipeline[-1]
        profile = profile_of(
            take_rows(X, rows),
            marginals=model.marginals_of(replace(estimate, rules=None)),
            groups=held_out.groups[rows],
            familiar=self.familiar,
            layout=self.layout,
            label_names=self.label_names,
            were_trained_on=source != "checked",
        )

        def grouped() -> Iterator[tuple[IntVector, Estimate]]:
            yield held_out.groups[rows], estimate
            for later_rows, later_estimate in blocks:
                yield held_out.groups[later_rows], later_estimate

        return Reference(packed_sample(grouped()), source, profile)


def unseen_rows(
    pipeline: Pipeline, X: Features, Y: LabelMatrix, groups: IntVector | None, rows: IntVector
) -> HeldOutRows:
    """Return those `rows` of X and Y that the pipeline was not fitted on, as held-out rows."""

    def estimate(some: IntVector) -> Estimate:
        with without_progress():
            return replace(estimate_of(pipeline, take_rows(X, some)), truth=Y[some])

    shuffled = np.random.default_rng(0).permutation(rows)
    return HeldOutRows(shuffled, groups_or_copies(X, groups), estimate)


def groups_or_copies(X: Features, groups: IntVector | None) -> IntVector:
    """Return the groups or, if there are none, a number for each row that its copies share."""
    if groups is not None:
        return groups
    copies, distinct = pd.factorize(row_hashes(X))
    return copies if len(copies) <= _MOST_REPEATS * len(distinct) else np.arange(len(copies))


def short_hashes(hashes: IntVector) -> IntVector:
    """Keep the 32 bits of each row's hash that a model stores."""
    return (hashes >> np.uint64(32)).astype(np.uint32)
