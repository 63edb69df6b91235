"""Write the report's section on one data set's labels."""

from mlregret.experiment.prepared import read_prepared_labels
from mlregret.experiment.scores import read_with_diagnostics
from mlregret.presentation.label_section import label_section
from mlregret.presentation.report import TEMPLATES, render
from mlregret.storage.atomic import write_text
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    settings = job.settings
    (prepared,) = job.input.prepared
    (scores,) = read_with_diagnostics([job.input.table], [job.input.diagnostics])
    labels = read_prepared_labels(prepared)
    content = label_section(scores, settings["methods"], labels, seed=settings["seed"])
    content["titles"] = dict(settings["titles"])
    write_text(job.output[0], render(content, TEMPLATES / "labels.html"))
