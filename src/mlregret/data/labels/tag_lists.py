"""Reading a cell that holds a list or a mapping, as JSON, Python, NumPy or R prints it."""

import ast
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from mlregret.data.columns.cells import BadCell
from mlregret.data.names import listing, tidy

#: A cell's tags, each with its value as written, or "1". A null, as a name or a value, is "".
Tags = list[tuple[str, str]]

#: A text in single or double quotes, in which a backslash escapes the next character.
QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
#: [a, b], {a, b}, (a, b), set() or array([a, b]).
LIST = re.compile(r"\[.*\]|\{.*\}|\(.*\)|set\(\)|(?:array|tensor|frozenset)\([\[{].*\)", re.DOTALL)
#: c("a", "b") or character(0). The group is what stands between the brackets.
R_VECTOR = re.compile(r"""(?s)(?:c|list)\((["\dTFN-].*)?\)|(?:character|integer|numeric)\(0\)""")
#: A quoted text, np.int64(1) or np.True_. For each, a group has what Python would print.
_NUMPY_SCALAR = re.compile(rf"({QUOTED})|np\.\w+\(({QUOTED}|[^()]*)\)|np\.(True|False)_")
_NULL = re.compile("null|None|nan|NaN|NA")
#: An item of a list that needs no quotes: 1, 1., True, ... or None.
_SCALAR = re.compile(rf"-?\d+\.?\d*|(?i:true|false)|\.\.\.|{_NULL.pattern}")
#: array([1], dtype=int8). The group is the list.
_CALL = re.compile(r"(?s)^\w+\((.*?)(?:,\s*dtype=[^,]*)?\)$")
#: An opening bracket or a separator, in a cell that is not a whole list.
_SIGN_OF_SEVERAL = re.compile(r"^[\[{]|[|;,]")
#: The start of an item that is a quoted text, a list or an object.
_LITERAL_ITEM = re.compile(r"""(^|,)\s*["'\[{]""")
#: The first comma of "news, music (pop, rock)", and not the second.
_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^()]{0,200}\))")


def named(tags: Iterable[object]) -> Tags:
    """Return these names as tags that the row has, without the null and empty ones."""
    return [(name, "1") for tag in tags if tag is not None and (name := tidy(str(tag)))]


def literal(cell: str) -> Any:
    """Return the value that a cell spells in JSON or Python, or None."""
    for parse in (json.loads, _python_literal):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(cell)
    return None


def _python_literal(text: str) -> Any:
    return ast.literal_eval(_without_numpy(text))


def chosen(value: object) -> list[str]:
    """Return the names in one of Label Studio's results, such as {"choices": ["bug"]}."""
    if not isinstance(value, dict):
        return []
    kinds = [key for key in value if key in ("choices", "taxonomy") or str(key).endswith("labels")]
    items = [item for kind in kinds if isinstance(value[kind], list) for item in value[kind]]
    return [name for name, _ in named(_path(item) if _is_path(item) else item for item in items)]


def read_list(cell: str) -> Tags:
    """Read a cell such as ['bug', 'ui']. One with no brackets is a single tag."""
    if not LIST.fullmatch(cell):
        if _SIGN_OF_SEVERAL.search(cell):
            raise BadCell(cell, "is not a list like the others; correct it, or give `tag_format=`")
        return named([cell])
    unwrapped = _CALL.sub(r"\1", cell)
    return _listed(cell, inner=_without_numpy(unwrapped)[1:-1])


def read_r_vector(cell: str) -> Tags:
    """Read a cell of R's, which writes a single tag without c(), and c(1, 2, 3) as 1:3."""
    if span := re.fullmatch(r"(\d{1,4}):(\d{1,4})", cell):
        first, last = sorted(map(int, span.groups()))
        return named(range(first, last + 1))
    if vector := R_VECTOR.fullmatch(cell):
        return _listed(cell, inner=vector[1] or "")
    return _listed(cell, inner=cell) if re.fullmatch(QUOTED, cell) else named([cell])


def read_choices(cell: str) -> Tags:
    """Read a cell of Label Studio's, which writes a single choice without a list."""
    if not cell.startswith("{"):
        return read_list(cell) if cell.startswith("[") else named([cell])
    content = literal(cell)
    return _from_items(cell, content.get("choices", []) if isinstance(content, dict) else None)


def read_nested_choices(cell: str) -> Tags:
    """Read a cell of Label Studio's in which each choice is a path, so that one list is one tag."""
    content = literal(cell)
    return named([_path(content)]) if _is_path(content) else read_choices(cell)


def read_objects(cell: str, key: str) -> Tags:
    """Read an object, or a list of them, each with a tag's name under this key."""
    content = literal(cell)
    return _from_items(cell, [content] if isinstance(content, dict) else content, key)


def read_mapping(cell: str) -> Tags:
    """Read a cell such as {'bug': 1, 'ui': 0}."""
    return [(tidy(str(tag)), _written(value)) for tag, value in _mapping(cell).items()]


def read_names(cell: str) -> Tags:
    """Read a mapping from IDs to names, or one object that has a name."""
    content = _mapping(cell)
    return _from_items(cell, [content] if object_name(content) else list(content.values()))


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
    if quoted and _has_only_quoted_items(inner):
        return named(literal(item) or item[1:-1] for item in quoted)
    if _LITERAL_ITEM.search(inner):
        return _from_items(cell, literal(f"[{inner}]"))
    return named(tag for tag in _COMMA_OUTSIDE_BRACKETS.split(inner) if tag.strip() != "null")


def _has_only_quoted_items(inner: str) -> bool:
    """Tell whether there is nothing outside the quotes but nulls, commas and spaces."""
    outside = re.sub(QUOTED, "", inner)
    return not _NULL.sub("", outside).strip(", \r\n")


def _from_items(cell: str, items: object, key: str | None = None) -> Tags:
    """Read a parsed list of names, of paths, or of objects such as {'name': 'bug', 'value': 1}."""
    if not isinstance(items, list):
        raise BadCell(cell, "is not a plain list of tags")
    tags: Tags = []
    for item in items:
        if isinstance(item, dict):
            tags += _from_object(cell, item, key)
        elif _is_path(item):
            tags += named([_path(item)])
        elif isinstance(item, list | tuple):
            raise BadCell(cell, "is not a plain list of tags, nor one of paths made of names")
        else:
            tags += named([item])
    return tags


def _from_object(cell: str, item: dict[Any, Any], key: str | None) -> Tags:
    if name := object_name(item, key):
        values = (item[other] for other in ("value", "score") if other in item and other != key)
        return [(name, _written(next(values, 1)))]
    if key:
        raise BadCell(cell, f"holds an object with no '{key}'")
    if choices := chosen(item):
        return named(choices)
    raise BadCell(
        cell,
        f"holds an object with no 'name' or 'label'. If all such objects are tags that the row "
        f"has, say which of {listing(list(item))} names them with `tag_format='key=NAME'`",
    )


def object_name(item: dict[Any, Any], key: str | None = None) -> str:
    """Return the text under an object's `key`, by default `name` or `label`; or else ""."""
    name = item.get(key) if key else item.get("name", item.get("label"))
    return "" if name is None else tidy(str(name))


def _is_path(item: object) -> bool:
    return isinstance(item, list | tuple) and all(isinstance(step, str) for step in item)


def _path(steps: Iterable[str]) -> str:
    return "/".join(map(tidy, steps))


def _mapping(cell: str) -> dict[Any, Any]:
    content = {} if cell == "[]" else literal(cell)
    if not isinstance(content, dict):
        raise BadCell(cell, "is not a mapping, such as {'bug': 1} or {'17': 'bug'}")
    return content


def _written(value: object) -> str:
    is_nan = value != value
    return "" if value is None or is_nan else str(value)
