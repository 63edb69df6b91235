"""Write Table 2, which describes the data sets as they were read."""

from mlregret.presentation.rendering import write_table
from mlregret.presentation.tables import dataset_table
from mlregret.storage.archives import read_header
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    descriptions = [read_header(path)["description"] for path in job.input]
    by_name = dict(zip(job.settings["datasets"], descriptions, strict=True))
    write_table(job.output, dataset_table(by_name))
