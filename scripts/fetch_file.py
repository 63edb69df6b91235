"""Put one data file in place, from a mirror or its URL."""

from mlregret.data.sources.download import fetch
from mlregret.workflow.folder import NOTES
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    fetch(**job.context["fetch"], silent_hosts=NOTES / "silent")
