"""Reading JSON Lines, and JSON that holds a list of rows or a table as pandas saves it."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, product
from pathlib import Path
from typing import Any

import numpy as np

from mlregret.data.names import folded, matches
from mlregret.data.readers.header_row import chosen_columns
from mlregret.data.readers.label_studio import is_task, task_rows
from mlregret.data.readers.nesting import Nesting
from mlregret.data.readers.reader import Reader, block_rows, refusing_damage
from mlregret.data.readers.typed_cells import typed_table
from mlregret.data.request import Request
from mlregret.data.table import Table
from mlregret.data.text_file import TextFile

#: Rows, each with its line; or with its number, in a file that is one JSON value.
Records = Iterable[tuple[int, Any]]
#: How many times more memory a file takes as one JSON value than as rows in blocks.
_DOCUMENT_COST = 5
#: A line that may be a whole row of JSON Lines.
_WHOLE_ROW = re.compile(r"\{.*\}|\[.*\]")
#: The start of an object, or of a list of them: {" or [{".
_START = re.compile(rb'\s*(\[\s*)?\{\s*"')


def _read(path: Path, request: Request) -> Iterator[Table]:
    file = request.text_file(path)
    rows = _Rows(file, request)
    keys = _keys(file, rows, request)
    # An object that is null in some rows is no column of its own.
    objects = rows.nesting.opened.intersection(keys)
    header = chosen_columns(path, [key for key in keys if key not in objects], request)
    remaining = iter(rows)
    while block := list(islice(remaining, block_rows(4 * len(keys)))):
        for name, (line, row) in product(objects, block):
            if row.get(name):
                raise file.error(f"'{name}' is not an object, as it is in other rows", line)
        cells = {i: [row.get(header.names[i]) for _, row in block] for i in header.used}
        kept = {header.names[i]: cells[i] for i in header.kept}
        lines = [line for line, _ in block]
        places = np.array(lines) - 1
        yield typed_table(
            path, header, cells.values(), lines, mark=request.decimal, kept=kept, places=places
        )


class _Rows:
    """A file's rows, each as its line and its cells by column. They can be gone through again."""

    nesting: Nesting
    _file: TextFile
    _has_header: bool  #: if not, a row that is a list has a column for each item
    _document: Records | None  #: the rows of a file that is one JSON value; None for JSON Lines
    _spellings: dict[str, str]  #: how each key was first spelled, by its folded form

    def __init__(self, file: TextFile, request: Request) -> None:
        self.nesting = Nesting(request)
        self._file = file
        self._has_header = request.header
        self._spellings = {}
        values = _document(file, request)
        if values is None:
            self._document = None
            file.check_rows()
        elif all(map(is_task, values)):
            with refusing_damage(file.path, "Label Studio's export"):
                self._document = task_rows(
                    file.path, values, self.nesting.named, keeps_all=request.in_blocks
                )
        else:
            self._document = list(enumerate(values, 1))

    def __iter__(self) -> Iterator[tuple[int, dict[str, Any]]]:
        columns_of = lru_cache(1000)(self._columns_of)  # most rows have the same keys
        records = _lines(self._file) if self._document is None else self._document
        for line, row in records:
            if not isinstance(row, dict):
                row = self._as_object(row, line)
            if dict in map(type, row.values()):
                row = dict(self.nesting.columns(row.items(), _fields))
            yield line, dict(zip(columns_of(tuple(row)), row.values(), strict=True))

    def _as_object(self, row: object, line: int) -> dict[str, Any]:
        if not isinstance(row, list):
            raise self._file.error('expected a row as an object, such as {"text": ...}', line)
        if self._has_header:
            return {"tags": row}
        return {str(number): cell for number, cell in enumerate(row, 1)}

    def _columns_of(self, keys: tuple[str, ...]) -> list[str]:
        """Name the column of each key, whose case may change from row to row."""
        names = [self._spellings.setdefault(folded(key), key.strip()) for key in keys]
        return names if len(set(names)) == len(names) else list(keys)


def _keys(file: TextFile, rows: _Rows, request: Request) -> list[str]:
    """List the columns in the order in which they come. Any row may be the first to have one."""
    seen: dict[str, Any] = {}
    needed = [*request.features, *request.labels, *request.as_text]
    for count, (_, row) in enumerate(rows, 1):
        if not row.keys() <= seen.keys():
            seen.update(row)
            if request.features and None not in matches(list(seen), needed):
                break  # no other column will be read
        if count % 1000 == 0:
            file.limits.check_table(count, len(seen), file.path)
    return list(seen)


def _fields(value: Any) -> Any:
    return value.items() if isinstance(value, dict) else None


def _decoded(file: TextFile, text: str, line: int) -> Any:
    """Parse a text that begins on this line of the file."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        cause = getattr(error, "msg", error)
        raise file.error(f"not valid JSON, or cut off ({cause})", line) from error


def _lines(file: TextFile) -> Records:
    for number, line in enumerate(file.lines(), 1):
        if text := line.strip().removeprefix("\ufeff"):
            yield number, _decoded(file, text, number)


def _document(file: TextFile, request: Request) -> list[Any] | None:
    """Return the rows of a file that is one JSON value, or None if it is JSON Lines."""
    most_mb = request.limits.file_mb / _DOCUMENT_COST
    fits_in_memory = file.size <= most_mb * 1e6
    if fits_in_memory:
        file.longest_row = file.size + 1  # one line may hold all the rows
    if _is_json_lines(file):
        return None
    if not fits_in_memory:
        raise file.error(
            f"one JSON value is read whole, and may have {most_mb:g} MB. Save it as JSON Lines, "
            "or raise limits.file_mb in the config."
        )
    with file.stream() as stream:
        content = _decoded(file, stream.read(), line=1)
    if isinstance(content, list) and all(isinstance(row, list | dict) for row in content):
        return content
    if isinstance(content, dict) and not is_task(content):
        return _rows_of_object(file, content, request)
    return [content]


def _is_json_lines(file: TextFile) -> bool:
    """Tell whether a whole row is followed by another line. A blank file counts too."""
    top = list(islice(filter(str.strip, file.lines()), 2))
    return not top or (len(top) == 2 and bool(_WHOLE_ROW.fullmatch(top[0].strip())))


def _rows_of_object(file: TextFile, content: dict[str, Any], request: Request) -> list[Any]:
    """Find the rows in a file that is one object, in any of the shapes that pandas saves."""
    values = list(content.values())
    are_objects = all(isinstance(value, dict) for value in values)

    # {"columns": ["a", "b"], "data": [[1, 2], ...]}
    if isinstance(content.get("columns"), list) and isinstance(content.get("data"), list):
        try:
            return [dict(zip(content["columns"], row, strict=True)) for row in content["data"]]
        except (ValueError, TypeError) as error:
            raise file.error("a row under 'data' does not match 'columns'") from error

    keys_are_columns = any(at is not None for at in matches(list(content), request.landmarks))
    if not keys_are_columns:
        # {"rows": [{"a": 1, "b": 2}, ...], "version": 1}
        lists_of_rows = list(filter(_is_list_of_objects, values))
        if len(lists_of_rows) == 1:
            return lists_of_rows[0]
        # {"0": {"a": 1, "b": 2}, ...}
        if request.landmarks and are_objects:
            return values

    # {"a": {"0": 1, ...}, "b": {"0": 2, ...}}
    if are_objects:
        index = dict.fromkeys(key for column in values for key in column)
        return [{name: column.get(key) for name, column in content.items()} for key in index]

    # {"a": [1, ...], "b": [2, ...]}
    are_lists = all(isinstance(value, list) for value in values)
    if len(values) > 1 and are_lists and len(set(map(len, values))) == 1:
        return [dict(zip(content, row, strict=True)) for row in zip(*values, strict=True)]

    return [content]  # a single row


def _is_list_of_objects(value: object) -> bool:
    return isinstance(value, list) and len(value) > 0 and isinstance(value[0], dict)


JSON = Reader(name="json", suffixes=(".json",), read=_read, recognises=_START.match)
JSON_LINES = Reader(name="jsonl", suffixes=(".jsonl", ".ndjson"), read=_read)
