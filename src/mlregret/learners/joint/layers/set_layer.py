"""From the members' outputs to a mixture of label sets seen in training and independent labels."""

from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit, logsumexp

from mlregret.core.array_checks import check_shape, require
from mlregret.core.arrays import FloatArray, FloatMatrix, FloatVector, IntVector, LabelMatrix
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.layers.candidates import Candidates, choose_candidates
from mlregret.learners.joint.layers.label_layer import MAX_LOG_ODDS, log_likelihoods
from mlregret.learners.joint.layers.newton import maximise
from mlregret.learners.joint.layers.partial_rows import agreements
from mlregret.learners.joint.layers.softmax import Softmax
from mlregret.learners.joint.training import OwnSets, Training
from mlregret.learners.saving.stored import stored

#: Labels stay independent unless the mixture's held-out log-likelihood is higher by this much.
_LEAST_GAIN = 10
_LEAST_REST = 1e-6  # the probability that is always left to the rest
_REST_PENALTY = 10.0  # holds the rest's log odds near the label layer's
_RECALIBRATED_CELLS = 1_000_000  # rows times labels, which are plenty for those two weights
_MAX_CANDIDATES = 48  # label sets that are scored for one row
_MAX_SCANNED = 1000  # a rarer set is considered only where a member votes for it


@stored(
    "joint_set_layer",
    "is_used",
    "sets",
    "counts",
    "expected",
    "weights",
    "rest_weights",
    "rest_line",
    "max_candidates",
    "max_scanned",
    "least_rest",
    "max_log_odds",
)
class SetLayer:
    """Learns which labels go together, and gives each row a distribution over label sets.

    It is a softmax over the row's *candidates*, which are its likeliest sets among those seen in
    training, and the *rest*, which is spread over all sets as independent labels.
    """

    is_used: bool  #: whether it clearly beat independent labels; if not, the rest gets everything
    sets: sparse.csr_array  #: the training rows' label sets, the commonest first
    counts: IntVector  #: how many training rows have each
    expected: FloatVector  #: how many would, if the labels were independent
    weights: FloatVector  #: of the features of a candidate
    rest_weights: FloatVector  #: of the features of the rest
    rest_line: FloatVector  #: the slope and intercept from the labels' log odds to the rest's
    max_candidates: int  #: for one row
    max_scanned: int  #: so many of the commonest sets are considered for every row
    least_rest: float  #: the probability that is always left to the rest
    max_log_odds: float  #: the bound on the rest's log odds
    loss: float  #: the log loss of the rows that it was fitted on; it is not saved

    def fit(self, odds: FloatMatrix, evidence: Evidence, data: Training, rows: IntVector) -> Self:
        """Fit on the held-out log odds and evidence of the training rows numbered `rows`."""
        self.max_candidates = _MAX_CANDIDATES
        self.max_scanned = _MAX_SCANNED
        self.least_rest = _LEAST_REST
        self.max_log_odds = MAX_LOG_ODDS
        self.sets = data.sets
        self.counts = data.counts
        Y = data.Y[rows]
        if len(data.scarce):
            Y[:, data.scarce] = np.nan
        found = self._candidates(odds, evidence, data.own_sets(rows))
        expected_in_sample = np.bincount(
            found.sets[found.is_listed],
            weights=np.exp(found.log_independent[found.is_listed]),
            minlength=len(self.counts),
        )
        self.expected = expected_in_sample * len(data.Y) / len(rows)
        independent_loss = -data.weights[rows] @ log_likelihoods(odds, Y)
        mixture_loss = self._fit_weights(found, odds, Y, data.weights[rows])
        self.is_used = bool(mixture_loss <= independent_loss - _LEAST_GAIN)
        self.loss = float(mixture_loss if self.is_used else independent_loss)
        return self

    def check_stored(self) -> None:
        """Refuse loaded counts that the search for candidates could not follow."""
        check_shape(self.counts, self.sets.shape[0])
        check_shape(self.expected, self.sets.shape[0])
        require(self.counts[:-1] >= self.counts[1:], "the commonest label set is not the first")
        require(self.counts[-1] > 0 and self.max_candidates > 0, "there are no candidates")

    def _fit_weights(
        self, found: Candidates, odds: FloatMatrix, Y: LabelMatrix, row_weights: FloatVector
    ) -> float:
        """Fit the softmax and the rest. Return the penalised log loss."""
        softmax = Softmax(
            features=self._features(found, odds),
            rest_features=_rest_features(found, odds),
            found=found,
            agrees=agreements(found.sets, self.sets, Y),
        )
        # `_features` begins with three, and then two of each member, that can only favour a set.
        rising = 3 + 2 * (len(found.votes) + len(found.shares))
        independent = log_likelihoods(odds, Y)
        softmax.fit(log_rest=independent, weights=row_weights, rising=rising)
        # One round of EM: the rest learns from the rows that the candidates explain badly.
        some = slice(1 + _RECALIBRATED_CELLS // Y.shape[1])
        rest_row_weights = row_weights * softmax.rest_shares
        self.rest_line = _recalibration(odds[some], Y[some], rest_row_weights[some])
        recalibrated = log_likelihoods(self._rest_odds(odds), Y)
        likelihood = softmax.fit(log_rest=recalibrated, weights=row_weights, rising=rising)
        self.weights, self.rest_weights = softmax.weights()
        return -likelihood

    def mixture(
        self, odds: FloatMatrix, evidence: Evidence, own: OwnSets | None = None
    ) -> tuple[sparse.csr_array, FloatMatrix]:
        """Return the sets' probabilities and the rest's marginals. Training rows give `own`."""
        shape = len(odds), len(self.counts)
        if not self.is_used:
            return sparse.csr_array(shape), expit(odds)
        found = self._candidates(odds, evidence, own)
        is_listed = found.is_listed
        features = self._features(found, odds)
        set_scores = sum(features[:, k] * weight for k, weight in enumerate(self.weights))
        rest_scores = (_rest_features(found, odds) * self.rest_weights).sum(axis=1)
        scores = np.column_stack([np.where(is_listed, set_scores, -np.inf), rest_scores])
        softmax = np.exp(scores - logsumexp(scores, axis=1, keepdims=True))
        of_sets = softmax[:, :-1] * (1 - self.least_rest)
        indptr = np.r_[0, is_listed.sum(axis=1).cumsum()]
        listed = sparse.csr_array((of_sets[is_listed], found.sets[is_listed], indptr), shape=shape)
        return listed, expit(self._rest_odds(odds))

    def _candidates(self, odds: FloatMatrix, evidence: Evidence, own: OwnSets | None) -> Candidates:
        if own is None:  # new rows, which no count includes
            own = OwnSets(sets=np.full(len(odds), -1, np.int32), counts=np.zeros(len(odds), int))
        return choose_candidates(
            odds,
            evidence,
            sets=self.sets,
            counts=self.counts,
            own=own,
            limit=self.max_candidates,
            scanned=self.max_scanned,
        )

    def _rest_odds(self, odds: FloatMatrix) -> FloatMatrix:
        slope, intercept = self.rest_line
        return (slope * odds + intercept).clip(-self.max_log_odds, self.max_log_odds)

    def _features(self, found: Candidates, odds: FloatMatrix) -> FloatArray:
        """Describe the candidates, as rows by features by candidates."""
        log_count = np.log(found.counts + 0.5)
        log_excess = np.log((found.counts + 1) / (self.expected[found.sets] + 1))
        features = [found.log_independent, log_count, log_excess]
        for votes in found.votes:
            features += [votes, np.log(votes + 0.003)]
        for shares in found.shares:
            features += [shares, np.log(shares.clip(0) + 0.01)]

        sizes = np.diff(self.sets.indptr)[found.sets]
        p = expit(odds)
        mean_size = p.sum(axis=1, keepdims=True)
        size_variance = (p * (1 - p)).sum(axis=1, keepdims=True)
        # Lets labels rise and fall together without making their marginals overconfident.
        size_surprise = (sizes - mean_size) ** 2 / (size_variance + 0.5)
        features += [np.exp(found.log_independent), sizes, sizes == 0, sizes == 1, size_surprise]
        return np.stack(features, axis=1, dtype=np.float32) * found.is_listed[:, None]


def _rest_features(found: Candidates, odds: FloatMatrix) -> FloatMatrix:
    """Describe how much each row's candidates leave unexplained, as rows by features."""
    log_listed = logsumexp(found.log_independent, axis=1)
    unlisted_mass = np.maximum(1 - np.exp(log_listed), 0)
    mean_size = expit(odds).sum(axis=1)
    unlisted_votes = np.maximum(1 - np.mean(found.votes, axis=0).sum(axis=1), 0)
    # The small terms keep each logarithm finite.
    return np.column_stack(
        [
            np.ones(len(odds)),
            np.log(unlisted_mass + 1e-3),
            np.logaddexp(log_listed, -60),
            np.log(mean_size + 0.1),
            np.log(unlisted_votes + 0.02),
        ]
    )


def _recalibration(odds: FloatMatrix, Y: LabelMatrix, weights: FloatVector) -> FloatVector:
    """Fit the slope and intercept of a logistic regression on the log odds, held near 1 and 0."""
    identity = np.array([1.0, 0.0])
    cell_weights = weights[:, None] * ~np.isnan(Y)
    truth = np.nan_to_num(Y)

    def propose(lines: FloatMatrix) -> tuple[FloatVector, FloatMatrix]:
        slope, intercept = lines[0]
        departure = lines[0] - identity
        rest_odds = slope * odds + intercept
        value = weights @ log_likelihoods(rest_odds, Y) - _REST_PENALTY * departure @ departure / 2
        p = expit(rest_odds)
        errors = (truth - p) * cell_weights
        gradient = np.array([np.vdot(errors, odds), errors.sum()]) - _REST_PENALTY * departure
        variances = p * (1 - p) * cell_weights
        cross = np.vdot(variances, odds)
        curvature = np.array([[np.vdot(variances, odds**2), cross], [cross, variances.sum()]])
        step = np.linalg.solve(curvature + _REST_PENALTY * np.eye(2), gradient)
        step /= max(1, 5 * abs(step[0]))  # the slope moves by at most a fifth
        return np.array([value]), step[None]

    return maximise(propose, identity[None], attempts=4)[0]
