"""Reading CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from mlregret.core.arrays import FloatVector
from mlregret.core.errors import InputError
from mlregret.core.messages import warn
from mlregret.data.columns.cells import MISSING_NUMBER, evident_mark
from mlregret.data.names import matches, tidy
from mlregret.data.readers.delimited.rows import RowChecker, csv_rows, escape_bare_quotes
from mlregret.data.readers.header_row import (
    HEADER_WITHIN_LINES,
    Header,
    Rows,
    find_header,
    report_skipped,
)
from mlregret.data.readers.reader import Reader
from mlregret.data.readers.typed_cells import typed_table
from mlregret.data.request import Request
from mlregret.data.table import Table
from mlregret.data.text_file import TextFile

#: The separator of a file with one column: a character that no text holds.
_NO_SEPARATOR = "\x1f"
#: The decimal mark while it is not known, for the same reason.
_NO_MARK = "\x1e"
#: What pandas is to read as a missing number.
_MISSING = sorted({"NaN", "None", *MISSING_NUMBER, *map(str.upper, MISSING_NUMBER)})
#: A line such as "a" "b c" "d".
_QUOTED_AND_SPACED = re.compile(r'"[^"]*"( "[^"]*")*\s*')


def _read(path: Path, request: Request, usual_separator: str) -> Iterator[Table]:
    file = request.text_file(path)
    top = _top_lines(file) or [""]
    separator, header, first_rows = _layout(file, top, usual_separator, request)
    if file.size > 2 * file.limits.dense_cells:  # or it is as quick to find out by reading
        count = file.line_count() - header.line
        width = len(header.used)
        file.limits.check_dense(count, width, str(path), "Save it as sparse ARFF")

    numeric = set(header.used) - header.as_text
    if not request.in_blocks:
        numeric -= set(matches(header.names, request.labels))
    mark = request.decimal or evident_mark(
        row[i] for i in sorted(numeric) for row in first_rows if i < len(row)
    )
    usual_mark = _usual_mark(separator, request)
    as_text = set(header.as_text)  # `_parsed` adds to it
    checker = RowChecker(file, separator, header, header_text=top[header.line - 1])
    last_row = 0
    for block, lines, places in checker.blocks():
        content = block.replace(b"\0", b" ")  # pandas would end a cell at a NUL
        columns = _parsed(content, separator, header, as_text, mark)
        table = typed_table(path, header, columns, lines, places=places)
        if mark is None:
            mark = _mark_among_texts(table, {header.names[i] for i in numeric})
            if mark:  # now pandas can parse the columns that it has left as text
                as_text = set(header.as_text)
        kept = _with_leading_spaces(content, separator, header)
        last_row = lines[-1]
        yield replace(table, separator=separator, mark=mark, usual_mark=usual_mark, kept=kept)
    empty = checker.empty if request.in_blocks else []
    report_skipped(path, checker.repeats, empty, last_row)


def _layout(
    file: TextFile, top: list[str], usual_separator: str, request: Request
) -> tuple[str, Header, list[list[str]]]:
    """Find the separator and the header in the `top` lines. Also return the rows below it."""
    # Of those that fit equally well, the first is chosen.
    separators = ",;\t|" if request.header and request.landmarks else "\t;,|"
    if request.header and _may_have_spaces(top[0], request):
        separators += " "
    readings = {separator: _top_rows(file, top, separator) for separator in separators}
    for separator, reading in readings.items():
        if request.header and _lacks_first_name(top, reading, separator):
            _, names = reading[0]
            names.insert(0, "")
    if not request.header and usual_separator == request.separator == "\t":
        readings = _by_tabs(file, readings, width=len(request.namings[0]))
    separator, header = find_header(file.path, readings, request)
    rows = [row for line, row in readings[separator] if line > header.line]
    if len(header.names) == 1 and not _end_in_a_separator(rows[:5]):
        separator = "\t" if usual_separator == "\t" else _NO_SEPARATOR
    return separator, header, rows


def _end_in_a_separator(rows: list[list[str]]) -> bool:
    return bool(rows) and all(len(row) > 1 and not row[-1] for row in rows)


def _usual_mark(separator: str, request: Request) -> str | None:
    """Return the decimal mark to assume if no number shows it. Semicolons go with either."""
    if request.mark and request.separator == separator:  # as in the file read before
        return request.mark
    return None if separator == ";" else "."


def _mark_among_texts(table: Table, names: set[str]) -> str | None:
    """Seek the decimal mark in those of the named columns that pandas has left as text."""
    columns = (column.texts or () for column in table.columns if column.name in names)
    return evident_mark(cell.strip() for texts in columns for cell in texts[:100])


def _may_have_spaces(first_line: str, request: Request) -> bool:
    """Tell whether spaces may separate the names, as they do after R's `write.table`."""
    if _QUOTED_AND_SPACED.fullmatch(first_line):
        return True
    return bool(request.landmarks) and None not in matches(first_line.split(), request.landmarks)


def _lacks_first_name(top: list[str], rows: Rows, separator: str) -> bool:
    """Tell whether the rows start with row names that have no name above them, as R's do."""
    if len(rows) < 2:
        return False
    names, *below = (row for _, row in rows)
    if any(len(row) != len(names) + 1 for row in below):
        return False
    # With commas, the extra cell could come from a decimal comma.
    start_with_quotes = all(line.startswith('"') for line in top[:2])
    is_like_r = start_with_quotes or (separator in "\t " and len(names) > 1)
    has_row_names = len({row[0] for row in below}) == len(below)
    return is_like_r and has_row_names and any(row[-1] for row in below)


def _with_leading_spaces(content: bytes, separator: str, header: Header) -> dict[str, list[str]]:
    """Return a block's cells in the columns to keep, if `_parsed` may have stripped any."""
    if not header.kept or separator == " ":
        return {}
    has_leading_space = (
        content.startswith(b" ") or b"\n " in content or f"{separator} ".encode() in content
    )
    if not has_leading_space:
        return {}
    # Spaces before an opening quote are no part of the cell.
    spaces_and_quoted_cell = rf'(?<![^{separator}\n]) *("(?:[^"]++|"")*+")'
    text = re.sub(spaces_and_quoted_cell, r"\1", content.decode())
    rows = list(csv.reader(io.StringIO(text), delimiter=separator))
    single = [i for i in header.kept if header.names.count(header.names[i]) == 1]
    return {header.names[i]: [row[i] for row in rows] for i in single}


def _top_lines(file: TextFile) -> list[str]:
    """Return the lines in which to seek the header: few if long, as their cells take gigabytes."""
    top: list[str] = []
    for line in islice(file.lines(), HEADER_WITHIN_LINES):
        top.append(line)
        if sum(len(line) > 100_000 for line in top) == 5:
            break
    return top


def _top_rows(file: TextFile, top: list[str], separator: str) -> Rows:
    """Cut the `top` lines at a separator that may be the wrong one, and keep the filled rows."""
    rows: list[tuple[int, list[str]]] = []
    tab_counts = {line.count("\t") for line in top[-5:] if line.strip()}
    if separator == "\t" and len(tab_counts) == 1:  # each line is a row, so no quote joins any
        top = list(map(escape_bare_quotes, top))
    with suppress(InputError):  # the rows before the error still count
        rows += csv_rows(file, top, separator, skipped=0, strict=False)
    tidied = ((line, list(map(tidy, row))) for line, row in rows)
    return [(line, row) for line, row in tidied if any(row)]


def _by_tabs(file: TextFile, readings: dict[str, Rows], width: int) -> dict[str, Rows]:
    """Keep the reading by tabs, as in training, lest commas make a table of one text column."""
    fitting = [
        separator
        for separator, rows in readings.items()
        if {len(row) for _, row in rows} == {width}
    ]
    if fitting and "\t" not in fitting and len(readings["\t"]) > 2:
        warn(
            f"{file.path}: each line is one cell; if '{fitting[0]}' divides it, give `format='csv'`"
        )
    return {"\t": readings["\t"]}


def _parsed(
    content: bytes, separator: str, header: Header, as_text: set[int], mark: str | None
) -> list[FloatVector | list[str]]:
    """Return a block's columns. Those that are not plain numbers join `as_text`."""
    import pandas as pd

    # From 3.1 on, pandas' own parser rounds as Python does.
    exact = {"float_precision": "round_trip"} if pd.__version__.startswith("3.0.") else {}
    while True:
        missing = {i: _MISSING for i in header.used if i not in as_text} if as_text else _MISSING
        frame = pd.read_csv(
            io.BytesIO(content),
            sep=separator,
            header=None,
            usecols=header.used,
            dtype=dict.fromkeys(as_text, object) or None,  # "category" would make 7 of 007
            decimal=mark or _NO_MARK,
            keep_default_na=False,
            na_values=missing,
            skipinitialspace=b" " in content,  # which slows the parser by a fifth
            skip_blank_lines=False,
            low_memory=False,
            **exact,
        )
        others = {i for i, dtype in frame.dtypes.items() if dtype.kind not in "iuf"} - as_text
        if not others and not as_text:
            return list(frame.to_numpy(float).T)
        if not others:
            return [
                column.tolist() if i in as_text else column.to_numpy()
                for i, column in frame.items()
            ]
        as_text |= others  # and parse again, to get their cells as they are written


CSV = Reader(name="csv", suffixes=(".csv",), read=partial(_read, usual_separator=","))
TSV = Reader(name="tsv", suffixes=(".tsv", ".tab"), read=partial(_read, usual_separator="\t"))
