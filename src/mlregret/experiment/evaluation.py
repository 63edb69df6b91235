"""From stored predictions to one data set's scores."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from mlregret.core.arrays import (
    BoolMatrix,
    BoolVector,
    FloatMatrix,
    IntMatrix,
    IntVector,
    LabelMatrix,
)
from mlregret.core.distributions.distribution import LabelSetDistribution
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.measures import MEASURES, Loss
from mlregret.core.messages import progress, without_progress
from mlregret.data.sources.synthetic import PROBLEMS
from mlregret.experiment.diagnostics import Diagnostics, label_counts, reliability_bins
from mlregret.experiment.sampling_error import (
    RESAMPLES,
    FoldLoss,
    covariance,
    degrees_of_freedom,
    draws,
    is_widened,
    resampler,
)
from mlregret.experiment.scores import BAYES, Measure, Score, Scores

if TYPE_CHECKING:
    from mlregret.experiment.predictions import MethodFold

#: Each loss, and the one that it is a mistake to decode for in its place.
OTHER_LOSS = {"hamming": "subset", "subset": "hamming"}
# 121,393 points, which integrate the synthetic risks to five decimals.
_BAYES_LATTICE = 26

#: By repeat, the losses of its folds.
Repeats = dict[int, list[FoldLoss]]
Fold: TypeAlias = "GivenFold | MethodFold"


@dataclass(frozen=True)
class GivenFold:
    """Predictions that were made elsewhere, as a fold that can be scored."""

    truth: LabelMatrix
    estimate: Estimate
    rows: IntVector  #: their numbers in the data set, from 0
    repeat: int = 1
    fold: int = 1
    estimator: None = None  #: no method of ours reads the estimate

    def predict(self, loss: Loss) -> LabelMatrix:
        """Return the given prediction, or the best for the loss if probabilities were given."""
        return loss.decode(self.estimate)

    def marginals(self) -> FloatMatrix | None:
        """Return each label's probability, if they were given."""
        return self.estimate.marginals


@dataclass
class _Tally:
    """One method's results, gathered fold by fold so that one estimate is in memory at a time."""

    method: str
    groups: IntVector | None  #: of all the data set's rows, numbered from 0
    synthetic: bool  #: whether the folds are independent samples
    resamples: int  #: for the error of a measure that is no mean over rows
    scores: list[Score] = field(default_factory=list)
    losses: dict[str, Repeats] = field(default_factory=dict)  #: by the loss's name
    #: By the loss's name, what decoding for OTHER_LOSS adds to it.
    wrong_loss: dict[str, Repeats] = field(default_factory=dict)
    decodes: bool = False  #: whether the loss ever changed a prediction
    counts: dict[str, IntMatrix] = field(default_factory=dict)  #: by loss, summed `label_counts`
    bins: list[FloatMatrix] = field(default_factory=list)  #: by fold, `reliability_bins`
    modes: list[BoolMatrix] = field(default_factory=list)  #: by fold, `_mode_statistics`
    #: By repeat, fold and row, whether all the row's labels are known.
    whole: dict[int, list[BoolVector]] = field(default_factory=dict)
    labels: int = 0  #: how many

    def add(self, fold: Fold, losses: Sequence[Loss], report: Callable[[float], None]) -> None:
        """Score a fold, and `report` the share of it that is done."""
        truth = fold.truth
        resampled = [loss for loss in losses if not (loss.is_mean or self.synthetic)]
        # A decoder's own progress would restart the estimate of the time left.
        with without_progress() if resampled else nullcontext():
            predictions = {loss.name: fold.predict(loss) for loss in losses}
        self.labels = truth.shape[1]
        self.whole.setdefault(fold.repeat, []).append(np.isnan(truth).sum(axis=1) == 0)
        results = {loss.name: _fold_loss(loss, fold, predictions[loss.name]) for loss in losses}
        spreads = self._bootstrap(fold, resampled, predictions, report) if resampled else {}
        for loss in losses:
            name = loss.name
            result = results[name]._replace(resampled=spreads.get(name))
            self.scores.append(Score(self.method, fold.repeat, fold.fold, name, result.value))
            self.losses.setdefault(name, defaultdict(list))[fold.repeat].append(result)
            if loss.takes == "labels":
                counts = label_counts(truth, predictions[name])
                self.counts[name] = self.counts.get(name, 0) + counts
            if OTHER_LOSS.get(name) in predictions:
                for_other_loss = predictions[OTHER_LOSS[name]]
                self._add_wrong_loss(fold, loss, result, for_other_loss)
                self.decodes |= not np.array_equal(for_other_loss, predictions[name])
        if (marginals := fold.marginals()) is not None:
            self.bins.append(reliability_bins(truth, marginals))
        if (modes := _mode_statistics(fold)) is not None:
            self.modes.append(modes)

    def _add_wrong_loss(
        self, fold: Fold, loss: Loss, own: FoldLoss, for_other_loss: LabelMatrix
    ) -> None:
        """Note how much more the prediction for the other loss loses than this loss's `own`."""
        other = _fold_loss(loss, fold, for_other_loss)
        added = np.asarray(other.terms) - np.asarray(own.terms)
        cost = FoldLoss(float(added.mean()), own.rows, terms=added)
        self.wrong_loss.setdefault(loss.name, defaultdict(list))[fold.repeat].append(cost)

    def _bootstrap(
        self,
        fold: Fold,
        losses: Sequence[Loss],
        predictions: Mapping[str, LabelMatrix],
        report: Callable[[float], None],
    ) -> dict[str, FloatMatrix]:
        """Return each loss's `FoldLoss.resampled`. They advance together, for an even pace."""
        units = np.arange(len(fold.rows)) if self.groups is None else self.groups[fold.rows]
        # A group is drawn as often in every fold.
        seed = [fold.repeat, fold.fold] if self.groups is None else [fold.repeat]
        usable = [loss.usable_rows(fold.truth) for loss in losses]
        functions = [
            resampler(loss, fold.truth[rows], predictions[loss.name][rows])
            for loss, rows in zip(losses, usable, strict=True)
        ]
        resampled = np.zeros((len(losses), self.resamples, 2))
        for number, times in enumerate(draws(units, seed, self.resamples)):
            report(number / self.resamples)
            for own, function, rows in zip(resampled, functions, usable, strict=True):
                drawn = times[rows]
                if drawn.any():
                    own[number] = function(drawn), drawn.mean()
        return {loss.name: own.T for loss, own in zip(losses, resampled, strict=True)}

    def unknown(self) -> dict[str, Any]:
        """Count the first repeat's rows for `Scores.unknown`, unless all their labels are known."""
        repeat = min(self.whole)
        whole = np.hstack(self.whole[repeat])
        if whole.all():
            return {}
        used = {loss: _row_count(repeats[repeat]) for loss, repeats in self.losses.items()}
        return {"rows": len(whole), "whole": int(whole.sum()), "used": used}

    def mode_shares(self) -> dict[str, float]:
        """Return the shares of all test rows for `Scores.modes`."""
        differ, confident = np.hstack(self.modes).mean(axis=1).tolist()
        return {"differ": differ, "confident": confident}

    def mean_and_error(self, repeats: Repeats) -> list[float]:
        """Return the mean over all the folds, and its standard error."""
        mean = fmean(fold.value for folds in repeats.values() for fold in folds)
        variances = [covariance([folds], self.groups, self.synthetic) for folds in repeats.values()]
        # A repeat draws new synthetic samples, but sees a real data set's instances again.
        variance = np.mean(variances) / (len(repeats) if self.synthetic else 1)
        return [mean, float(variance**0.5)]


def _fold_loss(loss: Loss, fold: Fold, prediction: LabelMatrix) -> FoldLoss:
    usable = loss.usable_rows(fold.truth)
    if loss.is_mean and usable.any():
        terms = loss.per_instance(fold.truth, prediction)[usable]
        return FoldLoss(float(terms.mean()), fold.rows[usable], terms)
    # With no usable row, the call says why.
    return FoldLoss(loss(fold.truth, prediction), fold.rows[usable])


def _row_count(folds: Sequence[FoldLoss]) -> int:
    return sum(len(fold.rows) for fold in folds)


def score_dataset(
    dataset: str,
    methods: Mapping[str, Iterable[Fold]],
    losses: Sequence[Loss],
    *,
    problem: str | None = None,
    groups: IntVector | None = None,
    label_names: Sequence[str] | None = None,
    resamples: int = RESAMPLES,
    fold_count: int = 1,
) -> Scores:
    """Score each method's folds, which come in one order. `groups` has an entry for every row.

    `fold_count`, the number of folds that each method has, only scales the progress.
    """
    synthetic = problem is not None
    if groups is not None:
        _, groups = np.unique(groups, return_inverse=True)
    tallies = [_Tally(name, groups, synthetic, resamples) for name in methods]

    def report(folds_done: int, share_of_fold: float) -> None:
        progress(f"scoring {dataset}", folds_done + share_of_fold, len(tallies) * fold_count)

    folds_done = 0
    for tally in tallies:
        for fold in methods[tally.method]:
            report(folds_done, share_of_fold=0)
            tally.add(fold, losses, partial(report, folds_done))
            folds_done += 1

    scores = [score for tally in tallies for score in tally.scores]
    bayes = bayes_risks(problem, losses) if problem else {}
    scores += _bayes_scores(bayes, scores)
    # Every method and every repeat has the same rows, so the first stands for all.
    first = tallies[0]
    repeats = list(first.losses[losses[0].name])
    folds_by_loss = {loss: own[min(repeats)] for loss, own in first.losses.items()}
    with_fewest_rows = min(folds_by_loss.values(), key=_row_count)
    return Scores(
        dataset=dataset,
        scores=scores,
        methods=list(methods),
        synthetic=synthetic,
        covariances={
            loss: [
                covariance([tally.losses[loss][repeat] for tally in tallies], groups, synthetic)
                for repeat in repeats
            ]
            for loss in first.losses
        },
        bayes_variance={loss: variance for loss, (_, variance) in bayes.items()},
        modes={tally.method: tally.mode_shares() for tally in tallies if tally.modes},
        freedom=None if synthetic else degrees_of_freedom(with_fewest_rows, groups),
        widened=is_widened(folds_by_loss[losses[0].name], groups),
        measures={
            loss.name: Measure.of(loss)._asdict()
            for loss in losses
            if MEASURES.get(loss.name) is not loss
        },
        unknown=first.unknown(),
        diagnostics=_diagnostics(tallies, label_names or range(1, first.labels + 1)),
    )


def _bayes_scores(bayes: Mapping[str, tuple[float, float]], others: Sequence[Score]) -> list[Score]:
    """Return the Bayes risks as the scores of one more method, on the folds of the others."""
    folds = dict.fromkeys((score.repeat, score.fold) for score in others)
    return [
        Score(BAYES, repeat, fold, loss, risk)
        for loss, (risk, _) in bayes.items()
        for repeat, fold in folds
    ]


def _diagnostics(tallies: Sequence[_Tally], labels: Iterable[str | int]) -> Diagnostics:
    counts = {}
    reliability = {}
    wrong_loss = {}
    for tally in tallies:
        counts[tally.method] = {loss: matrix.tolist() for loss, matrix in tally.counts.items()}
        if tally.bins:
            reliability[tally.method] = np.sum(tally.bins, axis=0).tolist()
        if tally.decodes:
            wrong_loss[tally.method] = {
                loss: tally.mean_and_error(added) for loss, added in tally.wrong_loss.items()
            }
    return Diagnostics(list(map(str, labels)), counts, reliability, wrong_loss)


def bayes_risks(problem: str, losses: Sequence[Loss]) -> dict[str, tuple[float, float]]:
    """Return the mean and variance of the Bayes classifier's loss, for losses that go by row."""
    known = PROBLEMS[problem]
    points = known.lattice(_BAYES_LATTICE)
    truth = LabelSetDistribution(known.label_sets, known.probabilities(points))
    risks = {}
    for loss in losses:
        if loss.is_mean:
            table = truth.losses_of(truth.optimal_prediction(loss), loss)
            mean = (truth.probabilities * table).sum(axis=1).mean()
            mean_square = (truth.probabilities * table**2).sum(axis=1).mean()
            risks[loss.name] = float(mean), float(mean_square - mean**2)
    return risks


def _mode_statistics(fold: Fold) -> BoolMatrix | None:
    """Say where the joint and marginal modes differ, and where the mode has P >= 0.5: 2 by rows.

    Return None unless the fold is a method's, and lists every label set that may occur.
    """
    estimate = fold.estimate
    lists_every_set = estimate.probabilities is not None and estimate.rest_marginals is None
    if fold.estimator is None or not lists_every_set:
        return None
    estimate = fold.estimator.as_read(estimate, MEASURES["subset"])
    distribution = LabelSetDistribution.of(estimate)
    differ = (distribution.joint_mode() != distribution.marginal_modes()).any(axis=1)
    confident = (estimate.listed() >= 0.5).sum(axis=1) > 0
    return np.array([differ, confident])
