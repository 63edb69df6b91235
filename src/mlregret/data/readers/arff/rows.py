"""The rows of an ARFF file, tidied for liac-arff and converted to numbers.

Rows with no quotes are split here. That halves the CPU of `mlregret fit --method constant` on 18 MB
of sparse ARFF, which is medical's rows repeated.
"""

import csv
import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any

import arff
import numpy as np

from mlregret.core.arrays import FloatVector, IntVector
from mlregret.data.readers.arff.header import QUOTED, Attribute, unquoted
from mlregret.data.text_file import TextFile

#: The {2.5} that ends a row with a weight.
_WEIGHT = re.compile(r"[,\s}]\{[^{}]*\}$")
#: What stands between a row's values; or, in the group, a quoted text that is to stay as it is.
_DENSE_SEPARATOR = re.compile(rf"({QUOTED})|\s*,\s*|\s+")
_SPARSE_SEPARATOR = re.compile(rf"({QUOTED})|\s*,\s*")

#: The positions of a sparse row's values, or None for a dense row; and the values.
Row = tuple[IntVector | None, FloatVector]


class RowReader:
    """Reads rows one at a time, so that dense and sparse ones can mix and errors have a line."""

    #: Each text attribute's values with their positions. Undeclared ones grow as rows come.
    positions: list[dict[str, int]]
    _file: TextFile
    _attributes: list[Attribute]
    _converters: list[Callable[[str], float]]  #: for each attribute, from a text to its number
    #: Every converter refuses "?" and "", so a missing value cannot be misread by `_split`.
    _all_declared: bool
    _entry: Callable[[str], tuple[int, float]]  #: `_split_entry`, remembered, as entries recur
    _dense: Iterator[Any]  #: liac-arff's decoder of dense rows
    _sparse: Iterator[Any]  #: and that of sparse ones
    _pending: list[str]  #: the line that a decoder will read next

    def __init__(self, file: TextFile, attributes: list[Attribute]) -> None:
        self._file = file
        self._attributes = attributes
        self.positions = list(map(_declared_positions, attributes))
        self._converters = list(map(_converter, attributes, self.positions))
        self._all_declared = all(map(_refuses_missing_values, attributes))
        self._entry = lru_cache(2**16)(self._split_entry)
        self._pending = []
        self._dense = self._decoder(arff.DENSE_GEN)
        self._sparse = self._decoder(arff.LOD_GEN)

    def read(self, line: str, number: int) -> Row:
        """Read one row, which stands on line `number` and has no comment left."""
        if line.endswith("}") and _WEIGHT.search(line):
            raise self._file.error("instance weights are not supported; remove them", number)
        if "\\" in line:
            line = re.sub(QUOTED, _with_plain_escapes, line)
        elif "'" not in line and '"' not in line:
            with suppress(LookupError, ValueError):
                return self._split(line)
        if line.startswith("{"):
            return self._decoded_sparse(line, number)
        texts = self._decoded(self._dense, _tidy(line, _DENSE_SEPARATOR), number)
        return None, self._converted(range(len(texts)), texts, number)

    def _decoded_sparse(self, line: str, number: int) -> Row:
        if not line.endswith("}"):
            raise self._file.error("the sparse row is cut off before its }", number)
        items = _tidy(line[1:-1].strip(), _SPARSE_SEPARATOR)
        entries = self._decoded(self._sparse, "{" + items + "}", number)
        commas = re.sub(QUOTED, "", items).count(",")
        if items and len(entries) != commas + 1:
            raise self._file.error("the sparse row gives one attribute twice", number)
        values = self._converted(entries, entries.values(), number)
        return np.array(list(entries), dtype=np.int32), values

    def _split(self, line: str) -> Row:
        """Split a row that has no quotes. One that fails here is left to liac-arff."""
        if line.startswith("{") and line.endswith("}"):
            entries = list(map(self._entry, line[1:-1].split(",")))
            positions, values = zip(*entries, strict=True)
            if len(set(positions)) == len(positions):
                return np.array(positions, dtype=np.int32), np.array(values, dtype=float)
        elif self._all_declared and not line.startswith("{"):
            pairs = zip(self._converters, line.split(","), strict=True)
            return None, np.array([convert(text) for convert, text in pairs], dtype=float)
        raise ValueError(line)

    def _split_entry(self, entry: str) -> tuple[int, float]:
        position, text = entry.split()
        if not (self._all_declared and position.isdigit()) or text == "?":
            raise ValueError(entry)
        return int(position), self._converters[int(position)](text)

    def _decoder(self, kind: int) -> Iterator[Any]:
        """Start liac-arff on an endless file of strings, whose rows come from `_pending`."""
        declarations = (f"@attribute a{i} string" for i in range(len(self._attributes)))
        rows = iter(self._pending.pop, None)
        lines = chain(["@relation rows"], declarations, ["@data"], rows)
        return arff.load(lines, return_type=kind)["data"]

    def _decoded(self, decoder: Iterator[Any], line: str, number: int) -> Any:
        self._pending.append(line or "?")
        try:
            return next(decoder)
        except arff.BadDataFormat as error:
            problem = f"the row does not match the {len(self._attributes)} declared attributes"
            raise self._file.error(f"{problem}; it is ragged or cut off", number) from error
        except (arff.ArffException, ValueError, csv.Error) as error:
            raise self._file.error("the row has a stray quote, brace or escape", number) from error

    def _converted(
        self, columns: Iterable[int], texts: Iterable[str | None], number: int
    ) -> FloatVector:
        values = []
        for column, text in zip(columns, texts, strict=True):
            try:
                values.append(math.nan if text is None else self._converters[column](text))
            except (KeyError, ValueError) as error:
                attribute = self._attributes[column]
                expected = "a number" if attribute.kind == "numeric" else "a declared value"
                problem = f"{str(text)[:40]!r} is not {expected} of '{attribute.name}'"
                raise self._file.error(problem, number) from error
        return np.array(values, dtype=float)


def _declared_positions(attribute: Attribute) -> dict[str, int]:
    if attribute.kind == "hierarchical":  # a cell joins several of its values
        return {}
    return {value: position for position, value in enumerate(attribute.values)}


def _refuses_missing_values(attribute: Attribute) -> bool:
    return attribute.kind in ("numeric", "nominal") and {"?", ""}.isdisjoint(attribute.values)


def _converter(attribute: Attribute, positions: dict[str, int]) -> Callable[[str], float]:
    if attribute.kind == "numeric":
        return float
    if attribute.kind == "nominal":
        return positions.__getitem__
    # Position 0 is for the value that a sparse row leaves out.
    if not positions:
        positions[""] = 0
    return lambda text: positions.setdefault(text, len(positions))


def _with_plain_escapes(quoted: re.Match[str]) -> str:
    """Rewrite a quoted value with only the simplest escapes, as liac-arff misreads others."""
    text = re.sub(r"""[\\'"]""", r"\\\g<0>", unquoted(quoted[0]))
    return "'" + text.replace("\n", r"\n").replace("\r", r"\r") + "'"


def _tidy(line: str, separator: re.Pattern[str]) -> str:
    """Put a bare comma between a row's values, and none after the last."""
    if "'" not in line and '"' not in line:
        line = line.replace(", ", ",")
    if " " in line or "\t" in line:
        line = separator.sub(lambda match: match[1] or ",", line)
    return line.removesuffix(",")
