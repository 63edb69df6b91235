"""Cutting CSV text into blocks of whole, checked rows.

pandas parses the cells, but it pads short rows and forgives stray quotes in silence. So the csv
module checks the rows first, unless a block has no quote and its lines are plainly its rows.
"""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, tee

from mlregret.core.errors import InputError
from mlregret.core.messages import warn
from mlregret.data.text_file import TextFile

BLOCK_BYTES = 2**22
_CELL_WITH_OPENING_QUOTE = re.compile(r'(?<![^\t]) *"[^\t\n]*')
_QUOTED_CELL = re.compile(r' *("(?:[^"]|"")*+") *')


def csv_rows(
    file: TextFile, lines: Iterable[str], separator: str, skipped: int, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's last line number and its cells. `skipped` lines came before `lines`."""
    csv.field_size_limit(2**31 - 1)
    trimmed = (line.rstrip(" \n") + "\n" for line in lines)
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=strict)
    line = skipped
    try:
        for row in reader:
            line = skipped + reader.line_num
            yield line, row
    except csv.Error as error:
        raise file.error("a quote is stray, or the file is cut off", line + 1) from error


def escape_bare_quotes(line: str) -> str:
    """Rewrite a line of TSV so that a quote is mere text unless it encloses a whole cell."""

    def escaped(cell: re.Match[str]) -> str:
        quoted = _QUOTED_CELL.fullmatch(cell[0])
        return quoted[1] if quoted else '"' + cell[0].replace('"', '""') + '"'

    return _CELL_WITH_OPENING_QUOTE.sub(escaped, line) if '"' in line else line


class RowChecker:
    """Hands out the rows below a header, and refuses any that does not have `width` cells."""

    def __init__(self, file: TextFile, separator: str, width: int, header_line: int) -> None:
        self._file, self._separator, self._width = file, separator, width
        self._header_line = self._line = header_line
        self._after_blank_line = self._warned = False

    def blocks(self) -> Iterator[tuple[str, list[int]]]:
        """Yield blocks of CSV text with no empty row, and each row's line number."""
        # pandas spends time on each column of each block, so a wide table gets large blocks.
        size = BLOCK_BYTES * min(1 + self._width // 1000, 8)
        for lines, rest in self._file.blocks(size, self._header_line):
            if all(map(self._is_plain_row, lines)):
                rows = dict(enumerate(lines, self._line + 1))
                self._line += len(lines)
            else:
                rows = dict(self._checked_rows(chain(lines, rest), self._line + len(lines)))
            if rows:
                yield "".join(rows.values()), list(rows)

    def _is_plain_row(self, line: str) -> bool:
        is_full = '"' not in line and line.count(self._separator) == self._width - 1
        return is_full and line.lstrip(" \t\n" + self._separator) != ""

    def _checked_rows(self, lines: Iterator[str], last: int) -> Iterator[tuple[int, str]]:
        """Yield each row's line number and text, up to the row that holds line `last`."""
        lines, copies = tee(map(escape_bare_quotes, lines) if self._has_bare_quotes else lines)
        for line, cells in csv_rows(self._file, lines, self._separator, self._line):
            text = "".join(islice(copies, line - self._line))
            if self._is_row(line, cells):
                yield line, text
            self._line = line
            if line >= last:
                break

    def _is_row(self, line: int, cells: list[str]) -> bool:
        # With one column, "" is an empty cell, and only a blank line is no row.
        if not any(map(str.strip, cells)) and not (self._width == 1 and cells == [""]):
            self._after_blank_line = self._width == 1
            return False
        if len(cells) < self._width or "".join(cells[self._width :]).strip():
            problem = f"the header has {self._width} columns and this row {len(cells)}"
            raise self._file.error(f"{problem}; it is ragged or cut off", line)
        if self._after_blank_line:
            self._warn(line - 1, 'a blank line is no row; write "" for an empty cell')
        elif line > self._line + 1 and self._each_line_could_be_a_row:
            self._warn(self._line + 1, f"a quote joins it and the lines up to {line} into one row")
        return True

    @cached_property
    def _each_line_could_be_a_row(self) -> bool:
        """Tell whether every line has the header's separators, even one that seems quoted."""
        if self._width == 1:
            return self._separator == "\t"
        lines = filter(str.strip, self._all_lines())
        return all(line.count(self._separator) == self._width - 1 for line in lines)

    @cached_property
    def _has_bare_quotes(self) -> bool:
        """Tell whether this is TSV that was written without quoting, so that a line is a row."""
        if self._separator != "\t" or self._width > 1:
            return self._separator == "\t" and self._each_line_could_be_a_row
        try:  # One column has no tabs to go by, only whether the quotes pair up.
            rows = csv_rows(self._file, self._all_lines(), "\t", 0)
            return any(any(cells[1:]) for _, cells in rows)
        except InputError:
            return True

    def _all_lines(self) -> Iterator[str]:
        with self._file.stream() as stream:
            yield from islice(stream, self._header_line, None)

    def _warn(self, line: int, problem: str) -> None:
        if not self._warned:
            warn(str(self._file.error(problem, line)))
        self._warned = True
