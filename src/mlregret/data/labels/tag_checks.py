"""Noticing tags that no one would have meant, because their form was guessed wrongly."""

import re
from collections.abc import Collection, Mapping

from mlregret.data.labels.label_columns import is_share, label_values

#: In this many rows, real tags recur. Below it, a tag that is seen once proves nothing.
_ENOUGH_ROWS = 50
_NEARLY_ALL = 0.9
#: Brackets with none of their kind inside, or a text in double quotes: (a), [a], {a} or "a".
_INNERMOST_PAIR = re.compile(r"""\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|"[^"]*\"""")
#: What a wrong cut leaves once those are gone: a(, a><b or 'a. A name such as '80s is fine.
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
    are_truth_values = len(new) == len(counts) and None not in label_values(new, blank=None)
    if are_truth_values and not are_numbered:
        return f"they are only truth values, such as {new[0]!r}. Name such columns under `labels=`"
    shares = [tag for tag in new if is_share(tag)]
    if shares and None not in label_values(list(counts.keys() - shares), blank=None):
        return f"they look like shares of votes, such as {shares[0]!r}. Round them to 0 or 1"
    lengths = set(map(len, counts))
    is_one_length = len(lengths) == 1 or (one_each and max(lengths) > 2)  # Excel makes 11 of 011
    are_digits = not "".join(counts).strip("01")
    if are_digits and is_one_length and max(lengths) > 1:
        return f"they are strings of 0 and 1, such as {new[0]!r}. Give `tag_format='digits'`"
    if tag := next(filter(_is_unbalanced, new), None):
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
