"""From label columns or tags to a 0/1 matrix."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from mlregret.core.arrays import BoolMatrix, IntVector
from mlregret.core.errors import InputError
from mlregret.core.limits import Limits
from mlregret.core.messages import say, warn
from mlregret.core.sparsity import dense
from mlregret.data.cells import present, truth_value, value_order
from mlregret.data.names import folded, listing
from mlregret.data.table import Table
from mlregret.data.tag_forms import Tags, named_form, settled_form


def label_matrix(table: Table, positions: list[int]) -> BoolMatrix:
    Y = np.empty((len(table.lines), len(positions)), dtype=np.int8, order="F")
    by_column = table.values if isinstance(table.values, np.ndarray) else table.values.tocsc()
    for label, position in enumerate(positions):
        values = dense(by_column[:, position : position + 1]).ravel()
        if table.columns[position].texts is not None:
            texts, codes = table.cells(position)
            values = np.array([truth_value(text) for text in texts], dtype=float)[codes]
        for row in ((values != 0) & (abs(values) != 1)).nonzero()[0]:
            if (text := table.row_texts(position)[row]) in ("", "?"):
                raise table.error(row, position, "the label is missing")
            problem = f"the label is not binary: {text[:40]!r} is not 0/1, true/false or yes/no"
            raise table.error(row, position, problem)
        Y[:, label] = values
    if Y.min() < 0 and not Y.all():
        row, label = np.argwhere(Y < 0)[0]
        problem = "the label is not binary: -1 beside 0 may mean 'no' or 'not scored'"
        raise table.error(row, positions[label], f"{problem}; use 0/1 or -1/+1 throughout")
    return Y > 0


@dataclass(frozen=True)
class Tagged:
    """A file's tags: those of each distinct cell, and which cell each row has."""

    cells: list[Tags]
    codes: IntVector

    def vocabulary(self) -> set[str]:
        return {tag for tags in self.cells for tag, _ in tags}


def read_tags(
    table: Table, column: str | None, tag_format: str | None, known: Collection[str]
) -> Tagged:
    if table.own_tags is not None:
        distinct: dict[tuple[str, ...], int] = {}
        codes = np.array([distinct.setdefault(tags, len(distinct)) for tags in table.own_tags])
        return Tagged([[(tag, True) for tag in tags] for tags in distinct], codes)
    if column is None:
        raise InputError(f"{table.path}: name its column of tags with --tags")
    [position] = table.positions([column], "tags")
    texts, codes = table.cells(position)
    filled = present(texts)
    form = named_form(tag_format) if tag_format else settled_form(filled, set(known))
    with table.locating_bad_cells(position):
        meanings = {text: form.read(text) for text in filled}
    description = form.description
    if _are_indicators(list(meanings.values())):
        description = "a 0 or 1 for each label, which are numbered from 0"
        for text, tags in meanings.items():
            meanings[text] = [(str(i), float(tag) == 1) for i, (tag, _) in enumerate(tags)]
    if not tag_format:
        blanks = sorted(set(texts) - {"", *filled})
        note = f", and {listing(blanks)} as no tags" if blanks else ""
        say(
            f"{table.path}: the tags in column '{column}' are read as {description}{note} "
            "(--tag-format changes that)"
        )
    return Tagged([meanings.get(text, []) for text in texts], codes)


def _are_indicators(cells: list[Tags]) -> bool:
    """Tell whether the cells are lists such as [0, 1, 1], with a 0 or 1 for each label."""
    return (
        all(tag in ("0", "1", "0.0", "1.0") for tags in cells for tag, _ in tags)
        and len({len(tags) for tags in cells}) == 1
        and (len(cells[0]) > 2 or any(len(set(tags)) < len(tags) for tags in cells))
    )


def tag_matrix(
    path: Path, files: Sequence[Tagged], listed: Sequence[str], fewest: int, limits: Limits
) -> tuple[list[str], BoolMatrix]:
    """Return the names and the matrix of the tags that are on at least `fewest` rows."""
    tags = value_order(set().union(*(file.vocabulary() for file in files)))
    if not tags:
        raise InputError(f"{path}: no row has a tag")
    _warn_of_case(path, tags)
    names = list(listed) or tags
    position = dict(zip(tags, _tag_positions(path, tags, names), strict=True))

    parts = []
    for file in files:
        had = [sorted({position[tag] for tag, has in cell if has}) for cell in file.cells]
        indices = np.array([label for labels in had for label in labels], dtype=np.int32)
        arrays = np.ones(len(indices), bool), indices, np.cumsum([0, *map(len, had)])
        parts.append(sparse.csr_array(arrays, shape=(len(had), len(names)))[file.codes])
    Y = sparse.vstack(parts, format="csr")
    common = np.flatnonzero(Y.sum(axis=0) >= fewest)
    limits.check_dense(Y.shape[0], len(common), f"{path}, labels", "Give a --min-count")
    if len(common) < len(names):
        say(f"{path}: {len(names) - len(common):,} tags with fewer than {fewest} rows are left out")
    return [names[label] for label in common], Y[:, common].toarray()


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
