"""Finding columns by their names."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from mlregret.core.errors import InputError, suggestion


def tidy(text: str) -> str:
    """Strip the spaces around a text, and compose its accents, which macOS may leave apart."""
    return unicodedata.normalize("NFC", text.strip())


def folded(name: str) -> str:
    """Remove a name's differences in case, spacing and typography, which retyping brings."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def matches(names: Sequence[str], wanted: Iterable[str]) -> list[int | None]:
    """Return each wanted name's position, or None. An exact match wins over a folded one."""
    if not (wanted := list(wanted)):
        return []
    exact = {name: position for position, name in enumerate(names)}
    loose = defaultdict(list)
    if not exact.keys() >= set(wanted):  # folding every name takes long in a wide file
        for name, position in exact.items():
            loose[folded(name)].append(position)

    def loose_match(name: str) -> int | None:
        similar = loose[folded(name)]
        return similar[0] if len(similar) == 1 else None

    return [exact[name] if name in exact else loose_match(name) for name in wanted]


def find_columns(path: Path, names: Sequence[str], wanted: Sequence[str], role: str) -> list[int]:
    """Return each wanted name's position. Refuse a name that is absent or given twice."""
    found = matches(names, wanted)
    if absent := [name for name, position in zip(wanted, found, strict=True) if position is None]:
        hint = suggestion(absent[0], set(names) - set(wanted))
        raise InputError(f"{path}: no column {listing(absent)} for the {role}{hint}")
    for position, count in Counter(found).items():
        if count > 1:
            name = wanted[found.index(position)]
            raise InputError(f"{path}: duplicate name '{name}' among the {role}")
    return found  # type: ignore[return-value]


def listing(names: Sequence[object], most: int = 10, quote: str = "'") -> str:
    """Spell names for a message: "'a', 'b' and 3 more"."""
    shown = ", ".join(f"{quote}{name}{quote}" for name in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def check_distinct(path: Path, names: Iterable[str], may_ignore: bool = False) -> None:
    """Refuse a file in which two columns have one name."""
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        remedy = "give each column a name of its own"
        if repeated[0].replace(".", "", 1).isdecimal():
            remedy = "if that row is data, give `header=False`"
        elif may_ignore:
            remedy += ", or put the name under `ignore=` or `text=`"
        raise InputError(f"{path}: duplicate column name {listing(repeated)}; {remedy}")
