import numpy as np

from mlregret.analysis.dependence import INDEPENDENT, JOINT, dependence
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.measures import resolve
from mlregret.experiment.evaluation import GivenFold, score_dataset


def dependence_of(truth, independent, joint, loss, groups=None):
    """Return what dependence saves, given the truth and both methods' held-out predictions."""
    truth = np.asarray(truth)
    methods = {
        name: [GivenFold(truth, Estimate(predicted=np.asarray(labels)), np.arange(len(truth)))]
        for name, labels in ((INDEPENDENT, independent), (JOINT, joint))
    }
    return next(dependence(score_dataset("", methods, [resolve(loss)], groups=groups)))
