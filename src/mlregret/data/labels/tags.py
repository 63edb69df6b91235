"""From tags to a 0/1 matrix."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from mlregret.core.arrays import BoolMatrix, BoolVector, IntVector, LabelMatrix
from mlregret.core.errors import InputError
from mlregret.core.limits import Limits
from mlregret.core.messages import say, warn
from mlregret.data.columns.cells import BadCell, is_number, present, value_order
from mlregret.data.items import distinct, item_numbers
from mlregret.data.labels.label_columns import BLANK_REMEDY, label_values, marked
from mlregret.data.labels.label_sources import split_names
from mlregret.data.labels.tag_checks import implausibility
from mlregret.data.labels.tag_forms import TagForm, named_form, settled_form
from mlregret.data.labels.tag_lists import Tags
from mlregret.data.names import folded, listing, matches
from mlregret.data.table import Table

_INDICATORS = "a 0 or 1 for each label, which are numbered from 0"
#: A cell's tags, each with 1 if the row has it, 0 if it has not, or NaN if that is unknown.
Judged = list[tuple[str, float]]


@dataclass(frozen=True)
class Tagged:
    """A file's tags: those of each distinct cell, and which cell each row has."""

    cells: list[Judged]
    codes: IntVector
    is_open: BoolVector  #: for each cell, whether the tags that it does not name are unknown

    def vocabulary(self) -> set[str]:
        return {tag for tags in self.cells for tag, _ in tags}

    def counts(self) -> tuple[Counter[str], int]:
        """Return the number of rows that name each tag, and the number that name any."""
        counts: Counter[str] = Counter()
        rows = np.bincount(self.codes, minlength=len(self.cells)).tolist()
        for tags, count in zip(self.cells, rows, strict=True):
            counts.update({tag: count for tag, _ in tags})
        return counts, sum(count for tags, count in zip(self.cells, rows, strict=True) if tags)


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
) -> Tagged:
    """Read the tags of each row, or of each `item`. `known` has the tags that are expected."""
    if table.own_tags is not None:
        sets, codes = distinct(table.own_tags)
        return Tagged(
            [[(tag, 1) for tag in tags] for tags in sets], codes, np.zeros(len(sets), bool)
        )
    if columns is None:
        raise InputError(f"{table.path}: name its column of tags with `tags=`")
    positions = tag_columns(table, columns)
    known = set(known)
    written = [table.cells(position) for position in positions]
    texts = [text for own, _ in written for text in own]
    unjudged = marked(texts, unknown)
    is_spread = bool(item or positions[1:])
    filled = [text for text in present(texts) if text not in unjudged]
    if tag_format:
        form = named_form(tag_format, filled, known)
    else:
        form = settled_form(filled, known, one_each=is_spread)
    meanings, description = _meanings(table, positions, filled, form, blank, unknown)
    if blank == "unknown":
        # A list of names says no to all other tags. A cell with a value for each does not.
        has_values = form.name == "mapping" or description == _INDICATORS
        unjudged |= {text for text in texts if has_values or text not in meanings}
    is_open = np.array([text in unjudged for text in texts])
    tagged = Tagged([meanings.get(text, []) for text in texts], written[0][1], is_open)
    if is_spread:
        starts = np.cumsum([0, *(len(own) for own, _ in written[:-1])])
        codes = np.column_stack([codes for _, codes in written]) + starts
        tagged = _gathered(tagged, codes, item_numbers(table, item))
    if form.name == "mapping" and not blank:
        _warn_of_absent_keys(table.path, tagged)
    if not tag_format:
        names = listing([table.names[position] for position in positions])
        reading = f"{table.path}: the tags in column {names} are read as {description}"
        if description != _INDICATORS and (
            why := implausibility(*tagged.counts(), known, is_spread or form.name == "single")
        ):
            raise InputError(f"{reading}, but {why}. To keep them, give `tag_format='{form.name}'`")
        blanks = sorted(set(texts) - {"", *filled, *unjudged})
        note = f", and {listing(blanks)} as no tags" if blanks else ""
        say(f"{reading}{note} (`tag_format=` changes that)")
    return tagged


def _gathered(tagged: Tagged, codes: IntVector, items: IntVector) -> Tagged:
    """Give each item the tags of all its cells. `codes` is rows by columns."""
    held: dict[int, list[int]] = defaultdict(list)
    for item, row in zip(items.tolist(), codes.tolist(), strict=True):
        held[item] += row
    sets, codes = distinct(map(tuple, held.values()))
    cells = [[tag for code in own for tag in tagged.cells[code]] for own in sets]
    return Tagged(cells, codes, np.array([tagged.is_open[list(own)].all() for own in sets]))


def _warn_of_absent_keys(path: Path, tagged: Tagged) -> None:
    counts, _ = tagged.counts()
    has_zeros = any(value == 0 for cell in tagged.cells for _, value in cell)
    if has_zeros and (absent := [tag for tag in counts if counts[tag] < len(tagged.codes)]):
        warn(
            f"{path}: the mappings have zeros, yet some lack the key {listing(absent)}, which is "
            f"read as no; {BLANK_REMEDY}"
        )


def _meanings(
    table: Table,
    positions: list[int],
    filled: list[str],
    form: TagForm,
    blank: str | None,
    unknown: Sequence[str],
) -> tuple[dict[str, Judged], str]:
    """Return the tags of each of the `filled` cells, and how they were read."""
    meanings: dict[str, Judged] = {}
    unread = set(filled)
    for position in positions:
        own = [text for text in dict.fromkeys(table.cells(position)[0]) if text in unread]
        with table.locating_bad_cells(position):
            cells = {text: form.read(text) for text in own}
            indicators = {} if positions[1:] else _as_indicators(cells, form, blank, unknown)
            meanings |= _judged(indicators or cells, blank, unknown)
    return meanings, _INDICATORS if indicators else form.description


def _judged(cells: dict[str, Tags], blank: str | None, unknown: Sequence[str]) -> dict[str, Judged]:
    """Read the value that each cell gives each of its tags. A null is read as a blank."""
    words = list({word for tags in cells.values() for _, word in tags})
    meaning = dict(zip(words, label_values(words, blank or "no", unknown), strict=True))
    for text, tags in cells.items():
        for tag, word in tags:
            if meaning[word] in (None, -1):
                value = word if is_number(word) else repr(word)
                problem = f"gives '{tag}' the value {value}, not 0/1 or true/false"
                raise BadCell(text, f"{problem}; if that means not known, name it under `unknown=`")
    return {
        text: [(tag, meaning[word] or 0) for tag, word in tags if tag]
        for text, tags in cells.items()
    }


def _as_indicators(
    cells: dict[str, Tags], form: TagForm, blank: str | None, unknown: Sequence[str]
) -> dict[str, Tags]:
    """Read cells such as [0, 1, 1], with a truth value for each label. Return {} for any others."""
    lists = {text: [word for word, _ in tags] for text, tags in cells.items() if tags}
    words = list({word for row in lists.values() for word in row})
    meaning = dict(zip(words, label_values(words, blank, unknown), strict=True))
    others = {word for word in words if word and meaning[word] is None}
    strays = {text for text, row in lists.items() if not others.isdisjoint(row)}
    if form.name in ("mapping", "names") or 2 * len(strays) >= len(lists):
        return {}
    # A list of tags repeats none. With two labels, 1 0 beside 0 1 or a word gives it away.
    repeats = sum(len(set(row)) < len(row) for row in lists.values())
    if strays and 2 * repeats <= len(lists):
        return {}
    are_pairs = {len(tags) for tags in cells.values()} == {2}
    if not (repeats or (are_pairs and (len(lists) > 1 or set(words) != {"0", "1"}))):
        return {}
    [(usual, _)] = Counter(map(len, lists.values())).most_common(1)
    for text, row in lists.items():
        if text in strays:
            raise BadCell(
                text, "holds more than the 0/1 or true/false that the others hold; see `unknown=`"
            )
        if len(row) != usual:
            raise BadCell(text, f"has {len(row)} truth values, where most cells have {usual}")
        if "" in row and not blank:
            raise BadCell(text, f"lacks a value; {BLANK_REMEDY}")
        if 0 in meaning.values() and -1 in map(meaning.get, row):
            raise BadCell(
                text, "has -1, which beside 0 may mean 'no' or 'not scored' (`unknown=-1`)"
            )
    return {
        text: [(str(i), "no" if meaning[word] == -1 else word) for i, word in enumerate(row)]
        for text, row in lists.items()
    }


def tag_matrix(
    path: Path, files: Sequence[Tagged], listed: Sequence[str], fewest: int, limits: Limits
) -> tuple[list[str], LabelMatrix]:
    """Return the names and the matrix of the tags that are on at least `fewest` rows."""
    tags = value_order(set().union(*(file.vocabulary() for file in files)))
    if not tags:
        raise InputError(f"{path}: no row has a tag")
    _warn_of_case(path, tags)
    names = list(listed) or tags
    position = dict(zip(tags, _tag_positions(path, tags, names), strict=True))

    parts = []
    for file in files:
        had = [sorted({position[tag] for tag, has in cell if has == 1}) for cell in file.cells]
        indices = np.array([label for labels in had for label in labels], dtype=np.int32)
        arrays = np.ones(len(indices), bool), indices, np.cumsum([0, *map(len, had)])
        parts.append(sparse.csr_array(arrays, shape=(len(had), len(names)))[file.codes])
    Y = sparse.vstack(parts, format="csr")
    common = np.flatnonzero(Y.sum(axis=0) >= fewest)
    limits.check_dense(Y.shape[0], len(common), f"{path}, labels", "Give `min_count=`")
    if len(common) < len(names):
        say(f"{path}: {len(names) - len(common):,} tags with fewer than {fewest} rows are left out")
    Y = Y[:, common].toarray()
    column = {label: i for i, label in enumerate(common.tolist())}
    columns = {tag: column[label] for tag, label in position.items() if label in column}
    unknown = np.vstack([_unknown(file, columns, len(common)) for file in files]) & ~Y
    return [names[label] for label in common], np.where(unknown, np.nan, Y) if unknown.any() else Y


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
    if alike := [tag for group in spellings.values() if group[1:] for tag in group]:
        warn(f"{path}: {listing(alike)} differ only in case or typography, and are kept apart")
