"""Reading an Excel workbook: the first sheet that has the header."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from mlregret.core.errors import InputError
from mlregret.core.messages import progress, say
from mlregret.data.names import listing, matches, tidy
from mlregret.data.readers.excel.sheet import merged_copies
from mlregret.data.readers.header_row import (
    HEADER_WITHIN_LINES,
    Header,
    Rows,
    best_row,
    find_header,
    report_skipped,
    trimmed,
)
from mlregret.data.readers.reader import Reader, block_rows, optional_module, refusing_damage
from mlregret.data.readers.typed_cells import text_of, typed_table
from mlregret.data.request import Request
from mlregret.data.table import Table
from mlregret.data.text_file import first_bytes

#: How an .xls file begins, and so does an .xlsx file that has a password.
_OLD_FORMAT = b"\xd0\xcf\x11\xe0"


def _read(path: Path, request: Request) -> Iterator[Table]:
    if first_bytes(path).startswith(_OLD_FORMAT):
        raise InputError(f"{path}: an old or password-protected workbook; save it as plain .xlsx")
    openpyxl = optional_module(path, "openpyxl", "excel")
    with refusing_damage(path, "an Excel workbook"), path.open("rb") as stream:
        size = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
        request.file_limits.check_size(size, path)
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        # For the progress. Seeking the header makes a sheet forget its length.
        lengths = {sheet: sheet.max_row or 0 for sheet in book.worksheets}
        sheet, header = _chosen_sheet(path, book, request)
        with zipfile.ZipFile(path) as archive, archive.open(sheet._worksheet_path) as xml:
            copies = merged_copies(path, xml, header)
        rows = _rows(path, sheet, header, copies, request)
        while block := list(islice(rows, block_rows(4 * len(header.names)))):
            cells = ([row[i] for _, row in block] for i in header.used)
            lines = [line for line, _ in block]
            places = np.array(lines) - header.line - 1
            yield typed_table(
                path, header, cells, lines, mark=request.decimal, usual_mark=None, places=places
            )
            progress(f"Reading {path.name}", lines[-1], max(lengths[sheet], lines[-1]))


def _chosen_sheet(path: Path, book: Any, request: Request) -> tuple[Any, Header]:
    """Choose the named sheet, or the visible one with most of the columns.

    Among equals, it is the one that was named in training, or else the active one.
    """
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    titles = [sheet.title for sheet in book.worksheets]
    if request.sheet:
        [position] = matches(titles, [request.sheet])
        if position is None:
            raise InputError(f"{path}: no sheet '{request.sheet}'; it has {listing(titles)}")
        sheets = [book.worksheets[position]]
    tops = {sheet: rows for sheet in sheets if (rows := _top_rows(sheet))}
    if len(titles) > 1 and tops and not request.sheet:
        wanted = request.landmarks or request.hints
        found = {sheet: best_row({sheet: rows}, wanted).found for sheet, rows in tops.items()}
        [usual] = matches(titles, [request.usual_sheet or ""])
        preferred = book.active if usual is None else book.worksheets[usual]
        best = max(tops, key=lambda sheet: (found[sheet], sheet is preferred))
        say(f"{path}: of the sheets {listing(titles)}, '{best.title}' is read (see `sheet=`)")
        tops = {best: tops[best]}
    return find_header(path, tops, request)


def _top_rows(sheet: Any) -> Rows:
    """Return the filled rows among which to seek the header, as texts of one width."""
    sheet.reset_dimensions()  # which some programs write wrong
    top = list(islice(sheet.values, HEADER_WITHIN_LINES))
    rows = [[tidy(text_of(cell)) for cell in row] for row in top]
    rows = list(map(trimmed, rows))
    width = max(map(len, rows), default=0)
    return [(line, row + [""] * (width - len(row))) for line, row in enumerate(rows, 1) if row]


def _rows(
    path: Path, sheet: Any, header: Header, copies: set[tuple[int, int]], request: Request
) -> Iterator[tuple[int, list[Any]]]:
    """Yield each row's line and values. The cells in `copies` repeat the one above them."""
    width = len(header.names)
    last_row = header.line
    repeats: list[int] = []
    empty: list[int] = []
    above = [None] * width
    checked = _checked_for_errors(header, request)
    # Among features, #N/A is a missing value.
    refusing_na = set() if request.in_blocks else set(matches(header.names, request.landmarks))
    for line, cells in islice(enumerate(sheet.iter_rows(), 1), header.line, None):
        row = [cell.value for cell in cells]
        filled = [i for i, value in enumerate(row) if value is not None and str(value).strip()]
        row += [None] * (width - len(row))
        if copies:
            row = [above[i] if (line, i) in copies else value for i, value in enumerate(row)]
            above = row
        if not filled:
            empty.append(line)
            continue
        if header.is_repeated_by(row):
            repeats.append(line)
            continue
        for i in checked.intersection(filled):
            if cells[i].data_type == "e" and (row[i] != "#N/A" or i in refusing_na):
                place = f"line {line}, column '{header.names[i]}'"
                raise InputError(f"{path}, {place}: its formula gives the error {row[i]}")
        if filled[-1] >= width:
            raise InputError(f"{path}, line {line}: column {filled[-1] + 1} has values but no name")
        for i in header.as_text.intersection(filled):
            # An ID's leading zeros may be only in the cell's format.
            if isinstance(row[i], int) and re.fullmatch("0+", cells[i].number_format):
                row[i] = str(row[i]).zfill(len(cells[i].number_format))
        last_row = line
        yield line, row
    gaps = [line for line in empty if line < last_row] if request.in_blocks else []
    report_skipped(path, repeats, empty=gaps, last_row=last_row)


def _checked_for_errors(header: Header, request: Request) -> set[int]:
    """Return the columns in which to refuse a formula's error: all but those that are only kept."""
    if not request.in_blocks:
        return set(header.used)
    only_kept = header.kept - set(matches(header.names, request.features))
    return set(header.used) - only_kept


READER = Reader(
    name="excel",
    suffixes=(".xlsx", ".xlsm", ".xls"),
    read=_read,
    recognises=re.compile(b"PK\x03\x04").match,  # as any ZIP file begins
)
