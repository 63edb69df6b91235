"""Reading Parquet."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from mlregret.core.messages import progress
from mlregret.data.names import check_distinct
from mlregret.data.readers.header_row import chosen_columns
from mlregret.data.readers.nesting import Nesting
from mlregret.data.readers.reader import Reader, block_rows, optional_module, refusing_damage
from mlregret.data.readers.typed_cells import typed_table
from mlregret.data.request import Request
from mlregret.data.table import Table


def _read(path: Path, request: Request) -> Iterator[Table]:
    parquet = optional_module(path, "pyarrow.parquet", "parquet")
    with refusing_damage(path, "Parquet"), path.open("rb") as stream:
        file = parquet.ParquetFile(stream)
        nesting = Nesting(request)
        names = [name for name, _ in _columns(file.schema_arrow.empty_table(), nesting)]
        check_distinct(path, filter(None, names))  # its columns are fetched by name
        if request.landmarks:
            request = replace(request, ignore=(*request.ignore, *_pandas_index(file)))
        header = chosen_columns(path, names, request)
        rows = file.metadata.num_rows
        groups = list(map(file.metadata.row_group, range(file.num_row_groups)))
        request.file_limits.check_size(sum(group.total_byte_size for group in groups), path)
        # Each number in a list counts as a cell.
        values_per_row = sum(map(_value_count, groups)) // max(rows, 1)
        width = len(header.used) + max(values_per_row - len(names), 0)
        request.file_limits.check_table(rows, width, path)
        used = [names[i] for i in header.used]
        size = block_rows(max(width, len(names)))
        _check_unpacked_size(path, file, used, size, request)
        done = 0
        for batch in file.iter_batches(size, columns=used):
            arrays = dict(_columns(batch, nesting))
            cells = (_cells(arrays[names[i]], as_text=i in header.as_text) for i in header.used)
            lines = range(done + 1, done + len(batch) + 1)
            yield typed_table(path, header, cells, lines, mark=request.decimal, has_types=True)
            done += len(batch)
            progress(f"Reading {path.name}", done, rows)


def _pandas_index(file: Any) -> list[str]:
    """Name the columns that were the index of the DataFrame that was saved, if it was one."""
    described = file.schema_arrow.pandas_metadata or {}
    return [name for name in described.get("index_columns", ()) if isinstance(name, str)]


def _value_count(group: Any) -> int:
    return sum(group.column(i).num_values for i in range(group.num_columns))


def _columns(batch: Any, nesting: Nesting) -> Iterator[tuple[str, Any]]:
    """Yield each column's name and array, with the structs taken apart."""
    from pyarrow import types

    def fields(array: Any) -> Any:
        if not types.is_struct(array.type):
            return None
        names = [field.name for field in array.type]
        return zip(names, array.flatten(), strict=True)

    items = zip(batch.column_names, batch.columns, strict=True)
    named = ((name, array) for name, array in items if not name.startswith("__index_level_"))
    return nesting.columns(named, fields)


def _check_unpacked_size(
    path: Path, file: Any, used: list[str], size: int, request: Request
) -> None:
    """Refuse strings that are stored once but pass the limit when each row has its own copy."""
    from pyarrow import parquet

    leaves = [leaf.path for leaf in file.schema if leaf.physical_type == "BYTE_ARRAY"]
    if not leaves:
        return
    total = 0
    with parquet.ParquetFile(path, read_dictionary=leaves) as packed:
        for group in range(file.num_row_groups):
            for batch in packed.iter_batches(size, row_groups=[group], columns=used):
                if request.in_blocks:  # only one is in memory at a time
                    total = 0
                total += sum(map(_string_bytes, batch.columns))
                request.limits.check_size(total, path)


def _string_bytes(array: Any) -> int:
    """Count the bytes that the array's strings take once each row has its own copy."""
    from pyarrow import compute, types

    if types.is_dictionary(array.type) and not types.is_primitive(array.type.value_type):
        lengths = compute.binary_length(array.dictionary)
        return lengths.take(array.indices).sum().as_py() or 0
    if types.is_struct(array.type):
        return sum(map(_string_bytes, array.flatten()))
    return _string_bytes(array.values) if types.is_nested(array.type) else 0


def _cells(array: Any, as_text: bool) -> Any:
    """Return a column as `typed_table` takes it: an array of numbers, or a list of cells."""
    from pyarrow import types

    if not as_text and (types.is_integer(array.type) or types.is_floating(array.type)):
        return array.to_numpy(zero_copy_only=False)
    cells = array.to_pylist()
    return [dict(pairs or ()) for pairs in cells] if types.is_map(array.type) else cells


READER = Reader(
    name="parquet", suffixes=(".parquet", ".pq"), read=_read, recognises=re.compile(b"PAR1").match
)
