"""One data set's result, as a table and in words."""

from collections.abc import Mapping

from mlregret.analysis.differences import best_methods
from mlregret.analysis.summary import summarise
from mlregret.experiment.scores import BAYES, Scores
from mlregret.paper.layouts import LOSS_TITLES
from mlregret.presentation.rendering import TextTable


def ranked_table(scores: Scores, titles: Mapping[str, str]) -> TextTable:
    rows: dict[str, list[str]] = {}
    for cell in summarise([scores]):
        title = "Bayes (exact)" if cell.method == BAYES else titles[cell.method]
        rest = "" if cell.method == BAYES else f" ± {cell.standard_error:.4f} ({cell.rank:g})"
        rows.setdefault(cell.method, [title]).append(f"{cell.mean:.4f}{rest}")
    header = ["method", *(f"{LOSS_TITLES[loss]} ± s.e. (rank)" for loss in scores.covariances)]
    return TextTable(header, list(rows.values()))


def advice(scores: Scores, titles: Mapping[str, str]) -> list[str]:
    lines = []
    for loss in scores.covariances:
        best, *alike = (titles[method] for method in best_methods(scores, loss))
        rivals = f" (not distinguishable from {', '.join(alike)})" if alike else ""
        lines.append(f"Best for {LOSS_TITLES[loss]}: {best}{rivals}.")
    if not scores.modes:
        return [*lines, "Run lp_plus too, to learn how often the joint and marginal modes differ."]
    method = "lp_plus" if "lp_plus" in scores.modes else next(iter(scores.modes))
    share = scores.modes[method]["differ"]
    return [
        *lines,
        f"The joint and marginal modes differ on {share:.1%} of the instances, as estimated by "
        f"{titles[method]}. Only there do the two losses call for different predictions.",
    ]
