"""Write the paper's printed values in the same form as our tables."""

from mlregret.paper.layouts import printed_table
from mlregret.presentation.rendering import write_table
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    for table, paths in job.output.named.items():
        write_table(paths, printed_table(table, job.settings["titles"]))
