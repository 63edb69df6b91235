"""Reading an Excel workbook: the first sheet that has the header."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from mlregret.core.errors import InputError
from mlregret.core.messages import progress, say
from mlregret.data.names import tidy
from mlregret.data.readers.header_row import HEADER_WITHIN_LINES, Header, Rows, find_header
from mlregret.data.readers.reader import Reader, block_rows, optional_module, refusing_damage
from mlregret.data.readers.typed_cells import text_of, typed_table
from mlregret.data.request import Request
from mlregret.data.table import Table
from mlregret.data.text_file import first_bytes


def _read(path: Path, request: Request) -> Iterator[Table]:
    if first_bytes(path).startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{path}: an old or password-protected workbook; save it as plain .xlsx")
    openpyxl = optional_module(path, "openpyxl", "excel")
    with refusing_damage(path, "an Excel workbook"), path.open("rb") as stream:
        size = sum(member.file_size for member in zipfile.ZipFile(stream).infolist())
        request.file_limits.check_size(size, path)
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        lengths = {sheet: sheet.max_row or 0 for sheet in book.worksheets}
        tops = {sheet: _top_rows(sheet) for sheet in book.worksheets}
        sheet, header = find_header(path, tops, request)
        if sum(map(bool, tops.values())) > 1:
            say(f"{path}: only the sheet '{sheet.title}' is read")
        rows = _rows(path, sheet, header)
        while block := list(islice(rows, block_rows(4 * len(header.names)))):
            cells = ([row[i] for _, row in block] for i in header.used)
            lines = [line for line, _ in block]
            yield typed_table(path, header, cells, lines, mark=request.decimal, usual_mark=None)
            progress(f"Reading {path.name}", lines[-1], max(lengths[sheet], lines[-1]))


def _top_rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # which some programs write wrong
    top = list(islice(sheet.values, HEADER_WITHIN_LINES))
    rows = [[tidy(text_of(cell)) for cell in row] for row in top]
    width = max((i + 1 for row in rows for i, cell in enumerate(row) if cell), default=0)
    return [(n, (row + [""] * width)[:width]) for n, row in enumerate(rows, 1) if any(row)]


def _rows(path: Path, sheet: Any, header: Header) -> Iterator[tuple[int, list[Any]]]:
    width = len(header.names)
    for line, cells in islice(enumerate(sheet.iter_rows(), 1), header.line, None):
        row = [cell.value for cell in cells]
        filled = [i for i, cell in enumerate(row) if cell is not None and str(cell).strip()]
        if not filled:
            continue
        if filled[-1] >= width:
            raise InputError(f"{path}, line {line}: column {filled[-1] + 1} has values but no name")
        for i in header.as_text.intersection(filled):
            # An ID's leading zeros may be only in the cell's format.
            if isinstance(row[i], int) and re.fullmatch("0+", cells[i].number_format):
                row[i] = str(row[i]).zfill(len(cells[i].number_format))
        yield line, row + [None] * (width - len(row))


READER = Reader("excel", (".xlsx", ".xlsm", ".xls"), _read, re.compile(b"PK\x03\x04").match)
