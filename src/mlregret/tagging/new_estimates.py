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
    rows = cells = all_cells = 0
    breaks: dict[str, list[int]] = defaultdict(list)
    for block in blocks:
        with without_progress():
            estimate = replace(estimate_of(pipeline, block.X), known=block.known)
        if (known := block.known) is not None:
            for rule, own in _broken(estimate.rules, known).items():
                breaks[rule] += (rows + own + 1).tolist()
            rows = rows + len(known)
            all_cells = all_cells + known.size
            cells += (~np.isnan(known)).sum()
        yield estimate, block
    if all_cells:
        (say if cells else warn)(f"{path}: {cells:,} of {all_cells:,} labels are given")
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
