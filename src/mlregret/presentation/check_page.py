"""The page that `check` writes."""

import base64
import io
from typing import Any

import pandas as pd

from mlregret.core.messages import with_flags
from mlregret.presentation.plotting import COLOURS, panels
from mlregret.presentation.rendering import TextTable
from mlregret.presentation.report import TEMPLATES, render
from mlregret.tagging.about import summary
from mlregret.tagging.checking.result import Check

_WORST_SHOWN = 10
_PER_LABEL = {"recall": "Found", "precision": "Right when given", "f1": "F1"}
_MEANINGS = {
    "hamming": "Labels that are wrong (Hamming loss)",
    "subset": "Rows with any wrong label (subset 0/1 loss)",
    "micro_f1": "F1 over all tags (micro F1; higher is better)",
}


def check_page(check: Check | None, about: dict[str, Any], model: str, file: str) -> str:
    """Return the page for a model and a file of these names. With no check, describe the model."""
    content: dict[str, Any] = {"check": check, "model": model, "file": file}
    content["about"] = summary(about).splitlines()
    if check:
        labels = check.labels.dropna(subset="f1") if len(check.labels) else check.labels
        unknown = [[tag, f"{rows:,}"] for tag, rows in check.unknown_tags.items()]
        content |= {
            "notes": list(map(with_flags, check.notes)),
            "scores": _score_table(check),
            "worst": _label_table(labels[:_WORST_SHOWN]),
            "others": _label_table(labels[_WORST_SHOWN:]),
            "unknown": TextTable(["Tag", "Rows"], unknown),
            "periods": _period_table(check.over_time),
            "plot": _plot_url(check) if len(check.over_time) else None,
        }
    return render(content, TEMPLATES / "check.html")


def _score_table(check: Check) -> TextTable:
    columns = {
        "On these rows": check.scores,
        "Before: at the fit or last refresh": check.at_fit,
        "The model's own guess for these rows": check.expected,
    }
    columns = {heading: scores for heading, scores in columns.items() if scores}
    rows = [
        [meaning, *(f"{own[name]:.1%}" for own in columns.values())]
        for name, meaning in _MEANINGS.items()
    ]
    return TextTable(["", *columns], rows if columns else [])


def _label_table(labels: pd.DataFrame) -> TextTable:
    rows = [
        [
            row["label"],
            f"{row['rows']:,}",
            *(_share(row[name], row[f"{name}_low"], row[f"{name}_high"]) for name in _PER_LABEL),
        ]
        for row in labels.to_dict("records")
    ]
    return TextTable(["Tag", "Rows with it", *_PER_LABEL.values()], rows)


def _period_table(periods: pd.DataFrame) -> TextTable:
    rows = [
        [
            f"{period['from']} to {period['to']}",
            f"{period['rows']:,}",
            f"{period['auto_share']:.0%}",
            _share(period["level"], period["low"], period["high"]),
        ]
        for period in periods.to_dict("records")
    ]
    return TextTable(["Period", "Rows", "Auto", "Level reached"], rows)


def _share(share: float | None, low: float, high: float) -> str:
    """Write a share with its interval as a second line, or a dash if no row bears on it."""
    return "–" if pd.isna(share) else f"{share:.0%}\n{low:.0%} to {high:.0%}"


def _plot_url(check: Check) -> str:
    periods = check.over_time
    level, low, high = (100 * periods[name].astype(float) for name in ("level", "low", "high"))
    figure, (axes,) = panels(1, 1, 7, 2.6)
    places = range(len(periods))
    axes.errorbar(places, level, [level - low, high - level], fmt="o-", color=COLOURS[0], capsize=3)
    axes.axhline(
        100 * float(check.promised_level or 0), color="0.3", linestyle="--", label="promised"
    )
    axes.set_xticks(places, periods["from"], rotation=20, horizontalalignment="right")
    axes.set(ylabel="level reached (%)", xlabel="start of the period")
    axes.legend(frameon=False)
    stream = io.BytesIO()
    figure.savefig(stream, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(stream.getvalue()).decode()}"
