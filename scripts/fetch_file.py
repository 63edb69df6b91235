from mlregret.workflow.job import NOTES, snakemake_job

with snakemake_job() as job:
    from mlregret.data.download import fetch

    fetch(**job.context, silent_hosts=NOTES / "silent")
