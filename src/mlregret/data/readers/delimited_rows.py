"""Cutting CSV text into rows.

pandas is fast, but pads short rows and forgives stray quotes in silence. So it gets only blocks
that are regular; the csv module checks and rewrites the others.
"""

import csv
import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice

import numpy as np

from mlregret.core.messages import warn
from mlregret.data.text_file import TextFile

BLOCK_BYTES = 2**22
_QUOTE, _NEWLINE = b'"\n'
_QUOTED_CELL = re.compile(r' *"((?:[^"]|"")*+)" *')


def checked_rows(
    file: TextFile, lines: Iterable[str], separator: str, skipped: int, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """Every row, with its last line."""
    csv.field_size_limit(min(sys.maxsize, 2**31 - 1))
    trimmed = (line.rstrip(" \n") + "\n" for line in lines)
    reader = csv.reader(trimmed, delimiter=separator, skipinitialspace=True, strict=strict)
    line = skipped
    try:
        for row in reader:
            line = skipped + reader.line_num
            yield line, row
    except csv.Error as error:
        raise file.error("a quote is stray, or the file is cut off", line + 1) from error


def split_line(line: str, separator: str) -> list[str]:
    """Quotes count only around a whole cell."""
    cells = line.rstrip("\n").split(separator)
    quoted = map(_QUOTED_CELL.fullmatch, cells)
    return [q[1].replace('""', '"') if q else cell for q, cell in zip(quoted, cells, strict=True)]


class Cutter:
    def __init__(self, file: TextFile, separator: str, width: int, header_line: int) -> None:
        self._file, self._separator, self._width = file, separator, width
        self._header_line = self._line = header_line
        self._gap = self._warned = False

    def blocks(self) -> Iterator[tuple[bytes, np.ndarray]]:
        """Regular UTF-8 CSV with no empty row, and each row's line."""
        # pandas spends time on each column of each block, so a wide table gets large blocks.
        size = BLOCK_BYTES * min(1 + self._width // 1000, 8)
        for content, more in self._file.blocks(self._header_line, size):
            lines = self._regular(content := _tidy(content))
            if lines is None and content.count(_QUOTE) % 2:
                lines = self._regular(content := _tidy(_to_closing_quote(content, more)))
            if lines is None:
                content, lines = self._rewritten(content, more)
            if len(lines):
                yield content, lines

    @cached_property
    def _lines_are_full(self) -> bool:
        """Whether every line has the header's separators, even one that seems to be in quotes."""
        lines = islice(self._file.lines(), self._header_line, None)
        return self._width > 1 and all(
            line.count(self._separator) == self._width - 1 for line in lines if line.strip()
        )

    def _regular(self, content: bytes) -> np.ndarray | None:
        codes, separator = np.frombuffer(content, np.uint8), ord(self._separator)
        newlines = ends = np.flatnonzero(codes == _NEWLINE)
        separators_before = _counter(codes == separator)
        numbers = np.arange(1, len(ends) + 1)
        hidden = 0
        if _QUOTE in content:
            quotes = np.flatnonzero(codes == _QUOTE)
            beside = np.concatenate([codes[quotes[::2] - 1], codes[quotes[1::2] + 1]])
            if len(quotes) % 2 or beside.tobytes().translate(None, bytes([separator]) + b'"\n'):
                return None
            quotes_before = np.searchsorted(quotes, newlines)
            outside = quotes_before % 2 == 0
            if not outside.all() and self._lines_are_full:
                return None
            if not outside.all() and self._width == 1 and self._separator == "\t":
                line = self._line + 1 + int(outside.argmin())
                self._warn(line, "a quote joins it to the next line, as one row")
            ends, numbers = newlines[outside], numbers[outside]
            within = np.diff(separators_before(quotes))[::2]
            hidden = np.append(0, within.cumsum())[quotes_before[outside] // 2]
        if (np.diff(separators_before(ends) - hidden, prepend=0) != self._width - 1).any():
            return None
        blank = b' \t"\n' + self._separator.encode()
        starts = np.append(0, ends[:-1] + 1)
        is_blank = np.isin(np.arange(256), list(blank))
        for row in np.flatnonzero(
            is_blank[codes[starts]] & is_blank[codes[np.minimum(starts + 1, ends)]]
        ):
            if not content[starts[row] : ends[row]].strip(blank):
                return None
        numbers += self._line
        self._line += len(newlines)
        return numbers

    def _rewritten(self, block: bytes, more: Iterator[bytes]) -> tuple[bytes, np.ndarray]:
        lines = io.StringIO(block.decode()).readlines()
        last = self._line + len(lines)
        rows: Iterable[tuple[int, list[str]]]
        if self._separator == "\t" and (self._width == 1 or self._lines_are_full):
            rows = enumerate(
                (split_line(line, "\t") if line.strip() else [] for line in lines), self._line + 1
            )
        else:
            rows = checked_rows(
                self._file, chain(lines, map(bytes.decode, more)), self._separator, self._line
            )
        content, numbers = io.StringIO(), []
        writer = csv.writer(content, delimiter=self._separator, lineterminator="\n")
        for line, row in rows:
            if self._is_row(line, row):
                writer.writerow(row[: self._width])
                numbers.append(line)
            self._line = line
            if line >= last:
                break
        return _tidy(content.getvalue().encode()), np.array(numbers)

    def _is_row(self, line: int, row: list[str]) -> bool:
        # With one column, "" is an empty cell, and only a blank line is no row.
        if not "".join(row).strip() and not (self._width == 1 and row == [""]):
            self._gap = self._width == 1
            return False
        if len(row) < self._width or "".join(row[self._width :]).strip():
            problem = f"the header has {self._width} columns and this row {len(row)}"
            raise self._file.error(f"{problem}; it is ragged or cut off", line)
        if self._gap:
            self._warn(line - 1, 'a blank line is no row; write "" for an empty cell')
        elif line > self._line + 1 and self._lines_are_full:
            self._warn(self._line + 1, f"a quote joins the lines up to {line} into one row")
        return True

    def _warn(self, line: int, problem: str) -> None:
        if not self._warned:
            warn(str(self._file.error(problem, line)))
        self._warned = True


def _tidy(content: bytes) -> bytes:
    """pandas would end a cell at a NUL."""
    content = content.replace(b"\0", b" ") if 0 in content else content
    return content if content.endswith(b"\n") else content + b"\n"


def _counter(mask: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """How many are true before given positions; 64 at a time, far faster than a running sum."""
    bits = np.packbits(mask, bitorder="little")
    words = np.pad(bits, (0, -len(bits) % 8)).view("<u8")
    totals = np.bitwise_count(words).cumsum(dtype=np.int64)
    return lambda at: (
        totals[at >> 6] - np.bitwise_count(words[at >> 6] >> (at & 63).view(np.uint64))
    )


def _to_closing_quote(content: bytes, more: Iterator[bytes]) -> bytes:
    """A block should not end within a cell. If it still does, it is not regular."""
    parts = [content]
    for line in islice(more, 1000):
        parts.append(line)
        if line.count(_QUOTE) % 2:
            break
    return b"".join(parts)
