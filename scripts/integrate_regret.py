from mlregret.orchestration.job import snakemake_job

with snakemake_job() as job:
    import pandas as pd

    from mlregret.presentation.plotting import save
    from mlregret.presentation.theory_figures import regret_figure
    from mlregret.records import write_records
    from mlregret.theory.regret import regret_curves

    regrets = pd.DataFrame(
        row
        for problem, methods in job.settings["methods"].items()
        for row in regret_curves(problem, methods, job.settings["sizes"])
    )
    write_records(job.output.regret, regrets)
    save(regret_figure(regrets, dict(job.settings["titles"])), job.output.regret_plot)
