"""What a cell says of each tag that it names: yes, no or unknown."""

from collections import Counter
from collections.abc import Sequence

from mlregret.data.columns.cells import BadCell, is_number
from mlregret.data.labels.label_columns import BLANK_REMEDY, SHARE_REMEDY, is_share, label_values
from mlregret.data.labels.tag_forms import TagForm
from mlregret.data.labels.tag_lists import Tags
from mlregret.data.table import Table

#: A cell's tags, each with 1 if the row has it, 0 if it has not, or NaN if that is unknown.
Judged = list[tuple[str, float]]


def cell_meanings(
    table: Table,
    positions: list[int],
    filled: list[str],
    form: TagForm,
    blank: str | None,
    unknown: Sequence[str],
    were_indicators: bool,
) -> tuple[dict[str, Judged], bool]:
    """Return the tags of each of the `filled` cells, and whether those are indicators.

    An indicator, such as [0, 1, 1], has a truth value for each label and names none.
    `were_indicators` says that the training file had those.
    """
    meanings: dict[str, Judged] = {}
    wanted = set(filled)
    may_be_indicators = len(positions) == 1 and form.name not in ("mapping", "names", "studio")
    indicators = {}
    for position in positions:
        texts, _ = table.cells(position)
        with table.locating_bad_cells(position):
            cells = {text: form.read(text) for text in dict.fromkeys(texts) if text in wanted}
            if may_be_indicators:
                indicators = _as_indicators(cells, blank, unknown, were_indicators)
            meanings |= _judged(indicators or cells, blank, unknown)
    return meanings, bool(indicators)


def _judged(cells: dict[str, Tags], blank: str | None, unknown: Sequence[str]) -> dict[str, Judged]:
    """Read the value that each cell gives each of its tags. A null is read as a blank."""
    words = list({word for tags in cells.values() for _, word in tags})
    meaning = dict(zip(words, label_values(words, blank, unknown), strict=True))
    if not blank:
        meaning[""] = 0
    for text, tags in cells.items():
        for tag, word in tags:
            if meaning[word] in (None, -1):
                value = word if is_number(word) else repr(word)
                problem = f"gives '{tag}' the value {value}, not 0/1 or true/false"
                remedy = "if that means not known, name it under `unknown=`"
                raise BadCell(text, f"{problem}; {SHARE_REMEDY if is_share(word) else remedy}")
    return {
        text: [(tag, meaning[word] or 0) for tag, word in tags if tag]
        for text, tags in cells.items()
    }


def _as_indicators(
    cells: dict[str, Tags], blank: str | None, unknown: Sequence[str], are_expected: bool
) -> dict[str, Tags]:
    """Read indicators, whose tags are their positions from 0. Return {} for any other cells."""
    lists = {text: [word for word, _ in tags] for text, tags in cells.items() if tags}
    words = list({word for row in lists.values() for word in row})
    meaning = dict(zip(words, label_values(words, blank, unknown), strict=True))
    # Strays are the cells that hold something other than truth values.
    others = {word for word in words if word and meaning[word] is None}
    strays = {text for text, row in lists.items() if not others.isdisjoint(row)}
    if 2 * len(strays) >= len(lists):
        return {}
    # A list of tags repeats none. With two labels, 1 0 beside 0 1 or a word gives it away.
    repeating = sum(len(set(row)) < len(row) for row in lists.values())
    if strays and 2 * repeating <= len(lists):
        return {}
    are_pairs = {len(tags) for tags in cells.values()} == {2}
    are_telling_pairs = are_pairs and (len(lists) > 1 or set(words) != {"0", "1"})
    if not (repeating or are_telling_pairs or are_expected):
        return {}
    _check_indicators(lists, strays, meaning, blank)
    return {
        text: [(str(i), "no" if meaning[word] == -1 else word) for i, word in enumerate(row)]
        for text, row in lists.items()
    }


def _check_indicators(
    lists: dict[str, list[str]],
    strays: set[str],
    meaning: dict[str, float | None],
    blank: str | None,
) -> None:
    """Refuse the first cell that does not give each label one clear value."""
    [(usual_length, _)] = Counter(map(len, lists.values())).most_common(1)
    has_zeros = 0 in meaning.values()
    for text, row in lists.items():
        if text in strays and any(map(is_share, row)):
            raise BadCell(text, f"holds more than 0 and 1; {SHARE_REMEDY}")
        if text in strays:
            raise BadCell(
                text, "holds more than the 0/1 or true/false that the others hold; see `unknown=`"
            )
        if len(row) != usual_length:
            raise BadCell(
                text, f"has {len(row)} truth values, where most cells have {usual_length}"
            )
        if "" in row and not blank:
            raise BadCell(text, f"lacks a value; {BLANK_REMEDY}")
        if has_zeros and -1 in map(meaning.get, row):
            raise BadCell(
                text, "has -1, which beside 0 may mean 'no' or 'not scored' (`unknown=-1`)"
            )
