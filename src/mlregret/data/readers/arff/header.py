"""The header of an ARFF file.

liac-arff lacks relational attributes, comments after a declaration and escapes in names, and can
hang on a long nominal list. So the header is read here, and liac-arff gets the rows.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from mlregret.data.text_file import TextFile

#: A text in single or double quotes, in which a backslash escapes the next character.
QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
#: A line up to its first % outside quotes.
_BEFORE_COMMENT = re.compile(rf"""(?:[^%'"]++|{QUOTED}|['"])*+""")
#: What follows @attribute: 'leaf size' numeric, or soil{clay,loam}.
_NAME_AND_TYPE = re.compile(rf"({QUOTED}|[^\s{{]+)\s*(.*)")
_NOMINAL_VALUE = re.compile(rf"{QUOTED}|[^,\s]+")
#: Java's escapes: \u00e9, the octal \351, or one character as in \n.
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\[0-3]?[0-7]{1,2}|\\.")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}


@dataclass
class Attribute:
    """A column as the header declares it."""

    name: str
    #: numeric, nominal, string, date, relational or hierarchical; or verbatim, which no file
    #: declares, for numbers that are to be kept as they are written.
    kind: str
    values: list[str] = field(default_factory=list)  #: the categories, or a hierarchy's paths
    inner: list["Attribute"] = field(default_factory=list)  #: those of a bag's instances


def without_comment(line: str) -> str:
    """Return the line without its comment, and without the spaces around it."""
    before = _BEFORE_COMMENT.match(line) if "%" in line else None
    return (before.group() if before else line).strip()


def read_header(file: TextFile, lines: Iterator[tuple[int, str]]) -> tuple[str, list[Attribute]]:
    """Return the relation's name and its attributes, and leave `lines` at the first row."""
    relation = ""
    attributes: list[Attribute] = []
    declared = attributes  # where the next one goes: inside a bag, among that one's own
    for number, line in lines:
        if not without_comment(line):
            continue
        keyword, *others = line.split(maxsplit=1)
        keyword = without_comment(keyword).lower()
        rest = "".join(others).strip()
        if keyword == "@relation":
            relation = unquoted(without_comment(rest))
        elif keyword == "@attribute":
            attribute = _attribute(file, number, rest)
            if attribute.kind == "relational" and declared is not attributes:
                raise file.error(f"'{attribute.name}' is a bag within a bag", number)
            declared.append(attribute)
            if attribute.kind == "relational":
                declared = attribute.inner
        elif keyword == "@end":
            declared = attributes
        elif keyword == "@data" and attributes and not without_comment(rest):
            return relation, attributes
        else:
            raise file.error(
                f"expected @relation, @attribute or @data, not {keyword[:30]!r}", number
            )
    raise file.error("no @data line; the file is empty or cut off")


def _attribute(file: TextFile, number: int, declaration: str) -> Attribute:
    parts = _NAME_AND_TYPE.match(declaration)
    if not parts:
        raise file.error("@attribute needs a name and a type", number)
    name = unquoted(parts[1])
    kind = without_comment(parts[2])
    if kind.startswith("{"):
        values = _values(kind[1:-1])
        if not kind.endswith("}") or not values or len(set(values)) < len(values):
            raise file.error(f"'{name}' needs a list of distinct values, closed by }}", number)
        return Attribute(name, "nominal", values)
    word = re.split(r"[\s\[(]", kind)[0].lower()
    if word in ("numeric", "real", "integer"):
        return Attribute(name, "numeric")
    if word == "hierarchical":
        return Attribute(name, word, _values(kind[len(word) :]))
    if word in ("string", "date", "relational"):
        return Attribute(name, word)
    raise file.error(
        f"'{name}' has the unknown type '{kind}' (a name with spaces needs quotes)", number
    )


def _values(text: str) -> list[str]:
    return [unquoted(value) for value in _NOMINAL_VALUE.findall(text)]


def unquoted(token: str) -> str:
    """Return the text that a name or value stands for, whether or not it is in quotes."""
    if not re.fullmatch(QUOTED, token):
        return token
    return _ESCAPE.sub(_unescaped, token[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[0][1:]
    if code[0] == "u" and code[1:]:
        # Java writes a character past U+FFFF as two.
        return bytes.fromhex(escape[0].replace("\\u", "")).decode("utf-16-be", "replace")
    return chr(int(code, 8)) if code[0] in "01234567" else _ESCAPES.get(code, code)
