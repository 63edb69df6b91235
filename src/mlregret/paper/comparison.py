"""Our cells and ranks beside the paper's."""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from mlregret.analysis.summary import Cell, average_ranks, ranks
from mlregret.experiment.scores import BAYES, Scores
from mlregret.paper import printed

VERDICTS = ("reproduced", "close", "differs")
_ROUNDING = 0.00005
#: The paper's Bayes rows are means over 30 test samples of 1000.
_PAPER_BAYES_INSTANCES = 30_000


class Comparison(NamedTuple):
    table: str
    dataset: str
    method: str
    loss: str
    paper: float
    ours: float
    z: float
    verdict: str


def z_score(ours: float, paper: float, our_error: float, paper_error: float) -> float:
    excess = max(abs(ours - paper) - _ROUNDING, 0)
    if not excess:
        return 0.0
    error = math.hypot(our_error, paper_error)
    return math.copysign(excess / error if error else math.inf, ours - paper)


def verdict(z: float) -> str:
    return VERDICTS[(abs(z) > 2) + (abs(z) > 3)]


def judged_only(results: Iterable[Scores], judged: Mapping[str, Sequence[str]]) -> list[Scores]:
    """The part of the results whose data, folds and methods are as in the paper."""
    return [s.of_methods(judged[s.dataset]) for s in results if judged.get(s.dataset)]


def compare_cells(results: Iterable[Scores]) -> list[Comparison]:
    """Every printed cell whose data set and method were run."""
    by_name = {scores.dataset: scores for scores in results}
    rows = []
    for table, cell in printed.printed_cells():
        scores = by_name.get(cell.dataset)
        if scores and scores.has(cell.method, cell.loss):
            ours = scores.mean(cell.method, cell.loss)
            error = scores.standard_error({cell.method: 1}, cell.loss)
            z = z_score(ours, cell.mean, error, _paper_error(cell, scores, error))
            rows.append(Comparison(table, *cell[:4], round(ours, 6), round(z, 3), verdict(z)))
    return rows


def _paper_error(cell: Cell, scores: Scores, our_error: float) -> float:
    if cell.method == BAYES:
        return math.sqrt(scores.bayes_variance[cell.loss] / _PAPER_BAYES_INSTANCES)
    return cell.standard_error if scores.synthetic else our_error


class Agreement(NamedTuple):
    """How many cells pass a rule, and how many would if set against another method's."""

    rule: str
    cells: int
    passed: int
    mismatched_pairs: int
    mismatched_passed: int


def agreement(results: Iterable[Scores]) -> list[Agreement]:
    """The rule for "reproduced", and a strict one that allows for one side's error alone."""
    by_name = {scores.dataset: scores for scores in results}
    cells = [cell for _, cell in printed.printed_cells() if cell.dataset in by_name]
    own, mismatched = [], []
    for cell in cells:
        if by_name[cell.dataset].has(cell.method, cell.loss):
            own.append(_passes(by_name[cell.dataset], cell.method, cell))
            mismatched += [
                _passes(by_name[cell.dataset], cell.method, other)
                for other in cells
                if (other.dataset, other.loss) == (cell.dataset, cell.loss)
                and other.method != cell.method
                and BAYES not in (cell.method, other.method)
            ]
    return [
        Agreement(
            rule, len(own), sum(p[i] for p in own), len(mismatched), sum(p[i] for p in mismatched)
        )
        for i, rule in enumerate(("reproduced", "strict"))
    ]


def _passes(scores: Scores, method: str, cell: Cell) -> tuple[bool, bool]:
    ours, error = scores.mean(method, cell.loss), scores.standard_error({method: 1}, cell.loss)
    theirs = _paper_error(cell, scores, error)
    # Our Bayes risks are exact, so there the one error is the paper's.
    strict = z_score(ours, cell.mean, error, theirs if method == BAYES else 0)
    return abs(z_score(ours, cell.mean, error, theirs)) <= 2, abs(strict) <= 2


class RankComparison(NamedTuple):
    table: str
    dataset: str  #: or "average"
    method: str
    paper: float
    ours: float
    note: str


def compare_ranks(results: Iterable[Scores]) -> list[RankComparison]:
    """Ranks among the paper's five methods; and their averages, if all eight sets were run."""
    complete = {s.dataset: s for s in results if all(map(s.has, printed.METHODS))}
    rows = []
    for loss, table in printed.RANKED_TABLES.items():
        cells = [cell for name, cell in printed.printed_cells() if name == table]
        ranked = []
        for cell in cells:
            if cell.dataset in complete and loss in complete[cell.dataset].losses:
                means = [complete[cell.dataset].mean(method, loss) for method in printed.METHODS]
                ours = ranks(means)[printed.METHODS.index(cell.method)]
                ranked.append(RankComparison(table, cell.dataset, cell.method, cell.rank, ours, ""))
        rows += ranked
        if len(ranked) == len(cells):
            implied = average_ranks(cells, loss)
            for method, average in printed.printed_average_ranks(table).items():
                ours = fmean(row.ours for row in ranked if row.method == method)
                follows = round(abs(average - implied[method]), 6) <= 0.005
                note = "" if follows else f"the printed ranks average {implied[method]:g}"
                rows.append(RankComparison(table, "average", method, average, ours, note))
    return rows
