"""How a cell such as 03/09/2024 or 1.250, which can be read in two ways, is read.

It is read as in training. The exception is a file that is wholly and plainly written the other way.
A file that mixes the two is refused.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from mlregret.core.arrays import BoolVector
from mlregret.core.errors import InputError
from mlregret.core.messages import say, warn
from mlregret.data.columns.cells import possible_marks
from mlregret.data.columns.dates import check_year_is_last, possible_orders
from mlregret.data.table import Table

#: A decimal mark, or whether the day comes first.
Way = Any
#: Opens the file again, with the cells of the named columns as they are written.
Reread = Callable[[Sequence[str]], AbstractContextManager[Iterable[Table]]]
#: Once so many rows have shown a way, the rest of the file need not be searched beforehand.
_ENOUGH_ROWS = 1000


@dataclass(frozen=True)
class _Kind:
    """A kind of cell that is written in two ways."""

    name: str
    ways: dict[Way, str]  #: each with its description
    possible: Callable[[str], tuple[Way, ...]]  #: the ways that suit a cell, if it matters
    remedy: str


_NUMBER = _Kind(
    name="number",
    ways={".": "a decimal point", ",": "a decimal comma"},
    possible=possible_marks,
    remedy="say which mark the file has, with `decimal='.'` or `decimal=','`",
)
_DATE = _Kind(
    name="date",
    ways={True: "the day first", False: "the month first"},
    possible=possible_orders,
    remedy="write dates as 2024-12-31",
)


class _Cell(NamedTuple):
    """A cell that a message may point to."""

    line: int
    column: str
    text: str

    def __str__(self) -> str:
        return f"column '{self.column}': {self.text[:40]!r} on line {self.line}"


class _Tally:
    """What a file's rows show of how they are written."""

    shown: Counter[Way]  #: the rows with a cell that can be read in this way only
    undecided: int  #: the rows that show no way, and have a cell that can be read in both
    first: dict[tuple[Way, ...], _Cell]  #: by the ways that suit it, the first such cell

    def __init__(self, kind: _Kind) -> None:
        self._kind = kind
        self.shown = Counter()
        self.undecided = 0
        self.first = {}

    def add(self, table: Table, columns: Sequence[str]) -> "_Tally":
        """Count the rows of one more block."""
        none = np.zeros(len(table.lines), bool)
        rows_with: dict[tuple[Way, ...], BoolVector] = defaultdict(lambda: none)
        for position in table.positions(columns, "features"):
            if table.columns[position].texts is None:
                continue
            texts, codes = table.number_cells(position)
            possible = list(map(self._kind.possible, texts))
            for ways in set(possible) - {()}:
                rows = np.array([own == ways for own in possible])[codes]
                if rows.any():
                    rows_with[ways] = rows_with[ways] | rows
                    row = rows.argmax()
                    cell = _Cell(table.lines[row], table.names[position], texts[codes[row]])
                    self.first[ways] = min(cell, self.first.get(ways, cell))
        undecided = rows_with[tuple(self._kind.ways)]
        for way in self._kind.ways:
            self.shown += Counter({way: int(rows_with[(way,)].sum())})
            undecided = undecided & ~rows_with[(way,)]
        self.undecided += int(undecided.sum())
        return self

    def refuse_all_but(self, way: Way, table: Table) -> None:
        """Refuse the first cell that cannot be read in this way."""
        for other in self.shown.keys() - {way}:
            raise InputError(
                f"{table.path}, {self.first[(other,)]} is not a {self._kind.name} like the others: "
                f"it has {self._kind.ways[other]}, and they have {self._kind.ways[way]}; correct it"
            )

    def verdict(self, expected: Way, table: Table) -> Way:
        """Return the way that the rows show, if they show one. Refuse them if it is in doubt."""
        if not self.shown:
            if expected is not None and (doubtful := self.first.get(tuple(self._kind.ways))):
                expects = f"the model expects {self._kind.ways[expected]}"
                say(f"{table.path}, {doubtful} can be read in two ways; {expects}")
            return None

        def support(way: Way) -> tuple[int, bool, int]:
            return self.shown[way], way == expected, -self.first[(way,)].line

        way = max(self.shown, key=support)
        self.refuse_all_but(way, table)
        if expected in (None, way):
            return way
        has = self._kind.ways[way]
        unlike = f"{table.path}, {self.first[(way,)]} has {has}, where the model expects "
        unlike += self._kind.ways[expected]
        # A few odd rows must not decide for many. The share that is needed falls as both grow.
        if self.shown[way] ** 2 <= self.undecided:
            doubtful = self.first[tuple(self._kind.ways)]
            raise InputError(
                f"{unlike}. Too few rows are like it to tell how {doubtful.text[:40]!r} on line "
                f"{doubtful.line} is meant; correct it, or {self._kind.remedy}"
            )
        say(f"{unlike}; the whole file is read with {has}")
        return way


class Conventions:
    """Settles how one file's numbers and dates are read, so that all its blocks are read alike.

    Parameters
    ----------
    layout : what is known from training: `mark` and `day_first`, or neither
    reread : for a file that comes in blocks; by default the table at hand is the whole file
    decimal : the decimal mark, if the user gave it
    """

    #: Whether a cell is read without regard to the others, and so may be written unlike them.
    reads_cells_alone = False

    def __init__(
        self, layout: dict[str, Any], reread: Reread | None = None, decimal: str | None = None
    ) -> None:
        self._trained_mark = layout.get("mark")
        self._trained_orders = layout.get("day_first", {})
        self._reread = reread
        self._decimal = decimal
        self._settled: dict[tuple[str, ...], Way] = {}  # by the columns that share the way

    def mark(self, table: Table, columns: Sequence[str]) -> str | None:
        """Return the decimal mark of these columns, or None if neither file showed it."""
        # Only the reader of delimited text infers its mark. Any other has been told it.
        if told := self._decimal or (None if table.separator else table.mark):
            return told
        expected = self._trained_mark or table.usual_mark
        if table.mark and expected in (None, table.mark):
            self._settled.setdefault(tuple(columns), table.mark)
        return self._way(_NUMBER, table, columns, expected) or self._trained_mark

    def day_first(self, table: Table, column: str, date_columns: Sequence[str]) -> bool | None:
        """Tell whether a column's day comes first. Columns that agreed in training still must."""
        trained = self._trained_order(column)
        alike = [name for name in date_columns if self._trained_order(name) == trained]
        shown = self._way(_DATE, table, [column] if trained is None else alike, trained)
        return trained if shown is None else shown

    def _trained_order(self, column: str) -> bool | None:
        return self._trained_orders.get(_order_key(column))

    def _way(self, kind: _Kind, table: Table, columns: Sequence[str], expected: Way) -> Way:
        """Return the way that the file shows. The first block to which it matters settles it."""
        key = tuple(columns)
        tally = _Tally(kind).add(table, columns)
        if key not in self._settled:
            # The reader has parsed some numbers by the mark that it found, which hides them.
            is_hidden = kind is _NUMBER and table.mark
            if not tally.first and not is_hidden:
                return None
            is_sure = tally.shown[expected] and not is_hidden
            whole = tally if is_sure else self._survey(kind, table, columns, expected)
            self._settled[key] = whole.verdict(expected, table)
        if (way := self._settled[key]) is not None:
            tally.refuse_all_but(way, table)
        return way

    def _survey(self, kind: _Kind, table: Table, columns: Sequence[str], expected: Way) -> _Tally:
        """Go through the file until its way is sure."""
        tally = _Tally(kind)
        with self._reread(columns) if self._reread else nullcontext([table]) as blocks:
            for block in blocks:
                tally.add(block, columns)
                if tally.shown[expected] or tally.shown.total() >= _ENOUGH_ROWS:
                    break
        return tally


class FixedConventions(Conventions):
    """For rows in memory, which form no whole: no row has a say in how another is read."""

    reads_cells_alone = True

    def _way(self, kind: _Kind, table: Table, columns: Sequence[str], expected: Way) -> Way:
        if expected is not None and _Tally(kind).add(table, columns).shown.keys() - {expected}:
            [other] = kind.ways.keys() - {expected}
            warn(
                f"{table.path}: some {kind.name}s have {kind.ways[other]}, but one that can be "
                f"read both ways is read with {kind.ways[expected]}; to be sure, give "
                f"{kind.name}s as such, and not as text"
            )
        return None


def learn_order(table: Table, position: int, day_first: dict[str, bool]) -> bool | None:
    """Tell whether the day comes first in a column of a whole file.

    `day_first` is as in a layout. If it lacks the column, what these dates show is added to it.
    """
    column = table.names[position]
    order = Conventions({"day_first": day_first}).day_first(table, column, [column])
    if _order_key(column) not in day_first:
        with table.locating_bad_cells(position):
            check_year_is_last(table.cells(position)[0])
        if order is not None:
            day_first[_order_key(column)] = order
    return order


def _order_key(column: str) -> str:
    """Return the key under which a layout's `day_first` has a column: its first feature's name."""
    return f"{column}[time]"
