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
    rows: IntVector
    repeat: int = 1
    fold: int = 1
    estimator: None = None

    def predict(self, loss: Loss) -> LabelMatrix:
        return loss.decode(self.estimate)

    def marginals(self) -> FloatMatrix | None:
        return self.estimate.marginals


@dataclass
class _Tally:
    """One method's results, gathered fold by fold so that one estimate is in memory at a time."""

    method: str
    groups: IntVector | None
    synthetic: bool
    resamples: int
    scores: list[Score] = field(default_factory=list)
    losses: dict[str, Repeats] = field(default_factory=dict)
    wrong_loss: dict[str, Repeats] = field(default_factory=dict)
    decodes: bool = False  #: whether the loss ever changed a prediction
    counts: dict[str, IntMatrix] = field(default_factory=dict)
    bins: list[FloatMatrix] = field(default_factory=list)
    modes: list[BoolMatrix] = field(default_factory=list)
    whole: dict[int, list[BoolVector]] = field(default_factory=dict)  #: by repeat, fold and row
    labels: int = 0

    def add(self, fold: Fold, losses: Sequence[Loss], report: Callable[[float], None]) -> None:
        """Score a fold, and `report` the share of it that is done."""
        resampled = [loss for loss in losses if not (loss.is_mean or self.synthetic)]
        # A decoder's own progress would restart the estimate of the time left.
        with without_progress() if resampled else nullcontext():
            truth = fold.truth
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
            if (other := predictions.get(OTHER_LOSS.get(name, ""))) is not None:
                added = np.asarray(_fold_loss(loss, fold, other).terms) - np.asarray(result.terms)
                cost = FoldLoss(float(added.mean()), result.rows, added)
                self.wrong_loss.setdefault(name, defaultdict(list))[fold.repeat].append(cost)
                self.decodes |= not np.array_equal(other, predictions[name])
        if (marginals := fold.marginals()) is not None:
            self.bins.append(reliability_bins(truth, marginals))
        self.modes += _mode_statistics(fold)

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
                if (drawn := times[rows]).any():
                    own[number] = function(drawn), drawn.mean()
        return {loss.name: own.T for loss, own in zip(losses, resampled, strict=True)}

    def unknown(self) -> dict[str, Any]:
        """Return `Scores.unknown`."""
        repeat = min(self.whole)
        whole = np.hstack(self.whole[repeat])
        used = {loss: _row_count(repeats[repeat]) for loss, repeats in self.losses.items()}
        return {} if whole.all() else {"rows": len(whole), "whole": int(whole.sum()), "used": used}

    def mode_shares(self) -> dict[str, float]:
        differ, confident = np.hstack(self.modes).mean(axis=1).tolist()
        return {"differ": differ, "confident": confident}

    def mean_and_error(self, repeats: Repeats) -> list[float]:
        variances = [covariance([folds], self.groups, self.synthetic) for folds in repeats.values()]
        variance = np.mean(variances) / (len(repeats) if self.synthetic else 1)
        return [fmean(f.value for folds in repeats.values() for f in folds), float(variance**0.5)]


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
        groups = np.unique(groups, return_inverse=True)[1]
    tallies = [_Tally(name, groups, synthetic, resamples) for name in methods]

    def report(folds_done: int, share_of_fold: float) -> None:
        progress(f"scoring {dataset}", folds_done + share_of_fold, len(tallies) * fold_count)

    for done, (tally, fold) in enumerate((t, f) for t in tallies for f in methods[t.method]):
        report(done, 0)
        tally.add(fold, losses, partial(report, done))
    first = tallies[0]
    repeats = first.losses[losses[0].name]
    fewest = min((own[min(repeats)] for own in first.losses.values()), key=_row_count)
    scores = [score for tally in tallies for score in tally.scores]
    bayes = bayes_risks(problem, losses) if problem else {}
    folds = dict.fromkeys((score.repeat, score.fold) for score in scores)
    scores += [
        Score(BAYES, *fold, loss, risk) for loss, (risk, _) in bayes.items() for fold in folds
    ]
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
        freedom=None if synthetic else degrees_of_freedom(fewest, groups),
        widened=is_widened(repeats[min(repeats)], groups),
        measures={
            loss.name: Measure.of(loss)._asdict()
            for loss in losses
            if MEASURES.get(loss.name) is not loss
        },
        unknown=first.unknown(),
        diagnostics=_diagnostics(tallies, label_names or range(1, first.labels + 1)),
    )


def _diagnostics(tallies: Sequence[_Tally], labels: Iterable[str | int]) -> Diagnostics:
    return Diagnostics(
        labels=list(map(str, labels)),
        counts={t.method: {loss: c.tolist() for loss, c in t.counts.items()} for t in tallies},
        reliability={t.method: np.sum(t.bins, axis=0).tolist() for t in tallies if t.bins},
        wrong_loss={
            t.method: {loss: t.mean_and_error(added) for loss, added in t.wrong_loss.items()}
            for t in tallies
            if t.decodes
        },
    )


def bayes_risks(problem: str, losses: Sequence[Loss]) -> dict[str, tuple[float, float]]:
    """Return the mean and variance of the Bayes classifier's loss, for losses that go by row."""
    known = PROBLEMS[problem]
    points = known.lattice(_BAYES_LATTICE)
    truth = LabelSetDistribution(known.label_sets, known.probabilities(points))
    risks = {}
    for loss in (loss for loss in losses if loss.is_mean):
        table = truth.losses_of(truth.optimal_prediction(loss), loss)
        mean, square = ((truth.probabilities * table**k).sum(axis=1).mean() for k in (1, 2))
        risks[loss.name] = float(mean), float(square - mean**2)
    return risks


def _mode_statistics(fold: Fold) -> list[BoolMatrix]:
    """Say where the joint and marginal modes differ, and where the mode has P >= 0.5: 2 by rows."""
    estimate = fold.estimate
    listed = estimate.probabilities is not None and estimate.rest_marginals is None
    if fold.estimator is None or not listed:
        return []
    estimate = fold.estimator.as_read(estimate, MEASURES["subset"])
    p = LabelSetDistribution.of(estimate)
    differ = (p.joint_mode() != p.marginal_modes()).any(axis=1)
    return [np.array([differ, (estimate.listed() >= 0.5).sum(axis=1) > 0])]
