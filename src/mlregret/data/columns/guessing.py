"""What the user has not said: that a column is prose or an ID, or that a row holds totals."""

import re
from collections.abc import Sequence
from statistics import median

import numpy as np

from mlregret.core.arrays import FloatVector, IntVector
from mlregret.data.table import Table

#: Thai, Lao, Tibetan, Myanmar, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")
_LETTER = re.compile(r"[^\W\d_]")
ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|key|no|nr|number|index|row))\.?$|[a-z]I[dD]$")
_SAMPLE = 500
_FEWEST_IDS = 8


def is_prose(texts: Sequence[str], codes: IntVector) -> bool:
    """Tell whether a column is free text. The shorter its cells, the more they must vary."""
    filled = codes[np.fromiter(map(bool, texts), bool)[codes]]
    sample = [texts[code] for code in filled[:: len(filled) // _SAMPLE + 1]]
    if not sample:
        return False
    words = median(map(_words, sample))
    distinct = len(set(sample))
    varied = 2 * distinct > len(sample)
    if words >= 3:
        return words >= 6 or distinct > 100 or (varied and distinct >= 5)
    return words >= 2 and varied and distinct >= 20


def _words(text: str) -> float:
    spaced, characters = _UNSPACED.subn(" ", text[:200])
    return characters / 2 + sum(bool(_LETTER.search(word)) for word in spaced.split())


def is_id(name: str, values: FloatVector, is_nominal: bool) -> bool:
    """Tell whether a column is an ID: nearly all distinct, and nominal, so named or a count."""
    top = values[:_FEWEST_IDS]
    if len(top) < _FEWEST_IDS or not (is_nominal or (top == top.round()).all()):
        return False
    if is_nominal or ID_NAME.search(name):
        sample = values[:: len(values) // 10_000 + 1]
        return len(np.unique(sample)) >= 0.9 * len(sample)
    if len(set(top)) < len(top) or np.ptp(values) != len(values) - 1:
        return False
    return len(np.unique(values)) == len(values)


class Totals:
    """Finds a last row in which most numbers are the sum of those above."""

    def __init__(self) -> None:
        self._sums: FloatVector | float = 0
        self.line = 0  #: that row's line, if the blocks so far end in one

    def add(self, block: Table) -> None:
        self._sums = self._sums + block.values.sum(axis=0, where=np.isfinite(block.values))
        last = block.values[-1]
        numbers = np.array([column.texts is None for column in block.columns]) & np.isfinite(last)
        sums = numbers & (abs(last) > 1) & np.isclose(2 * last, self._sums, rtol=1e-4)
        self.line = block.lines[-1] if 2 * sums.sum() > numbers.sum() else 0
