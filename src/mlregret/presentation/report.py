"""The report on any experiment: one HTML file that needs no network."""

import base64
import mimetypes
import platform
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from mlregret.analysis.differences import best_methods
from mlregret.analysis.labels import label_scores
from mlregret.experiment.scores import Scores, read_with_diagnostics
from mlregret.presentation import tables
from mlregret.presentation.advice import advice, dependence_sentence, overview
from mlregret.storage.archives import read_header
from mlregret.storage.spreadsheets import read_records

_PACKAGES = "mlregret snakemake scikit-learn scikit-multilearn liac-arff numba numpy scipy pandas"
TEMPLATES = Path(__file__).with_name("templates")
#: The per-label table is that of the first of these that was run: the nearest to a label's F1.
_FOR_LABELS = ("macro_f1", "micro_f1", "f1")


def report_content(files: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Gather what the template shows. With no `measure_tables` setting, leave out the details."""
    titles = dict(settings["titles"])
    results = read_with_diagnostics(files["scores"], files["diagnostics"])
    real = [scores for scores in results if not scores.synthetic]
    about = {
        scores.dataset: read_header(path)["description"]
        for scores, path in zip(real, files["prepared"], strict=True)
    }
    friedman = _records(files, "friedman")
    wilcoxon = _records(files, "wilcoxon")
    detailed = results if settings["measure_tables"] else []
    return {
        "files": files,
        "results": results,
        "about": about,
        "titles": titles,
        "measures": {loss: results[0].measure(loss) for loss in results[0].losses},
        "datasets": [_dataset_part(scores, titles) for scores in detailed],
        "label_sections": [Path(path).read_text("utf-8") for path in files.get("labels", [])],
        "overview": overview(real, friedman, titles) if detailed else [],
        "dataset_table": tables.dataset_table(about),
        "measure_tables": {
            loss: tables.measure_table(real or results, loss, titles)
            for loss in settings["measure_tables"]
        },
        "wrong_loss": tables.wrong_loss_table(results, titles),
        "rank_tests": [
            (test, tables.wilcoxon_table((w for w in wilcoxon if w.loss == test.loss), titles))
            for test in friedman
        ],
        "has_probabilities": any(scores.diagnostics.reliability for scores in results),
        "earlier_tables": settings["earlier_tables"],
        "config": settings["config"],
        "config_text": yaml.safe_dump(
            settings["config"], sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
        "versions": _versions(),
        "machine": f"{platform.system()} on {platform.machine()}",
        "checksums": [pair for description in about.values() for pair in description["checksums"]],
    }


def render(content: Mapping[str, Any], template: Path = TEMPLATES / "report.html") -> str:
    """Fill the template, which may extend report.html, with the content."""
    environment = Environment(
        loader=FileSystemLoader([template.parent, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(content, embed=lambda name: _data_url(content["files"][name]))
    return environment.get_template(template.name).render()


def _records(files: Mapping[str, Any], name: str) -> list[Any]:
    """Return the rows of a result file, or none if the run did not make it."""
    return list(read_records(files[name]).itertuples()) if name in files else []


def _versions() -> dict[str, str]:
    packages = {name: version(name) for name in _PACKAGES.split()}
    return {"Python": platform.python_version(), **packages}


def _dataset_part(scores: Scores, titles: Mapping[str, str]) -> dict[str, Any]:
    return {
        "name": scores.dataset,
        "dependence": dependence_sentence(scores),
        "advice": advice(scores, titles),
        "table": tables.ranked_table(scores, titles),
        "differences": tables.difference_table(scores, titles),
        "labels": _labels(scores, titles),
    }


def _labels(scores: Scores, titles: Mapping[str, str]) -> Sequence[Any]:
    """Return the best method's per-label table and its caption, or nothing without counts."""
    counted = scores.diagnostics.counts[scores.methods[0]]
    loss = next((name for name in (*_FOR_LABELS, *counted) if name in counted), None)
    if loss is None:
        return ()
    method = best_methods(scores, loss)[0]
    rows = (row for row in label_scores(scores) if (row.method, row.decoded_for) == (method, loss))
    caption = f"{titles[method]}, predicting for {scores.measure(loss).title}"
    return tables.label_table(rows), caption


def _data_url(path: str) -> str:
    content = base64.b64encode(Path(path).read_bytes()).decode()
    media_type, _ = mimetypes.guess_type(path)
    return f"data:{media_type};base64,{content}"
