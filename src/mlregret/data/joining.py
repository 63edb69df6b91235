"""One set of features from the rows of several files."""

from dataclasses import replace

import numpy as np

from mlregret.data.cells import category_order, positions_among
from mlregret.data.features import Features


def joined(parts: list[Features]) -> Features:
    first = parts[0]
    if len(parts) == 1:
        return first
    categories = dict(first.categories)
    for part in parts[1:]:
        for column, own in part.categories.items():
            unknown = np.isnan(positions_among(own, categories[column]))
            if new := [value for value, is_new in zip(own, unknown, strict=True) if is_new]:
                categories[column] = category_order([*categories[column], *new])
    matrices = [part.renumbered(categories).values for part in parts]
    if all(isinstance(matrix, np.ndarray) for matrix in matrices):
        values = np.vstack(matrices)
    else:
        from scipy import sparse

        values = sparse.vstack([sparse.csr_array(matrix) for matrix in matrices], format="csr")
    texts = {i: np.concatenate([part.texts[i] for part in parts]) for i in first.texts}
    return replace(first, values=values, categories=categories, texts=texts)
