"""One data set from the rows of several files."""

from dataclasses import replace

import numpy as np

from mlregret.core.errors import InputError
from mlregret.core.sparsity import dense
from mlregret.data.cells import category_order
from mlregret.data.dataset import Dataset


def join(first: Dataset, second: Dataset, source: str) -> Dataset:
    """The rows of `first`, then those of `second`, which was read from `source`."""
    for ours, theirs in (
        (first.feature_names, second.feature_names),
        (first.label_names, second.label_names),
    ):
        if ours != theirs:
            odd = ", ".join(sorted(set(ours) ^ set(theirs))[:5]) or "their order"
            raise InputError(f"{source}: its columns differ from the training file's ({odd})")
    for column in first.categories.keys() ^ second.categories.keys():
        name = first.feature_names[column]
        raise InputError(f"{source}, column '{name}': numbers in one file, categories in the other")
    categories = {
        column: values
        if values == second.categories[column]
        else category_order({*values, *second.categories[column]})
        for column, values in first.categories.items()
    }
    parts = [_renumbered(part, categories) for part in (first, second)]
    if all(isinstance(part, np.ndarray) for part in parts):
        X = np.vstack(parts)
    else:
        from scipy import sparse

        X = sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")
    groups = None
    if first.groups is not None and second.groups is not None:
        groups = np.concatenate([first.groups, second.groups + first.groups.max() + 1])
    Y = np.vstack([first.Y, second.Y])
    return replace(first, X=X, Y=Y, categories=categories, groups=groups)


def _renumbered(part: Dataset, categories: dict[int, tuple[str, ...]]) -> np.ndarray:
    changed = [column for column in categories if categories[column] != part.categories[column]]
    if not changed:
        return part.X
    X = part.X.copy() if isinstance(part.X, np.ndarray) else part.X.tolil()
    for column in changed:
        position = {value: i for i, value in enumerate(categories[column])}
        new = np.array([*(position[value] for value in part.categories[column]), np.nan])
        old = dense(X[:, [column]])
        X[:, [column]] = new[np.nan_to_num(old, nan=-1).astype(int)]
    return X
