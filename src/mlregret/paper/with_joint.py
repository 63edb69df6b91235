"""The joint model on the paper's folds: beside its methods, its printed cells and Bayes' risks."""

from collections.abc import Collection, Sequence

from mlregret.analysis.dependence import INDEPENDENT, JOINT
from mlregret.analysis.differences import paired_difference
from mlregret.experiment.scores import BAYES, Scores
from mlregret.paper.printed import RANKED_TABLES, printed_cells
from mlregret.presentation.rendering import TextTable
from mlregret.presentation.tables import Titles, with_interval


def benchmarks_table(
    results: Sequence[Scores], titles: Titles, as_printed: Collection[str], leaking: Collection[str]
) -> TextTable:
    """Set `joint` beside the best others. `as_printed` names data sets split as in the paper."""
    rows = []
    below = []
    for scores in results:
        for loss in RANKED_TABLES:
            ours = scores.mean(JOINT, loss)
            row = [scores.dataset, scores.measure(loss).title, f"{ours:.4f}", "", ""]
            if scores.dataset in as_printed and (best := _best_printed(scores.dataset, loss)):
                below.append(round(ours, 4) < best)
                row[-2:] = f"{best:.4f}", "yes" if below[-1] else "no"
            note = "leaks, so it means little" if scores.dataset in leaking else ""
            rows.append([*row, *_against_best_other(scores, loss, titles), note])
    header = ["data set", "loss", titles[JOINT], "best printed", "below it", "best other here"]
    footer = ["all", "", "", "", f"{sum(below)} of {len(below)}", "", "", ""]
    return TextTable(
        [*header, f"{titles[JOINT]} − other [95%]", "note"],
        [*rows, footer],
        has_footer=True,
        booktabs=True,
    )


def bayes_table(results: Sequence[Scores], titles: Titles) -> TextTable:
    rows = [
        [
            scores.dataset,
            scores.measure(loss).title,
            *(f"{scores.mean(method, loss):.4f}" for method in (JOINT, BAYES)),
            with_interval(paired_difference([scores], {JOINT: 1, BAYES: -1}, loss), "+"),
        ]
        for scores in results
        for loss in RANKED_TABLES
    ]
    header = ["data set", "loss", titles[JOINT], "Bayes risk", "excess [95%]"]
    return TextTable(header, rows, booktabs=True)


def _best_printed(dataset: str, loss: str) -> float | None:
    cells = (cell for table, cell in printed_cells() if table == RANKED_TABLES[loss])
    return min((cell.mean for cell in cells if cell.dataset == dataset), default=None)


def _against_best_other(scores: Scores, loss: str, titles: Titles) -> list[str]:
    others = [method for method in scores.methods if method not in (JOINT, INDEPENDENT)]
    if not others:
        return ["", ""]
    best = min(others, key=lambda method: scores.mean(method, loss))
    difference = paired_difference([scores], {JOINT: 1, best: -1}, loss)
    return [f"{scores.mean(best, loss):.4f} ({titles[best]})", with_interval(difference, "+")]
