"""A saved model's estimates for the rows of a file, conditioned on the labels that they have."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from mlregret.core.arrays import FloatMatrix, IntVector
from mlregret.core.conditioned import in_conflict
from mlregret.core.estimate import Estimate
from mlregret.core.messages import say, warn, without_progress
from mlregret.core.rules import LabelRules
from mlregret.data.names import listing
from mlregret.data.new_rows import read_rows_and_labels
from mlregret.experiment.fitting import estimate_of
from mlregret.storage.atomic import StrPath


def estimates_for_file(
    pipeline: Pipeline,
    about: dict[str, Any],
    path: StrPath,
    keep: Sequence[str] = (),
    given: bool = False,
    **reading: Any,
) -> Iterator[tuple[Estimate, dict[str, list[Any]]]]:
    """Yield each block's estimate and its `keep` columns. `given` reads the rows' own labels."""
    names, rows, cells = about["label_names"] if given else [], 0, 0
    breaks: dict[str, list[int]] = defaultdict(list)
    for X, kept, known in read_rows_and_labels(path, about["layout"], keep, names, **reading):
        with without_progress():
            estimate = replace(estimate_of(pipeline, X), known=known)
        if known is not None:
            for rule, own in _broken(estimate.rules, known).items():
                breaks[rule] += (rows + own + 1).tolist()
            rows, cells = rows + len(known), cells + (~np.isnan(known)).sum()
        yield estimate, kept
    if given:
        (say if cells else warn)(f"{path}: {cells:,} of {rows * len(names):,} labels are given")
    if breaks:
        shown = [f"{rule} (row {listing(own, 5, quote='')})" for rule, own in breaks.items()]
        warn(
            f"{path}: in {len(set().union(*breaks.values())):,} of {rows:,} rows the given labels "
            f"break a rule, and are kept as they are: {listing(shown, quote='')}"
        )


def _broken(rules: LabelRules | None, known: FloatMatrix) -> dict[str, IntVector]:
    """Return `broken_by`, and also the rows whose open labels cannot obey all rules at once."""
    if not rules:
        return {}
    hidden = np.flatnonzero(in_conflict(rules, known).any(axis=1) & rules.allow(known))
    return rules.broken_by(known) | ({"several rules together": hidden} if len(hidden) else {})
