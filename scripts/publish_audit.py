"""Put the report that has the audit's sections in the place of the usual one."""

from pathlib import Path

from mlregret.core.errors import InputError
from mlregret.storage.atomic import write_text
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    if job.receipts.is_foreign(job.input.usual):
        raise InputError(
            f"{job.input.usual} has been changed since mlregret wrote it, so it is left alone. "
            f"The report with the audit's sections is {job.input.audited}"
        )
    # The default run cannot depend on the audit, or any change would rerun the slow studies.
    write_text(job.input.usual, Path(job.input.audited).read_text(encoding="utf-8"))
    print(f"The audit's sections are in {job.input.usual}")
