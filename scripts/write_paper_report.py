"""Write the HTML report, with its sections on the paper."""

from mlregret.paper.report import paper_report
from mlregret.storage.atomic import write_text
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    write_text(job.output[0], paper_report(job.input.named, job.settings))
