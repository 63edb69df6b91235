"""A saved model's estimates for new rows, conditioned on the labels that they have."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from sklearn.pipeline import Pipeline

from mlregret.core.arrays import FloatMatrix, IntVector
from mlregret.core.distributions.conditioned import in_conflict
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.distributions.label_rules import LabelRules
from mlregret.core.messages import say, warn, without_progress
from mlregret.data.names import listing
from mlregret.data.new_rows import Block
from mlregret.models.fitting import estimate_of
from mlregret.storage.atomic import StrPath


def estimates_for(
    pipeline: Pipeline, blocks: Iterable[Block], path: StrPath
) -> Iterator[tuple[Estimate, Block]]:
    """Yield each block with its estimate, and then report on the labels that were given."""
    rows = 0
    given_cells = 0
    all_cells = 0
    breaks: dict[str, list[int]] = defaultdict(list)  # by rule, the rows that break it, from 1
    for block in blocks:
        with without_progress():
            estimate = replace(estimate_of(pipeline, block.X), known=block.known)
        if block.known is not None:
            for rule, breaking in _broken(estimate.rules, block.known).items():
                breaks[rule] += (rows + breaking + 1).tolist()
            rows += len(block.known)
            all_cells += block.known.size
            given_cells += (~np.isnan(block.known)).sum()
        yield estimate, block
    if all_cells:
        report = say if given_cells else warn
        report(f"{path}: {given_cells:,} of {all_cells:,} labels are given")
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
