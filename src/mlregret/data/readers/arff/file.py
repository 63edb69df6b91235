"""Reading an ARFF file: dense, sparse or relational."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from mlregret.core.arrays import Matrix
from mlregret.core.sparsity import dense
from mlregret.data.labels.label_sources import meka_labels
from mlregret.data.names import check_distinct
from mlregret.data.readers.arff.header import Attribute, read_header, without_comment
from mlregret.data.readers.arff.hierarchy import with_node_columns
from mlregret.data.readers.arff.rows import Row, RowReader
from mlregret.data.readers.reader import Reader, block_rows
from mlregret.data.request import Request
from mlregret.data.table import Column, Table
from mlregret.data.text_file import TextFile


def _read(path: Path, request: Request) -> Iterator[Table]:
    file = request.text_file(path)
    if (request.nominal or request.decimal) and not request.features:
        raise file.error("`nominal=` and `decimal=` are for CSV; ARFF declares its own types")
    lines = enumerate(file.lines(), start=1)
    relation, attributes = read_header(file, lines)
    names = [attribute.name for attribute in attributes]
    check_distinct(path, names)
    attributes = [_as_needed(attribute, request) for attribute in attributes]
    bag = _first_of_kind(attributes, "relational")
    tree = _first_of_kind(attributes, "hierarchical")
    if request.bags and not bag and not request.in_blocks:
        raise file.error("`bags=` is for a file with a relational attribute, and this has none")
    texts = ((number, text) for number, line in lines if (text := without_comment(line)))
    size = block_rows(len(names)) if request.in_blocks else None
    while table := _table(file, attributes, islice(texts, size)):
        if bag and request.bags:
            table = _unpacked(file, table, bag, how=request.bags)
        table = replace(table, own_labels=partial(meka_labels, path, relation, table.names))
        if tree and not request.in_blocks and not request.tags:
            request.limits.check_dense(len(table.lines), len(tree.values), str(path), "Use fewer")
            table = with_node_columns(table, tree.name, tree.values)
        yield table


def _as_needed(attribute: Attribute, request: Request) -> Attribute:
    """Read numbers as text if they are to be copied to an output as they are written."""
    if attribute.kind == "numeric" and attribute.name in request.keep:
        return Attribute(attribute.name, "verbatim", values=["0"])  # what a sparse row leaves out
    return attribute


def _first_of_kind(attributes: list[Attribute], kind: str) -> Attribute | None:
    return next((attribute for attribute in attributes if attribute.kind == kind), None)


def _table(
    file: TextFile, attributes: list[Attribute], texts: Iterator[tuple[int, str]]
) -> Table | None:
    """Read these numbered rows into a table. Return None if there are none."""
    rows: list[Row] = []
    numbers = []
    for number, text in texts:
        if not rows:
            reader = RowReader(file, attributes)
            dense_columns = 0 if text.startswith("{") else len(attributes)
            file.check_rows(dense_columns, header_lines=number - 1)
        rows.append(reader.read(text, number))
        numbers.append(number)
    if not rows:
        return None
    values = _matrix(rows, len(attributes))
    return Table(file.path, _columns(attributes, reader), values, np.array(numbers), mark=".")


def _columns(attributes: list[Attribute], reader: RowReader) -> list[Column]:
    problems = {
        "relational": "it holds bags of instances; choose `bags='flatten'` or `bags='rows'`",
        "string": "a string attribute that is not prose needs `text=`, `tags=` or `ignore=`",
        "date": "a date attribute cannot be a feature; convert it, or name it under `ignore=`",
        "hierarchical": "a hierarchy of labels cannot be a feature; name it under `ignore=`",
    }
    return [
        Column(
            attribute.name,
            texts=None if attribute.kind == "numeric" else tuple(positions),
            problem=problems.get(attribute.kind),
            declared=attribute.kind in ("nominal", "relational", "date"),
        )
        for attribute, positions in zip(attributes, reader.positions, strict=True)
    ]


def _matrix(rows: list[Row], width: int) -> Matrix:
    if all(positions is None for positions, _ in rows):
        return np.array([values for _, values in rows])
    from scipy import sparse

    every_column = np.arange(width, dtype=np.int32)
    indices = [every_column if positions is None else positions for positions, _ in rows]
    starts = np.cumsum([0, *map(len, indices)], dtype=np.int32)
    data = np.concatenate([values for _, values in rows])
    matrix = sparse.csr_array((data, np.concatenate(indices), starts), shape=(len(rows), width))
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix


def _unpacked(file: TextFile, table: Table, bag: Attribute, how: str) -> Table:
    """Rewrite each bag as one wide row ("flatten"), or as one row per instance ("rows")."""
    position = table.names.index(bag.name)
    reader = RowReader(file, bag.inner)
    texts = table.columns[position].texts or ()
    instances: list[Row] = []
    sizes = []
    for row, code in enumerate(table.column(position)):
        lines = [] if np.isnan(code) else texts[int(code)].strip().splitlines()
        if not lines:
            raise table.error(row, position, "the bag is empty or missing")
        instances += [reader.read(line.strip(), table.lines[row]) for line in lines]
        sizes.append(len(lines))
        if how == "flatten" and sizes[-1] != sizes[0]:
            raise table.error(row, position, "bags of different sizes cannot be flattened")
    inner = dense(_matrix(instances, len(bag.inner)))
    columns = _columns(bag.inner, reader)
    rows = np.arange(len(sizes))
    if how == "flatten":
        inner = inner.reshape(len(sizes), -1)
        columns = [
            replace(column, name=f"{column.name}_{instance}")
            for instance in range(1, sizes[0] + 1)
            for column in columns
        ]
    else:
        rows = rows.repeat(sizes)
    others = [i for i in range(len(table.columns)) if i != position]
    outer = [table.column(i)[rows] for i in others]
    columns += [table.columns[i] for i in others]
    check_distinct(file.path, (column.name for column in columns))
    return Table(file.path, columns, np.column_stack([inner, *outer]), table.lines[rows])


READER = Reader(
    name="arff",
    suffixes=(".arff",),
    read=_read,
    recognises=re.compile(rb"(?im)^[ \t]*@(relation|attribute)\s").search,
    names_labels=True,
    takes_bags=True,
)
