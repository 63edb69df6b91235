"""Files with real mistakes: one rater's labels from BRIGHTER, and the other raters' majority."""

from functools import cache

import numpy as np
import pandas as pd

from mlregret.core.arrays import FloatMatrix, LabelMatrix
from mlregret.data.dataset import Dataset
from mlregret.experiment.datasets import fetch_files

LANGUAGES = "hindi", "romanian"


def one_raters_file(language: str, seed: int) -> tuple[Dataset, LabelMatrix]:
    """Return the texts in random order, each with one random rater's labels, and the truth.

    The truth is what most of the text's other raters say. Where they are tied, the rater is right.
    """
    texts, emotions, votes = _votes(language)
    random = np.random.default_rng(seed)
    has_rated = np.isnan(votes).sum(axis=1) == 0
    raters = [random.choice(np.flatnonzero(row)) for row in has_rated]
    given = votes[np.arange(len(texts)), :, raters]
    others_for = np.nansum(votes, axis=2) - given
    others = (~np.isnan(votes)).sum(axis=2) - 1
    truth = np.where(2 * others_for == others, given, 2 * others_for > others).astype(int)
    X = pd.DataFrame({"text": texts}, dtype="string")
    order = random.permutation(len(texts))
    return Dataset(X, given.astype(int), emotions, ["text"]).take(order), truth[order]


@cache
def _votes(language: str) -> tuple[list[str], list[str], FloatMatrix]:
    """Return the texts, the emotions, and texts by emotions by raters: 1, 0, or NaN for no vote."""
    files = fetch_files({"standard_split": "brighter"}).files
    lines = pd.read_csv(files[LANGUAGES.index(language)])
    emotions = sorted(set(lines.emotion))
    # A few texts come twice, or are spelt in two ways.
    is_whole = lines.groupby("text").emotion.transform("size") == len(emotions)
    lines = lines[is_whole].sort_values(["text", "emotion"])
    texts = lines.text.unique().tolist()
    strengths = lines.filter(like="nnotator").to_numpy(float)
    return texts, emotions, np.sign(strengths).reshape(len(texts), len(emotions), -1)
