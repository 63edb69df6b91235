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
        # These count from 1, and the header's positions from 0.
        is_in_used_column = any(left <= position + 1 <= right for position in header.used)
        if bottom <= header.line or not is_in_used_column:
            continue
        if ":" not in place:  # one cell, and so a formula
            raise InputError(
                f"{path}: the formula in {place} has no stored value; open the workbook in a "
                "spreadsheet program, and save it again"
            )
        if left < right or top <= header.line:
            raise InputError(f"{path}: {place} is merged across columns or the header; unmerge it")
        copies.update((line, left - 1) for line in range(top + 1, bottom + 1))
    return copies


def _hidden_facts(sheet_xml: IO[bytes]) -> tuple[list[str], list[str]]:
    """Return the merged ranges, such as B2:B4, and the cells whose formula has no stored value."""
    merged = []
    uncomputed = []
    for _, element in iterparse(sheet_xml):
        kind = element.tag.rpartition("}")[2]  # without its namespace
        if kind == "mergeCell" and ":" in element.get("ref"):
            merged.append(element.get("ref"))
        elif kind == "c" and len(element) and element[0].tag.endswith("}f"):
            # A cell with a formula. Its stored value may be empty only if its type is text.
            value = element.findtext("{*}v")
            if value is None or (not value and element.get("t") != "str"):
                uncomputed.append(element.get("r"))
        elif kind == "row":
            element.clear()  # to free its memory
    return merged, uncomputed
