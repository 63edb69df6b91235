"""What it costs, on held-out rows, to ignore label dependence or to decode for the wrong loss."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mlregret.analysis.differences import ROUNDING, interval, paired_difference
from mlregret.core.estimate import Estimate
from mlregret.core.measures import resolve
from mlregret.experiment.evaluation import OTHER_LOSS, GivenFold, score_dataset
from mlregret.experiment.scores import Scores

JOINT, INDEPENDENT = "joint", "joint_independent"
PAYS, COSTS, NO_EVIDENCE = "pays", "costs", "no evidence"


class Dependence(NamedTuple):
    """The two methods' losses, and `independent` less `joint` with its 95% interval."""

    dataset: str
    loss: str
    independent: float
    joint: float
    saving: float
    low: float
    high: float
    verdict: str


class WrongLoss(NamedTuple):
    """What a method adds to `loss` by decoding for another, with its 95% interval."""

    dataset: str
    method: str
    loss: str
    decoded_for: str
    cost: float
    low: float
    high: float


def dependence(scores: Scores) -> Iterator[Dependence]:
    """For each loss, if both methods were run."""
    for loss in scores.losses if {JOINT, INDEPENDENT} <= {*scores.methods} else ():
        saving = paired_difference([scores], {INDEPENDENT: 1, JOINT: -1}, loss)
        verdict = NO_EVIDENCE
        if saving.low > ROUNDING or saving.high < -ROUNDING:
            verdict = PAYS if saving.estimate > 0 else COSTS
        means = scores.mean(INDEPENDENT, loss), scores.mean(JOINT, loss)
        yield Dependence(scores.dataset, loss, *means, *saving, verdict)


def dependence_of(
    truth: Any, independent: Any, joint: Any, loss: Any, groups: Any = None
) -> Dependence:
    """The same verdict from two matrices of 0/1 predictions for held-out rows."""
    truth = np.asarray(truth)
    methods = {
        name: [GivenFold(truth, Estimate(predicted=np.asarray(labels)), np.arange(len(truth)))]
        for name, labels in ((INDEPENDENT, independent), (JOINT, joint))
    }
    return next(dependence(score_dataset("", methods, [resolve(loss)], groups=groups)))


def wrong_loss(scores: Scores) -> Iterator[WrongLoss]:
    """For each method whose predictions for Hamming and for subset 0/1 loss differ."""
    for method, costs in scores.diagnostics.wrong_loss.items():
        for loss, (cost, error) in costs.items():
            found = interval(cost, error, scores)
            yield WrongLoss(scores.dataset, method, loss, OTHER_LOSS[loss], *found)
