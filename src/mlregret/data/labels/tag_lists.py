"""Reading a cell that holds a list or a mapping, as JSON, Python, NumPy or R prints it."""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from mlregret.data.columns.cells import BadCell
from mlregret.data.names import tidy

#: A cell's tags, each with its value as written, or "1". A null, as a name or a value, is "".
Tags = list[tuple[str, str]]

QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
LIST = re.compile(r"\[.*\]|\{.*\}|\(.*\)|set\(\)|(?:array|tensor|frozenset)\([\[{].*\)", re.DOTALL)
R_VECTOR = re.compile(r"""(?s)(?:c|list)\((["\dTFN-].*)?\)|(?:character|integer|numeric)\(0\)""")
_NUMPY_SCALAR = re.compile(rf"({QUOTED})|np\.\w+\(({QUOTED}|[^()]*)\)|np\.(True|False)_")
_NULL = re.compile("null|None|nan|NaN|NA")
_SCALAR = re.compile(rf"-?\d+\.?\d*|(?i:true|false)|\.\.\.|{_NULL.pattern}")


def named(tags: Iterable[object]) -> Tags:
    return [(name, "1") for tag in tags if tag is not None and (name := tidy(str(tag)))]


def literal(cell: str) -> Any:
    """Return the value that a cell spells in JSON or Python, or None."""
    for parse in (json.loads, lambda text: ast.literal_eval(_without_numpy(text))):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(cell)
    return None


def read_list(cell: str) -> Tags:
    if not LIST.fullmatch(cell):
        if re.search(r"^[\[{]|[|;,]", cell):
            raise BadCell(cell, "is not a list like the others; correct it, or give `tag_format=`")
        return named([cell])
    unwrapped = re.sub(r"(?s)^\w+\((.*?)(?:,\s*dtype=[^,]*)?\)$", r"\1", cell)  # array([1])
    return _listed(cell, _without_numpy(unwrapped)[1:-1])


def read_r_vector(cell: str) -> Tags:
    """Read a cell of R's, which writes a single tag without c(), and c(1, 2, 3) as 1:3."""
    if span := re.fullmatch(r"(\d{1,4}):(\d{1,4})", cell):
        first, last = sorted(map(int, span.groups()))
        return named(range(first, last + 1))
    if vector := R_VECTOR.fullmatch(cell):
        return _listed(cell, vector[1] or "")
    return _listed(cell, cell) if re.fullmatch(QUOTED, cell) else named([cell])


def read_choices(cell: str) -> Tags:
    """Read a cell of Label Studio's, which writes a single choice without a list."""
    if not cell.startswith("{"):
        return read_list(cell) if cell.startswith("[") else named([cell])
    content = literal(cell)
    return _from_items(cell, content.get("choices", []) if isinstance(content, dict) else None)


def read_mapping(cell: str) -> Tags:
    return [(tidy(str(tag)), _written(value)) for tag, value in _mapping(cell).items()]


def read_names(cell: str) -> Tags:
    """Read a mapping from IDs to names, or one object that has a name."""
    content = _mapping(cell)
    return _from_items(cell, [content] if _name(content) else list(content.values()))


def _without_numpy(text: str) -> str:
    """Replace np.int64(1) by 1, and so on, outside quotes."""
    return _NUMPY_SCALAR.sub(r"\1\2\3", text) if "np." in text else text


def _listed(cell: str, inner: str) -> Tags:
    """Read what stands between a list's brackets."""
    words = inner.replace(",", " ").split()
    if all(map(_SCALAR.fullmatch, set(words))) and words != ["NA"]:  # alone, it may be a code
        if "..." in words:
            raise BadCell(cell, "was shortened with '...' when printed; save the whole list")
        return [("" if _NULL.fullmatch(word) else word.rstrip("."), "1") for word in words]
    # NumPy prints no commas, and Python would join such strings into one.
    quoted = re.findall(QUOTED, inner)
    if quoted and not _NULL.sub("", re.sub(QUOTED, "", inner)).strip(", \r\n"):
        return named(literal(item) or item[1:-1] for item in quoted)
    if re.search(r"""(^|,)\s*["'\[{]""", inner):
        return _from_items(cell, literal(f"[{inner}]"))
    return named(tag for tag in re.split(r",(?![^()]{0,200}\))", inner) if tag.strip() != "null")


def _from_items(cell: str, items: object) -> Tags:
    if not isinstance(items, list) or any(isinstance(item, list | tuple) for item in items):
        raise BadCell(cell, "is not a plain list of tags")
    tags: Tags = []
    for item in items:
        if not isinstance(item, dict):
            tags += named([item])
        elif name := _name(item):
            tags.append((name, _written(item.get("value", item.get("score", 1)))))
        else:
            raise BadCell(cell, "holds an object with no 'name' or 'label'")
    return tags


def _name(item: dict[Any, Any]) -> str:
    name = item.get("name", item.get("label"))
    return "" if name is None else tidy(str(name))


def _mapping(cell: str) -> dict[Any, Any]:
    content = {} if cell == "[]" else literal(cell)
    if not isinstance(content, dict):
        raise BadCell(cell, "is not a mapping, such as {'bug': 1} or {'17': 'bug'}")
    return content


def _written(value: object) -> str:
    return "" if value is None or value != value else str(value)
