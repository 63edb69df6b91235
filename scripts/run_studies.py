from mlregret.experiment.scores import read_scores
from mlregret.paper.audit.figures import shrinkage_figure, spread_figure
from mlregret.paper.audit.studies import run_studies
from mlregret.presentation.plotting import save
from mlregret.storage.spreadsheets import write_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    repeated, variants, by_row, by_group = (
        list(map(read_scores, job.input.named[name]))
        for name in ("repeats", "variants", "scores", "grouped")
    )
    searching, in_paper = dict(job.settings["searching"]), job.settings["in_paper"]
    tables = run_studies(repeated, variants, by_row + by_group, searching, in_paper)
    for name, table in tables.items():
        write_records(job.output.named[name], table)
    if path := job.output.named.get("spread_plot"):
        save(spread_figure(tables["spread"], dict(job.settings["titles"])), path)
    if path := job.output.named.get("shrinkage_plot"):
        save(shrinkage_figure(tables["shrinkage"]), path)
