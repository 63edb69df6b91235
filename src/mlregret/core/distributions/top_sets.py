"""Ranking each row's listed label sets together with the likeliest sets of its rest."""

from typing import NamedTuple

import numpy as np

from mlregret.core.arrays import FloatMatrix, FloatVector, IntVector, LabelMatrix
from mlregret.core.label_matrix import distinct_label_sets


class Contenders(NamedTuple):
    """Label sets that may be among a row's most probable. The vectors have an item for each."""

    label_sets: LabelMatrix  #: which the contenders of all rows share
    rows: IntVector
    places: IntVector  #: in `label_sets`
    listed: FloatVector  #: the probability that is listed for the set, or 0
    log_odds: FloatVector  #: within the row's rest, against the empty set


def most_probable(
    listed: Contenders, of_rest: Contenders, log_empty: FloatVector, k: int
) -> tuple[LabelMatrix, FloatMatrix]:
    """Return each row's k most probable sets (rows by k by labels), and their probabilities.

    `log_empty` is the log of the probability that each row's rest gives to the empty set.
    """
    label_sets, rows, places, masses, log_odds = _merged(listed, of_rest)
    with np.errstate(divide="ignore"):
        logs = np.logaddexp(np.log(masses), log_odds + log_empty[rows])
    # Among many labels even the mode is improbable, so ties are judged on the logarithms.
    order = np.lexsort((-logs.round(10), rows))
    row_starts = rows.searchsorted(np.arange(len(log_empty)))
    # Where conditions leave fewer than k sets, the mode repeats with probability 0.
    exists = np.arange(k) < np.bincount(rows, minlength=len(log_empty))[:, None]
    best = order[row_starts[:, None] + np.where(exists, np.arange(k), 0)]
    return label_sets[places[best]], np.exp(logs[best]) * exists


def _merged(first: Contenders, second: Contenders) -> Contenders:
    """Sort the contenders by row and then by set. Of one that both have, keep the first's."""
    label_sets, new_places = distinct_label_sets(np.vstack([first.label_sets, second.label_sets]))
    old_places = np.concatenate([first.places, len(first.label_sets) + second.places])
    rows = np.concatenate([first.rows, second.rows])
    keys = rows * len(label_sets) + new_places[old_places]
    keys, kept = np.unique(keys, return_index=True)
    rows, places = np.divmod(keys, len(label_sets))
    return Contenders(
        label_sets=label_sets,
        rows=rows,
        places=places,
        listed=np.concatenate([first.listed, second.listed])[kept],
        log_odds=np.concatenate([first.log_odds, second.log_odds])[kept],
    )
