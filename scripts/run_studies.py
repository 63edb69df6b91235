"""Make the audit's tables and plots from the scores of its studies."""

from mlregret.experiment.scores import Scores, read_with_diagnostics
from mlregret.paper.audit.figures import shrinkage_figure, spread_figure
from mlregret.paper.audit.studies import run_studies
from mlregret.presentation.plotting import save
from mlregret.storage.spreadsheets import write_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    repeated = _scores(job, "repeats")
    variants = _scores(job, "variants")
    by_row = _scores(job, "by_row")
    by_group = _scores(job, "grouped")
    searching = dict(job.settings["searching"])
    judged = job.settings["judged"]
    tables = run_studies(repeated, variants, by_row + by_group, searching, judged)
    for name, table in tables.items():
        write_records(job.output.named[name], table)
    if path := job.output.named.get("spread_plot"):
        save(spread_figure(tables["spread"], dict(job.settings["titles"])), path)
    if path := job.output.named.get("shrinkage_plot"):
        save(shrinkage_figure(tables["shrinkage"]), path)


def _scores(job: Job, study: str) -> list[Scores]:
    files = job.input.named
    return read_with_diagnostics(files[f"{study}_scores"], files[f"{study}_diagnostics"])
