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
    below_printed = []
    for scores in results:
        for loss in RANKED_TABLES:
            ours = scores.mean(JOINT, loss)
            row = [scores.dataset, scores.measure(loss).title, f"{ours:.4f}"]
            best = _best_printed(scores.dataset, loss) if scores.dataset in as_printed else None
            if best:
                is_below = round(ours, 4) < best
                below_printed.append(is_below)
                row += [f"{best:.4f}", "yes" if is_below else "no"]
            else:
                row += ["", ""]
            row += _against_best_other(scores, loss, titles)
            row.append("leaks, so it means little" if scores.dataset in leaking else "")
            rows.append(row)
    header = [
        "data set",
        "loss",
        titles[JOINT],
        "best printed",
        "below it",
        "best other here",
        f"{titles[JOINT]} − other [95%]",
        "note",
    ]
    footer = ["all", "", "", "", f"{sum(below_printed)} of {len(below_printed)}", "", "", ""]
    return TextTable(header, [*rows, footer], has_footer=True, booktabs=True)


def bayes_table(results: Sequence[Scores], titles: Titles) -> TextTable:
    """Tabulate how far `joint` stays above the Bayes risk on the synthetic problems."""
    rows = [
        [
            scores.dataset,
            scores.measure(loss).title,
            f"{scores.mean(JOINT, loss):.4f}",
            f"{scores.mean(BAYES, loss):.4f}",
            with_interval(paired_difference([scores], {JOINT: 1, BAYES: -1}, loss), sign="+"),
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
    return [f"{scores.mean(best, loss):.4f} ({titles[best]})", with_interval(difference, sign="+")]
