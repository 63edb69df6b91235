"""The paper's table layouts, filled with any cells: ours, or the printed ones."""

from collections.abc import Callable, Mapping, Sequence

from mlregret.analysis.summary import Cell, average_ranks
from mlregret.core.errors import InputError
from mlregret.experiment.scores import BAYES
from mlregret.paper import printed
from mlregret.presentation.rendering import TextTable
from mlregret.presentation.tables import dataset_table, two_decimals

LOSS_TITLES = {"hamming": "Hamming loss", "subset": "subset 0/1 loss"}
_SYNTHETIC_ROWS = {
    "table1": {"br_svm": "BR", "lp_svm": "LP", "lp_plus": "LP+"},
    "figure1": {"br_svm": "BR Linear SVM", "br_mlrules": "BR MLRules", "lp_svm": "LP Linear SVM"},
}
_SYNTHETIC_GROUPS = {
    "independent": "Conditional independence",
    "dependent": "Conditional dependence",
}
_RANKED_LOSSES = {table: loss for loss, table in printed.RANKED_TABLES.items()}


def synthetic_rows(table: str, titles: Mapping[str, str]) -> dict[str, str]:
    """Return the row titles by method: the paper's rows, then the methods that it does not have."""
    added = {name: title for name, title in titles.items() if name not in printed.METHODS}
    return {name: row for name, row in _SYNTHETIC_ROWS[table].items() if name in titles} | added


def loss_table(
    name: str,
    cells: Sequence[Cell],
    titles: Mapping[str, str],
    averages: Mapping[str, float] | None = None,
    note: Callable[[Cell], str] = lambda cell: "",
) -> TextTable:
    """Lay out table1, figure1, table3 or table4. `note` gives the text that follows each cell."""
    if not cells:
        raise InputError(f"{name} needs data sets that the config key datasets leaves out")
    if name in _SYNTHETIC_ROWS:
        return _synthetic_table(cells, synthetic_rows(name, titles) | {BAYES: "B-O"}, note)
    loss = _RANKED_LOSSES[name]
    averages = averages or average_ranks(cells, loss)
    cell_at = {(cell.dataset, cell.method): cell for cell in cells if cell.loss == loss}
    rows = []
    for dataset in dict.fromkeys(cell.dataset for cell in cells):
        in_row = [cell_at[dataset, method] for method in titles]
        rows.append([dataset, *(_with_rank(cell) + note(cell) for cell in in_row)])
    footer = ["Avg. Rank", *(two_decimals(averages[method]) for method in titles)]
    return TextTable(["data set", *titles.values()], [*rows, footer], has_footer=True)


def _synthetic_table(
    cells: Sequence[Cell], row_titles: Mapping[str, str], note: Callable[[Cell], str]
) -> TextTable:
    texts = {cell.key: _with_error(cell) + note(cell) for cell in cells}
    datasets = dict.fromkeys(cell.dataset for cell in cells)
    columns = [(dataset, loss) for dataset in datasets for loss in ("hamming", "subset")]
    rows = [
        [title, *(texts[dataset, method, loss] for dataset, loss in columns)]
        for method, title in row_titles.items()
    ]
    groups = ["", *(_SYNTHETIC_GROUPS.get(dataset, "") for dataset, _ in columns)]
    header = ["classifier", *(LOSS_TITLES[loss] for _, loss in columns)]
    return TextTable(header, rows, groups=groups if any(groups) else (), has_footer=True)


def _with_rank(cell: Cell) -> str:
    return f"{cell.mean:.4f}({cell.rank:g})"


def _with_error(cell: Cell) -> str:
    if cell.method == BAYES:
        return f"{cell.mean:.4f}" if cell.mean else "0"
    error = f"{cell.standard_error:.4f}".removeprefix("0")
    return f"{cell.mean:.4f}({error})"


def printed_table(name: str, titles: Mapping[str, str]) -> TextTable:
    """Lay out one of the paper's tables with the figures that it prints."""
    if name == "table2":
        return dataset_table(printed.printed_datasets())
    cells = [cell for table, cell in printed.printed_cells() if table == name]
    paper_titles = {method: titles[method] for method in printed.METHODS}
    return loss_table(name, cells, paper_titles, averages=printed.printed_average_ranks(name))
