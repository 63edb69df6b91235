"""Compare our cells (one method's mean loss on one data set) and ranks with the paper's."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from statistics import fmean
from typing import NamedTuple

from mlregret.analysis.summary import Cell, average_ranks, summarise
from mlregret.experiment.scores import BAYES, Scores
from mlregret.paper import printed

VERDICTS = ("reproduced", "close", "differs")
_ROUNDING = 0.00005
#: The paper's Bayes rows are means over 30 test samples of 1000.
_PAPER_BAYES_INSTANCES = 30_000


class Comparison(NamedTuple):
    """One printed cell beside ours, with how many standard errors lie between them."""

    table: str
    dataset: str
    method: str
    loss: str
    paper: float
    ours: float
    z: float
    verdict: str


def z_score(ours: float, paper: float, our_error: float, paper_error: float) -> float:
    """Return how far ours is above the paper's in standard errors, beyond the paper's rounding."""
    excess = max(abs(ours - paper) - _ROUNDING, 0)
    if not excess:
        return 0.0
    error = math.hypot(our_error, paper_error)
    return math.copysign(excess / error if error else math.inf, ours - paper)


def verdict(z: float) -> str:
    """Say how well a cell agrees with the paper's: within 2 standard errors, within 3, or not."""
    reproduced, close, differs = VERDICTS
    if abs(z) > 3:
        return differs
    return close if abs(z) > 2 else reproduced


def judged_only(results: Iterable[Scores], judged: Mapping[str, Sequence[str]]) -> list[Scores]:
    """Keep the part of the results whose data, folds and methods are as in the paper."""
    return [s.of_methods(judged[s.dataset]) for s in results if judged.get(s.dataset)]


def compare_cells(results: Iterable[Scores]) -> list[Comparison]:
    """Compare ours with every printed cell whose data set and method were run."""
    by_name = {scores.dataset: scores for scores in results}
    rows = []
    for table, cell in printed.printed_cells():
        scores = by_name.get(cell.dataset)
        if scores and scores.has(cell.method, cell.loss):
            ours = scores.mean(cell.method, cell.loss)
            z = _z_against(cell, scores, cell.method)
            rows.append(
                Comparison(
                    table=table,
                    dataset=cell.dataset,
                    method=cell.method,
                    loss=cell.loss,
                    paper=cell.mean,
                    ours=round(ours, 6),
                    z=round(z, 3),
                    verdict=verdict(z),
                )
            )
    return rows


def _z_against(cell: Cell, scores: Scores, method: str, strict: bool = False) -> float:
    """Return our method's z against a printed cell. If `strict`, allow for one side's error."""
    our_error = scores.standard_error({method: 1}, cell.loss)
    if method == BAYES:  # our Bayes risks are exact, so the one error is the paper's
        paper_error = math.sqrt(scores.bayes_variance[cell.loss] / _PAPER_BAYES_INSTANCES)
    elif strict:
        paper_error = 0
    else:
        paper_error = cell.standard_error if scores.synthetic else our_error
    return z_score(scores.mean(method, cell.loss), cell.mean, our_error, paper_error)


class Agreement(NamedTuple):
    """How many of our cells pass a rule, and how many would against another method's cell."""

    rule: str
    cells: int
    passed: int
    mismatched_pairs: int
    mismatched_passed: int


def agreement(results: Iterable[Scores]) -> list[Agreement]:
    """Count the cells that pass the rule for "reproduced", and those that pass the strict rule."""
    by_name = {scores.dataset: scores for scores in results}
    cells = [cell for _, cell in printed.printed_cells() if cell.dataset in by_name]
    counts = []
    for rule in ("reproduced", "strict"):
        matched: list[bool] = []
        mismatched: list[bool] = []
        for ours, theirs in product(cells, repeat=2):
            scores = by_name[ours.dataset]
            if _are_comparable(ours, theirs) and scores.has(ours.method, ours.loss):
                z = _z_against(theirs, scores, ours.method, strict=rule == "strict")
                outcomes = matched if ours is theirs else mismatched
                outcomes.append(abs(z) <= 2)
        count = Agreement(
            rule=rule,
            cells=len(matched),
            passed=sum(matched),
            mismatched_pairs=len(mismatched),
            mismatched_passed=sum(mismatched),
        )
        counts.append(count)
    return counts


def _are_comparable(first: Cell, second: Cell) -> bool:
    same_kind = (first.method == BAYES) == (second.method == BAYES)
    return same_kind and (first.dataset, first.loss) == (second.dataset, second.loss)


class RankComparison(NamedTuple):
    """One method's printed rank on a data set beside ours."""

    table: str
    dataset: str  #: or "average"
    method: str
    paper: float
    ours: float
    note: str  #: says so if a printed average does not follow from the printed ranks


def compare_ranks(results: Iterable[Scores]) -> list[RankComparison]:
    """Compare ranks among the paper's five methods, and their averages if all data sets ran."""
    complete = [
        scores.of_methods(printed.METHODS)
        for scores in results
        if all(scores.has(method) for method in printed.METHODS)
    ]
    our_rank = {cell.key: cell.rank for cell in summarise(complete)}
    rows = []
    for loss, table in printed.RANKED_TABLES.items():
        cells = [cell for name, cell in printed.printed_cells() if name == table]
        ranked = [
            RankComparison(
                table, cell.dataset, cell.method, paper=cell.rank, ours=our_rank[cell.key], note=""
            )
            for cell in cells
            if cell.key in our_rank
        ]
        rows += ranked
        if len(ranked) == len(cells):
            rows += _compare_averages(table, ranked, implied=average_ranks(cells, loss))
    return rows


def _compare_averages(
    table: str, ranked: Sequence[RankComparison], implied: Mapping[str, float]
) -> list[RankComparison]:
    """Compare a table's average ranks. `implied` has the averages of the ranks that it prints."""
    rows = []
    for method, average in printed.printed_average_ranks(table).items():
        ours = fmean(row.ours for row in ranked if row.method == method)
        follows = round(abs(average - implied[method]), 6) <= 0.005
        note = "" if follows else f"the printed ranks average {implied[method]:g}"
        rows.append(RankComparison(table, "average", method, paper=average, ours=ours, note=note))
    return rows
