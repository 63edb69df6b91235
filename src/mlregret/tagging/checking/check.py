"""Checking a model on new rows: its promise, its scores, and whether the rows have shifted."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom
from sklearn.pipeline import Pipeline

from mlregret.core.arrays import BoolVector, FloatMatrix, IntVector, LabelMatrix
from mlregret.core.measures import resolve
from mlregret.core.messages import without_progress
from mlregret.data.checked_rows import CheckedRows
from mlregret.data.row_hashes import row_hashes
from mlregret.learners.held_out import BLOCK_ROWS
from mlregret.models.fitting import estimate_of
from mlregret.tagging.about import Facts
from mlregret.tagging.checking.label_scores import label_scores
from mlregret.tagging.checking.result import Check
from mlregret.tagging.checking.verdict import Share
from mlregret.tagging.promises.automation import Automation
from mlregret.tagging.promises.making import groups_or_copies, short_hashes
from mlregret.tagging.promises.reference import Reference
from mlregret.tagging.promises.shift import ShiftTest
from mlregret.tagging.question import Question
from mlregret.tagging.scores import expected_scores, predictions_of, scores_of, stacked

_MOST_PERIODS = 8
_FEWEST_ROWS_A_PERIOD = 50
_RANDOM_SAMPLE = (
    "This is fair only if the rows are a random sample of all new rows, and not just those that "
    "went to review. Their labels must be people's, and not the model's own."
)


@dataclass(frozen=True)
class Checker:
    """Checks one fitted model, for one question."""

    pipeline: Pipeline
    facts: Facts
    reference: Reference | None
    at_fit: dict[str, float]  #: the scores on the reference rows
    question: Question
    automation: Automation | None
    shift: ShiftTest | None

    def check(self, rows: CheckedRows) -> Check:
        """Predict the rows, and judge the predictions by whatever labels the rows have."""
        with without_progress():
            made = stacked(self._predictions(rows))
        is_seen = seen_rows(rows, self.reference, also_checked=True)
        truth = np.where(is_seen[:, None], np.nan, rows.Y)
        is_labelled = ~np.isnan(truth).all(axis=1)
        check = Check(
            rows=len(truth),
            labelled_rows=int(is_labelled.sum()),
            expected=expected_scores(made),
            at_fit=self.at_fit,
            unknown_tags=dict(rows.other_tags.most_common()),
            shifts=self.shift.moved() if self.shift else None,
            seen_rows=int(is_seen.sum()),
        )
        if is_labelled.any():
            scores = scores_of(truth, made)
            labels = label_scores(truth, made["tags"], self.facts.label_names)
            check = replace(check, scores=scores, labels=labels)
        if self.automation and self.automation.is_certified:
            check = self._with_verdict(check, rows, truth, made["tags"], made["is_auto"])
        return replace(check, notes=list(self._notes(check, rows, made.get("is_auto"))))

    def _predictions(self, rows: CheckedRows) -> Iterator[dict[str, Any]]:
        """Yield for each block of rows all that is predicted of it, by name."""
        model = self.pipeline[-1]
        for start in range(0, len(rows.Y), BLOCK_ROWS):
            block = rows.block.take(np.arange(start, min(start + BLOCK_ROWS, len(rows.Y))))
            estimate = estimate_of(self.pipeline, block.X)
            made = predictions_of(model, estimate)
            if self.automation:
                decisions = self.automation.decide(estimate, block)
                made |= {"tags": decisions.labels, "is_auto": decisions.is_auto}
            else:
                made["tags"] = model.decode(estimate, resolve(self.question.loss))
            if self.shift:
                self.shift.add(block.X, model.marginals_of(replace(estimate, rules=None)))
            yield made

    def _with_verdict(
        self,
        check: Check,
        rows: CheckedRows,
        truth: FloatMatrix,
        tags: LabelMatrix,
        is_auto: BoolVector,
    ) -> Check:
        assert self.automation
        promised = self.question.level
        check = replace(
            check,
            promise=self.automation.claim,
            promised_level=promised,
            auto_share=float(is_auto.mean()),
        )
        if not check.labelled_rows:
            return check
        groups = groups_or_copies(rows.block.X, rows.groups)
        is_judged = is_auto & ~np.isnan(truth).any(axis=1)

        def share_among(some: IntVector) -> Share | None:
            judged = some[is_judged[some]]
            is_right, place = _outcomes(str(self.question.promise), truth[judged], tags[judged])
            return Share.of(is_right, judged[place], groups[judged[place]])

        if not (share := share_among(np.arange(len(truth)))):
            return replace(check, verdict="undecided")
        verdict = share.verdict(promised)
        more = share.more_rows_needed(promised, check.labelled_rows)
        periods = [
            {"from": first, "to": last, "rows": len(some), "auto_share": is_auto[some].mean()}
            | {name: getattr(share_among(some), name, None) for name in ("level", "low", "high")}
            for first, last, some in _periods(rows, truth)
        ]
        return replace(
            check,
            verdict=verdict,
            level=share.level,
            low=share.low,
            high=share.high,
            more_rows=more if verdict == "undecided" else None,
            over_time=pd.DataFrame(periods),
        )

    def _notes(self, check: Check, rows: CheckedRows, is_auto: BoolVector | None) -> Iterator[str]:
        if self.automation and not self.automation.is_certified:
            yield f"There is no promise to check: {self.automation.refusal}."
        if check.seen_rows:
            yield (
                f"{check.seen_rows:,} of the {check.rows:,} rows are not scored, because the model "
                "was trained or refreshed on them."
            )
        if not check.labelled_rows:
            if check.expected:
                yield "The model's own expectation is too hopeful where labels mean something new."
            return
        if check.promise and is_auto is not None and (missed := is_auto & rows.has_other_tag).any():
            yield (
                f"{missed.sum():,} of the auto rows have a tag that the model does not know. The "
                "promise is about its own labels, so these do not count against it."
            )
        untagged = (rows.Y == 0).all(axis=1) & ~rows.has_other_tag
        if self.facts.untagged_rows == 0 and untagged.any():
            yield (
                f"{untagged.sum():,} rows have no tag, as no training row had. If they have yet to "
                "be tagged, give `blank='unknown'`."
            )
        if check.promise and check.auto_share is not None and check.auto_share < 1:
            yield f"{check.auto_share:.0%} of the rows are auto, and the promise is about those."
        yield _RANDOM_SAMPLE


def seen_rows(rows: CheckedRows, reference: Reference | None, also_checked: bool) -> BoolVector:
    """Mark the rows that the model was trained on, and perhaps those that it was refreshed on.

    None is marked if they are no more than one would expect of rows that simply recur.
    """
    if reference is None:
        return np.zeros(len(rows.Y), bool)
    hashes = short_hashes(row_hashes(rows.block.X))
    is_seen = np.isin(hashes, reference.trained_hashes)
    if also_checked:
        is_seen |= np.isin(hashes, reference.checked_hashes)
    by_chance = binom.isf(0.001, len(hashes), reference.recurrence)
    return is_seen & (is_seen.sum() > by_chance)


def _outcomes(promise: str, truth: FloatMatrix, tags: LabelMatrix) -> tuple[BoolVector, IntVector]:
    """Return whether each thing that the promise counts is right, and the row that it is in."""
    if promise == "auto":
        return (truth == tags).all(axis=1), np.arange(len(truth))
    counted = (tags if promise == "precision" else truth) == 1
    return (truth == tags)[counted], counted.nonzero()[0]


def _periods(rows: CheckedRows, truth: FloatMatrix) -> Iterator[tuple[str, str, IntVector]]:
    """Cut the labelled rows by time into about equal parts. Yield each one's span and its rows."""
    if rows.times is None:
        return
    timed = np.flatnonzero(~np.isnan(truth).all(axis=1) & ~np.isnan(rows.times))
    count = min(len(timed) // _FEWEST_ROWS_A_PERIOD, _MOST_PERIODS)
    if count < 2:
        return
    for some in np.array_split(timed[np.argsort(rows.times[timed], kind="stable")], count):
        ends = rows.times[some[[0, -1]]]
        if rows.are_dates:
            first, last = pd.to_datetime(ends, unit="D").strftime("%Y-%m-%d")
        else:
            first, last = (f"{end:.12g}" for end in ends)
        yield first, last, some
