"""Noticing tags that no one would have meant, because their form was guessed wrongly."""

import re
from collections.abc import Collection, Mapping

from mlregret.data.labels.label_columns import label_values

#: In this many rows, real tags recur. Below it, a tag that is seen once proves nothing.
_ENOUGH_ROWS = 50
_NEARLY_ALL = 0.9
_INNERMOST_PAIR = re.compile(r"""\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|"[^"]*\"""")
_UNPAIRED = re.compile(r"""[()\[\]{}"]|><|^'[^\W\d][^']*$""")


def implausibility(
    counts: Mapping[str, int], rows: int, known: Collection[str], one_each: bool
) -> str | None:
    """Say what is wrong with the tags, and the remedy. Return None if nothing is.

    `counts` has each tag's number of rows. `one_each` says that the cells are not lists.
    """
    new = [tag for tag in counts if tag not in known]
    if not new:
        return None
    are_numbered = set(counts) <= {"0", "1"} and (known or not one_each)
    if len(new) == len(counts) and None not in label_values(new, None) and not are_numbered:
        return f"they are only truth values, such as {new[0]!r}. Name such columns under `labels=`"
    lengths = set(map(len, counts))
    is_one_length = len(lengths) == 1 or (one_each and max(lengths) > 2)  # Excel makes 11 of 011
    if is_one_length and max(lengths) > 1 and not "".join(counts).strip("01"):
        return f"they are strings of 0 and 1, such as {new[0]!r}. Give `tag_format='digits'`"
    for tag in filter(_is_unbalanced, new):
        return f"{tag[:40]!r} has an unbalanced bracket or quote. Correct it, or give `tag_format=`"
    once = [tag for tag in new if counts[tag] == 1]
    if min(rows, len(once)) >= _ENOUGH_ROWS and len(once) >= _NEARLY_ALL * len(counts):
        return (
            f"{len(once):,} of {len(counts):,} are seen only once, such as {once[0][:40]!r}. "
            "Check the column's name, or give its separator as `tag_format=`"
        )
    return None


def _is_unbalanced(tag: str) -> bool:
    for _ in range(3):  # no name nests its brackets deeper
        tag = _INNERMOST_PAIR.sub("", tag[:1000])
    return bool(_UNPAIRED.search(tag))
