from pathlib import Path

from mlregret.storage.atomic import write_text
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    # The default run cannot depend on the audit, or any change would rerun the slow studies.
    write_text(job.input.usual, Path(job.input.audited).read_text(encoding="utf-8"))
    print(f"The audit's sections are in {job.input.usual}")
