"""Reading rows on which a model is checked: new rows, with their true labels if they have any."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from mlregret.core.arrays import BoolVector, FloatMatrix, FloatVector, IntVector
from mlregret.data.columns.times import holds_dates, read_times
from mlregret.data.items import first_rows, item_numbers
from mlregret.data.labels.given_labels import GivenLabels
from mlregret.data.names import matches
from mlregret.data.new_rows import Block, blocks_of, conventions_for, request_like_training
from mlregret.data.readers import Source, as_source, read_table


@dataclass(frozen=True)
class CheckedRows:
    """Rows with all that a check can use."""

    block: Block  #: their features
    Y: FloatMatrix  #: rows by the model's labels; NaN where one is unknown
    has_other_tag: BoolVector  #: whether a row has a tag that is none of the model's labels
    other_tags: Counter[str] = field(default_factory=Counter)  #: the rows with each such tag
    groups: IntVector | None = None
    times: FloatVector | None = None
    are_dates: bool = False  #: whether the times are days since 1970


def read_checked(
    source: Source, layout: dict[str, Any], names: list[str], options: dict[str, Any]
) -> CheckedRows:
    """Read a file or a DataFrame as the training file was read, unless `options` say otherwise.

    It may lack the labels, and the training file's columns of groups and times.
    """
    source = as_source(source)
    labels = GivenLabels(names, layout, options)
    about_rows = labels.request
    extra = [name for name in (about_rows.group, about_rows.time, about_rows.item) if name]
    request = request_like_training(source, layout, options)
    table = read_table(source, replace(request, keep=(*labels.columns, *extra)))

    def column(option: str) -> str | None:
        """Return the column that an option names. One that only training named may be absent."""
        name = getattr(about_rows, option)
        is_there = name and (options.get(option) or matches(table.names, [name]) != [None])
        return name if is_there else None

    labels.request = replace(about_rows, item=column("item"))
    truth = labels.read_truth(table)
    table = first_rows(table, replace(labels.request, tags=tuple(labels.tag_columns), labels=()))
    time = column("time")
    group = column("group")
    conventions = conventions_for(source, request, layout)
    [block] = blocks_of([table], layout, conventions, keep=(), labels=None, size=len(table.lines))
    # A column of tags with no tag in it has yet to be filled in.
    is_untouched = not (truth.Y == 1).any() and not truth.other_tags and not labels.request.blank
    return CheckedRows(
        block=block,
        Y=np.full_like(truth.Y, np.nan) if is_untouched and labels.tag_columns else truth.Y,
        has_other_tag=truth.has_other_tag,
        other_tags=truth.other_tags,
        groups=item_numbers(table, group) if group else None,
        times=read_times(table, time, dict(layout.get("day_first", {}))) if time else None,
        are_dates=bool(time) and holds_dates(table, str(time)),
    )


def labelled_by_name(block: Block, labels: pd.DataFrame, names: list[str]) -> CheckedRows:
    """Return rows whose labels are already a table, with a column for each."""
    others = labels.drop(columns=names, errors="ignore") == 1
    return CheckedRows(
        block=block,
        Y=labels.reindex(columns=names, fill_value=0).to_numpy(float),
        has_other_tag=others.any(axis=1).to_numpy(bool),
        other_tags=+Counter(others.sum().to_dict()),
    )
