"""The rows that `Tagger.check` and `Tagger.refreshed` are given."""

import os
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mlregret.core.errors import InputError
from mlregret.core.messages import say
from mlregret.data.checked_rows import CheckedRows, labelled_by_name, read_checked
from mlregret.data.dataset import Dataset
from mlregret.tagging.about import Facts
from mlregret.tagging.checking.check import seen_rows
from mlregret.tagging.memory_rows import read_rows, records_of
from mlregret.tagging.promises.making import ReferenceMaker, unseen_rows
from mlregret.tagging.promises.reference import Reference


def checked_rows(rows: Any, facts: Facts, options: dict[str, Any]) -> CheckedRows:
    """Read a file, a DataFrame, a Dataset or a list of rows, with any labels that it has."""
    if isinstance(rows, Dataset):
        [block] = read_rows(rows, facts.layout, label_names=[])
        labels = pd.DataFrame(rows.Y, columns=rows.label_names)
        checked = labelled_by_name(block, labels, facts.label_names)
        return replace(checked, groups=rows.groups, times=rows.times)
    if not isinstance(rows, pd.DataFrame | str | os.PathLike):
        rows = pd.DataFrame(records_of(rows, facts.layout))
    return read_checked(rows, facts.layout, facts.label_names, options)


def refreshed_reference(maker: ReferenceMaker, rows: CheckedRows, before: Reference) -> Reference:
    """Return a reference of those rows that have all their labels, and were not trained on."""
    is_seen = seen_rows(rows, before, also_checked=False)
    usable = np.flatnonzero(~is_seen & ~np.isnan(rows.Y).any(axis=1))
    if not len(usable):
        raise InputError("refreshing needs rows with all their labels, which were not trained on")
    say(f"the promises now rest on {len(usable):,} of the {len(rows.Y):,} checked rows")
    held_out = unseen_rows(maker.pipeline, rows.block.X, rows.Y, rows.groups, usable)
    return maker.of_checked(rows.block.X, held_out, before)
