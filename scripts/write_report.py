"""Write the HTML report of a run that is not compared with the paper."""

from mlregret.presentation.report import render, report_content
from mlregret.storage.atomic import write_text
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    write_text(job.output[0], render(report_content(job.input.named, job.settings)))
