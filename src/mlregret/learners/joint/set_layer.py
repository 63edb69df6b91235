"""From the members' outputs to a mixture of label sets seen in training and independent labels."""

import numpy as np
from numba import njit
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, logit, logsumexp

from mlregret.learners.joint.products import product, rows_of

K = 48
SCAN = 1000
RIDGE = 6.0
GATE = 10
DROP = ("once", "has", "s2", "sumlinear", "sumforest", "sumkernel")
RESTFIT = 1
EV = 0.003
EK = 0.01
SL1 = 0


class SetLayer:
    def fit(
        self, odds, outputs, votes, kset, sets, counts, position, Y, groups, weights, own_counts
    ):
        """sets: CSR, most frequent first."""
        self.sets, self.counts = sets, counts
        rows = len(Y)
        others = (counts[position] - own_counts[groups, position]).astype(int)
        chosen, logq, voted = self._candidates(odds, votes, kset, position, others)
        ok = chosen >= 0
        self.expected = np.bincount(chosen[ok], np.exp(logq[ok]), len(counts)) * counts.sum() / rows
        left = np.where(chosen == position[:, None], others[:, None], counts[chosen])
        F, R = self._features(odds, outputs, kset, chosen, logq, voted, np.maximum(left, 0))
        hit = chosen == position[:, None]
        hit = np.where(hit.any(axis=1), hit.argmax(axis=1), -1)
        independent = _log_independent(odds, Y)
        # Scaled by the spread among the likely candidates, which sets the curvature.
        p = (
            np.exp(logq - logsumexp(logq, axis=1, keepdims=True)).astype("f4") * 0.8
            + 0.2 / ok.shape[1] * ok
        )
        centre = np.einsum("nk,ndk->d", p, F) / p.sum()
        F -= centre[:, None]
        scale = np.maximum(np.sqrt(np.einsum("nk,ndk,ndk->d", p, F, F) / p.sum()), 0.1)
        F /= scale[:, None]
        rc = R.mean(axis=0)
        rc[0] = 0
        rs = np.maximum(np.sqrt(((R - rc) ** 2).mean(0)), 0.3)
        R = (R - rc) / rs
        d = F.shape[1]
        start = np.zeros(d + R.shape[1])
        start[0] = scale[0]
        start[d + 1] = rs[1]
        start[d] = rc[1] - centre[0]
        ridge = np.full(len(start), RIDGE)
        ridge[d] = 0.05
        bounds = [(0, None)] * self.rising + [(None, None)] * (len(start) - self.rising)
        self.rest = np.array([1.0, 0.0])
        rest, theta, share, n = independent, start, np.empty(rows), ok.sum(axis=1)

        def objective(theta):
            value, gradient = _likelihood(
                theta[:d].astype("f4"), F, n, R @ theta[d:], hit, rest, weights, share, pull
            )
            off = theta - start
            return (0.5 * ridge @ off**2 + l1 @ theta - value) / rows, (
                ridge * off + l1 - np.r_[gradient, pull @ R]
            ) / rows

        pull = np.empty(rows)
        l1 = np.zeros(len(start))
        l1[3 : self.rising] = SL1 * np.sqrt(rows)
        self.its = 0
        for turn in range(1 + RESTFIT):
            if turn:
                self.rest = _recalibrated(odds, Y, share * weights)
                rest = _log_independent(self.rest[0] * odds + self.rest[1], Y)
            r = minimize(
                objective,
                theta,
                jac=True,
                method="L-BFGS-B",
                bounds=bounds,
                options={"maxiter": 150, "ftol": 1e-6, "maxcor": 30},
            )
            theta = r.x
            self.its += r.nfev
        self.gain = -r.fun * rows - weights @ independent
        self.theta = theta
        self.weights, self.rest_weights = theta[:d] / scale, theta[d:] / rs
        self.rest_weights[0] += self.weights @ centre - self.rest_weights @ rc
        return self

    def mixture(self, odds, outputs, votes, kset):
        none = np.full(len(odds), -1, "i4")
        chosen, logq, voted = self._candidates(odds, votes, kset, none, np.zeros(len(odds), int))
        if self.gain < GATE:
            return sparse.csr_array((len(odds), len(self.counts))), expit(odds)
        F, R = self._features(odds, outputs, kset, chosen, logq, voted, self.counts[chosen])
        scores = np.where(
            chosen >= 0, sum(F[:, k] * w for k, w in enumerate(self.weights)), -np.inf
        )
        total = np.logaddexp(logsumexp(scores, axis=1), (R * self.rest_weights).sum(axis=1))
        p = np.exp(scores - total[:, None]) * (1 - 1e-6)
        ok = chosen >= 0
        return sparse.csr_array(
            (p[ok], chosen[ok], np.r_[0, ok.sum(axis=1).cumsum()]),
            shape=(len(odds), len(self.counts)),
        ), expit(self.rest[0] * odds + self.rest[1])

    def _candidates(self, odds, votes, kset, own, others):
        base = -np.logaddexp(0, odds).sum(axis=1)
        return _choose(
            odds,
            base,
            self.sets.indices,
            self.sets.indptr,
            votes.data,
            votes.indices,
            votes.indptr,
            kset,
            self.counts,
            own,
            others,
            min(K, len(self.counts)),
            np.r_[self.counts, 0][min(SCAN, len(self.counts))],
            np.r_[self.counts, 0][kset.shape[1]],
        )

    def _features(self, odds, outputs, kset, chosen, logq, voted, counts):
        ok = chosen >= 0
        size = np.diff(self.sets.indptr)[chosen]
        has = counts > np.r_[self.counts, 0][kset.shape[1]]
        kv = np.take_along_axis(kset, np.where(has & ok, chosen, 0), axis=1) * has
        f = {
            "logq": logq,
            "count": np.log(counts + 0.5),
            "oe": np.log((counts + 1) / (self.expected[chosen] + 1)),
            "vote": voted,
            "logvote": np.log(voted + EV),
            "k": kv,
            "logk": np.log(np.maximum(kv, 0) + EK),
        }
        f = {k: v for k, v in f.items() if k not in DROP}
        self.rising = len(f)
        f.update(
            {
                "size": size,
                "s0": size == 0,
                "s1": size == 1,
                "s2": size == 2,
                "once": counts <= 1,
                "q": np.exp(logq),
                "has": has,
            }
        )
        for name, value in outputs.items():
            f["sum" + name] = _sums(
                value - np.float32(0 if name.startswith("linear") else 0.5),
                chosen,
                self.sets.indices,
                self.sets.indptr,
            )
        f = {k: v for k, v in f.items() if k not in DROP}
        self.names = list(f)
        F = np.stack([np.where(ok, v, 0) for v in f.values()], axis=1, dtype=np.float32)
        q = expit(odds)
        R = np.column_stack(
            [
                np.ones(len(odds)),
                np.log(np.maximum(1 - np.exp(logq).sum(axis=1), 0) + 1e-3),
                np.logaddexp(logsumexp(logq, axis=1), -60),
                np.log(q.sum(axis=1) + 0.1),
                np.log(np.maximum(1 - voted.sum(axis=1), 0) + 0.02),
            ]
        )
        return F, R


def _log_independent(odds, Y):
    return -np.logaddexp(0, np.where(Y, -odds, odds)).sum(axis=1)


def _recalibrated(odds, Y, weights):
    theta = np.array([1.0, 0.0])
    ridge = 10.0
    for _ in range(4):
        p = expit(theta[0] * odds + theta[1])
        e, h = (Y - p) * weights[:, None], p * (1 - p) * weights[:, None]
        g = np.array([(e * odds).sum(), e.sum()]) - ridge * (theta - [1, 0])
        c = (h * odds).sum()
        step = np.linalg.solve([[(h * odds**2).sum() + ridge, c], [c, h.sum() + ridge]], g)
        theta += step / max(1, abs(step[0]) / 0.2)
    return theta


@njit(cache=True, nogil=True)
def _choose(
    odds,
    base,
    labels,
    starts,
    votes,
    voted_sets,
    indptr,
    kset,
    counts,
    own,
    others,
    keep,
    rare,
    unfitted,
):
    rows, count = len(odds), len(counts)
    chosen = np.full((rows, keep), -1, np.int32)
    logq, voted = np.full((rows, keep), -1e4), np.zeros((rows, keep), np.float32)
    tally, merit = np.zeros(count, np.float32), np.empty(keep)
    scan = (counts > rare).sum()
    for row in range(rows):
        first, last = indptr[row], indptr[row + 1]
        for at in range(first, last):
            tally[voted_sets[at]] = votes[at]
        merit[:] = -1.0
        for at in range(scan + last - first):
            s = at if at < scan else voted_sets[first + at - scan]
            seen = others[row] if s == own[row] else counts[s]
            if seen == 0 or (seen > rare) != (at < scan):
                continue
            value = base[row]
            for k in range(starts[s], starts[s + 1]):
                value += odds[row, labels[k]]
            score = np.exp(value) + tally[s] + (max(kset[row, s], 0) if seen > unfitted else 0)
            if score <= merit[-1]:
                continue
            k = keep - 1
            while k and merit[k - 1] < score:
                merit[k], chosen[row, k], logq[row, k], voted[row, k] = (
                    merit[k - 1],
                    chosen[row, k - 1],
                    logq[row, k - 1],
                    voted[row, k - 1],
                )
                k -= 1
            merit[k], chosen[row, k], logq[row, k], voted[row, k] = score, s, value, tally[s]
        for at in range(first, last):
            tally[voted_sets[at]] = 0
    return chosen, logq, voted


@njit(cache=True, nogil=True)
def _sums(values, chosen, labels, starts):
    out = np.zeros(chosen.shape, np.float32)
    for row in range(len(chosen)):
        for k in range(chosen.shape[1]):
            s = chosen[row, k]
            if s >= 0:
                for at in range(starts[s], starts[s + 1]):
                    out[row, k] += values[row, labels[at]]
    return out


@njit(cache=True, nogil=True, fastmath=True)
def _likelihood(theta, F, sizes, rest_score, hit, rest, weights, share, pull):
    total, gradient = 0.0, np.zeros(len(theta))
    s = np.empty(F.shape[2], np.float32)
    for row in range(len(F)):
        n = sizes[row]
        s[:] = 0
        for d in range(len(theta)):
            for k in range(n):
                s[k] += theta[d] * F[row, d, k]
        top = rest_score[row]
        for k in range(n):
            top = max(top, s[k])
        via_rest = rest_score[row] + rest[row]
        own = via_rest if hit[row] < 0 else np.logaddexp(via_rest, s[hit[row]])
        share[row] = np.exp(via_rest - own)
        z = left = np.exp(rest_score[row] - top)
        for k in range(n):
            s[k] = np.exp(np.float32(s[k] - top))
            z += s[k]
        total += weights[row] * (own - top - np.log(z))
        pull[row] = weights[row] * (share[row] - left / z)
        for k in range(n):
            s[k] *= np.float32(-1 / z)
        if hit[row] >= 0:
            s[hit[row]] += 1 - share[row]
        for d in range(len(theta)):
            acc = np.float32(0)
            for k in range(n):
                acc += s[k] * F[row, d, k]
            gradient[d] += weights[row] * acc
    return total, gradient
