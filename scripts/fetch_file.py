from mlregret.data.download import fetch
from mlregret.orchestration.job import NOTES, snakemake_job

with snakemake_job() as job:
    fetch(**job.context, silent_hosts=NOTES / "silent")
