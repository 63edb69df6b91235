"""Objects within a row, whose fields are columns with dotted names such as `user.age`."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any

from mlregret.data.names import folded
from mlregret.data.request import Request


class Nesting:
    """Knows which objects to take apart: all but those that are named whole, such as tags."""

    named: set[str]  #: the columns that the request names, folded
    opened: set[str]  #: the objects so far that are no columns themselves
    _opens_all: bool  #: whether to open even an object none of whose fields is named
    _holds_named: Callable[[str], bool]  #: whether some field of this object is named

    def __init__(self, request: Request) -> None:
        wanted = [*request.features, *request.labels, *request.as_text, *request.ignore]
        self.named = set(map(folded, wanted))
        self.opened = set()
        self._opens_all = bool(request.landmarks) and not request.features
        self._holds_named = cache(self._has_named_field)

    def _has_named_field(self, name: str) -> bool:
        return any(named.startswith(f"{name}.") for named in self.named)

    def columns(
        self, items: Iterable[tuple[str, Any]], fields: Callable[[Any], Any], prefix: str = ""
    ) -> Iterator[tuple[str, Any]]:
        """Yield each column's name and value. `fields` gives an object's items, or else None."""
        for key, value in items:
            name = prefix + key
            inner = fields(value)
            if inner is None:
                yield name, value
                continue
            is_named = folded(name) in self.named
            opens = self._holds_named(folded(name)) or (self._opens_all and not is_named)
            if is_named or not opens:
                yield name, value
            else:
                self.opened.add(name)
            if opens:
                yield from self.columns(inner, fields, prefix=f"{name}.")
