"""Reading rows that a program holds as dicts. Each is read as it would be by itself."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from mlregret.core.errors import InputError, suggestion
from mlregret.data.labels.label_columns import NOT_GIVEN
from mlregret.data.names import folded
from mlregret.data.readers.frame import IN_MEMORY, plain, table_of
from mlregret.data.readers.prodigy import ANSWER, with_answers_applied
from mlregret.data.request import Request
from mlregret.data.table import Table

Record: TypeAlias = Mapping[Any, Any]
_ABSENT = object()


def records_table(records: Sequence[Record], request: Request, open_ended: bool) -> Table:
    """Return a table of the request's `features`, which each row must have, and what it keeps.

    If the columns are `open_ended`, as LIBSVM's are, a feature that a row lacks is zero.
    """
    rows = [_Keys(record) for record in records]
    features = request.features
    if open_ended:
        mentioned = {key for row in rows for key in row.loose}
        features = tuple(name for name in features if folded(name) in mentioned) or features[:1]
    columns = {}
    for name in (*request.keep, ANSWER) if request.keep else ():
        cells = [row.cell(name) for row in rows]
        if any(cell is not _ABSENT for cell in cells):
            columns[name] = [NOT_GIVEN if cell is _ABSENT else cell for cell in cells]
    for name in features:
        cells = [row.cell(name) for row in rows]
        for number, cell in enumerate(cells):
            if cell is _ABSENT and not open_ended:
                hint = suggestion(name, rows[number].exact)
                raise InputError(f"{IN_MEMORY}: row {number + 1} has no column '{name}'{hint}")
        columns[name] = [0 if cell is _ABSENT else cell for cell in cells]
    table = with_answers_applied(table_of(list(columns.items()), len(rows), request), request)
    return replace(table, header=(), open_ended=open_ended)


class _Keys:
    """Finds a record's cells by name, whatever the case of its keys."""

    def __init__(self, record: Record) -> None:
        self.exact = {str(key).strip(): cell for key, cell in record.items()}
        self.loose = {folded(key): cell for key, cell in self.exact.items()}

    def cell(self, name: str) -> Any:
        """Return the cell with this name. One such as `user.age` may be a field of an object."""
        if (cell := self._own(name)) is not _ABSENT:
            return cell
        for dot in (place for place, character in enumerate(name) if character == "."):
            parent = self._own(name[:dot])
            if isinstance(parent, Mapping):
                field = _Keys(parent).cell(name[dot + 1 :])
                return None if field is _ABSENT else field  # objects often leave out empty fields
            if plain(parent) is None:
                return None
        return _ABSENT

    def _own(self, name: str) -> Any:
        return self.exact[name] if name in self.exact else self.loose.get(folded(name), _ABSENT)
