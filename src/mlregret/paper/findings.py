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
        [f"Table {r.table[-1]}", titles[r.method], two_decimals(r.ours), f"{r.paper:g}", r.note]
        for r in averages.itertuples()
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
    return TextTable(["claim", *counts.columns[2:]], rows)


def _spread(spread: pd.DataFrame, titles: Titles) -> dict[str, Any]:
    printed = spread.dropna(subset="paper")
    rules = printed.method == "br_mlrules"
    tables = {}
    for loss, cells in spread.groupby("loss", sort=False):
        rows = {name: [name] for name in cells.dataset}
        for cell in cells.itertuples():
            mark = "✓" if cell.within else "✗"
            note = "" if pd.isna(cell.paper) else f"\n{mark} {cell.paper:.4f}"
            rows[cell.dataset].append(f"{cell.mean:.4f} ± {cell.sd:.4f}{note}")
        tables[LOSS_TITLES[loss]] = TextTable(["data set", *titles.values()], list(rows.values()))
    return {
        "limit": WITHIN_DEVIATIONS,
        "svm": (int(printed.within[~rules].sum()), int((~rules).sum())),
        "rules": (int(printed.within[rules].sum()), int(rules.sum())),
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
            rows.append([cell["dataset"], *means, with_interval(difference, "+")])
        header = ["data set", *_CALIBRATIONS.values(), "LP SVM (votes)", "Platt − early-stopped"]
        parts[loss] = {
            "table": TextTable(header, rows),
            "lower": int(cells.platt_lower.sum()),
            "total": len(cells),
            "not_lower": list(cells.dataset[~cells.platt_lower]),
            "loss_above_votes": {
                name: (cells[f"lp_psvm{s}"] - cells.lp_svm).mean()
                for s, name in _CALIBRATIONS.items()
            },
        }
    return parts


def _leakage(leakage: pd.DataFrame, titles: Titles) -> TextTable:
    rows = {method: [title] for method, title in titles.items()}
    for r in leakage.itertuples():
        rows[r.method] += [
            f"{r.row_folds:.4f}({r.row_rank:g})",
            f"{r.document_folds:.4f}({r.document_rank:g})",
        ]
    groups = ["", *[LOSS_TITLES["hamming"]] * 2, *[LOSS_TITLES["subset"]] * 2]
    return TextTable(["method", *["by row", "by document"] * 2], list(rows.values()), groups)


def _shrinkage(shrinkage: pd.DataFrame) -> dict[str, Any]:
    rows: dict[str, list[str]] = {}
    lower = dict.fromkeys(shrinkage.loss, 0)
    for (dataset, loss), curve in shrinkage.groupby(["dataset", "loss"], sort=False):
        fixed = curve[curve.choice == "fixed"].set_index("alpha").value
        chosen = curve[curve.choice == "validation"].iloc[0]
        rows.setdefault(dataset, [dataset]).extend(f"{fixed[alpha]:.4f}" for alpha in (1, 0.95))
        rows[dataset].append(f"{chosen.value:.4f} (α {chosen.alpha:.2f})")
        lower[loss] += round(chosen.value, 4) < round(fixed[0.95], 4)
    groups = ["", *[LOSS_TITLES["hamming"]] * 3, *[LOSS_TITLES["subset"]] * 3]
    header = ["data set", *["α = 1", "α = 0.95", "validated"] * 2]
    return {
        "table": TextTable(header, list(rows.values()), groups),
        "lower": lower,
        "total": len(rows),
    }


def _modes(modes: pd.DataFrame) -> TextTable:
    rows: dict[str, list[str]] = {}
    for r in modes.itertuples():
        pairs = (r.hamming_cost, r.hamming_margin), (r.subset_cost, r.subset_margin)
        costs = (f"{cost:+.4f} ± {margin:.4f}" for cost, margin in pairs)
        rows.setdefault(r.dataset, [r.dataset]).extend([f"{r.confident:.1%}", *costs])
    groups = ["", *["early-stopped"] * 3, *["Platt"] * 3]
    header = ["data set", *["P(mode) ≥ 0.5", "Hamming cost", "subset cost"] * 2]
    return TextTable(header, list(rows.values()), groups)
