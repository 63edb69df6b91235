from mlregret.orchestration.job import snakemake_job

with snakemake_job() as job:
    from mlregret.analysis.comparison import (
        Comparison,
        RankComparison,
        compare_cells,
        compare_ranks,
    )
    from mlregret.experiment.scores import read_scores
    from mlregret.records import write_records

    results = list(map(read_scores, job.input.scores))
    write_records(job.output.comparison, compare_cells(results), Comparison)
    write_records(job.output.ranks, compare_ranks(results), RankComparison)
