"""What openpyxl hides when it streams a sheet's values: merged cells and formulas with no value."""

from pathlib import Path
from typing import IO

from defusedxml.ElementTree import iterparse

from mlregret.core.errors import InputError
from mlregret.data.readers.header_row import Header


def merged_copies(path: Path, sheet_xml: IO[bytes], header: Header) -> set[tuple[int, int]]:
    """Return the line and column of each cell that is merged with the one above it.

    Refuse any other merged cell in the table, and a formula with no stored value.
    """
    from openpyxl.utils import range_boundaries

    merged, uncomputed = _hidden_facts(sheet_xml)
    copies: set[tuple[int, int]] = set()
    for place in [*uncomputed, *merged]:
        left, top, right, bottom = range_boundaries(place)
        if bottom <= header.line or not any(left <= i + 1 <= right for i in header.used):
            continue
        if ":" not in place:
            raise InputError(
                f"{path}: the formula in {place} has no stored value; open the workbook in a "
                "spreadsheet program, and save it again"
            )
        if left < right or top <= header.line:
            raise InputError(f"{path}: {place} is merged across columns or the header; unmerge it")
        copies.update((line + 1, left - 1) for line in range(top, bottom))
    return copies


def _hidden_facts(sheet_xml: IO[bytes]) -> tuple[list[str], list[str]]:
    """Return the merged ranges, such as B2:B4, and the cells whose formula has no stored value."""
    merged = []
    uncomputed = []
    for _, element in iterparse(sheet_xml):
        kind = element.tag.rpartition("}")[2]
        if kind == "mergeCell" and ":" in element.get("ref"):
            merged.append(element.get("ref"))
        elif kind == "c" and len(element) and element[0].tag.endswith("}f"):
            value = element.findtext("{*}v")
            if value is None or not (value or element.get("t") == "str"):
                uncomputed.append(element.get("r"))
        elif kind == "row":
            element.clear()
    return merged, uncomputed
