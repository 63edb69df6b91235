"""For each row, the few label sets of the training rows that are worth scoring."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from mlregret.core.arrays import FloatMatrix, FloatVector, IntMatrix, IntVector
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.products import as_csr
from mlregret.learners.joint.training import OwnSets, count_past


class Candidates(NamedTuple):
    """Each array is rows by candidates, the likeliest first."""

    sets: IntMatrix  #: -1 where a row has no more
    counts: IntMatrix  #: in training
    log_independent: FloatMatrix  #: the log of the probability under independent labels
    votes: list[FloatMatrix]  #: of each voter; one of zeros if there is none
    shares: list[FloatMatrix]  #: likewise; 0 for a set that the member was not fitted on


def choose_candidates(
    odds: FloatMatrix,  # rows by labels
    evidence: Evidence,
    sets: sparse.csr_array,  # label sets by labels, the commonest first
    counts: IntVector,  # of those sets
    own: OwnSets,
    limit: int,
    scanned: int,
) -> Candidates:
    """Choose each row's `limit` likeliest sets, among the `scanned` commonest and the voted for."""
    rows = np.arange(len(odds))[:, None]
    shape = (len(odds), min(limit, len(counts)))
    votes = list(evidence.votes.values()) or [as_csr((len(odds), len(counts)))]
    shares = list(evidence.set_shares.values()) or [np.zeros((len(odds), 0), np.float32)]
    all_votes = as_csr(sum(votes[1:], votes[0]))
    widest = max(shares, key=np.size)
    chosen = np.full(shape, -1, np.int32)
    logs = np.full(shape, -1e4)
    _choose(
        odds,
        -np.logaddexp(0, odds).sum(axis=1),
        (sets.indices, sets.indptr),
        (all_votes.data, all_votes.indices, all_votes.indptr),
        np.ascontiguousarray(widest, np.float32),
        (counts, *own),
        (count_past(counts, scanned), count_past(counts, widest.shape[1])),
        (chosen, logs),
    )
    is_listed = chosen >= 0
    seen = np.where(chosen == own.sets[:, None], own.counts[:, None], counts[chosen]) * is_listed

    def of_chosen(values: FloatMatrix) -> FloatMatrix:
        is_fitted = seen > count_past(counts, values.shape[1])
        return np.pad(values, [(0, 0), (0, 1)])[rows, np.where(is_fitted, chosen, -1)]

    chosen_votes = [voter[rows, chosen].toarray() * is_listed for voter in votes]
    return Candidates(chosen, seen, logs, chosen_votes, list(map(of_chosen, shares)))


@njit(cache=True, nogil=True)
def _choose(
    odds: FloatMatrix,
    log_empty: FloatVector,
    sets: tuple[IntVector, IntVector],
    all_votes: tuple[FloatVector, IntVector, IntVector],
    shares: FloatMatrix,
    all_counts: tuple[IntVector, IntVector, IntVector],
    limits: tuple[int, int],
    found: tuple[IntMatrix, FloatMatrix],
) -> None:
    """Fill `found` with each row's candidates and their log probabilities as independent labels.

    Limits are on counts, not places, so that a row's own set gains nothing from that row.
    """
    labels, starts = sets
    votes, voted, indptr = all_votes
    counts, own, own_counts = all_counts
    unscanned, unfitted = limits
    chosen, logs = found
    tally = np.zeros(len(counts), np.float32)
    merits = np.empty(chosen.shape[1])
    scanned = (counts > unscanned).sum()
    for row in range(len(odds)):
        first = indptr[row]
        last = indptr[row + 1]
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
                merits[k] = merits[k - 1]
                chosen[row, k] = chosen[row, k - 1]
                logs[row, k] = logs[row, k - 1]
                k -= 1
            merits[k] = merit
            chosen[row, k] = s
            logs[row, k] = log
        for at in range(first, last):
            tally[voted[at]] = 0
