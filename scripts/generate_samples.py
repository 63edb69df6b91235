"""Draw a synthetic problem's training and test samples, for one repeat."""

from mlregret.data.sources.samples import write_samples
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    write_samples(job.output[0], **job.settings["samples"])
