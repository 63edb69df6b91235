"""From tags to a 0/1 matrix."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from mlregret.core.arrays import BoolMatrix, BoolVector, IntVector, LabelMatrix
from mlregret.core.errors import InputError
from mlregret.core.limits import Limits
from mlregret.core.messages import say, warn
from mlregret.data.columns.cells import present, value_order
from mlregret.data.items import distinct, item_numbers
from mlregret.data.labels.label_columns import BLANK_REMEDY, marked
from mlregret.data.labels.label_sources import split_names
from mlregret.data.labels.studio_form import studio_form
from mlregret.data.labels.tag_checks import implausibility
from mlregret.data.labels.tag_forms import TagForm, named_form, settled_form
from mlregret.data.labels.tag_lists import Tags
from mlregret.data.labels.tag_values import Judged, cell_meanings
from mlregret.data.names import folded, listing, matches
from mlregret.data.table import Table

_INDICATORS = "a 0 or 1 for each label, which are numbered from 0"


class Habits(NamedTuple):
    """What was guessed about a file's tags, and a few later rows could not show again."""

    separator: str | None = None  #: the name of the form, if it has no brackets
    indicators: bool = False  #: a cell has a truth value for each label


NO_HABITS = Habits()


@dataclass(frozen=True)
class Tagged:
    """A file's tags: those of each distinct cell, and which cell each row has."""

    cells: list[Judged]
    codes: IntVector  #: each row's position among the cells
    is_open: BoolVector  #: for each cell, whether the tags that it does not name are unknown
    habits: Habits = NO_HABITS

    def vocabulary(self) -> set[str]:
        """Return every tag that some cell names."""
        return {tag for tags in self.cells for tag, _ in tags}

    def counts(self) -> tuple[Counter[str], int]:
        """Return the number of rows that name each tag, and the number that name any."""
        counts: Counter[str] = Counter()
        tagged_rows = 0
        rows_of_cell = np.bincount(self.codes, minlength=len(self.cells)).tolist()
        for tags, rows in zip(self.cells, rows_of_cell, strict=True):
            if tags:
                counts.update({tag: rows for tag, _ in tags})
                tagged_rows += rows
        return counts, tagged_rows


def tag_columns(table: Table, tags: str | Sequence[str]) -> list[int]:
    """Find the columns of tags. A text is one column's name if it can be, or else a list."""
    if isinstance(tags, str):
        is_one = None not in matches(table.header or table.names, [tags])
        tags = [tags] if is_one else split_names(tags) or [tags]
    return table.positions(tags, "tags")


def read_tags(
    table: Table,
    columns: str | Sequence[str] | None,
    tag_format: str | None,
    known: Collection[str],
    item: str | None = None,
    blank: str | None = None,
    unknown: Sequence[str] = (),
    habits: Habits = NO_HABITS,
) -> Tagged:
    """Read the tags of each row, or of each `item`.

    `known` has the tags that are expected, and `habits` how the training file wrote them.
    """
    if table.own_tags is not None:
        return _from_own_tags(table.own_tags)
    if columns is None:
        raise InputError(f"{table.path}: name its column of tags with `tags=`")
    positions = tag_columns(table, columns)
    names = [table.names[position] for position in positions]
    known = set(known)
    texts, codes = _cells_of_all(table, positions)
    unjudged = marked(texts, unknown)
    filled = [text for text in present(texts) if text not in unjudged]

    # Where the header repeats a name, the reader has put each of those cells on a line.
    are_joined = any(list(table.header).count(name) > 1 for name in names)
    pieces = present(_lines(filled)) if are_joined else filled
    is_spread = bool(item) or len(positions) > 1  # over several rows or columns
    one_each = is_spread or are_joined
    form = studio_form(pieces, known, unknown)
    is_guess = not form and not tag_format
    if tag_format:
        form = form or named_form(tag_format, pieces, known)
    form = form or settled_form(pieces, known, one_each, usual=habits.separator)
    if are_joined:
        form = _line_by_line(form, set(pieces))

    meanings, are_indicators = cell_meanings(
        table, positions, filled, form, blank, unknown, were_indicators=habits.indicators
    )
    unjudged |= form.unjudged
    if blank == "unknown":
        # A list of names says no to all other tags. A cell with a value for each does not.
        has_values = form.name == "mapping" or are_indicators
        unjudged |= {text for text in texts if has_values or text not in meanings}
    cells = [meanings.get(text, []) for text in texts]
    is_open = np.array([text in unjudged for text in texts])
    if is_spread:
        tagged = _gathered(cells, is_open, codes, items=item_numbers(table, item))
    else:
        tagged = Tagged(cells, codes[:, 0], is_open)

    if form.name == "mapping" and not blank:
        _warn_of_absent_keys(table.path, tagged)
    if is_guess:
        description = _INDICATORS if are_indicators else form.description
        reading = f"{table.path}: the tags in column {listing(names)} are read as {description}"
        if not are_indicators:
            _check_guess(reading, tagged, form, known, one_each)
        blanks = sorted(set(texts) - {"", *filled, *unjudged})
        note = f", and {listing(blanks)} as no tags" if blanks else ""
        say(f"{reading}{note} (`tag_format=` changes that)")
    is_cut = is_guess and (form.separator or form.name == "single")
    return replace(tagged, habits=Habits(form.name if is_cut else None, are_indicators))


def _lines(cells: Sequence[str]) -> list[str]:
    return [line.strip() for cell in cells for line in cell.split("\n")]


def _line_by_line(form: TagForm, filled: set[str]) -> TagForm:
    """Make a form that reads each of a cell's `filled` lines in this one."""

    def read(cell: str) -> Tags:
        return [tag for line in _lines([cell]) if line in filled for tag in form.read(line)]

    return replace(form, read=read)


def _from_own_tags(rows: list[tuple[str, ...]]) -> Tagged:
    sets, codes = distinct(rows)
    cells: list[Judged] = [[(tag, 1) for tag in tags] for tags in sets]
    return Tagged(cells, codes, is_open=np.zeros(len(sets), bool))


def _cells_of_all(table: Table, positions: list[int]) -> tuple[list[str], IntVector]:
    """Return these columns' texts in one list, and rows by columns of positions in it."""
    texts: list[str] = []
    columns = []
    for position in positions:
        own_texts, codes = table.cells(position)
        columns.append(codes + len(texts))
        texts += own_texts
    return texts, np.column_stack(columns)


def _gathered(
    cells: list[Judged], is_open: BoolVector, codes: IntVector, items: IntVector
) -> Tagged:
    """Give each item the tags of all its cells. `codes` is rows by columns."""
    held: dict[int, list[int]] = defaultdict(list)
    for item, row in zip(items.tolist(), codes.tolist(), strict=True):
        held[item] += row
    combinations, combination_of_item = distinct(map(tuple, held.values()))
    return Tagged(
        cells=[[tag for code in own for tag in cells[code]] for own in combinations],
        codes=combination_of_item,
        is_open=np.array([is_open[list(own)].all() for own in combinations]),
    )


def _check_guess(
    reading: str, tagged: Tagged, form: TagForm, known: Collection[str], one_each: bool
) -> None:
    """Refuse a guessed form that gives implausible tags. `reading` tells the user of the guess."""
    counts, rows = tagged.counts()
    if why := implausibility(counts, rows, known, one_each=one_each or form.name == "single"):
        raise InputError(f"{reading}, but {why}. To keep them, give `tag_format='{form.name}'`")


def _warn_of_absent_keys(path: Path, tagged: Tagged) -> None:
    counts, _ = tagged.counts()
    has_zeros = any(value == 0 for cell in tagged.cells for _, value in cell)
    if has_zeros and (absent := [tag for tag in counts if counts[tag] < len(tagged.codes)]):
        warn(
            f"{path}: the mappings have zeros, yet some lack the key {listing(absent)}, which is "
            f"read as no; {BLANK_REMEDY}"
        )


def tag_matrix(
    path: Path, files: Sequence[Tagged], listed: Sequence[str], fewest: int, limits: Limits
) -> tuple[list[str], LabelMatrix]:
    """Return the names and the matrix of the tags that are on at least `fewest` rows."""
    tags = value_order({tag for file in files for tag in file.vocabulary()})
    if not tags:
        raise InputError(f"{path}: no row has a tag")
    _warn_of_case(path, tags)
    names = list(listed) or tags
    label_of = dict(zip(tags, _tag_positions(path, tags, names), strict=True))

    parts = [_sparse_matrix(file, label_of, len(names)) for file in files]
    Y = sparse.vstack(parts, format="csr")
    common = np.flatnonzero(Y.sum(axis=0) >= fewest)
    limits.check_dense(Y.shape[0], len(common), f"{path}, labels", "Give `min_count=`")
    if len(common) < len(names):
        say(f"{path}: {len(names) - len(common):,} tags with fewer than {fewest} rows are left out")
    Y = Y[:, common].toarray()
    column_of_label = {label: column for column, label in enumerate(common.tolist())}
    column_of_tag = {
        tag: column_of_label[label] for tag, label in label_of.items() if label in column_of_label
    }
    unknown = np.vstack([_unknown(file, column_of_tag, len(common)) for file in files]) & ~Y
    if unknown.any():
        Y = np.where(unknown, np.nan, Y)
    return [names[label] for label in common], Y


def _sparse_matrix(file: Tagged, label_of: dict[str, int], labels: int) -> sparse.csr_array:
    """Mark the labels that each row has."""
    had = [sorted({label_of[tag] for tag, has in cell if has == 1}) for cell in file.cells]
    indices = np.array([label for own in had for label in own], dtype=np.int32)
    starts = np.cumsum([0, *map(len, had)])
    ones = np.ones(len(indices), bool)
    by_cell = sparse.csr_array((ones, indices, starts), shape=(len(had), labels))
    return by_cell[file.codes]


def _unknown(file: Tagged, columns: dict[str, int], labels: int) -> BoolMatrix:
    """Mark the labels that each row leaves open or calls unknown."""
    unknown = np.repeat(file.is_open[:, None], labels, axis=1)
    for own, cell in zip(unknown, file.cells, strict=True):
        for tag, has in cell:
            if tag in columns:
                own[columns[tag]] = math.isnan(has)
    return unknown[file.codes]


def _tag_positions(path: Path, tags: list[str], names: list[str]) -> list[int]:
    """Return each tag's position among the names. A tag is a name, or the number of one."""
    position = {name: i for i, name in enumerate(names)}
    unknown = [tag for tag in tags if tag not in position]
    if not unknown:
        return [position[tag] for tag in tags]
    if all(tag.isdecimal() for tag in tags):
        numbers = list(map(int, tags))
        if max(numbers) < len(names):
            return numbers
        if max(numbers) == len(names) and min(numbers) > 0:
            say(f"{path}: the tags reach {len(names)}, so the label names are counted from 1")
            return [number - 1 for number in numbers]
        unknown = [tag for tag in tags if int(tag) >= len(names)]
    raise InputError(
        f"{path}: the {len(names)} label names do not cover the tag {listing(unknown)}"
    )


def _warn_of_case(path: Path, tags: list[str]) -> None:
    spellings = defaultdict(list)
    for tag in tags:
        spellings[folded(tag).rstrip(".")].append(tag)
    if alike := [tag for group in spellings.values() if len(group) > 1 for tag in group]:
        warn(f"{path}: {listing(alike)} differ only in case or typography, and are kept apart")
