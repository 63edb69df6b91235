"""The report: one HTML file that needs no network."""

import base64
import mimetypes
import platform
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from mlregret.analysis.summary import Cell, summarise
from mlregret.experiment.scores import read_scores
from mlregret.paper.findings import findings
from mlregret.paper.layouts import LOSS_TITLES, dataset_table, loss_table
from mlregret.paper.printed import printed_datasets
from mlregret.presentation.advice import advice, ranked_table
from mlregret.presentation.rendering import TextTable
from mlregret.storage.archives import read_header

MARKS = {"reproduced": "✓", "close": "≈", "differs": "✗"}
MARKS |= {"holds": "✓", "not distinguishable": "≈", "refuted": "✗", "not run": "–"}
_PACKAGES = "mlregret snakemake scikit-learn scikit-multilearn liac-arff numba numpy scipy pandas"


def render_report(files: Mapping[str, Any], settings: Mapping[str, Any]) -> str:
    titles, in_paper = dict(settings["titles"]), settings["in_paper"]
    results = list(map(read_scores, files["scores"]))
    real = [scores.dataset for scores in results if not scores.synthetic]
    about = {
        name: read_header(path)["description"]
        for name, path in zip(real, files["prepared"], strict=True)
    }
    found, cells = findings(files, titles), summarise(results)

    def printed_note(cell: Cell) -> str:
        row = found.get("comparison", {}).get("by_cell", {}).get(cell[:3])
        return f"\n{MARKS[row.verdict]} {row.paper:.4f}" if row else ""

    tables = {
        name: _datasets_beside_printed(about, in_paper)
        if name == "table2"
        else loss_table(
            name, [c for c in cells if c.dataset in datasets], titles, note=printed_note
        )
        for name, datasets in settings["tables"]
    }
    own = [s for s in results if s.dataset not in in_paper]
    environment = Environment(
        loader=PackageLoader("mlregret.presentation"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        marks=MARKS, losses=LOSS_TITLES, embed=lambda name: _data_url(files[name])
    )
    return environment.get_template("report.html").render(
        found=found,
        files=files,
        tables=tables,
        titles=titles | {"bayes": "Bayes"},
        has_paper=bool(in_paper),
        own=[(s.dataset, ranked_table(s, titles), advice(s, titles)) for s in own],
        config=settings["config"],
        config_text=yaml.safe_dump(
            settings["config"], sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
        versions={"Python": platform.python_version()}
        | {name: version(name) for name in _PACKAGES.split()},
        machine=f"{platform.system()} on {platform.machine()}",
        checksums=[pair for description in about.values() for pair in description["checksums"]],
    )


def _datasets_beside_printed(about: Mapping[str, Any], in_paper: list[str]) -> TextTable:
    ours = dataset_table(about)
    printed = {row[0]: row for row in dataset_table(printed_datasets()).rows if row[0] in in_paper}
    for row in (row for row in ours.rows if row[0] in printed):
        pairs = zip(row[1:], printed[row[0]][1:], strict=True)
        row[1:] = [f"{our}\n{'✓' if our == theirs else '✗'} {theirs}" for our, theirs in pairs]
    return ours


def _data_url(path: str) -> str:
    content = base64.b64encode(Path(path).read_bytes()).decode()
    return f"data:{mimetypes.guess_type(path)[0]};base64,{content}"
