"""The check that what a loaded model's promises rest on belongs to that model."""

from typing import Any

from mlregret.core.array_checks import check_indices
from mlregret.tagging.promises.familiar import Familiar
from mlregret.tagging.promises.reference import Reference


def check_promise_parts(model: Any, reference: Reference | None, familiar: Familiar | None) -> None:
    """Raise ValueError if these parts name a column or a label that the joint model lacks."""
    if familiar:
        for columns in (familiar.columns, familiar.closed, familiar.evidence):
            check_indices(columns, model.n_features_in_)
    if reference and reference.profile:
        check_indices(reference.profile.columns, model.n_features_in_)
        check_indices(reference.profile.labels, model.label_sets_.shape[1])
