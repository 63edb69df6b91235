"""Measure what it costs to ignore label dependence, or to decode for the wrong loss."""

from collections.abc import Iterator
from typing import NamedTuple

from mlregret.analysis.differences import ROUNDING, interval, paired_difference
from mlregret.experiment.evaluation import OTHER_LOSS
from mlregret.experiment.scores import Scores

JOINT = "joint"
INDEPENDENT = "joint_independent"
PAYS = "pays"
COSTS = "costs"
NO_EVIDENCE = "no evidence"


class Dependence(NamedTuple):
    """The loss with and without dependence, and what modelling it saves, with a 95% interval."""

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
    """Yield what dependence saves under each loss, or nothing unless both methods were run."""
    if not {JOINT, INDEPENDENT} <= {*scores.methods}:
        return
    for loss in scores.losses:
        saving = paired_difference([scores], {INDEPENDENT: 1, JOINT: -1}, loss)
        verdict = NO_EVIDENCE
        if saving.low > ROUNDING or saving.high < -ROUNDING:
            verdict = PAYS if saving.estimate > 0 else COSTS
        yield Dependence(
            dataset=scores.dataset,
            loss=loss,
            independent=scores.mean(INDEPENDENT, loss),
            joint=scores.mean(JOINT, loss),
            saving=saving.estimate,
            low=saving.low,
            high=saving.high,
            verdict=verdict,
        )


def wrong_loss(scores: Scores) -> Iterator[WrongLoss]:
    """Yield the costs of each method whose predictions for Hamming and subset 0/1 loss differ."""
    for method, costs in scores.diagnostics.wrong_loss.items():
        for loss, (cost, error) in costs.items():
            _, low, high = interval(cost, error, scores)
            yield WrongLoss(
                dataset=scores.dataset,
                method=method,
                loss=loss,
                decoded_for=OTHER_LOSS[loss],
                cost=cost,
                low=low,
                high=high,
            )
