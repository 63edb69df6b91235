"""From stored predictions to one data set's scores."""

from collections import defaultdict
from typing import Any

import numpy as np

from mlregret import losses
from mlregret.core.distribution import LabelSetDistribution
from mlregret.data.synthetic import PROBLEMS
from mlregret.experiment.method_decoding import MethodFold, method_folds
from mlregret.experiment.scores import BAYES, Score, Scores

# 121,393 points, which integrate the synthetic risks to five decimals.
_BAYES_LATTICE = 26


def score_dataset(
    dataset: str, methods: dict[str, Any], loss_names: list[str], problem: str | None
) -> Scores:
    """Each of `methods` is a method's spec, with its stored predictions under "files"."""
    scores: list[Score] = []
    # By loss, repeat and method: the losses of the units that vary independently. Those are a
    # synthetic problem's folds, and a real data set's instances.
    units: Any = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    modes: dict[str, list[np.ndarray]] = defaultdict(list)
    for name, method in methods.items():
        for fold in method_folds(method, method["files"]):
            output = fold.output
            for loss in loss_names:
                values = losses.resolve(loss).per_instance(output.truth, fold.predict(loss))
                scores.append(Score(name, output.repeat, output.fold, loss, float(values.mean())))
                units[loss][output.repeat][name].append([values.mean()] if problem else values)
            if output.probabilities is not None:
                modes[name].append(_mode_statistics(fold))
    bayes_variance = {}
    if problem:
        folds = dict.fromkeys((score.repeat, score.fold) for score in scores)
        for loss, (risk, variance) in bayes_risks(problem, loss_names).items():
            scores += [Score(BAYES, repeat, fold, loss, risk) for repeat, fold in folds]
            bayes_variance[loss] = variance
    return Scores(
        dataset=dataset,
        scores=scores,
        methods=list(methods),
        synthetic=problem is not None,
        covariances={
            loss: [_covariance_of_means(by_method) for by_method in by_repeat.values()]
            for loss, by_repeat in units.items()
        },
        bayes_variance=bayes_variance,
        modes={
            name: dict(
                zip(("differ", "confident"), np.hstack(parts).mean(axis=1).tolist(), strict=True)
            )
            for name, parts in modes.items()
        },
    )


def bayes_risks(problem: str, loss_names: list[str]) -> dict[str, tuple[float, float]]:
    """The mean and the variance of the Bayes classifier's loss on one instance."""
    known = PROBLEMS[problem]
    truth = LabelSetDistribution(
        known.label_sets, known.probabilities(known.lattice(_BAYES_LATTICE))
    )
    risks = {}
    for loss in loss_names:
        table = truth._losses_of(truth.optimal_prediction(loss), loss)
        mean, square = ((truth.probabilities * table**k).sum(axis=1).mean() for k in (1, 2))
        risks[loss] = float(mean), float(square - mean**2)
    return risks


def _mode_statistics(fold: MethodFold) -> np.ndarray:
    """Per row: whether the joint and marginal modes differ; whether the mode has P >= 0.5."""
    blocks = [
        [(p.joint_mode() != p.marginal_modes()).any(axis=1), p.probabilities.max(axis=1) >= 0.5]
        for p in fold.distributions("subset")
    ]
    return np.hstack(blocks)


def _covariance_of_means(by_method: dict[str, list[Any]]) -> list[list[float]]:
    values = np.array([np.concatenate(parts) for parts in by_method.values()])
    centred, count = values - values.mean(axis=1, keepdims=True), values.shape[1]
    # Pair by pair, so that adding a method cannot change another's last digit.
    return [[float((a * b).sum() / max(count - 1, 1) / count) for b in centred] for a in centred]
