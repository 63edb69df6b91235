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
#: A name that ends like an ID's: "id", "order_no", "Row" or "ticketId".
ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|key|no|nr|number|index|row))\.?$|[a-z]I[dD]$")
#: About so many cells decide whether a column is prose.
_SAMPLE = 500
_FEWEST_IDS = 8


def is_prose(texts: Sequence[str], codes: IntVector) -> bool:
    """Tell whether a column is free text. The shorter its cells, the more they must vary."""
    is_filled = np.fromiter(map(bool, texts), bool)
    filled = codes[is_filled[codes]]
    step = len(filled) // _SAMPLE + 1
    sample = [texts[code] for code in filled[::step]]
    if not sample:
        return False
    words = median(map(_words, sample))
    distinct = len(set(sample))
    varied = 2 * distinct > len(sample)
    if words >= 3:
        return words >= 6 or distinct > 100 or (varied and distinct >= 5)
    return words >= 2 and varied and distinct >= 20


def _words(text: str) -> float:
    """Count the words at a text's start. Where no spaces part them, two characters are one."""
    spaced, characters = _UNSPACED.subn(" ", text[:200])
    return characters / 2 + sum(bool(_LETTER.search(word)) for word in spaced.split())


def is_id(name: str, values: FloatVector, is_nominal: bool) -> bool:
    """Tell whether a column is an ID: nearly all distinct, and nominal, so named or a count."""
    top = values[:_FEWEST_IDS]
    if len(top) < _FEWEST_IDS:
        return False
    if not is_nominal and not (top == top.round()).all():
        return False
    if is_nominal or ID_NAME.search(name):
        step = len(values) // 10_000 + 1
        sample = values[::step]
        return len(np.unique(sample)) >= 0.9 * len(sample)
    # It must then count the rows, in any order. The quick checks come first.
    if len(set(top)) < len(top) or np.ptp(values) != len(values) - 1:
        return False
    return len(np.unique(values)) == len(values)


class Totals:
    """Finds a last row in which most numbers are the sum of those above."""

    line: int  #: that row's line, if the blocks so far end in one; or else 0
    _sums: FloatVector | float  #: of each column so far, the last row included

    def __init__(self) -> None:
        self.line = 0
        self._sums = 0

    def add(self, block: Table) -> None:
        """Take in the file's next rows, and see whether the last of them holds totals."""
        self._sums = self._sums + block.values.sum(axis=0, where=np.isfinite(block.values))
        last = block.values[-1]
        is_numeric = np.array([column.texts is None for column in block.columns])
        is_number = is_numeric & np.isfinite(last)
        # A total is half of the sum that includes it.
        is_total = is_number & (abs(last) > 1) & np.isclose(2 * last, self._sums, rtol=1e-4)
        self.line = block.lines[-1] if 2 * is_total.sum() > is_number.sum() else 0
