"""LightGBM's text of a model, checked and cut down to what predicting needs.

LightGBM follows the children, columns and sizes in such a text without testing them. So it is never
given a file's own text, only one that is written here from numbers that were checked.
"""

from mlregret.core.array_checks import require

_END = "end of trees\n"
_SPLIT_FIELDS = ("split_feature", "threshold", "decision_type", "left_child", "right_child")
_FRACTION_FIELDS = ("threshold", "leaf_value")
_CATEGORICAL = 1  # the bit of a `decision_type` that marks a split on categories
_DECISION_TYPES = 16  # two more bits say what counts as missing, and one where that goes
_CATEGORY_WORDS = 2**32  # a set of categories is stored as the bits of such numbers

#: The numbers of each field of one tree.
_Tree = dict[str, list]


def checked_text(text: str) -> str:
    """Return a text that predicts the same log odds. Raise an error if its trees are not sound."""
    head, *trees = text[: text.index(_END)].split("\nTree=")
    require(len(trees) > 0, "a model has no trees")
    header = _fields(head)
    columns = len(header["feature_names"].split())
    require(int(header["max_feature_idx"]) == columns - 1, "the columns are miscounted")
    lines = [
        "tree",
        "num_class=1",
        "label_index=0",
        f"max_feature_idx={columns - 1}",
        "feature_names=" + " ".join(f"Column_{column}" for column in range(columns)),
        "feature_infos=" + " ".join(["none"] * columns),
    ]
    for number, fields in enumerate(map(_fields, trees)):
        tree = _numbers(fields)
        if not (_is_tree(tree) and _has_sound_splits(tree, columns)):
            raise ValueError(f"tree {number} is not sound")
        lines += ["", f"Tree={number}"]
        lines += [f"{name}={' '.join(map(str, values))}" for name, values in tree.items()]
    return "\n".join([*lines, "", _END])


def _fields(text: str) -> dict[str, str]:
    """Return the value of each line that reads `name=value`."""
    return dict(line.split("=", 1) for line in text.split("\n") if "=" in line)


def _numbers(fields: dict[str, str]) -> _Tree:
    """Read the fields of a tree that predicting needs."""
    names = ["num_leaves", "num_cat", *_SPLIT_FIELDS, "leaf_value"]
    if fields["num_cat"] != "0":
        names += ["cat_boundaries", "cat_threshold"]
    return {
        name: list(map(float if name in _FRACTION_FIELDS else int, fields[name].split()))
        for name in names
    }


def _is_tree(tree: _Tree) -> bool:
    """Tell whether every path from the root ends in a leaf.

    A child is the number of a later split, or else -1 for the first leaf, -2 for the next, etc.
    """
    (leaves,) = tree["num_leaves"]
    if len(tree["leaf_value"]) != leaves:
        return False
    if any(len(tree[name]) != leaves - 1 for name in _SPLIT_FIELDS):
        return False
    return all(
        -leaves <= child < 0 or split < child < leaves - 1
        for children in (tree["left_child"], tree["right_child"])
        for split, child in enumerate(children)
    )


def _has_sound_splits(tree: _Tree, columns: int) -> bool:
    """Tell whether each split names a column and, if it is on categories, a stored set of them."""
    (set_count,) = tree["num_cat"]
    starts = tree.get("cat_boundaries", [0])
    words = tree.get("cat_threshold", [])
    if len(starts) != set_count + 1 or starts != sorted(starts):
        return False
    if starts[0] != 0 or starts[-1] != len(words):
        return False
    if not all(0 <= word < _CATEGORY_WORDS for word in words):
        return False
    splits = zip(tree["split_feature"], tree["decision_type"], tree["threshold"], strict=True)
    return all(
        0 <= column < columns
        and 0 <= kind < _DECISION_TYPES
        and (not kind & _CATEGORICAL or 0 <= threshold < set_count)
        for column, kind, threshold in splits
    )
