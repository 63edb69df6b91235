"""Write the report's section on one data set's labels."""

from mlregret.experiment.prepared import read_rows_about
from mlregret.experiment.scores import read_with_diagnostics
from mlregret.presentation.label_section import label_section
from mlregret.presentation.report import TEMPLATES, render
from mlregret.storage.archives import read_arrays
from mlregret.storage.atomic import write_text
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    settings = job.settings
    (prepared,) = job.input.prepared
    (scores,) = read_with_diagnostics([job.input.table], [job.input.diagnostics])
    [(_, Y)] = read_arrays(prepared, only=["Y"])
    groups = read_rows_about(prepared)["groups"]
    content = label_section(scores, settings["methods"], Y, groups, seed=settings["seed"])
    content["titles"] = dict(settings["titles"])
    write_text(job.output[0], render(content, TEMPLATES / "labels.html"))
