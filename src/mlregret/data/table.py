"""A file's columns as read, before any of them is a label or a feature."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mlregret.core.errors import InputError, suggestion
from mlregret.core.sparsity import dense


@dataclass(frozen=True)
class Column:
    name: str
    #: The values of a text column, which holds their positions. None for numbers.
    categories: tuple[str, ...] | None = None
    #: Why it cannot be a feature. It may still be a label, a group, or ignored.
    problem: str | None = None


@dataclass(frozen=True)
class Table:
    path: Path
    columns: list[Column]
    values: Any  #: dense or CSR; NaN where missing
    lines: np.ndarray  #: each row's line in the file

    def column(self, position: int) -> np.ndarray:
        return dense(self.values[:, [position]]).ravel()

    def positions(self, wanted: Iterable[str], role: str) -> list[int]:
        return find_columns(self.path, [column.name for column in self.columns], wanted, role)

    def error(self, row: int, position: int, problem: str) -> InputError:
        name = self.columns[position].name
        return InputError(f"{self.path}, line {self.lines[row]}, column '{name}': {problem}")


def folded(name: str) -> str:
    """A name without the differences that retyping or resaving brings."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_columns(path: Path, names: Sequence[str], wanted: Iterable[str], role: str) -> list[int]:
    """Positions in file order. An exact name wins over one that differs in case or spacing."""
    exact = {name: position for position, name in enumerate(names)}
    found: list[int] = []
    for name in wanted:
        if name in exact:
            matches = [exact[name]]
        else:
            matches = [
                position for other, position in exact.items() if folded(other) == folded(name)
            ]
        if len(matches) != 1:
            raise InputError(f"{path}: no column '{name}' for the {role}{suggestion(name, names)}")
        if matches[0] in found:
            raise InputError(f"{path}: duplicate name '{name}' among the {role}")
        found += matches
    return sorted(found)


def check_distinct(path: Path, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{path}: duplicate column name '{name}'; rename one of them")
