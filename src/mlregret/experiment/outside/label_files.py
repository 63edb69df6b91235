"""Files about labels from any program: true labels, predictions, probabilities, and costs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import dropwhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mlregret.core.arrays import FloatMatrix, FloatVector
from mlregret.core.errors import InputError
from mlregret.core.messages import say, warn
from mlregret.data.items import first_rows
from mlregret.data.labels.label_columns import label_matrix
from mlregret.data.labels.label_sources import listed_labels, xml_beside, xml_labels
from mlregret.data.labels.tags import read_tags, tag_matrix
from mlregret.data.names import find_columns, listing, matches
from mlregret.data.options import how_saved
from mlregret.data.readers import read_table
from mlregret.data.request import Request, request_of
from mlregret.data.table import Table
from mlregret.experiment.outside.column_values import (
    in_unit_range,
    is_id_or_text,
    is_like,
    is_text,
    numbers_in,
    numbers_or_nan,
)
from mlregret.experiment.outside.predicted_columns import (
    JSON_COLUMNS,
    holds_json,
    predicted_columns,
)
from mlregret.storage.atomic import StrPath, unguarded

_COSTS = ("label", "false_positive", "false_negative")
_TAG_NAMES = ("tags", "labels")


class Labels(NamedTuple):
    """A file's labels, true or predicted, and which of its columns they came from."""

    names: list[str]  #: of the labels
    values: FloatMatrix  #: rows by labels
    columns: list[str]  #: all that the file has
    #: Where the tags were. None for label columns, which name even a label that no row has.
    tag_columns: list[str] | None = None


def read_label_matrix(
    path: StrPath, label_names: Sequence[str] | StrPath | None = None, **options: Any
) -> Labels:
    """Read true labels, from label columns or from tags. The options are those of `load_dataset`.

    The result has just the `label_names`, in their order. With none it has the columns under the
    option `labels`, or else all but IDs and text.
    """
    given = request_of(options)
    listed = listed_labels(label_names, given.encoding)
    wanted = listed or list(given.labels)
    labels = _labels(_read(path, wanted, options), listed, given)
    if wanted and (unlisted := labels.names[len(wanted) :]):
        warn(f"{path}: the tag {listing(unlisted)} is not among the labels, and is left out")
        return labels._replace(names=wanted, values=labels.values[:, : len(wanted)])
    return labels


def read_probabilities(path: StrPath, options: dict[str, Any]) -> tuple[list[str], FloatMatrix]:
    """Return the labels' names and their probabilities, without the columns kept before them."""
    given = request_of(options)
    listed = listed_labels(given.label_names, given.encoding)
    wanted = listed or given.labels
    table = predicted_columns(_read(path, wanted, options))
    if not wanted:
        table = _from_first_probabilities(path, table)
    labels = _labels(table, listed, given)
    return labels.names, labels.values


def _from_first_probabilities(path: StrPath, table: Table) -> Table:
    """Keep the numeric columns from the first that is mostly in [0, 1], if they have fractions."""

    def is_mostly_outside(position: int) -> bool:
        return bool(in_unit_range(numbers_or_nan(table, position)).mean() < 0.5)

    numeric = [i for i in range(len(table.columns)) if not is_id_or_text(table, i)]
    used = list(dropwhile(is_mostly_outside, numeric))
    has_fractions = any((numbers_or_nan(table, i) % 1 > 0).any() for i in used)
    if not has_fractions:
        return table
    if skipped := [name for i, name in enumerate(table.names) if i not in used]:
        say(f"{path}: {listing(skipped)} holds no probabilities, and is no label")
    return table.only(used)


def read_predicted(path: StrPath, truth: Labels, options: dict[str, Any]) -> Labels:
    """Read a prediction of the truth's labels. Against tags it may lack some, and add others."""
    whole = _read(path, truth.names, options)
    given = request_of(options)
    table = predicted_columns(whole)
    places = zip(truth.names, matches(table.names, truth.names), strict=True)
    found = {name: i for name, i in places if i is not None and not is_text(table, i)}
    absent = [name for name in truth.names if name not in found]
    # Tags that come before label columns were kept from the input.
    last_tags = max(map(table.names.index, _tag_columns(table, given)), default=-1)
    tags_come_last = bool(found) and last_tags > max(found.values())
    if not found or not given.header or (absent and tags_come_last):
        return _labels(table, truth.names, given)._replace(columns=whole.names)

    truth_has_tags = truth.tag_columns is not None
    names = list(found) if truth_has_tags else truth.names
    positions = table.positions(names, "labels")
    alike = _columns_like(table, positions, others=[*truth.columns, *given.ignore])
    extra = alike if truth_has_tags else []
    if unsure := [table.names[i] for i in alike if i not in extra]:
        warn(f"{path}: {listing(unsure)} may be labels too, but are left out")
    if absent:
        warn(f"{path} has no column for the tag {listing(absent)}, which counts as never predicted")
    return Labels(
        names=names + [table.names[i] for i in extra],
        values=numbers_in(table, positions + extra),
        columns=whole.names,
    )


def _columns_like(table: Table, labels: list[int], others: list[str]) -> list[int]:
    """Find the columns that hold what those of the labels do, and are none of the `others`."""
    values = numbers_in(table, labels)
    taken = {*labels, *matches(table.names, others)}
    candidates = [i for i in range(len(table.columns)) if i not in taken]
    return [i for i in candidates if not is_id_or_text(table, i) and is_like(table, i, values)]


def _read(path: StrPath, wanted: Sequence[str], options: dict[str, Any]) -> Table:
    """Read a file that should have the wanted labels, as columns or as tags."""
    given = request_of(options)
    tags = given.tag_names or _TAG_NAMES
    guarded_names = [f"'{name}" for name in wanted]
    kept_as_text = [*_other_texts(given), *JSON_COLUMNS]
    if given.item:
        kept_as_text.append(given.item)
    if given.blank or given.unknown:
        kept_as_text += wanted
    request = replace(
        request_of(how_saved(options)),
        hints=(*wanted, *guarded_names, *tags),
        keep=tuple(kept_as_text),
    )
    return _unguarded(read_table(Path(path), request), wanted)


def _other_texts(given: Request) -> list[str]:
    """Name the columns that are no label columns. Read as text, they may repeat in the header."""
    return [*(given.tag_names or _TAG_NAMES), *given.text, *given.ignore]


def _labels(table: Table, listed: list[str], given: Request) -> Labels:
    """Find the labels in a table: by position, in tags, by name, or else as all that could be."""
    wanted = listed or list(given.labels)
    if not wanted and not given.tags:
        wanted = _declared_labels(table, given)
    if not given.header and not given.tags and len(listed) == len(table.columns):
        return Labels(wanted, numbers_in(table, range(len(wanted))), table.names)
    tag_columns = _tag_columns(table, given)
    has_tags = tag_columns or table.own_tags is not None
    if has_tags and (not wanted or None in matches(table.names, wanted)):
        names, values = _from_tags(table, tag_columns, wanted, given)
        return Labels(names, values, table.names, tag_columns)
    table = first_rows(table, given)
    if wanted:
        positions = table.positions(wanted, "labels")
    else:
        positions = _possible_labels(table, given)
        wanted = [table.names[i] for i in positions]
    return Labels(wanted, _labels_or_numbers(table, positions, given), table.names)


def _declared_labels(table: Table, given: Request) -> list[str]:
    """Return the labels that an XML file or the file itself names, in the order of the columns."""
    xml = given.xml or xml_beside(table.path)
    declared = xml_labels(Path(xml)) if xml else table.own_labels()
    return [table.names[i] for i in sorted(table.positions(declared, "labels"))]


def _possible_labels(table: Table, given: Request) -> list[int]:
    """Return the columns that are neither ignored, nor IDs, nor text."""
    path = table.path
    taken = set(matches(table.names, [*given.ignore, *given.text]))
    others = [i for i in range(len(table.columns)) if i not in taken]
    positions = [i for i in others if not is_id_or_text(table, i)]
    if not positions:
        raise InputError(f"{path}: expected a column of numbers for each label, or give --tags")
    if skipped := [table.names[i] for i in others if i not in positions]:
        say(f"{path}: IDs and text are not labels, so {listing(skipped)} is left out")
    return positions


def _labels_or_numbers(table: Table, positions: list[int], given: Request) -> FloatMatrix:
    """Read the columns as labels if the user said what a blank means, and else as numbers."""
    if given.blank or given.unknown:
        return 1.0 * label_matrix(table, positions, given.blank, given.unknown)
    return numbers_in(table, positions)


def read_as_written(path: StrPath, columns: Sequence[str], options: Mapping[str, Any]) -> Table:
    """Read a file, leaving the cells of these columns as text. It need not have them."""
    keep = [*columns, *_other_texts(request_of(dict(options)))]
    request = request_of(how_saved(options) | {"keep": keep, "hints": tuple(columns)})
    return read_table(Path(path), request)


def read_costs(path: StrPath, label_names: Sequence[str]) -> tuple[FloatVector, FloatVector]:
    """Return each label's price for a false positive, and for a false negative."""
    table = read_table(Path(path), Request(features=_COSTS, keep=_COSTS[:1]))
    label, *prices = table.positions(_COSTS, "costs")
    names = [_unguarded_name(text, label_names) for text in table.row_texts(label)]
    seen = set()
    for row, name in enumerate(names):
        if name in seen:
            raise table.error(row, label, f"'{name}' has costs already")
        seen.add(name)
    rows = matches(names, label_names)
    unknown = [name for row, name in enumerate(names) if row not in rows]
    strangers = f"{listing(unknown)} is not among the labels"
    if absent := [name for name, row in zip(label_names, rows, strict=True) if row is None]:
        hint = f"; {strangers}" if unknown else ""
        raise InputError(f"{path}: no costs for {listing(absent)}{hint}")
    if unknown:
        warn(f"{path}: {strangers}")
    costs = numbers_in(table, prices, are_labels=False)
    if (costs < 0).any():
        row, column = np.argwhere(costs < 0)[0]
        raise table.error(row, prices[column], "a cost cannot be negative")
    row_of_label = find_columns(table.path, names, label_names, "costs")
    false_positive, false_negative = costs[row_of_label].T
    return false_positive, false_negative


def _unguarded_name(written: str, known: Sequence[str]) -> str:
    """Remove the apostrophe that our CSV files put before a name that looks like a formula."""
    guarded = written[1:2] in ("=", "+", "-", "@", "'") and written not in known
    return unguarded(written) if guarded else written


def _unguarded(table: Table, known: Sequence[str]) -> Table:
    columns = [
        replace(column, name=_unguarded_name(column.name, known)) for column in table.columns
    ]
    header = [_unguarded_name(name, known) for name in table.header]
    return replace(table, columns=columns, header=header)


def _tag_columns(table: Table, given: Request) -> list[str]:
    """Name the columns of tags: by their names, or else the only one that holds JSON."""
    found = [i for i in matches(table.names, given.tag_names or _TAG_NAMES) if i is not None]
    if not given.tags:
        # A label may itself be called "tags".
        found = [i for i in found if is_id_or_text(table, i)][:1]
    if found:
        return [table.names[i] for i in found]
    nested = [column.name for column in table.columns if holds_json(column)]
    return nested if len(nested) == 1 else []


def _from_tags(
    table: Table, columns: list[str], wanted: list[str], given: Request
) -> tuple[list[str], FloatMatrix]:
    """Return the wanted labels, followed by the other tags that some row has."""
    own = [column for column in table.columns if column.name in columns]
    are_lists = all(holds_json(c) and c.texts and c.texts[0].startswith("[") for c in own)
    # JSON's lists are lists, however the truth separates its tags.
    tag_format = "list" if wanted and are_lists and given.tag_format else given.tag_format
    tagged = read_tags(
        table,
        columns=columns or None,
        tag_format=tag_format,
        known=wanted,
        item=given.item,
        blank=given.blank,
        unknown=given.unknown,
    )
    tags = sorted(tagged.vocabulary())
    if wanted and not tags:
        return wanted, np.zeros((len(tagged.codes), len(wanted)))
    are_positions = all(map(str.isdecimal, tags)) and not any(map(str.isdecimal, wanted))
    if not wanted or are_positions:
        names, Y = tag_matrix(table.path, [tagged], listed=wanted, fewest=0, limits=given.limits)
        return names, Y.astype(float)

    names, Y = tag_matrix(table.path, [tagged], listed=(), fewest=0, limits=given.limits)
    places = matches(wanted, names)
    unwanted = [i for i, place in enumerate(places) if place is None]
    if len(unwanted) == len(names):
        raise InputError(f"{table.path}: the tag {listing(names)} is not among the labels")
    matrix = np.zeros((len(Y), len(wanted)))
    for has_tag, place in zip(Y.T, places, strict=True):
        if place is not None:  # several spellings may match one label
            matrix[:, place] = np.maximum(matrix[:, place], has_tag)
    return wanted + [names[i] for i in unwanted], np.hstack([matrix, Y[:, unwanted]])
