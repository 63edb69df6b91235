"""Reading Parquet."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mlregret.core.messages import progress
from mlregret.data.readers.header_row import chosen_columns
from mlregret.data.readers.reader import Reader, block_rows, optional_module, refusing_damage
from mlregret.data.readers.typed_cells import typed_table
from mlregret.data.request import Request
from mlregret.data.table import Table


def _read(path: Path, request: Request) -> Iterator[Table]:
    parquet, limits = optional_module(path, "pyarrow.parquet", "parquet"), request.file_limits
    with refusing_damage(path, "Parquet"), path.open("rb") as stream:
        file = parquet.ParquetFile(stream)
        names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
        header, rows = chosen_columns(path, names, request), file.metadata.num_rows
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        limits.check_size(sum(group.total_byte_size for group in groups), path)
        limits.check_table(rows, len(header.used), path)
        done = 0
        for batch in file.iter_batches(
            block_rows(len(names)), columns=[names[i] for i in header.used]
        ):
            cells = (_cells(batch.column(names[i]), i in header.as_text) for i in header.used)
            lines = range(done + 1, done + len(batch) + 1)
            yield typed_table(path, header, cells, lines, mark=request.decimal)
            done += len(batch)
            progress(f"Reading {path.name}", done, rows)


def _cells(array: Any, as_text: bool) -> Any:
    from pyarrow import types

    if not as_text and (types.is_integer(array.type) or types.is_floating(array.type)):
        return array.to_numpy(zero_copy_only=False)
    cells = array.to_pylist()
    return [dict(pairs or ()) for pairs in cells] if types.is_map(array.type) else cells


READER = Reader("parquet", (".parquet", ".pq"), _read, re.compile(b"PAR1").match)
