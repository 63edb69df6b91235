from mlregret.presentation.rendering import write_table
from mlregret.presentation.tables import dataset_table
from mlregret.storage.archives import read_header
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    descriptions = [read_header(path)["description"] for path in job.input]
    write_table(
        job.output, dataset_table(dict(zip(job.settings["datasets"], descriptions, strict=True)))
    )
