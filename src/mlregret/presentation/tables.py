"""The tables of any experiment. A gain such as F1 is shown as itself, with an arrow."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from itertools import combinations
from typing import Any

from mlregret.analysis.dependence import wrong_loss
from mlregret.analysis.differences import Interval, paired_difference
from mlregret.analysis.summary import Cell, average_ranks, summarise
from mlregret.experiment.scores import BAYES, Measure, Scores
from mlregret.presentation.rendering import TextTable

#: By a method's name, what tables call it, in the order of the tables.
Titles = Mapping[str, str]


def measure_table(results: Sequence[Scores], loss: str, titles: Titles) -> TextTable:
    """Tabulate data sets by methods: mean ± standard error, the best in bold, and average ranks."""
    measure = results[0].measure(loss)
    cells = [cell for cell in summarise(results) if cell.loss == loss]
    cell_at = {(cell.dataset, cell.method): cell for cell in cells}
    averages = average_ranks(cells, loss)
    grid = [[cell_at[scores.dataset, method] for method in titles] for scores in results]
    rows = [[row[0].dataset, *(_with_error(cell, measure) for cell in row)] for row in grid]
    footer = ["Avg. Rank", *(two_decimals(averages[method]) for method in titles)]
    return TextTable(
        header=[f"data set ({measure.heading})", *titles.values()],
        rows=[*rows, footer],
        has_footer=True,
        bold={(i, j + 1) for i, row in enumerate(grid) for j in _best_positions(row)},
        booktabs=True,
    )


def ranked_table(scores: Scores, titles: Titles) -> TextTable:
    """Tabulate one data set's methods by its measures, with ranks."""
    cell_at = {(cell.method, cell.loss): cell for cell in summarise([scores])}
    methods = [method for method in titles if method in scores.methods]
    rows = [[titles[method]] for method in methods]
    bold = set()
    bayes = ["Bayes (exact)"]
    for j, loss in enumerate(scores.losses, start=1):
        measure = scores.measure(loss)
        cells = [cell_at[method, loss] for method in methods]
        for row, cell in zip(rows, cells, strict=True):
            row.append(f"{_with_error(cell, measure)} ({cell.rank:g})")
        bold |= {(i, j) for i in _best_positions(cells)}
        exact = cell_at.get((BAYES, loss))
        bayes.append(f"{measure.shown(exact.mean):.4f}" if exact else "")
    header = ["method", *(scores.measure(loss).heading for loss in scores.losses)]
    if scores.has(BAYES):
        rows.append(bayes)
    return TextTable(header, rows, bold=bold)


def difference_table(scores: Scores, titles: Titles) -> TextTable:
    """Tabulate each pair of methods' difference in each measure, with its 95% interval."""
    rows = []
    for first, second in combinations(titles, 2):
        row = [f"{titles[first]} − {titles[second]}"]
        for loss in scores.losses:
            sign = -1 if scores.measure(loss).is_gain else 1
            difference = paired_difference([scores], {first: sign, second: -sign}, loss)
            row.append(with_interval(difference, sign="+z"))
        rows.append(row)
    header = ["difference", *(scores.measure(loss).heading for loss in scores.losses)]
    return TextTable(header, rows)


def wrong_loss_table(results: Sequence[Scores], titles: Titles) -> TextTable:
    """Tabulate what each method adds to Hamming and subset 0/1 loss by decoding for the other."""
    costs: dict[tuple[str, str], dict[str, str]] = {}
    for scores in results:
        for found in wrong_loss(scores):
            text = with_interval(Interval(found.cost, found.low, found.high), sign="+z")
            costs.setdefault((found.dataset, titles[found.method]), {})[found.loss] = text
    rows = [
        [dataset, method, by_loss["hamming"], by_loss["subset"]]
        for (dataset, method), by_loss in costs.items()
    ]
    header = ["data set", "method", "added to Hamming loss", "added to subset 0/1 loss"]
    return TextTable(header, rows)


def wilcoxon_table(tests: Iterable[Any], titles: Titles) -> TextTable:
    """Tabulate each pair of methods' wins and p-values, from records of Wilcoxon's test."""
    rows = [
        [
            f"{titles[test.first]} against {titles[test.second]}",
            f"{test.first_wins} : {test.second_wins}",
            f"{test.p_value:.2g}",
            f"{test.p_holm:.2g}",
        ]
        for test in tests
    ]
    return TextTable(["pair", "data sets won", "p", "p after Holm"], rows)


def dataset_table(descriptions: Mapping[str, Mapping[str, float]]) -> TextTable:
    """Tabulate each data set's size, and its mean number of labels per row."""
    counts = "instances", "attributes", "labels"
    rows = [
        [name, *(f"{about[key]:.0f}" for key in counts), f"{about['cardinality']:.3f}"]
        for name, about in descriptions.items()
    ]
    return TextTable(["data set", "# inst.", "# attr.", "# labels", "card."], rows)


def two_decimals(value: float) -> str:
    """Write a number with two decimals, rounding halves up: 4.125 is 4.13."""
    return str(Decimal(value).quantize(Decimal("0.01"), ROUND_HALF_UP))


def with_interval(interval: Interval, sign: str = "") -> str:
    """Write an estimate and its interval to four decimals.

    `sign` is as in a format: "+" always shows one, and "+z" also writes -0.0000 as +0.0000.
    """
    estimate, low, high = interval
    return f"{estimate:{sign}.4f} [{low:{sign}.4f}, {high:{sign}.4f}]"


def _with_error(cell: Cell, measure: Measure) -> str:
    return f"{measure.shown(cell.mean):.4f} ± {cell.standard_error:.4f}"


def _best_positions(cells: Sequence[Cell]) -> list[int]:
    best = min(cell.rank for cell in cells)
    return [position for position, cell in enumerate(cells) if cell.rank == best]
