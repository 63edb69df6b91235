import numpy as np

from mlregret.core.distributions.estimate import Estimate


def calibrated(rows, labels, seed=0, shift=-1.5):
    random = np.random.default_rng(seed)
    p = 1 / (1 + np.exp(-random.normal(shift, 1.5, (rows, labels))))
    return Estimate(marginals=p, truth=(random.random(p.shape) < p).astype(int))


def ece(Y, P):
    bins = np.minimum(P * 10, 9).astype(int).ravel()
    return abs(np.bincount(bins, (Y - P).ravel())).sum() / Y.size
