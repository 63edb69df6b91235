"""For each row, the few label sets of the training rows that are worth scoring."""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from mlregret.core.arrays import BoolMatrix, FloatMatrix, FloatVector, IntMatrix, IntVector
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.products import as_csr
from mlregret.learners.joint.training import OwnSets, count_past


class Candidates(NamedTuple):
    """Each row's likeliest label sets, and what is known of them.

    Each array is rows by candidates, the likeliest first.
    """

    sets: IntMatrix  #: places in `Training.sets`; -1 where a row has no more
    counts: IntMatrix  #: in training, less those in the row's own group
    log_independent: FloatMatrix  #: the log of the probability under independent labels
    votes: list[FloatMatrix]  #: of each voter; one of zeros if there is none
    shares: list[FloatMatrix]  #: likewise; 0 for a set that the member was not fitted on

    @property
    def is_listed(self) -> BoolMatrix:
        """Tell which places hold a candidate."""
        return self.sets >= 0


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
    votes = list(evidence.votes.values())
    if not votes:
        votes = [as_csr(sparse.csr_array((len(odds), len(counts))))]
    shares = list(evidence.set_shares.values())
    if not shares:
        shares = [np.zeros((len(odds), 0), np.float32)]
    all_votes = as_csr(sum(votes[1:], start=votes[0]))
    widest_shares = max(shares, key=np.size)

    shape = len(odds), min(limit, len(counts))
    chosen = np.full(shape, -1, np.int32)
    log_independent = np.full(shape, -1e4)  # an empty place has no probability to speak of
    _choose(
        odds=odds,
        log_empty=-np.logaddexp(0, odds).sum(axis=1),
        set_labels=sets.indices,
        set_starts=sets.indptr,
        votes=all_votes.data,
        voted_sets=all_votes.indices,
        vote_starts=all_votes.indptr,
        shares=np.ascontiguousarray(widest_shares, np.float32),
        counts=counts,
        own_sets=own.sets,
        own_counts=own.counts,
        scanned_above=count_past(counts, scanned),
        fitted_above=count_past(counts, widest_shares.shape[1]),
        chosen=chosen,
        chosen_logs=log_independent,
    )
    is_listed = chosen >= 0
    is_own = chosen == own.sets[:, None]
    chosen_counts = np.where(is_own, own.counts[:, None], counts[chosen]) * is_listed
    rows = np.arange(len(odds))[:, None]

    def shares_of_chosen(member_shares: FloatMatrix) -> FloatMatrix:
        is_fitted = chosen_counts > count_past(counts, member_shares.shape[1])
        with_last_zero = np.pad(member_shares, [(0, 0), (0, 1)])
        return with_last_zero[rows, np.where(is_fitted, chosen, -1)]

    return Candidates(
        sets=chosen,
        counts=chosen_counts,
        log_independent=log_independent,
        votes=[member_votes[rows, chosen].toarray() * is_listed for member_votes in votes],
        shares=[shares_of_chosen(member_shares) for member_shares in shares],
    )


@njit(cache=True, nogil=True)
def _choose(
    odds: FloatMatrix,  # rows by labels
    log_empty: FloatVector,  # each row's log probability of having no label
    set_labels: IntVector,  # with `set_starts`, the label sets in CSR form
    set_starts: IntVector,
    votes: FloatVector,  # with the next two, rows by label sets in CSR form
    voted_sets: IntVector,
    vote_starts: IntVector,
    shares: FloatMatrix,  # rows by the commonest label sets
    counts: IntVector,  # of each label set in training
    own_sets: IntVector,  # with `own_counts`, as in `OwnSets`
    own_counts: IntVector,
    scanned_above: int,  # a set with a higher count is considered for every row
    fitted_above: int,  # a set with a higher count has a column in `shares`
    chosen: IntMatrix,
    chosen_logs: FloatMatrix,
) -> None:
    """Fill in each row's `chosen` sets, and their log probabilities as independent labels.

    Limits are on counts, not places, so that a row's own set gains nothing from that row.
    """
    row_votes = np.zeros(len(counts), np.float32)
    merits = np.empty(chosen.shape[1])  # of the row's chosen sets, falling
    scanned = (counts > scanned_above).sum()
    for row in range(len(odds)):
        start = vote_starts[row]
        stop = vote_starts[row + 1]
        for at in range(start, stop):
            row_votes[voted_sets[at]] = votes[at]
        merits[:] = -1.0
        # First come the scanned sets, and then those that have votes.
        for turn in range(scanned + stop - start):
            is_scanning = turn < scanned
            label_set = turn if is_scanning else voted_sets[start + turn - scanned]
            count = own_counts[row] if label_set == own_sets[row] else counts[label_set]
            is_common = count > scanned_above
            if count == 0 or is_common != is_scanning:  # so that no set has two turns
                continue
            log_probability = log_empty[row]
            for at in range(set_starts[label_set], set_starts[label_set + 1]):
                log_probability += odds[row, set_labels[at]]
            share = max(shares[row, label_set], 0) if count > fitted_above else 0
            merit = np.exp(log_probability) + row_votes[label_set] + share
            if merit <= merits[-1]:
                continue
            # Insert it in order. The last one drops out.
            place = len(merits) - 1
            while place and merits[place - 1] < merit:
                merits[place] = merits[place - 1]
                chosen[row, place] = chosen[row, place - 1]
                chosen_logs[row, place] = chosen_logs[row, place - 1]
                place -= 1
            merits[place] = merit
            chosen[row, place] = label_set
            chosen_logs[row, place] = log_probability
        for at in range(start, stop):
            row_votes[voted_sets[at]] = 0
