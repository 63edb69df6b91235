"""The ways in which one cell holds several tags, and which of them a column uses."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from mlregret.core.errors import InputError
from mlregret.data.columns.cells import truth_value
from mlregret.data.labels import tag_lists
from mlregret.data.labels.tag_lists import Tags, named

_MAPPING = re.compile(rf"\{{\s*(?:{tag_lists.QUOTED}|\d+|np\.\w+\([^()]*\))\s*:")
_CHOICES = re.compile(r"""\{.*["']choices["']\s*:\s*\[""", re.DOTALL)
_ANGLES = re.compile(r"(?:<[^<>]+>[\s,]*)+")
_IN_BRACKETS = r"[(\[{]\w(?:[^()\[\]{}]|\([^()]*\))*+[)\]}]"
_MARK_BETWEEN_WORDS = re.compile(r"(?<=\w)( ?)([^\w\s.'’-]+)\1(?=\w)")
#: The # of C# and F# separates nothing.
_SHARP = re.compile(r"\b[a-z]#(?!\w)", re.IGNORECASE)


@dataclass(frozen=True)
class TagForm:
    name: str
    description: str
    read: Callable[[str], Tags]
    separator: str | None = None


def _separated(name: str, separator: str, known: Collection[str] = ()) -> TagForm:
    """Make a form that cuts at a separator, but in no known name, nor at a comma in brackets."""
    mark = re.escape(separator)
    names = sorted((tag for tag in known if separator in tag), key=len, reverse=True)
    whole_names = "".join(rf"\s*{re.escape(tag)}\s*|" for tag in names)
    brackets = f"{_IN_BRACKETS}|" if separator in (",", ";") else ""
    piece = re.compile(rf"({whole_names}(?:{brackets}(?!{mark}).)*+)(?:{mark}|\Z)", re.DOTALL)

    def read(cell: str) -> Tags:
        is_plain = not names and not any(map(cell.__contains__, "([{"))  # and so much quicker
        return named(cell.split(separator) if is_plain else piece.findall(cell))

    return TagForm(name, f"separated by {separator!r}", read, separator)


_MARKS = {"pipe": "|", "semicolon": ";", "comma": ",", "hash": "#", "lines": "\n", "tab": "\t"}
TAG_FORMS = {
    form.name: form
    for form in (
        *(_separated(name, separator) for name, separator in _MARKS.items()),
        TagForm("space", "separated by spaces", lambda cell: named(cell.split()), " "),
        TagForm("single", "one in each cell", lambda cell: named([cell])),
        TagForm("angle", "in angle brackets", lambda cell: named(re.split(r">[\s,]*|<", cell))),
        TagForm("digits", "a digit for each label", named),
        TagForm("list", "lists", tag_lists.read_list),
        TagForm("r", "R's vectors", tag_lists.read_r_vector),
        TagForm("choices", "lists under 'choices'", tag_lists.read_choices),
        TagForm("mapping", "mappings from tags to 0/1", tag_lists.read_mapping),
        TagForm("names", "mappings from IDs to names", tag_lists.read_names),
    )
}


def named_form(name: str, cells: Sequence[str], known: Collection[str]) -> TagForm:
    """Look up a form by its name. Any other text is a separator, in which \\t and \\n count."""
    if name in TAG_FORMS.keys() - _MARKS or name == " ":
        return TAG_FORMS.get(name, TAG_FORMS["space"])
    if name.isalpha() and name not in _MARKS and not any(name in cell for cell in cells):
        choices = ", ".join(TAG_FORMS)
        raise InputError(f"`tag_format='{name}'` is unknown; choose from {choices}, or a separator")
    return _separated(name, _MARKS.get(name, name.replace(r"\t", "\t").replace(r"\n", "\n")), known)


def settled_form(cells: Sequence[str], known: Collection[str], one_each: bool) -> TagForm:
    """Choose the form of a column's distinct cells.

    `known` has the tags that are expected. `one_each` says that a cell probably holds one tag.
    """
    if any(map(_CHOICES.match, cells)):
        return TAG_FORMS["choices"]
    if any(map(_MAPPING.match, cells)):
        return TAG_FORMS["names" if _map_to_names(cells) else "mapping"]
    if any(map(tag_lists.R_VECTOR.fullmatch, cells)):
        return TAG_FORMS["r"]
    for name, pattern in (("list", tag_lists.LIST), ("angle", _ANGLES)):
        if 2 * sum(bool(pattern.fullmatch(cell)) for cell in cells) >= max(len(cells), 1):
            return TAG_FORMS[name]
    whole = _SHARP.sub("", "\0".join(cells))
    marks = [_separated(name, mark, known) for name, mark in _MARKS.items() if mark in whole]
    space = TAG_FORMS["space"]
    single = TAG_FORMS["single"]
    possible = [*marks, space, single] if " " in whole else [*marks, single]
    tags = {form: [tag for cell in cells for tag, _ in form.read(cell)] for form in possible}
    share = {form: sum(t in known for t in tags[form]) / (len(tags[form]) or 1) for form in tags}
    if max(share.values()) > 0.5:
        return max(possible, key=share.__getitem__)
    distinct = {form: len(set(tags[form])) / (len(tags[form]) or 1) for form in tags}
    if marks := [m for m in marks if not (one_each and m.name == "comma" and distinct[m] == 1)]:
        # Another mark may be part of a tag. Cut at the right one, the same pieces recur.
        return min(marks, key=distinct.__getitem__)
    words = {word for cell in cells if " " in cell for word in cell.split()}
    is_spaced = words and not one_each and (len(words) <= len(cells) or words.intersection(cells))
    plain = space if is_spaced else single
    return _other_separator(cells, len(set(tags[plain]))) or plain


def _map_to_names(cells: Sequence[str]) -> bool:
    """Tell whether the mappings are objects with a name, or always give one key the same text."""
    mappings = [m for m in map(tag_lists.literal, cells[:1000]) if isinstance(m, dict)]
    pairs = {(key, str(value)) for m in mappings for key, value in m.items() if value is not None}
    names = {key for key, text in pairs if truth_value(text) is None and re.search(r"[^\d.]", text)}
    is_one_each = len(pairs) == len(dict(pairs)) and 2 * len(names) > len(pairs)
    return is_one_each or not names.isdisjoint({"name", "label"})


def _other_separator(cells: Sequence[str], tags_otherwise: int) -> TagForm | None:
    """Find a mark such as / that joins fewer tags, and not as the levels of a hierarchy."""
    marks = Counter(mark for cell in cells for _, mark in _MARK_BETWEEN_WORDS.findall(cell))
    for mark, _ in marks.most_common(1):
        form = _separated(mark, mark)
        rows = [form.read(cell) for cell in cells if mark in cell]
        reordered = {row[0] for row in rows if row} & {tag for row in rows for tag in row[1:]}
        if reordered and len({tag for cell in cells for tag in form.read(cell)}) < tags_otherwise:
            return form
    return None
