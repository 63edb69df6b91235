"""The ways in which one cell holds several tags, and which of them a column uses."""

import ast
import json
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from mlregret.core.errors import InputError
from mlregret.data.cells import BadCell, truth_value
from mlregret.data.names import tidy

#: A cell's tags, each with whether the row has it. Only a mapping names tags that it has not.
Tags = list[tuple[str, bool]]

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_BRACKETED = re.compile(r"\[.*\]|\{.*\}|\(.*\)|set\(\)", re.DOTALL)
_MAPPING = re.compile(rf"\{{\s*(?:{_QUOTED}|\d+)\s*:")
_CHOICES = re.compile(r"""\{.*["']choices["']\s*:\s*\[""", re.DOTALL)
#: The # of C# and F# separates nothing.
_SHARP = re.compile(r"\b[a-z]#(?!\w)", re.IGNORECASE)


@dataclass(frozen=True)
class TagForm:
    name: str
    description: str
    read: Callable[[str], Tags]
    separator: str | None = None


def _present(tags: Iterable[object]) -> Tags:
    return [(name, True) for tag in tags if tag is not None and (name := tidy(str(tag)))]


def _separated(name: str, separator: str) -> TagForm:
    return TagForm(
        name, f"separated by '{separator}'", lambda cell: _present(cell.split(separator)), separator
    )


def _literal(cell: str) -> Any:
    for parse in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(cell)
    return None


def _flat(cell: str, items: object) -> Tags:
    if not isinstance(items, list) or any(isinstance(item, list | dict) for item in items):
        raise BadCell(cell, "is not a plain list of tags")
    return _present(items)


def _list(cell: str) -> Tags:
    if not _BRACKETED.fullmatch(cell):
        if re.search(r"^[\[{]|[|;,]", cell):
            raise BadCell(cell, "is not a list like the others; correct it, or give --tag-format")
        return _present([cell])
    inner = "" if cell == "set()" else cell[1:-1]
    # NumPy prints no commas, and Python would join such strings into one.
    if not re.sub(_QUOTED, "", inner).strip(", \n"):
        return _flat(cell, [_literal(item) or item[1:-1] for item in re.findall(_QUOTED, inner)])
    if re.fullmatch(r"[\d\s]+", inner):
        return _present(inner.split())
    if re.search(r"""(^|,)\s*["'\[{]""", inner):
        return _flat(cell, _literal(f"[{inner}]"))
    return _present(tag for tag in inner.split(",") if tag.strip() != "null")


def _choices(cell: str) -> Tags:
    """Read a cell of Label Studio's, which writes a single choice without a list."""
    if not cell.startswith("{"):
        return _list(cell) if cell.startswith("[") else _present([cell])
    content = _literal(cell)
    return _flat(cell, content.get("choices", []) if isinstance(content, dict) else None)


def _mapping(cell: str) -> Tags:
    content = [] if cell == "[]" else _literal(cell)
    if content != [] and not isinstance(content, dict):
        raise BadCell(cell, "is not a mapping from tags to 0/1 or true/false")
    tags = []
    for tag, value in dict(content).items():
        meaning = 0 if value is None else truth_value(str(value))
        if meaning not in (0, 1):
            raise BadCell(cell, f"gives '{tag}' the value {value!r}, not 0/1 or true/false")
        tags.append((tidy(str(tag)), bool(meaning)))
    return tags


TAG_FORMS = {
    form.name: form
    for form in (
        _separated("pipe", "|"),
        _separated("semicolon", ";"),
        _separated("comma", ","),
        _separated("hash", "#"),
        TagForm("space", "separated by spaces", lambda cell: _present(cell.split()), " "),
        TagForm("single", "one in each cell", lambda cell: _present([cell])),
        TagForm("list", "lists", _list),
        TagForm("choices", "lists under 'choices'", _choices),
        TagForm("mapping", "mappings from tags to 0/1", _mapping),
    )
}


def named_form(name: str) -> TagForm:
    """Look up a form by its name, or by its separator."""
    for form in TAG_FORMS.values():
        if name in (form.name, form.separator):
            return form
    raise InputError(f"unknown --tag-format '{name}'; choose from {', '.join(TAG_FORMS)}")


def settled_form(cells: Sequence[str], known: Collection[str] = ()) -> TagForm:
    """Choose the form of a column's distinct cells. `known` has the tags of earlier files."""
    if any(map(_CHOICES.match, cells)):
        return TAG_FORMS["choices"]
    if any(map(_MAPPING.match, cells)):
        return TAG_FORMS["mapping"]
    if 2 * sum(bool(_BRACKETED.fullmatch(cell)) for cell in cells) >= max(len(cells), 1):
        return TAG_FORMS["list"]
    whole = _SHARP.sub("", "\n".join(cells))
    possible = [form for form in TAG_FORMS.values() if form.separator and form.separator in whole]
    possible.append(TAG_FORMS["single"])
    tags = {form: [tag for cell in cells for tag, _ in form.read(cell)] for form in possible}
    if known:
        share = {
            form: sum(t in known for t in tags[form]) / (len(tags[form]) or 1) for form in tags
        }
        if max(share.values()) > 0.5:
            return max(possible, key=share.__getitem__)
    if marks := [form for form in possible if form.separator not in (" ", None)]:
        # Another mark may be part of a tag. Cut at the right one, the same pieces recur.
        return min(marks, key=lambda form: len(set(tags[form])) / (len(tags[form]) or 1))
    if possible[0].separator:
        words = {word for cell in cells if " " in cell for word in cell.split()}
        if len(words) <= len(cells) or words.intersection(cells):
            return possible[0]
    return TAG_FORMS["single"]
