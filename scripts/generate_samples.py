from mlregret.workflow.job import snakemake_job

with snakemake_job() as job:
    from mlregret.data.samples import write_samples

    write_samples(job.output[0], **job.settings["samples"])
