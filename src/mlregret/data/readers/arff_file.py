"""Reading an ARFF file: dense, sparse or relational."""

from dataclasses import replace
from typing import Any

import numpy as np

from mlregret.core.sparsity import dense
from mlregret.data.readers.arff_header import Attribute, read_header, without_comment
from mlregret.data.readers.arff_rows import Row, RowReader
from mlregret.data.table import Column, Table, check_distinct
from mlregret.data.text_file import TextFile


def read_arff(file: TextFile, bags: str | None) -> tuple[Table, str]:
    """The table, and the relation's name."""
    lines = enumerate(file.lines(), start=1)
    relation, attributes = read_header(file, lines)
    check_distinct(file.path, (attribute.name for attribute in attributes))
    reader = RowReader(file, attributes)
    rows: list[Row] = []
    numbers = []
    for number, line in lines:
        if text := without_comment(line):
            if not rows and not text.startswith("{"):
                file.check_dense(len(attributes), header_lines=number - 1)
            rows.append(reader.read(text, number))
            numbers.append(number)
    if not rows:
        raise file.error("no rows follow @data; the file is empty or cut off")
    columns = _columns(attributes, reader)
    table = Table(file.path, columns, _matrix(rows, len(columns)), np.array(numbers))
    relational = [i for i, attribute in enumerate(attributes) if attribute.kind == "relational"]
    if relational and bags:
        table = _unpacked(file, table, relational[0], attributes[relational[0]], bags)
    elif bags:
        raise file.error("--bags is for a file with a relational attribute, and this has none")
    return table, relation


def _columns(attributes: list[Attribute], reader: RowReader) -> list[Column]:
    columns = []
    for attribute, positions in zip(attributes, reader.positions, strict=True):
        problem = None
        if attribute.kind == "relational":
            problem = "it holds bags of instances; choose --bags flatten or --bags rows"
        elif attribute.kind in ("string", "date"):
            problem = f"a {attribute.kind} attribute cannot be a feature; --ignore it or convert it"
        categories = None if attribute.kind == "numeric" else tuple(positions)
        columns.append(Column(attribute.name, categories, problem))
    return columns


def _matrix(rows: list[Row], width: int) -> Any:
    if all(positions is None for positions, _ in rows):
        return np.array([values for _, values in rows])
    from scipy import sparse

    indices = [np.arange(width, dtype=np.int32) if p is None else p for p, _ in rows]
    starts = np.cumsum([0, *map(len, indices)], dtype=np.int32)
    data = np.concatenate([values for _, values in rows])
    matrix = sparse.csr_array((data, np.concatenate(indices), starts), shape=(len(rows), width))
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix


def _unpacked(file: TextFile, table: Table, position: int, bag: Attribute, how: str) -> Table:
    """Each bag as one wide row ("flatten"), or as one row per instance ("rows")."""
    reader, texts = RowReader(file, bag.inner), table.columns[position].categories or ()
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
        columns = [replace(c, name=f"{c.name}_{i + 1}") for i in range(sizes[0]) for c in columns]
    else:
        rows = rows.repeat(sizes)
    others = [i for i in range(len(table.columns)) if i != position]
    outer = [table.column(i)[rows] for i in others]
    columns += [table.columns[i] for i in others]
    check_distinct(file.path, (column.name for column in columns))
    return Table(file.path, columns, np.column_stack([inner, *outer]), table.lines[rows])
