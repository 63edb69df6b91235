"""The counts and tables that the report and the docs both quote."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from mlregret.analysis.differences import Interval
from mlregret.paper.audit.studies import WITHIN_DEVIATIONS
from mlregret.paper.comparison import VERDICTS
from mlregret.paper.layouts import LOSS_TITLES
from mlregret.presentation.rendering import TextTable
from mlregret.presentation.tables import Titles, two_decimals, with_interval
from mlregret.storage.spreadsheets import read_records

_CALIBRATIONS = {"": "early-stopped", "_converged": "converged", "_platt": "Platt"}


def findings(files: Mapping[str, Any], titles: Titles) -> dict[str, Any]:
    """Summarise each result file that is there, under that file's name."""
    parts: dict[str, Callable[[pd.DataFrame], Any]] = {
        "comparison": _cells,
        "agreement": lambda frame: frame.set_index("rule").to_dict("index"),
        "claims": lambda frame: frame.to_dict("records"),
        "ranks": lambda frame: _ranks(frame, titles),
        "claim_counts": _claim_counts,
        "spread": lambda frame: _spread(frame, titles),
        "calibration": _calibration,
        "leakage": lambda frame: _leakage(frame, titles),
        "shrinkage": _shrinkage,
        "modes": _modes,
        "friedman": lambda frame: frame.to_dict("records"),
        "propositions": lambda frame: {
            "checked": frame.distributions.sum(),
            "violations": frame.violations.sum(),
        },
        "suprema": lambda frame: frame[~frame.tight].to_dict("records"),
    }
    return {name: part(read_records(files[name])) for name, part in parts.items() if name in files}


def _cells(comparison: pd.DataFrame) -> dict[str, Any]:
    return {
        "total": len(comparison),
        **{name: int((comparison.verdict == name).sum()) for name in VERDICTS},
        "others": comparison[comparison.verdict != "reproduced"].to_dict("records"),
        "by_cell": {(r.dataset, r.method, r.loss): r for r in comparison.itertuples()},
    }


def _ranks(ranks: pd.DataFrame, titles: Titles) -> dict[str, Any]:
    cells = ranks[ranks.dataset != "average"]
    averages = ranks[ranks.dataset == "average"]
    rows = [
        [
            f"Table {row.table[-1]}",
            titles[row.method],
            two_decimals(row.ours),
            f"{row.paper:g}",
            row.note,
        ]
        for row in averages.itertuples()
    ]
    return {
        "total": len(cells),
        "equal": int((cells.paper == cells.ours).sum()),
        "inconsistent": [
            f"Table {table[-1]}" for table in averages.table[averages.note != ""].unique()
        ],
        "table": TextTable(["table", "method", "ours", "printed", "note"], rows),
    }


def _claim_counts(counts: pd.DataFrame) -> TextTable:
    rows = [[f"{number}. {claim}", *map(str, rest)] for number, claim, *rest in counts.values]
    verdicts = ["clearly true", "within noise", "clearly false", "not run"]
    return TextTable(["claim", *verdicts, "true, clearly or not"], rows)


def _spread(spread: pd.DataFrame, titles: Titles) -> dict[str, Any]:
    printed = spread.dropna(subset="paper")
    of_rules = printed[printed.method == "br_mlrules"]
    of_svms = printed[printed.method != "br_mlrules"]
    tables = {}
    for loss, cells in spread.groupby("loss", sort=False):
        rows = {name: [name] for name in cells.dataset}
        for cell in cells.itertuples():
            mark = "✓" if cell.within else "✗"
            note = "" if pd.isna(cell.paper) else f"\n{mark} {cell.paper:.4f}"
            rows[cell.dataset].append(f"{cell.mean:.4f} ± {cell.sd:.4f}{note}")
        title = LOSS_TITLES.get(loss, f"{loss} as a loss (lower is better)")
        tables[title] = TextTable(["data set", *titles.values()], list(rows.values()))
    return {
        "limit": WITHIN_DEVIATIONS,
        "svm": (int(of_svms.within.sum()), len(of_svms)),
        "rules": (int(of_rules.within.sum()), len(of_rules)),
        "outside": printed[~printed.within].to_dict("records"),
        "tables": tables,
    }


def _calibration(calibration: pd.DataFrame) -> dict[str, Any]:
    methods = [*(f"lp_plus{suffix}" for suffix in _CALIBRATIONS), "lp_svm"]
    parts = {}
    for loss, cells in calibration.groupby("loss"):
        rows = []
        for cell in cells.to_dict("records"):
            means = (f"{cell[method]:.4f}" for method in methods)
            difference = Interval(cell["platt_difference"], cell["low"], cell["high"])
            rows.append([cell["dataset"], *means, with_interval(difference, sign="+")])
        header = ["data set", *_CALIBRATIONS.values(), "LP SVM (votes)", "Platt − early-stopped"]
        parts[loss] = {
            "table": TextTable(header, rows),
            "record": _record(cells),
            "loss_above_votes": {
                name: (cells[f"lp_psvm{suffix}"] - cells.lp_svm).mean()
                for suffix, name in _CALIBRATIONS.items()
            },
        }
    return parts


def _record(differences: pd.DataFrame) -> str:
    """Count the data sets by where the interval of a difference in loss lies."""
    wins = (differences.high < 0).sum()
    losses = (differences.low > 0).sum()
    ties = len(differences) - wins - losses
    return f"wins on {wins} of {len(differences)} data sets, ties on {ties} and loses on {losses}"


def _leakage(leakage: pd.DataFrame, titles: Titles) -> TextTable:
    rows = {method: [title] for method, title in titles.items()}
    for cell in leakage.itertuples():
        rows[cell.method] += [
            f"{cell.row_folds:.4f}({cell.row_rank:g})",
            f"{cell.document_folds:.4f}({cell.document_rank:g})",
        ]
    return _grouped_table(
        first_column="method",
        groups=[LOSS_TITLES["hamming"], LOSS_TITLES["subset"]],
        columns=["by row", "by document"],
        rows=list(rows.values()),
    )


def _shrinkage(shrinkage: pd.DataFrame) -> dict[str, Any]:
    rows: dict[str, list[str]] = {}
    for (dataset, _), curve in shrinkage.groupby(["dataset", "loss"], sort=False):
        fixed = curve[curve.choice == "fixed"].set_index("alpha").value
        chosen = curve[curve.choice == "validation"].iloc[0]
        row = rows.setdefault(dataset, [dataset])
        row += [f"{fixed[1]:.4f}", f"{fixed[0.95]:.4f}"]
        row.append(f"{chosen.value:.4f} (α {chosen.alpha:.2f})")
    table = _grouped_table(
        first_column="data set",
        groups=[LOSS_TITLES["hamming"], LOSS_TITLES["subset"]],
        columns=["α = 1", "α = 0.95", "validated"],
        rows=list(rows.values()),
    )
    validated = shrinkage[shrinkage.choice == "validation"]
    records = {loss: _record(cells) for loss, cells in validated.groupby("loss")}
    return {"table": table, "records": records}


def _modes(modes: pd.DataFrame) -> TextTable:
    rows: dict[str, list[str]] = {}
    for cell in modes.itertuples():
        row = rows.setdefault(cell.dataset, [cell.dataset])
        row += [
            f"{cell.confident:.1%}",
            f"{cell.hamming_cost:+.4f} ± {cell.hamming_margin:.4f}",
            f"{cell.subset_cost:+.4f} ± {cell.subset_margin:.4f}",
        ]
    return _grouped_table(
        first_column="data set",
        groups=["early-stopped", "Platt"],
        columns=["P(mode) ≥ 0.5", "Hamming cost", "subset cost"],
        rows=list(rows.values()),
    )


def _grouped_table(
    first_column: str, groups: list[str], columns: list[str], rows: list[list[str]]
) -> TextTable:
    """Return a table that has the same columns under the heading of each group."""
    header = [first_column]
    headings = [""]
    for group in groups:
        header += columns
        headings += [group] * len(columns)
    return TextTable(header, rows, groups=headings)
