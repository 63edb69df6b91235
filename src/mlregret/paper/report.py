"""The report, with the sections that set a run beside the paper."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mlregret.analysis.summary import Cell, summarise
from mlregret.paper.claims import NOT_RUN
from mlregret.paper.findings import findings
from mlregret.paper.layouts import LOSS_TITLES, loss_table
from mlregret.paper.printed import printed_datasets
from mlregret.paper.statements import REUTERS_LEAKS
from mlregret.paper.wording import claims_sentence, outcome
from mlregret.presentation.rendering import TextTable
from mlregret.presentation.report import render, report_content
from mlregret.presentation.tables import dataset_table

MARKS = {"reproduced": "✓", "close": "≈", "differs": "✗"}
_CAPTIONS = {
    "table1": "Table 1. Conditionally independent and dependent labels (standard errors)",
    "figure1": "Figure 1's losses, on XOR (standard errors)",
    "table2": "Table 2. Data sets",
    "table3": "Table 3. Hamming loss (ranks)",
    "table4": "Table 4. Subset 0/1 loss (ranks)",
}


def paper_report(files: Mapping[str, Any], settings: Mapping[str, Any]) -> str:
    """Return the report as HTML, with each of our cells marked against the printed one."""
    content = report_content(files, settings)
    found = findings(files, content["titles"])
    cells = summarise(content["results"])
    compared = found.get("comparison", {}).get("by_cell", {})
    titles = {name: content["titles"][name] for name in settings["defined_order"]}

    def printed_note(cell: Cell) -> str:
        row = compared.get(cell.key)
        return f"\n{MARKS[row.verdict]} {row.paper:.4f}" if row else ""

    def table(name: str, datasets: list[str]) -> TextTable:
        if name == "table2":
            return _datasets_beside_printed(content["about"], settings["in_paper"])
        chosen = [cell for cell in cells if cell.dataset in datasets]
        return loss_table(name, chosen, titles, note=printed_note)

    tables = dict(settings["paper_tables"])
    content |= {
        "found": found,
        "compared": bool(compared),
        "tested": [claim for claim in found.get("claims", []) if claim["verdict"] != NOT_RUN],
        "audited": "spread" in found or "claim_counts" in found,
        "paper_tables": {name: table(name, tables[name]) for name in _CAPTIONS if name in tables},
        "captions": _CAPTIONS,
        "claims_sentence": claims_sentence(found.get("claims", [])),
        "outcome": outcome,
        "departures": settings["departures"],
        "leak": REUTERS_LEAKS if settings["leaks"] else "",
        "marks": MARKS,
        "losses": LOSS_TITLES,
    }
    return render(content, Path(__file__).with_name("templates") / "paper.html")


def _datasets_beside_printed(about: Mapping[str, Any], in_paper: list[str]) -> TextTable:
    """Return Table 2, with the printed figure on a second line of each cell that has one."""
    ours = dataset_table(about)
    printed = {row[0]: row for row in dataset_table(printed_datasets()).rows if row[0] in in_paper}
    for row in ours.rows:
        dataset = row[0]
        if dataset in printed:
            pairs = zip(row[1:], printed[dataset][1:], strict=True)
            row[1:] = [f"{our}\n{'✓' if our == theirs else '✗'} {theirs}" for our, theirs in pairs]
    return ours
