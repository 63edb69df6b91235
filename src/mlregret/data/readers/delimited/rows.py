"""Cutting CSV text into blocks of whole, checked rows.

pandas parses the cells, but it pads short rows and forgives stray quotes in silence. So the csv
module checks the rows first. In a block with no quote we only count separators: with the csv
module, reading numbers takes five times pandas' CPU, and benchmarks/README.md allows twice.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from io import BytesIO
from itertools import chain, islice, tee

import numpy as np

from mlregret.core.arrays import IntVector
from mlregret.core.errors import InputError
from mlregret.core.messages import warn
from mlregret.data.readers.header_row import Header
from mlregret.data.text_file import TextFile

BLOCK_BYTES = 2**22
#: In a line of TSV, a cell that begins with a quote; and one that is whole in its quotes.
_CELL_WITH_OPENING_QUOTE = re.compile(r'(?<![^\t]) *"[^\t\n]*')
_QUOTED_CELL = re.compile(r' *("(?:[^"]|"")*+") *')


def csv_rows(
    file: TextFile, lines: Iterable[str], separator: str, skipped: int, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Yield each row's last line number and its cells. `skipped` lines came before `lines`."""
    csv.field_size_limit(file.longest_row)
    trimmed = (line.rstrip(" \n") + "\n" for line in lines)
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=strict)
    line = skipped
    try:
        for row in reader:
            line = skipped + reader.line_num
            yield line, row
    except csv.Error as error:
        if "field limit" in str(error):
            raise file.too_long(line + 1) from error
        raise file.error("a quote is stray, or the file is cut off", line + 1) from error


def escape_bare_quotes(line: str) -> str:
    """Rewrite a line of TSV so that a quote is mere text unless it encloses a whole cell."""

    def escaped(cell: re.Match[str]) -> str:
        quoted = _QUOTED_CELL.fullmatch(cell[0])
        if quoted:
            return quoted[1]
        doubled = cell[0].replace('"', '""')
        return f'"{doubled}"'

    return _CELL_WITH_OPENING_QUOTE.sub(escaped, line) if '"' in line else line


class RowChecker:
    """Hands out the rows below a header, and refuses any that does not have as many cells."""

    repeats: list[int]  #: the lines that were skipped as the header again
    empty: list[int]  #: and those that were skipped as empty
    _file: TextFile
    _separator: str
    _header: Header
    _width: int  #: the number of cells that a row must have
    _header_text: bytes | None  #: a block that holds this may repeat the header
    _line: int  #: the last line that has been read
    _records: int  #: how many rows have been read, those that were skipped included
    _after_blank_line: bool  #: a file of one column had one, which may have meant an empty cell
    _warned: bool  #: a file gets only one warning

    def __init__(self, file: TextFile, separator: str, header: Header, header_text: str) -> None:
        self.repeats = []
        self.empty = []
        self._file = file
        self._separator = separator
        self._header = header
        self._width = len(header.names)
        self._header_text = header_text.strip().encode() if header.line else None
        self._line = header.line
        self._records = 0
        self._after_blank_line = False
        self._warned = False

    def blocks(self) -> Iterator[tuple[bytes, Sequence[int], IntVector]]:
        """Yield blocks of CSV in UTF-8 with no empty row, and each row's line and place."""
        # pandas spends time on each column of each block, so a wide table gets large blocks.
        size = BLOCK_BYTES * min(1 + self._width // 1000, 8)
        for block, rest in self._file.blocks(size, skipped=self._header.line):
            if count := self._plain_rows(block):
                places = self._records + np.arange(count)
                yield block, range(self._line + 1, self._line + count + 1), places
                self._line += count
                self._records += count
                continue
            lines = list(map(bytes.decode, BytesIO(block)))
            # A quoted cell may go on past the block's end.
            if rows := list(self._checked_rows(chain(lines, rest), last=self._line + len(lines))):
                texts, row_lines, row_places = zip(*rows, strict=True)
                yield "".join(texts).encode(), row_lines, np.array(row_places)

    def _plain_rows(self, block: bytes) -> int:
        """Count the lines if each is a full row with no quote. Otherwise return 0."""
        if b'"' in block or (self._header_text is not None and self._header_text in block):
            return 0
        blank = b" \t\n" + self._separator.encode()
        lengths = [len(line) if line.lstrip(blank) else 0 for line in BytesIO(block)]
        if 0 in lengths:  # an empty row
            return 0
        is_separator = np.frombuffer(block, np.uint8) == ord(self._separator)
        starts = np.cumsum([0, *lengths[:-1]])
        expected = self._width - 1
        # Sums in a small type are eight times as fast. The total shows if one has wrapped around.
        small_type = np.min_scalar_type(expected)
        total = np.count_nonzero(is_separator)
        sums = np.add.reduceat(is_separator.view(np.uint8), starts, dtype=small_type)
        return len(starts) if (sums == expected).all() and total == expected * len(starts) else 0

    def _checked_rows(self, lines: Iterator[str], last: int) -> Iterator[tuple[str, int, int]]:
        """Yield each row's text, line and place, up to the row that holds line `last`."""
        if self._has_bare_quotes:
            lines = map(escape_bare_quotes, lines)
        lines, copies = tee(lines)  # the csv module gives a row's cells, but not its text
        for line, cells in csv_rows(self._file, lines, self._separator, skipped=self._line):
            text = "".join(islice(copies, line - self._line))
            if self._is_row(line, cells):
                yield text, line, self._records
            self._line = line
            self._records += 1
            if line >= last:
                break

    def _is_row(self, line: int, cells: list[str]) -> bool:
        """Tell a row from an empty line or a repeated header, and refuse one of the wrong width."""
        # With one column, "" is an empty cell, and only a blank line is no row.
        if not any(map(str.strip, cells)) and not (self._width == 1 and cells == [""]):
            self._after_blank_line = self._width == 1
            self.empty.append(line)
            return False
        if self._header.is_repeated_by(cells):
            self.repeats.append(line)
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
        if self._separator != "\t":
            return False
        if self._width > 1:
            return self._each_line_could_be_a_row
        try:  # One column has no tabs to go by, only whether the quotes pair up.
            rows = csv_rows(self._file, self._all_lines(), "\t", skipped=0)
            return any(any(cells[1:]) for _, cells in rows)
        except InputError:
            return True

    def _all_lines(self) -> Iterator[str]:
        with self._file.stream() as stream:
            yield from islice(self._file.lines_of(stream), self._header.line, None)

    def _warn(self, line: int, problem: str) -> None:
        if not self._warned:
            warn(str(self._file.error(problem, line)))
        self._warned = True
