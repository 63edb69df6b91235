"""Texts to train on, and new ones that say the same in other words: word 2n + 1 for word 2n."""

import numpy as np

WORDS = [*(f"w{number}" for number in range(10)), "snowman", "©"]


def texts_and_labels(rows, synonym):
    meanings = np.random.default_rng(synonym).integers(6, size=(rows, 3))
    texts = [" ".join(WORDS[2 * meaning + synonym] for meaning in row) for row in meanings]
    return texts, (meanings[:, :, None] == [0, 1]).any(axis=1).astype(int)


TEXTS, Y = texts_and_labels(120, 0)
NEW, TRUTH = texts_and_labels(60, 1)
