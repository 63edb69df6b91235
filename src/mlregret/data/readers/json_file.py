"""Reading JSON Lines, and JSON that holds a list of rows or a table as pandas saves it."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, product
from pathlib import Path
from typing import Any

from mlregret.data.names import folded, matches
from mlregret.data.readers.header_row import chosen_columns
from mlregret.data.readers.label_studio import is_task, task_rows
from mlregret.data.readers.nesting import Nesting
from mlregret.data.readers.reader import Reader, block_rows, refusing_damage
from mlregret.data.readers.typed_cells import typed_table
from mlregret.data.request import Request
from mlregret.data.table import Table
from mlregret.data.text_file import TextFile

Records = Iterator[tuple[int, Any]]
#: How many times more memory a file takes as one JSON value than as rows in blocks.
_DOCUMENT_COST = 5


def _read(path: Path, request: Request) -> Iterator[Table]:
    file = request.text_file(path)
    nesting = Nesting(request)
    values = _document(file, request)
    document = None if values is None else list(enumerate(values, 1))
    if values is None:
        file.check_rows()
    elif all(map(is_task, values)):
        with refusing_damage(path, "Label Studio's export"):
            document = task_rows(path, values, nesting.named, request.in_blocks)
    spellings: dict[str, str] = {}

    @lru_cache(1000)
    def columns_of(keys: tuple[str, ...]) -> list[str]:
        """Name the column of each key, whose case may change from row to row."""
        names = [spellings.setdefault(folded(key), key.strip()) for key in keys]
        return names if len(set(names)) == len(names) else list(keys)

    def records() -> Records:
        for line, row in _lines(file) if document is None else document:
            if isinstance(row, list) and request.header:
                row = {"tags": row}
            elif isinstance(row, list):
                row = {str(number): cell for number, cell in enumerate(row, 1)}
            elif not isinstance(row, dict):
                raise file.error('expected a row as an object, such as {"text": ...}', line)
            if dict in map(type, row.values()):
                row = dict(nesting.columns(row.items(), _fields))
            yield line, dict(zip(columns_of(tuple(row)), row.values(), strict=True))

    # Any row may be the first to have a key.
    keys: dict[str, Any] = {}
    needed = [*request.features, *request.labels, *request.as_text]
    rows = 0
    for rows, (_, row) in enumerate(records(), 1):
        if not row.keys() <= keys.keys():
            keys.update(row)
            if request.features and None not in matches(list(keys), needed):
                break
        if rows % 1000 == 0:
            file.limits.check_table(rows, len(keys), path)
    # An object that is null in some rows is no column of its own.
    objects = nesting.opened & keys.keys()
    header = chosen_columns(path, [key for key in keys if key not in objects], request)
    remaining = records()
    while block := list(islice(remaining, block_rows(4 * len(keys)))):
        for name, (line, row) in product(objects, block):
            if row.get(name):
                raise file.error(f"'{name}' is not an object, as it is in other rows", line)
        cells = {i: [row.get(header.names[i]) for _, row in block] for i in header.used}
        kept = {header.names[i]: cells[i] for i in header.kept}
        lines = [line for line, _ in block]
        yield typed_table(path, header, cells.values(), lines, mark=request.decimal, kept=kept)


def _fields(value: Any) -> Any:
    return value.items() if isinstance(value, dict) else None


def _decoded(file: TextFile, text: str, line: int) -> Any:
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
    most = request.limits.file_mb / _DOCUMENT_COST
    if file.size <= most * 1e6:
        file.longest_row = file.size + 1  # one line may hold all the rows
    top = list(islice(filter(str.strip, file.lines()), 2))
    if len(top) != 1 and all(re.fullmatch(r"\{.*\}|\[.*\]", line.strip()) for line in top[:1]):
        return None
    if file.size > most * 1e6:
        raise file.error(
            f"one JSON value is read whole, and may have {most:g} MB. Save it as JSON Lines, or "
            "raise limits.file_mb in the config."
        )
    with file.stream() as stream:
        content = _decoded(file, stream.read(), 1)
    if isinstance(content, list):
        return content if all(isinstance(row, list | dict) for row in content) else [content]
    if not isinstance(content, dict) or is_task(content):
        return [content]
    values = list(content.values())
    if all(isinstance(content.get(key), list) for key in ("columns", "data")):
        try:
            return [dict(zip(content["columns"], row, strict=True)) for row in content["data"]]
        except (ValueError, TypeError) as error:
            raise file.error("a row under 'data' does not match 'columns'") from error
    if not any(position is not None for position in matches(list(content), request.landmarks)):
        lists = [v for v in values if v and isinstance(v, list) and isinstance(v[0], dict)]
        if len(lists) == 1:
            return lists[0]
        if request.landmarks and all(isinstance(value, dict) for value in values):
            return values
    if all(isinstance(value, dict) for value in values):
        index = dict.fromkeys(key for column in values for key in column)
        return [{name: column.get(key) for name, column in content.items()} for key in index]
    if len(values) > 1 and all(isinstance(v, list) and len(v) == len(values[0]) for v in values):
        return [dict(zip(content, row, strict=True)) for row in zip(*values, strict=True)]
    return [content]


JSON = Reader("json", (".json",), _read, re.compile(rb'\s*(\[\s*)?\{\s*"').match)
JSON_LINES = Reader("jsonl", (".jsonl", ".ndjson"), _read)
