"""A few scores that sum a model up, each on its own best prediction, as in `compare`."""

from collections.abc import Iterable

import numpy as np

from mlregret.core.arrays import FloatMatrix
from mlregret.core.distributions.estimate import Estimate, distribution_of
from mlregret.core.measures import resolve
from mlregret.learners.base import MultiLabelClassifier

_SCORED = ("hamming", "subset", "micro_f1")
#: By name, an array with an entry for each row.
Predictions = dict[str, np.ndarray]


def predictions_of(model: MultiLabelClassifier, estimate: Estimate) -> Predictions:
    """Return each measure's prediction under its name, and what `expected_scores` needs."""
    made = {name: model.decode(estimate, name) for name in _SCORED}
    if (marginals := model.marginals_of(estimate)) is not None:
        distribution = distribution_of(model.as_read(estimate, resolve("subset")))
        made["marginals"] = marginals
        made["all_right"] = distribution.probability_of(made["subset"])
    return made


def stacked(blocks: Iterable[Predictions]) -> Predictions:
    """Put the predictions for several blocks of rows together."""
    blocks = list(blocks)
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


def scores_of(truth: FloatMatrix, made: Predictions) -> dict[str, float]:
    """Score the predictions. F1 is given as itself, so that higher is better."""
    scores = {}
    for loss in map(resolve, _SCORED):
        value = loss(truth, made[loss.name])
        scores[loss.name] = 1 - value if loss.is_gain else value
    return scores


def scores_on(model: MultiLabelClassifier, estimates: Iterable[Estimate]) -> dict[str, float]:
    """Score estimates that have their rows' `truth`."""
    blocks = [predictions_of(model, own) | {"truth": np.asarray(own.truth)} for own in estimates]
    if not blocks:
        return {}
    made = stacked(blocks)
    return scores_of(made["truth"], made)


def expected_scores(made: Predictions) -> dict[str, float]:
    """Return the scores that the model's own probabilities expect, if it has any."""
    if "marginals" not in made:
        return {}
    marginals = made["marginals"]
    sizes = marginals.sum() + made["micro_f1"].sum()
    return {
        "hamming": float(abs(marginals - made["hamming"]).mean()),
        "subset": float(1 - made["all_right"].mean()),
        "micro_f1": float(2 * (marginals * made["micro_f1"]).sum() / sizes) if sizes else 1.0,
    }
