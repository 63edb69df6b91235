"""Fit one model on the synthetic problems, for Figure 1's regions and the regret curves."""

from dataclasses import asdict

from mlregret.data.sources.synthetic import PROBLEMS
from mlregret.experiment.fold_fitting import fit_splits
from mlregret.experiment.predictions import write_predictions
from mlregret.paper.probes import probe_splits
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    _fit(job, "regions", job.settings["regions_of"], job.output.regions)
    for problem, path in zip(PROBLEMS, job.output.curves, strict=True):
        _fit(job, "curves", problem, path)


def _fit(job: Job, probe: str, problem: str, path: str) -> None:
    model = job.settings["model"]
    design = job.settings["design"]
    splits = probe_splits(probe, problem, design)
    outputs = fit_splits(model, splits, validate=job.settings["holds_out"])
    write_predictions(path, {"model": asdict(model), "design": design}, outputs)
