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

from mlregret.experiment.prepared import read_prepared_labels
from mlregret.experiment.scores import Scores, read_with_diagnostics
from mlregret.presentation import tables
from mlregret.presentation.advice import advice, dependence_sentence, overview, time_sentence
from mlregret.presentation.each_label import label_table, loss_for_labels, tallies
from mlregret.presentation.learning_curve import curve_sentence, read_curve
from mlregret.presentation.opening import opening
from mlregret.storage.archives import read_header
from mlregret.storage.spreadsheets import read_records

_PACKAGES = "mlregret snakemake scikit-learn scikit-multilearn liac-arff numba numpy scipy pandas"
TEMPLATES = Path(__file__).with_name("templates")


def report_content(files: Mapping[str, Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Gather what the template shows. With no `measure_tables` setting, leave out the details."""
    titles = dict(settings["titles"])
    results = read_with_diagnostics(files["scores"], files["diagnostics"])
    real = [scores for scores in results if not scores.synthetic]
    prepared = {scores.dataset: path for scores, path in zip(real, files["prepared"], strict=True)}
    about = {name: read_header(path)["description"] for name, path in prepared.items()}
    friedman = _records(files, "friedman")
    wilcoxon = _records(files, "wilcoxon")
    detailed = results if settings["measure_tables"] else []
    return {
        "files": files,
        "results": results,
        "about": about,
        "titles": titles,
        "measures": {loss: results[0].measure(loss) for loss in results[0].losses},
        "datasets": [
            _dataset_part(scores, titles, prepared.get(scores.dataset)) for scores in detailed
        ],
        "curves": _curves(real, files, titles[settings["curve_method"]])
        if "curves" in files
        else [],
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


def _dataset_part(
    scores: Scores, titles: Mapping[str, str], prepared: str | None
) -> dict[str, Any]:
    """Gather one data set's results. A synthetic one has no `prepared` file."""
    training = read_prepared_labels(prepared).training if prepared else None
    first_lines = opening(scores, titles, training)
    method = first_lines.method
    measure = scores.measure(loss_for_labels(scores, method))
    return {
        "name": scores.dataset,
        "opening": first_lines,
        "time": time_sentence(scores),
        "dependence": dependence_sentence(scores),
        "advice": advice(scores, titles),
        "table": tables.ranked_table(scores, titles),
        "differences": tables.difference_table(scores, titles),
        "labels": label_table(tallies(scores, method)),
        "labels_caption": f"{titles[method]}, predicting for {measure.title}",
    }


def _curves(real: Sequence[Scores], files: Mapping[str, Any], title: str) -> list[dict[str, str]]:
    """Gather each real data set's learning curve, which is that of the method with this title."""
    return [
        {
            "name": scores.dataset,
            "sentence": curve_sentence(read_curve(table), scores, title),
            "plot": _data_url(plot),
        }
        for scores, table, plot in zip(real, files["curves"], files["curve_plots"], strict=True)
    ]


def _data_url(path: str) -> str:
    content = base64.b64encode(Path(path).read_bytes()).decode()
    media_type, _ = mimetypes.guess_type(path)
    return f"data:{media_type};base64,{content}"
