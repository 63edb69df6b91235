"""The exact regret of fitted methods on a problem whose distribution is known."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean, stdev
from typing import NamedTuple

from mlregret.core.distributions.distribution import LabelSetDistribution
from mlregret.data.sources.synthetic import PROBLEMS
from mlregret.experiment.predictions import method_folds
from mlregret.models.methods import Method
from mlregret.paper.probes import curve_points


class Regret(NamedTuple):
    """A method's risk above the Bayes risk, averaged over training samples of one size."""

    dataset: str
    method: str
    loss: str
    training_size: int
    regret: float
    standard_error: float


def regret_curves(problem: str, methods: dict[str, Method], sizes: list[int]) -> Iterator[Regret]:
    """Yield each method's regret by training size. Only the training samples add noise to it."""
    known = PROBLEMS[problem]
    truth = LabelSetDistribution(known.label_sets, known.probabilities(curve_points(known)))
    losses = "hamming", "subset"
    bayes = {loss: truth.risk(truth.optimal_prediction(loss), loss).mean() for loss in losses}
    for name, method in methods.items():
        regrets = defaultdict(list)
        for fold in method_folds(method):
            for loss in losses:
                risk = truth.risk(fold.predict(loss), loss).mean()
                regrets[loss, sizes[fold.repeat - 1]].append(float(risk - bayes[loss]))
        for (loss, size), values in sorted(regrets.items()):
            error = stdev(values) / len(values) ** 0.5
            yield Regret(
                dataset=problem,
                method=name,
                loss=loss,
                training_size=size,
                regret=fmean(values),
                standard_error=error,
            )
