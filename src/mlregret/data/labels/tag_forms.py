"""The ways in which one cell holds several tags, and which of them a column uses."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from mlregret.core.errors import InputError
from mlregret.data.columns.cells import truth_value
from mlregret.data.labels import tag_lists
from mlregret.data.labels.tag_keys import name_key
from mlregret.data.labels.tag_lists import Tags, named

#: The start of a mapping, up to its first colon: {'bug': or {17: or {np.int64(17):
_MAPPING = re.compile(rf"\{{\s*(?:{tag_lists.QUOTED}|\d+|np\.\w+\([^()]*\))\s*:")
#: The start of Label Studio's {"choices": ["bug"]}.
_CHOICES = re.compile(r"""\{.*["']choices["']\s*:\s*\[""", re.DOTALL)
#: The same with paths: {"choices": [["drive", "chain"]]}.
_NESTED_CHOICES = re.compile(rf"{_CHOICES.pattern}\s*\[", re.DOTALL)
#: <python><pandas>, as Stack Exchange has them.
_ANGLES = re.compile(r"(?:<[^<>]+>[\s,]*)+")
#: The brackets in a name such as "music (pop, rock)", with at most one more pair inside.
_IN_BRACKETS = r"[(\[{（]\w(?:[^()\[\]{}（）]|\([^()]*\))*+[)\]}）]"
#: Those of the Latin, Arabic and Chinese scripts. Japanese has the last two.
_COMMAS = ",،，、"
_SEMICOLONS = ";؛；"
#: The / of "a/b" or "a / b". The groups are the space, if any, and the mark.
_MARK_BETWEEN_WORDS = re.compile(r"(?<=\w)( ?)([^\w\s.'’-]+)\1(?=\w)")
#: The # of C# and F# separates nothing.
_SHARP = re.compile(r"\b[a-z]#(?!\w)", re.IGNORECASE)


@dataclass(frozen=True)
class TagForm:
    """One way of writing a row's tags in a cell."""

    name: str  #: as `tag_format` takes it
    description: str  #: completes the message "the tags are read as ..."
    read: Callable[[str], Tags]  #: gives a cell's tags
    separator: str | None = None  #: what stands between them, in a form that cuts at a mark
    unjudged: frozenset[str] = frozenset()  #: the cells which say that nobody has judged the row


def _separated(name: str, separator: str, known: Collection[str] = ()) -> TagForm:
    """Make a form that cuts at a separator, but in no known name, nor at a comma in brackets."""
    mark = re.escape(separator)
    names = sorted((tag for tag in known if separator in tag), key=len, reverse=True)
    whole_names = "".join(rf"\s*{re.escape(tag)}\s*|" for tag in names)
    brackets = f"{_IN_BRACKETS}|" if separator in (*_COMMAS, *_SEMICOLONS) else ""
    # A piece is one of those names, or all up to the next separator that is not in brackets.
    piece = re.compile(rf"({whole_names}(?:{brackets}(?!{mark}).)*+)(?:{mark}|\Z)", re.DOTALL)

    def read(cell: str) -> Tags:
        is_plain = not names and not any(map(cell.__contains__, "([{（"))  # and so much quicker
        return named(cell.split(separator) if is_plain else piece.findall(cell))

    return TagForm(name, f"separated by {separator!r}", read, separator)


def _at_any_comma(cell: str) -> Tags:
    return TAG_FORMS["comma"].read(re.sub(f"[{_COMMAS}]", ",", cell))


def _with_key(key: str) -> TagForm:
    read = partial(tag_lists.read_objects, key=key)
    return TagForm(f"key={key}", f"objects named by their '{key}'", read)


_MARKS = {"pipe": "|", "semicolon": ";", "comma": ",", "hash": "#", "lines": "\n", "tab": "\t"}
#: The marks that are sought in any column. Those of other scripts are their own names.
_USUAL_MARKS = _MARKS | {mark: mark for mark in _COMMAS + _SEMICOLONS if not mark.isascii()}
TAG_FORMS = {
    form.name: form
    for form in (
        *(_separated(name, separator) for name, separator in _MARKS.items()),
        TagForm("commas", "separated by commas of several kinds", _at_any_comma, ","),
        TagForm("space", "separated by spaces", lambda cell: named(cell.split()), " "),
        TagForm("single", "one in each cell", lambda cell: named([cell])),
        TagForm("angle", "in angle brackets", lambda cell: named(re.split(r">[\s,]*|<", cell))),
        TagForm("digits", "a digit for each label", named),
        TagForm("list", "lists", tag_lists.read_list),
        TagForm("r", "R's vectors", tag_lists.read_r_vector),
        TagForm("choices", "lists under 'choices'", tag_lists.read_choices),
        TagForm("nested", "paths under 'choices'", tag_lists.read_nested_choices),
        TagForm("mapping", "mappings from tags to 0/1", tag_lists.read_mapping),
        TagForm("names", "mappings from IDs to names", tag_lists.read_names),
    )
}


def named_form(name: str, cells: Sequence[str], known: Collection[str]) -> TagForm:
    """Look up a form by its name. Any other text is a separator, in which \\t and \\n count."""
    if name in _MARKS:
        return _separated(name, _MARKS[name], known)
    if name in TAG_FORMS:
        return TAG_FORMS[name]
    if name == " ":
        return TAG_FORMS["space"]
    if name.startswith("key="):
        return _with_key(name.removeprefix("key="))
    if name.isalpha() and not any(name in cell for cell in cells):
        choices = ", ".join(TAG_FORMS)
        raise InputError(f"`tag_format='{name}'` is unknown; choose from {choices}, or a separator")
    separator = name.replace(r"\t", "\t").replace(r"\n", "\n")
    return _separated(name, separator, known)


def settled_form(
    cells: Sequence[str], known: Collection[str], one_each: bool, usual: str | None = None
) -> TagForm:
    """Choose the form of a column's distinct cells.

    `known` has the tags that are expected. `one_each` says that a cell probably holds one tag.
    `usual` names the separator of the training file, which is kept unless another fits better.
    """
    return _bracketed_form(cells, known) or _separated_form(cells, known, one_each, usual)


def _bracketed_form(cells: Sequence[str], known: Collection[str]) -> TagForm | None:
    """Recognise lists, mappings and the like by their brackets."""
    if any(map(_NESTED_CHOICES.match, cells)):
        return TAG_FORMS["nested"]
    if any(map(_CHOICES.match, cells)):
        return TAG_FORMS["choices"]
    if any(map(_MAPPING.match, cells)):
        return TAG_FORMS["names" if _map_to_names(cells) else "mapping"]
    if any(map(tag_lists.R_VECTOR.fullmatch, cells)):
        return TAG_FORMS["r"]
    if key := name_key(cells, known):
        return _with_key(key)
    for name, pattern in (("list", tag_lists.LIST), ("angle", _ANGLES)):
        fitting = sum(bool(pattern.fullmatch(cell)) for cell in cells)
        if fitting and 2 * fitting >= len(cells):
            return TAG_FORMS[name]
    return None


def _separated_form(
    cells: Sequence[str], known: Collection[str], one_each: bool, usual: str | None
) -> TagForm:
    """Find what separates the tags: a usual mark, another one, spaces, or nothing."""
    whole = _SHARP.sub("", "\0".join(cells))
    marks = {name: mark for name, mark in _USUAL_MARKS.items() if mark in whole}
    by_marks = [_separated(name, mark, known) for name, mark in marks.items()]
    if _commas_are_mixed(cells, by_marks):
        by_marks.append(TAG_FORMS["commas"])
    space = TAG_FORMS["space"]
    single = TAG_FORMS["single"]
    possible = [*by_marks, space, single] if " " in whole else [*by_marks, single]
    if usual:
        other = _other_separator(cells, tags_otherwise=math.inf)
        possible = [named_form(usual, cells, known), *possible, *filter(None, [other])]
    tags = {form: [tag for cell in cells for tag, _ in form.read(cell)] for form in possible}

    def share_known(form: TagForm) -> float:
        return sum(tag in known for tag in tags[form]) / (len(tags[form]) or 1)

    def share_distinct(form: TagForm) -> float:
        return len(set(tags[form])) / (len(tags[form]) or 1)

    most_familiar = max(possible, key=share_known)
    if usual or share_known(most_familiar) > 0.5:
        return most_familiar
    if one_each:  # where no piece recurs, a comma is part of the cell's one tag
        by_marks = [form for form in by_marks if not _is_comma(form) or share_distinct(form) < 1]
    if by_marks:
        # Another mark may be part of a tag. Cut at the right one, the same pieces recur.
        return min(by_marks, key=share_distinct)
    plain = space if not one_each and _spaces_separate(cells) else single
    return _other_separator(cells, tags_otherwise=len(set(tags[plain]))) or plain


def _is_comma(form: TagForm) -> bool:
    return form.separator in tuple(_COMMAS)


def _commas_are_mixed(cells: Sequence[str], forms: list[TagForm]) -> bool:
    """Tell whether cutting at every kind of comma leaves fewer distinct tags than at any one."""

    def distinct_tags(form: TagForm) -> int:
        return len({tag for cell in cells for tag in form.read(cell)})

    commas = list(filter(_is_comma, forms))
    return len(commas) > 1 and distinct_tags(TAG_FORMS["commas"]) < min(map(distinct_tags, commas))


def _spaces_separate(cells: Sequence[str]) -> bool:
    """Tell whether the words of the cells are tags: they are few, or some stand alone too."""
    words = {word for cell in cells if " " in cell for word in cell.split()}
    return bool(words) and (len(words) <= len(cells) or not words.isdisjoint(cells))


def _map_to_names(cells: Sequence[str]) -> bool:
    """Tell whether the mappings are objects with a name, or always give one key the same text."""
    pairs = set()
    for content in map(tag_lists.literal, cells[:1000]):
        if isinstance(content, dict):
            pairs |= {(key, str(value)) for key, value in content.items() if value is not None}
    keys = {key for key, _ in pairs}
    keys_of_names = {key for key, text in pairs if _could_be_a_name(text)}
    are_ids = len(keys) == len(pairs) and 2 * len(keys_of_names) > len(keys)
    return are_ids or "name" in keys_of_names or "label" in keys_of_names


def _could_be_a_name(text: str) -> bool:
    return truth_value(text) is None and bool(re.search(r"[^\d.]", text))


def _other_separator(cells: Sequence[str], tags_otherwise: float) -> TagForm | None:
    """Find a mark such as / that joins fewer tags, and not as the levels of a hierarchy."""
    marks = Counter(mark for cell in cells for _, mark in _MARK_BETWEEN_WORDS.findall(cell))
    if not marks:
        return None
    [(mark, _)] = marks.most_common(1)
    form = _separated(name=mark, separator=mark)
    rows = [form.read(cell) for cell in cells if mark in cell]
    first_tags = {row[0] for row in rows if row}
    later_tags = {tag for row in rows for tag in row[1:]}
    if first_tags.isdisjoint(later_tags):  # as a hierarchy's top level and its others are
        return None
    tags = {tag for cell in cells for tag in form.read(cell)}
    return form if len(tags) < tags_otherwise else None
