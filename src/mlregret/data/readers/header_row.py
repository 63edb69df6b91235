"""A table's header: which row it is, and which of its columns to read.

The header is the row that holds the wanted names. That skips any title above it.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from mlregret.core.errors import InputError
from mlregret.core.messages import say, warn
from mlregret.data.columns.cells import is_number, truth_value
from mlregret.data.names import check_distinct, folded, listing, matches, tidy
from mlregret.data.readers import prodigy
from mlregret.data.request import Request

HEADER_WITHIN_LINES = 100
_MOST_COLUMNS = 200_000
#: What pandas and R call the row numbers that they save.
_INDEX_NAMES = ("", "unnamed: 0", "__index_level_0__")

#: Rows that are not empty, each with its line.
Rows = Sequence[tuple[int, list[str]]]


@dataclass(frozen=True)
class Header:
    """A table's column names, and the positions of the columns to read."""

    names: list[str]
    line: int  #: 0 if the file has none
    used: list[int]  #: the columns to read
    as_text: set[int]  #: those of them whose cells must not be taken for numbers
    kept: set[int]  #: those that are to be copied to an output as they are written

    def is_repeated_by(self, cells: Sequence[object]) -> bool:
        """Tell whether a row is the header again, as where files were joined end to end."""
        if len(self.names) < 2 or len(cells) < len(self.names):
            return False
        for name, cell in zip(self.names, cells, strict=False):
            if name != tidy(str(cell or "").strip('\ufeff"')):
                return False
        # Names such as 0 and 1 could be a row of data too.
        return any(
            name and not is_number(name) and truth_value(name) is None for name in self.names
        )


class Candidate(NamedTuple):
    """A row that may be the header."""

    found: int  #: how many of the wanted names it has
    key: Any  #: the separator or the sheet whose row it is
    line: int
    names: list[str]


def report_skipped(path: Path, repeats: list[int], empty: list[int], last_row: int) -> None:
    """Name the lines that were no rows. An empty one above `last_row` shifts the results."""
    if repeats:
        say(f"{path}: the header is repeated, and skipped, on line {listing(repeats, quote='')}")
    if empty:
        tell = warn if empty[0] < last_row else say
        lines = listing(empty, quote="")
        tell(f"{path}: an empty row gets no prediction, so there is none for line {lines}")


def find_header(path: Path, readings: dict[Any, Rows], request: Request) -> tuple[Any, Header]:
    """Choose among the rows of each separator or sheet. Return the best's key, and its header."""
    readings = {key: rows for key, rows in readings.items() if rows}
    if not readings:
        raise InputError(f"{path}: the file is empty, or is not a table")
    wanted = request.landmarks or request.hints
    if request.header and wanted:
        best = best_row(readings, wanted)
        if not request.landmarks:  # a row of data may list more of the hinted labels as its tags
            top = best_row({key: rows[:1] for key, rows in readings.items()}, wanted)
            best = top if top.found else best
        if best.found:
            return best.key, chosen_columns(path, best.names, request, best.line)
        if request.landmarks:
            start = listing([name[:30] for name in best.names], most=5)
            raise InputError(
                f"{path}: no header with the {'labels' if request.labels else 'columns'} "
                f"{', '.join(wanted[:10])}; line {best.line} starts {start}. "
                "See also `header=False`, `format=` and `encoding=`"
            )
    key = max(readings, key=lambda key: _regularity(readings[key]))
    if not request.header:
        names = _names_without_header(path, _usual_width(readings[key]), request)
        return key, chosen_columns(path, names, request)
    # With no names to go by, the header is the first row that is as wide as most.
    rows = [(line, trimmed(row)) for line, row in readings[key]]
    width = _usual_width(rows)
    line, names = next((line, row) for line, row in rows if len(row) >= width)
    return key, chosen_columns(path, names, request, line)


def chosen_columns(path: Path, names: list[str], request: Request, line: int = 0) -> Header:
    """Check a table's column names, and choose the columns that the request needs."""
    if len(names) > _MOST_COLUMNS:
        raise InputError(f"{path}: more than {_MOST_COLUMNS:,} columns; save it as LIBSVM")

    def found(wanted: Iterable[str]) -> set[int]:
        own = {names[position] for position in matches(names, wanted) if position is not None}
        return {position for position, name in enumerate(names) if name in own}

    as_text = found(request.as_text)
    used = as_text | found([*request.labels, *request.features])
    if not request.features:
        first = 1 if names and folded(names[0]) in _INDEX_NAMES else 0
        used |= set(range(first, len(names))) - found(request.ignore)
    # Columns of tags or text that share a name are joined. Numbers and categories cannot be.
    joinable = found([*request.tag_names, *request.text, *request.keep])
    others = filter(None, (names[position] for position in sorted(used - joinable)))
    check_distinct(path, others, may_ignore=not request.features)
    if prodigy.may_be_export(names):
        used.add(names.index(prodigy.ANSWER))
    return Header(names, line, used=sorted(used), as_text=as_text, kept=found(request.keep))


def best_row(readings: dict[Any, Rows], wanted: Sequence[str]) -> Candidate:
    """Find the row with most of the wanted names. Of equals, take the widest, then the first."""
    distinct = set(map(folded, wanted))
    candidates = []
    for key, rows in readings.items():
        for line, row in rows:
            names = trimmed(row)
            found = len(distinct.intersection(folded(name[:1000]) for name in names))
            candidates.append(Candidate(found, key, line, names))
            if found == len(distinct) and len(names) > max(found, 20):
                break  # no title is as wide, and wide rows take long
    return max(candidates, key=lambda row: (row.found, len(row.names), -row.line))


def trimmed(row: list[str]) -> list[str]:
    """Return the row without the empty cells at its end."""
    width = len(row)
    while width and not row[width - 1]:
        width -= 1
    return row[:width]


def _usual_width(rows: Rows) -> int:
    counts = Counter(len(row) for _, row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _regularity(rows: Rows) -> float:
    """Return the share of rows of the usual width, less for one column, which always fits."""
    width = _usual_width(rows)
    share = sum(len(row) == width for _, row in rows) / len(rows)
    return share if width > 1 else share * 0.6


def _names_without_header(path: Path, width: int, request: Request) -> list[str]:
    """Number the columns, or in a later file name them as the first one's were."""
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
