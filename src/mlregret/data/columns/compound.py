"""Columns that give several features each: vectors and dates.

A feature is named after its column, as in `embedding[0]` or `opened[month]`. So a model's feature
names say which columns a later file needs, and how to read them.
"""

from collections.abc import Collection, Iterable, Sequence

from mlregret.core.limits import Limits
from mlregret.data.columns.cells import present
from mlregret.data.columns.dates import DATE_PARTS, are_dates, date_matrix
from mlregret.data.columns.vectors import vector_matrix, vector_width
from mlregret.data.names import check_distinct
from mlregret.data.table import Column, Table


def evident_parts(table: Table, position: int) -> list[str]:
    """Name the features of a column that holds vectors or dates. Any other column has none."""
    column = table.columns[position]
    if column.texts is None or (column.declared and not column.problem):
        return []
    texts = present(text.strip() for text in column.texts[:1000])
    if not column.declared and are_dates(texts):
        return [f"{column.name}[{part}]" for part in DATE_PARTS]
    return [f"{column.name}[{index}]" for index in range(vector_width(texts))]


def source_columns(features: Iterable[str], columns: Collection[str]) -> dict[str, list[str]]:
    """Group features by the column that they came from, among the first file's `columns`."""
    known = set(columns)
    sources: dict[str, list[str]] = {}
    for name in features:
        stem = name.rpartition("[")[0]
        is_part = stem in known and name not in known
        source = stem if is_part else name
        sources.setdefault(source, []).append(name)
    return sources


def are_date_parts(parts: Sequence[str]) -> bool:
    """Tell the features of a date from those of a vector, or from a column that is one feature."""
    return len(parts) > 1 and parts[0].endswith(f"[{DATE_PARTS[0]}]")


def with_parts(
    table: Table, position: int, parts: Sequence[str], day_first: bool | None, limits: Limits
) -> Table:
    """Add a column's `parts` to the table. `day_first` is the order of a date's day and month."""
    limits.check_dense(len(table.lines), len(parts), str(table.path), "Use fewer rows")
    check_distinct(table.path, [*table.names, *parts])
    written, codes = table.cells(position)
    filled = set(present(written))
    texts = [text if text in filled else "" for text in written]
    with table.locating_bad_cells(position):
        if are_date_parts(parts):
            values = date_matrix(texts, day_first)
        else:
            values = vector_matrix(texts, len(parts))
    return table.extended([Column(name, declared=True) for name in parts], values[codes])
