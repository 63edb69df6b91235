"""From the members' outputs for a label to its log odds."""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import lsq_linear
from scipy.special import expit, logit

OWN = 10.0
OWNB = 3.0
SHARED = 0.3
CONTEXT = 1
EPS = 0.01
LIMIT = 15
L1 = 0
MODE = "p"
SLOPE = 30


class LabelLayer:
    def fit(self, outputs, Y, weights, prior):
        self.prior = logit(prior).astype(np.float32)
        F, free = self._features(outputs)
        d = F.shape[1]
        self.centre = F.mean(axis=(0, 2))
        self.centre[0] = 0
        F -= self.centre[:, None]
        self.scale = np.maximum(np.sqrt(np.einsum("jkn,jkn->k", F, F) / Y.size), 0.05).astype(
            np.float32
        )
        F /= self.scale[:, None]
        y, w = np.ascontiguousarray(Y.T, np.float32), weights.astype(np.float32)
        lower = np.where(np.arange(d) < free, -np.inf, 0)
        shared = np.zeros(d)
        shared[0] = self.centre[1]
        shared[1] = self.scale[1]
        start = shared.copy()
        start[1] = 0
        for _ in range(25):
            g, H = _derivatives(F, y, w, np.tile(shared, (len(F), 1)))
            root = cholesky(H.sum(axis=0) + SHARED * np.eye(d))
            target = solve_triangular(
                root,
                g.sum(axis=0)
                - SHARED * (shared - start)
                - L1 * (lower == 0) * np.sqrt(np.diag(H.sum(axis=0))),
                trans="T",
            )
            step = lsq_linear(root, target, (lower - shared, np.inf), method="bvls").x
            size = np.sqrt(np.square(root @ step).sum())
            shared += step / max(1, np.abs(step).max() / 0.5)
            if size < 0.3:
                break
        own = np.zeros((len(F), d))
        ridge = np.full(d, OWN)
        ridge[0] = OWNB
        # Prior covariance of a label's departure from the shared weights.
        lead = shared * (np.arange(d) >= free)
        V = (
            np.diag(1 / ridge)
            if MODE == "full"
            else np.diag(np.r_[1 / OWNB, lead[1:] ** 2 / OWN + 1e-8]) + np.outer(lead, lead) / SLOPE
        )
        R = np.linalg.inv(V)
        for _ in range(3):
            g, H = _derivatives(F, y, w, shared + own)
            step = np.linalg.solve(H + R, (g - own @ R)[..., None])[..., 0]
            own += step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True))
        self.weights = (shared + own) / self.scale
        self.weights[:, 0] -= self.weights @ self.centre
        self.shared = shared
        return self

    def log_odds(self, outputs):
        F, _ = self._features(outputs)
        total = sum(F[:, k].T * self.weights[:, k] for k in range(F.shape[1]))
        return np.ascontiguousarray(np.clip(total, -LIMIT, LIMIT))

    def _features(self, outputs):
        """Labels by features by rows, and how many of the first features may weigh below 0."""
        rising, shares = [], []
        for name, value in outputs.items():
            if name.startswith("linear"):
                rising += [value, np.clip(value, -1, 1)]
                share = np.clip(value / 2 + 0.5, 0, 1)
            else:
                share = np.clip(value, 0, 1)
                rising += [value, np.log((share + EPS) / (1 + EPS - share))]
            shares.append(share)
        share = sum(shares) / len(shares)
        free = [np.float32(1), self.prior]
        if CONTEXT:
            free += [
                share.max(axis=1, keepdims=True),
                np.log(share.sum(axis=1, keepdims=True) + 0.5),
            ]
        F = np.empty((share.shape[1], len(free + rising), len(share)), np.float32)
        for k, value in enumerate(free + rising):
            F[:, k] = np.broadcast_to(value, share.shape).T
        return F, len(free)


def _derivatives(F, y, w, weights):
    g, H = np.empty(F.shape[:2]), np.empty((*F.shape[:2], F.shape[1]))
    step = max(1, 30000 // F.shape[2])
    for a in range(0, len(F), step):
        s = slice(a, a + step)
        f = F[s]
        z = (weights[s, None].astype(np.float32) @ f)[:, 0]
        p = 1 / (1 + np.exp(-np.clip(z, -30, 30)))
        g[s] = (f @ (w * (y[s] - p))[..., None])[..., 0]
        H[s] = (f * (w * p * (1 - p))[:, None]) @ f.transpose(0, 2, 1)
    return g, H
