"""Reading CSV and TSV.

The header is the row that holds the label names. That settles the separator, and skips any title.
"""

import csv
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

import numpy as np

from mlregret.core.errors import InputError
from mlregret.data import cells
from mlregret.data.table import Table, check_distinct, find_columns, folded
from mlregret.data.text_file import TextFile

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 100
#: What pandas and R call the row numbers that they save.
_INDEX_NAMES = ("", "unnamed: 0")


def read_delimited(
    file: TextFile, labels: Sequence[str], nominal: Sequence[str], decimal: str | None
) -> Table:
    separator, header_line, names = _find_header(file, labels)
    first = 1 if folded(names[0]) in _INDEX_NAMES else 0
    check_distinct(file.path, filter(None, names))
    as_text = find_columns(file.path, names, labels, "labels")
    as_text += find_columns(file.path, names, nominal, "nominal features")
    file.check_dense(len(names), header_line)

    rows, lines = [], []
    for line, row in _rows(file, islice(file.lines(), header_line, None), separator, header_line):
        if len(row) < len(names) or any(row[len(names) :]):
            problem = f"the header has {len(names)} columns and this row {len(row)}"
            raise file.error(f"{problem}; it is ragged or cut off", line)
        rows.append(row[: len(names)])
        lines.append(line)
    if not rows:
        raise file.error("no rows follow the header; the file is empty or cut off")

    texts = dict(islice(enumerate(zip(*rows, strict=True)), first, None))
    for position in [position for position in texts if not names[position]]:
        if any(texts.pop(position)):
            raise file.error(f"column {position + 1} has values but no name", header_line)
    features = (column for position, column in texts.items() if position not in as_text)
    mark = decimal or cells.evident_mark(chain.from_iterable(features))
    usual_mark = None if separator == ";" else "."
    read = [
        cells.read_text(names[position], column)
        if position in as_text
        else cells.read_feature(names[position], column, lines, mark, usual_mark)
        for position, column in texts.items()
    ]
    values = np.column_stack([values for _, values in read]).astype(float, copy=False)
    return Table(file.path, [column for column, _ in read], values, np.array(lines))


def _find_header(file: TextFile, labels: Sequence[str]) -> tuple[str, int, list[str]]:
    """The separator, line and cells of the row with most label names; then the widest, first."""
    top = list(islice(file.lines(), _HEADER_WITHIN_LINES))
    wanted = set(map(folded, labels))
    candidates = []
    for separator in _SEPARATORS:
        # A wrong separator often makes the quoting invalid.
        with suppress(InputError):
            for line, row in _rows(file, top, separator, 0, strict=False):
                while not row[-1]:
                    row.pop()
                fit = len(wanted.intersection(map(folded, row))), len(row), -line
                candidates.append((fit, separator, line, row))
    if not candidates:
        raise file.error("the file is empty, or is not CSV")
    fit, separator, line, names = max(candidates, key=lambda candidate: candidate[0])
    if not fit[0]:
        raise file.error(
            f"no header with the labels {', '.join(labels)}, in columns separated by commas, "
            f"semicolons, tabs or |; line {line} starts {separator.join(names)[:60]!r}"
        )
    return separator, line, names


def _rows(
    file: TextFile, lines: Iterable[str], separator: str, skipped: int, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with its last line."""
    trimmed = (unicodedata.normalize("NFC", line).rstrip(" \n") + "\n" for line in lines)
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=strict)
    line = skipped
    try:
        for raw in reader:
            line = skipped + reader.line_num
            if any(row := [cell.strip() for cell in raw]):
                yield line, row
    except csv.Error as error:
        raise file.error(f"a quote is stray or the file is cut off ({error})", line + 1) from error
