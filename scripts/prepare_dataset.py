from mlregret.workflow.job import snakemake_job

with snakemake_job() as job:
    from pathlib import Path

    from mlregret.core.limits import Limits
    from mlregret.experiment.prepared import write_prepared
    from mlregret.experiment.preparing import check_dataset, describe, read_dataset
    from mlregret.storage.atomic import sha256

    limits = Limits(**job.context["limits"])
    data, test_start = read_dataset(job.settings["reading"], limits)
    check_dataset(data, job.input[0], job.settings["folds"], limits, job.context["one_vs_one"])
    checksums = [(Path(file).name, sha256(file)) for file in job.input]
    write_prepared(job.output[0], data, test_start, describe(data) | {"checksums": checksums})
