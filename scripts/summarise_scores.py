from mlregret.analysis.summary import Cell, summarise
from mlregret.experiment.scores import read_scores
from mlregret.orchestration.job import snakemake_job
from mlregret.records import write_records

with snakemake_job() as job:
    write_records(job.output[0], summarise(map(read_scores, job.input.scores)), Cell)
