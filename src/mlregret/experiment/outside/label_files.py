"""Files about labels from any program: true labels, predictions, probabilities, and costs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, dropwhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector
from mlregret.core.errors import InputError
from mlregret.core.messages import say, warn
from mlregret.data.columns import cells
from mlregret.data.columns.guessing import ID_NAME
from mlregret.data.items import first_rows
from mlregret.data.labels.label_columns import label_matrix
from mlregret.data.labels.label_sources import listed_labels, xml_beside, xml_labels
from mlregret.data.labels.tags import read_tags, tag_matrix
from mlregret.data.names import find_columns, folded, listing, matches
from mlregret.data.options import how_saved
from mlregret.data.readers import read_table
from mlregret.data.request import Request, request_of
from mlregret.data.table import Table
from mlregret.experiment.outside.predicted_columns import JSON_COLUMNS, predicted_columns
from mlregret.storage.atomic import StrPath, unguarded

_COSTS = ("label", "false_positive", "false_negative")
_TAG_NAMES = ("tags", "labels")


class Labels(NamedTuple):
    names: list[str]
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
    table = predicted_columns(_read(path, listed or given.labels, options))
    if not (listed or given.labels):
        numeric = [i for i in range(len(table.columns)) if not _is_id_or_text(table, i)]
        used = list(dropwhile(lambda i: _in_unit_range(_values(table, i)).mean() < 0.5, numeric))
        if any((_values(table, i) % 1 > 0).any() for i in used):
            if skipped := [name for i, name in enumerate(table.names) if i not in used]:
                say(f"{path}: {listing(skipped)} holds no probabilities, and is no label")
            table = table.only(used)
    return _labels(table, listed, given)[:2]


def read_predicted(path: StrPath, truth: Labels, options: dict[str, Any]) -> Labels:
    """Read a prediction of the truth's labels. Against tags it may lack some, and add others."""
    whole = _read(path, truth.names, options)
    given = request_of(options)
    table = predicted_columns(whole)
    places = zip(truth.names, matches(table.names, truth.names), strict=True)
    found = {name: i for name, i in places if i is not None and not _is_text(table, i)}
    absent = [name for name in truth.names if name not in found]
    # Tags that come before label columns were kept from the input.
    last_tags = max(map(table.names.index, _tag_columns(table, given)), default=-1)
    if not found or not given.header or (absent and last_tags > max(found.values())):
        return _labels(table, truth.names, given)._replace(columns=whole.names)
    names = truth.names if truth.tag_columns is None else list(found)
    positions = table.positions(names, "labels")
    values = _numbers(table, positions)
    taken = {*positions, *matches(table.names, truth.columns)}
    others = [i for i in range(len(table.columns)) if i not in taken]
    alike = [i for i in others if not _is_id_or_text(table, i) and _is_like(table, i, values)]
    extra = [] if truth.tag_columns is None else _beside(table, alike, min(positions))
    if unsure := [table.names[i] for i in alike if i not in extra]:
        warn(f"{path}: {listing(unsure)} may be labels too, but are left out")
    if absent:
        warn(f"{path} has no column for the tag {listing(absent)}, which counts as never predicted")
    names = names + [table.names[i] for i in extra]
    return Labels(names, _numbers(table, positions + extra), whole.names)


def _beside(table: Table, candidates: list[int], first_label: int) -> list[int]:
    """Drop the columns that were kept from the input: they precede the labels, which are sorted."""
    start = first_label
    while start - 1 in candidates and table.names[start - 1] < table.names[start]:
        start -= 1
    return [i for i in candidates if i >= start]


def _read(path: StrPath, wanted: Sequence[str], options: dict[str, Any]) -> Table:
    given = request_of(options)
    tags = given.tag_names or _TAG_NAMES
    hints = (*wanted, *(f"'{name}" for name in wanted), *tags)
    marked = wanted if given.blank or given.unknown else ()
    keep = (*tags, *JSON_COLUMNS, *filter(None, [given.item]), *marked)
    request = replace(request_of(how_saved(options)), hints=hints, keep=keep)
    return _unguarded(read_table(Path(path), request), wanted)


def _labels(table: Table, listed: list[str], given: Request) -> Labels:
    path = table.path
    wanted = listed or list(given.labels)
    if not wanted and not given.tags:
        xml = given.xml or xml_beside(path)
        wanted = xml_labels(Path(xml)) if xml else table.own_labels()
        wanted = [table.names[i] for i in sorted(table.positions(wanted, "labels"))]
    if not given.header and not given.tags and len(listed) == len(table.columns):
        return Labels(wanted, _numbers(table, range(len(wanted))), table.names)
    columns = _tag_columns(table, given)
    has_tags = columns or table.own_tags is not None
    if has_tags and (not wanted or None in matches(table.names, wanted)):
        return Labels(*_from_tags(table, columns, wanted, given), table.names, columns)
    table = first_rows(table, given)
    if wanted:
        positions = table.positions(wanted, "labels")
        return Labels(wanted, _labels_or_numbers(table, positions, given), table.names)
    taken = set(matches(table.names, [*given.ignore, *given.text]))
    others = [i for i in range(len(table.columns)) if i not in taken]
    positions = [i for i in others if not _is_id_or_text(table, i)]
    if not positions:
        raise InputError(f"{path}: expected a column of numbers for each label, or give --tags")
    if skipped := [table.names[i] for i in others if i not in positions]:
        say(f"{path}: IDs and text are not labels, so {listing(skipped)} is left out")
    return Labels(
        [table.names[i] for i in positions],
        _labels_or_numbers(table, positions, given),
        table.names,
    )


def _labels_or_numbers(table: Table, positions: list[int], given: Request) -> FloatMatrix:
    """Read the columns as labels if the user said what a blank means, and else as numbers."""
    if given.blank or given.unknown:
        return 1.0 * label_matrix(table, positions, given.blank, given.unknown)
    return _numbers(table, positions)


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


def _tag_columns(table: Table, given: Request) -> list[str]:
    found = [i for i in matches(table.names, given.tag_names or _TAG_NAMES) if i is not None]
    if not given.tags:
        # A label may itself be called "tags".
        found = [i for i in found if _is_id_or_text(table, i)][:1]
    nested = [column.name for column in table.columns if column.declared and column.problem]
    return [table.names[i] for i in found] or (nested if len(nested) == 1 else [])


def _from_tags(
    table: Table, columns: list[str], wanted: list[str], given: Request
) -> tuple[list[str], FloatMatrix]:
    """Return the wanted labels, followed by the other tags that some row has."""
    own = [column for column in table.columns if column.name in columns]
    are_lists = all(c.declared and c.problem and c.texts and c.texts[0][:1] == "[" for c in own)
    # JSON's lists are lists, however the truth separates its tags.
    tag_format = "list" if wanted and are_lists and given.tag_format else given.tag_format
    tagged = read_tags(
        table, columns or None, tag_format, wanted, given.item, given.blank, given.unknown
    )
    tags = sorted(tagged.vocabulary())
    if wanted and not tags:
        return wanted, np.zeros((len(tagged.codes), len(wanted)))
    numbered = all(map(str.isdecimal, tags)) and not any(map(str.isdecimal, wanted))
    if not wanted or numbered:
        names, Y = tag_matrix(table.path, [tagged], wanted, 0, given.limits)
        return names, Y.astype(float)
    names, Y = tag_matrix(table.path, [tagged], (), 0, given.limits)
    places = matches(wanted, names)
    unknown = [i for i, place in enumerate(places) if place is None]
    if len(unknown) == len(names):
        raise InputError(f"{table.path}: the tag {listing(names)} is not among the labels")
    matrix = np.zeros((len(Y), len(wanted)))
    for has, place in zip(Y.T, places, strict=True):
        if place is not None:
            matrix[:, place] = np.maximum(matrix[:, place], has)
    return wanted + [names[i] for i in unknown], np.hstack([matrix, Y[:, unknown]])


def _values(table: Table, position: int) -> FloatVector:
    """Return a column's numbers. If it holds other text too, they are all NaN."""
    if table.columns[position].texts is None:
        return table.column(position)
    try:
        return _numbers(table, [position])[:, 0]
    except InputError:
        return np.full(len(table.lines), np.nan)


def _in_unit_range(values: FloatArray) -> NDArray[np.bool_]:
    return (values >= 0) & (values <= 1)


def _is_like(table: Table, position: int, labels: FloatMatrix) -> bool:
    """Tell whether a column holds what the labels' columns do: 0/1, probabilities or scores."""
    tests = (lambda values: np.isin(values, (0, 1))), _in_unit_range, np.isfinite
    strictest = next(test for test in tests if test(labels).all())
    return bool(strictest(_values(table, position)).all())


def _is_text(table: Table, position: int) -> bool:
    if table.columns[position].texts is None:
        return False
    texts = cells.present(table.cells(position)[0])
    numeric = [t for t in texts if cells.truth_value(t) is not None or cells.is_number(t)]
    return 2 * len(numeric) < len(texts)


def _is_id_or_text(table: Table, position: int) -> bool:
    column = table.columns[position]
    values = table.column(position)
    if column.texts is not None:
        return _is_text(table, position)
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
