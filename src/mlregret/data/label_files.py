"""Files about labels from any program: true labels, predictions, probabilities, and costs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from mlregret.core.arrays import FloatMatrix, FloatVector
from mlregret.core.errors import InputError
from mlregret.core.messages import say, warn
from mlregret.data import cells
from mlregret.data.guessing import ID_NAME
from mlregret.data.label_sources import listed_labels, xml_beside, xml_labels
from mlregret.data.labelling import read_tags, tag_matrix
from mlregret.data.names import find_columns, folded, listing, matches
from mlregret.data.options import how_saved
from mlregret.data.readers import read_table
from mlregret.data.request import Request, request_of
from mlregret.data.table import Table
from mlregret.storage.atomic import StrPath, unguarded

_COSTS = ("label", "false_positive", "false_negative")


def read_label_matrix(
    path: StrPath, label_names: Sequence[str] | StrPath | None = None, **options: Any
) -> tuple[list[str], FloatMatrix]:
    """Return the labels' names and a matrix of rows by labels, from label columns or from tags.

    The result has just the `label_names`, in their order. With none it has the columns under the
    option `labels`, or else all but IDs and text. The options are those of `load_dataset`.
    """
    path = Path(path)
    given, request = request_of(options), request_of(how_saved(options))
    listed = listed_labels(label_names, request.encoding)
    wanted = listed or list(given.labels)
    tags = (given.tags,) if given.tags else ("tags", "labels")
    hints = (*wanted, *(f"'{name}" for name in wanted), *tags)
    table = _unguarded(read_table(path, replace(request, hints=hints, keep=tags)), wanted)
    if not wanted and not given.tags:
        xml = given.xml or xml_beside(path)
        wanted = xml_labels(Path(xml)) if xml else table.own_labels()
        wanted = [table.names[i] for i in sorted(table.positions(wanted, "labels"))]
    if not request.header and not given.tags and len(listed) == len(table.columns):
        return wanted, _numbers(table, range(len(wanted)))
    found = matches(table.names, wanted)
    column = _tag_column(table, tags, is_named=bool(given.tags))
    if (column or table.own_tags is not None) and (not wanted or None in found):
        return _from_tags(table, column, wanted, request, given.tag_format)

    taken = {*found, *matches(table.names, [*given.ignore, *given.text])}
    others = [i for i in range(len(table.columns)) if i not in taken]
    if wanted:
        matrix = _numbers(table, table.positions(wanted, "labels"))
        if listed and (extra := [table.names[i] for i in others if _is_binary(table, i)]):
            warn(f"{path}: {listing(extra)} may be labels too, but are left out")
        return wanted, matrix
    positions = [i for i in others if not _is_id_or_text(table, i)]
    if not positions:
        raise InputError(f"{path}: expected a column of numbers for each label, or give --tags")
    if skipped := [table.names[i] for i in others if i not in positions]:
        say(f"{path}: IDs and text are not labels, so {listing(skipped)} is left out")
    return [table.names[i] for i in positions], _numbers(table, positions)


def read_as_written(path: StrPath, columns: Sequence[str], options: Mapping[str, Any]) -> Table:
    """Read a file, leaving the cells of these columns as text. It need not have them."""
    request = request_of(how_saved(options) | {"keep": columns, "hints": tuple(columns)})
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
    costs = _numbers(table, prices, signs=False)
    for row, column in np.argwhere(costs < 0):
        raise table.error(row, prices[column], "a cost cannot be negative")
    false_positive, false_negative = costs[find_columns(table.path, names, label_names, "costs")].T
    return false_positive, false_negative


def _unguarded_name(written: str, known: Sequence[str]) -> str:
    """Remove the apostrophe that our CSV files put before a name that looks like a formula."""
    guarded = written[1:2] in ("=", "+", "-", "@", "'") and written not in known
    return unguarded(written) if guarded else written


def _unguarded(table: Table, known: Sequence[str]) -> Table:
    columns = [
        replace(column, name=_unguarded_name(column.name, known)) for column in table.columns
    ]
    return replace(table, columns=columns, header=())


def _tag_column(table: Table, names: Sequence[str], is_named: bool) -> str | None:
    named = [table.names[i] for i in matches(table.names, names) if i is not None]
    if not is_named:
        # A label may itself be called "tags".
        named = [name for name in named if _is_id_or_text(table, table.names.index(name))]
    nested = [column.name for column in table.columns if column.declared and column.problem]
    return named[0] if named else nested[0] if len(nested) == 1 else None


def _from_tags(
    table: Table, column: str | None, wanted: list[str], request: Request, tag_format: str | None
) -> tuple[list[str], FloatMatrix]:
    tagged = read_tags(table, column, tag_format, wanted)
    tags = sorted(tagged.vocabulary())
    if wanted and not tags:
        return wanted, np.zeros((len(table.lines), len(wanted)))
    numbered = all(map(str.isdecimal, tags)) and not any(map(str.isdecimal, wanted))
    if not wanted or numbered:
        names, Y = tag_matrix(table.path, [tagged], wanted, 0, request.limits)
        return names, Y.astype(float)
    names, Y = tag_matrix(table.path, [tagged], (), 0, request.limits)
    places = matches(wanted, names)
    if unknown := [name for name, place in zip(names, places, strict=True) if place is None]:
        problem = f"{table.path}: the tag {listing(unknown)} is not among the labels"
        if len(unknown) == len(names):
            raise InputError(problem)
        warn(f"{problem}, and is left out")
    matrix = np.zeros((len(Y), len(wanted)))
    for has, place in zip(Y.T, places, strict=True):
        if place is not None:
            matrix[has, place] = 1
    return wanted, matrix


def _is_binary(table: Table, position: int) -> bool:
    return None not in map(cells.truth_value, set(table.row_texts(position)))


def _is_id_or_text(table: Table, position: int) -> bool:
    column, values = table.columns[position], table.column(position)
    if column.texts is not None:
        texts = cells.present(table.cells(position)[0])
        numeric = [t for t in texts if cells.truth_value(t) is not None or cells.is_number(t)]
        return 2 * len(numeric) < len(texts)
    distinct = len(np.unique(values)) == len(values)
    if distinct and folded(column.name) in ("id", "index"):
        return bool((values % 1 == 0).all())
    counts = (values % 1 == 0).all() and values.max() > 1
    return bool(counts and (distinct or ID_NAME.search(column.name)))


def _numbers(table: Table, positions: Sequence[int], signs: bool = True) -> FloatMatrix:
    written = {i: table.cells(i) for i in positions if table.columns[i].texts is not None}
    mark = table.mark or cells.evident_mark(chain(*(texts for texts, _ in written.values())))
    matrix = np.empty((len(table.lines), len(positions)))
    for index, position in enumerate(positions):
        if position not in written:
            matrix[:, index] = table.column(position)
            continue
        texts, codes = written[position]
        meanings = [cells.truth_value(text) if text else np.nan for text in texts]
        with table.locating_bad_cells(position):
            are_truths = signs and None not in meanings
            numbers = meanings if are_truths else cells.numbers(texts, mark, table.usual_mark)
        matrix[:, index] = np.array(numbers)[codes]
    for row, index in np.argwhere(~np.isfinite(matrix)):
        raise table.error(row, positions[index], "the value is missing or infinite")
    return matrix.clip(0) if signs and (abs(matrix) == 1).all() else matrix
