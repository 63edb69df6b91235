"""A table's header: which row it is, and which of its columns to read.

The header is the row that holds the wanted names. That skips any title above it.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlregret.core.errors import InputError
from mlregret.core.messages import say, warn
from mlregret.data.columns.cells import is_number, truth_value
from mlregret.data.names import check_distinct, folded, listing, matches, tidy
from mlregret.data.request import Request

HEADER_WITHIN_LINES = 100
_MOST_COLUMNS = 200_000
#: What pandas and R call the row numbers that they save.
_INDEX_NAMES = ("", "unnamed: 0", "__index_level_0__")

#: Rows that are not empty, each with its line.
Rows = Sequence[tuple[int, list[str]]]


@dataclass(frozen=True)
class Header:
    names: list[str]
    line: int  #: 0 if the file has none
    used: list[int]
    as_text: set[int]
    kept: set[int]

    def is_repeated_by(self, cells: Sequence[object]) -> bool:
        """Tell whether a row is the header again, as where files were joined end to end."""
        pairs = zip(self.names, cells, strict=False)
        return (
            len(cells) >= len(self.names) > 1
            and all(name == tidy(str(cell or "").strip('\ufeff"')) for name, cell in pairs)
            and any(n and not is_number(n) and truth_value(n) is None for n in self.names)
        )


def report_skipped(path: Path, repeats: list[int], empty: list[int], last_row: int) -> None:
    """Name the lines that were no rows. An empty one above `last_row` shifts the results."""
    if repeats:
        say(f"{path}: the header is repeated, and skipped, on line {listing(repeats, quote='')}")
    if empty:
        (warn if empty[0] < last_row else say)(
            f"{path}: an empty row gets no prediction, so there is none for line "
            f"{listing(empty, quote='')}"
        )


def find_header(path: Path, readings: dict[Any, Rows], request: Request) -> tuple[Any, Header]:
    """Choose among the rows of each separator or sheet. Return the best's key, and its header."""
    readings = {key: rows for key, rows in readings.items() if rows}
    if not readings:
        raise InputError(f"{path}: the file is empty, or is not a table")
    if request.header and (wanted := request.landmarks or request.hints):
        fit, key, line, names = best_row(readings, wanted)
        if fit:
            return key, chosen_columns(path, names, request, line)
        if request.landmarks:
            raise InputError(
                f"{path}: no header with the {'labels' if request.labels else 'columns'} "
                f"{', '.join(wanted[:10])}; line {line} starts "
                f"{listing([name[:30] for name in names], 5)}. See also `header=False`, `format=` "
                "and `encoding=`"
            )
    key = max(readings, key=lambda key: _regularity(readings[key]))
    rows = readings[key]
    width = _usual_width(rows)
    if not request.header:
        return key, chosen_columns(path, _numbered(path, width, request), request)
    trimmed = [(line, _trimmed(row)) for line, row in rows]
    width = _usual_width(trimmed)
    line, names = next((line, row) for line, row in trimmed if len(row) >= width)
    return key, chosen_columns(path, names, request, line)


def chosen_columns(path: Path, names: list[str], request: Request, line: int = 0) -> Header:
    if len(names) > _MOST_COLUMNS:
        raise InputError(f"{path}: more than {_MOST_COLUMNS:,} columns; save it as LIBSVM")
    check_distinct(path, filter(None, names))

    def found(wanted: Iterable[str]) -> set[int]:
        return {position for position in matches(names, wanted) if position is not None}

    as_text = found(request.as_text)
    used = as_text | found([*request.labels, *request.features])
    if not request.features:
        first = 1 if names and folded(names[0]) in _INDEX_NAMES else 0
        used |= set(range(first, len(names))) - found(request.ignore)
    return Header(names, line, sorted(used), as_text, found(request.keep))


def best_row(readings: dict[Any, Rows], wanted: Sequence[str]) -> tuple[int, Any, int, list[str]]:
    """Find the row with most of the wanted names. Of equals, take the widest, then the first."""
    distinct = set(map(folded, wanted))
    candidates = []
    for key, rows in readings.items():
        for line, row in rows:
            names = _trimmed(row)
            fit = len(distinct.intersection(folded(name[:1000]) for name in names))
            candidates.append((fit, key, line, names))
            if fit == len(distinct) and len(names) > max(fit, 20):
                break  # no title is as wide, and wide rows take long
    return max(candidates, key=lambda best: (best[0], len(best[3]), -best[2]))


def _trimmed(row: list[str]) -> list[str]:
    return row[: max((i + 1 for i, cell in enumerate(row) if cell), default=0)]


def _usual_width(rows: Rows) -> int:
    counts = Counter(len(row) for _, row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _regularity(rows: Rows) -> float:
    """Return the share of rows of the usual width, less for one column, which always fits."""
    width = _usual_width(rows)
    share = sum(len(row) == width for _, row in rows) / len(rows)
    return share if width > 1 else share * 0.6


def _numbered(path: Path, width: int, request: Request) -> list[str]:
    if not request.namings:
        return [str(number) for number in range(1, width + 1)]
    for names in request.namings:
        if len(names) == width:
            return list(names)
    whole, unlabelled = map(len, request.namings[:2])
    raise InputError(
        f"{path}: with no header it needs the training file's {whole} columns, or the "
        f"{unlabelled} that are not labels; it has {width}"
    )
