"""For each row, the few label sets of the training rows that are worth scoring."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.products import rows_of
from mlregret.learners.joint.training import count_past

_MAX_CANDIDATES = 48
_MAX_SCANNED = 1000  # a rarer set is considered only where a tree votes for it


class Candidates(NamedTuple):
    """Each is an array of rows by candidates, the likeliest first."""

    sets: np.ndarray  #: -1 where a row has no more
    counts: np.ndarray  #: in training
    log_independent: np.ndarray  #: the log of the probability under independent labels
    votes: np.ndarray
    shares: np.ndarray  #: the kernel's output, or 0 for a set that it was not fitted on


def candidates_of(
    odds: np.ndarray,
    evidence: Evidence,
    sets: sparse.csr_array,
    counts: np.ndarray,
    own: np.ndarray,
    own_counts: np.ndarray,
) -> Candidates:
    """A training row's `own` set is treated as if it had been seen `own_counts` times."""
    shape = len(odds), min(_MAX_CANDIDATES, len(counts))
    votes = rows_of((len(odds), len(counts))) if evidence.votes is None else evidence.votes
    shares = evidence.set_shares
    if shares is None:
        shares = np.empty((len(odds), 0), np.float32)
    found = Candidates(
        np.full(shape, -1, np.int32),
        np.zeros(shape, np.int32),
        np.full(shape, -1e4),
        np.zeros(shape, np.float32),
        np.zeros(shape, np.float32),
    )
    _choose(
        odds,
        -np.logaddexp(0, odds).sum(axis=1),
        (sets.indices, sets.indptr),
        (votes.data, votes.indices, votes.indptr),
        shares,
        (counts, own, own_counts),
        (count_past(counts, _MAX_SCANNED), count_past(counts, shares.shape[1])),
        tuple(found),
    )
    return found


@njit(cache=True, nogil=True)
def _choose(
    odds: Any,
    log_empty: Any,
    sets: Any,
    all_votes: Any,
    shares: Any,
    all_counts: Any,
    limits: Any,
    found: Any,
) -> None:
    """Limits are on counts, not places, so that a row's own set gains nothing from that row."""
    (labels, starts), (votes, voted, indptr) = sets, all_votes
    (counts, own, own_counts), (unscanned, unfitted) = all_counts, limits
    chosen, chosen_counts, chosen_logs, chosen_votes, chosen_shares = found
    tally, logs = np.zeros(len(counts), np.float32), np.empty(len(counts))
    merits, scanned = np.empty(chosen.shape[1]), (counts > unscanned).sum()
    for row in range(len(odds)):
        first, last = indptr[row], indptr[row + 1]
        for at in range(first, last):
            tally[voted[at]] = votes[at]
        merits[:] = -1.0
        for at in range(scanned + last - first):
            s = at if at < scanned else voted[first + at - scanned]
            count = own_counts[row] if s == own[row] else counts[s]
            if count == 0 or (count > unscanned) != (at < scanned):
                continue
            log = log_empty[row]
            for k in range(starts[s], starts[s + 1]):
                log += odds[row, labels[k]]
            merit = np.exp(log) + tally[s] + (max(shares[row, s], 0) if count > unfitted else 0)
            if merit <= merits[-1]:
                continue
            k = len(merits) - 1
            while k and merits[k - 1] < merit:
                merits[k], chosen[row, k] = merits[k - 1], chosen[row, k - 1]
                k -= 1
            merits[k], chosen[row, k], logs[s] = merit, s, log
        for k, s in enumerate(chosen[row]):
            if s >= 0:
                count = own_counts[row] if s == own[row] else counts[s]
                chosen_counts[row, k], chosen_logs[row, k] = count, logs[s]
                chosen_votes[row, k] = tally[s]
                chosen_shares[row, k] = shares[row, s] if count > unfitted else 0
        for at in range(first, last):
            tally[voted[at]] = 0
