from dataclasses import asdict

from mlregret.data.sources.synthetic import PROBLEMS
from mlregret.experiment.fold_fitting import fit_splits
from mlregret.experiment.predictions import write_predictions
from mlregret.paper.probes import probe_splits
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    model = job.settings["model"]
    design = job.settings["design"]
    curves = zip(["curves"] * len(PROBLEMS), PROBLEMS, job.output.curves, strict=True)
    regions = "regions", job.settings["regions_of"], job.output.regions
    for probe, problem, path in [regions, *curves]:
        outputs = fit_splits(
            model, probe_splits(probe, problem, design), validate=job.settings["holds_out"]
        )
        write_predictions(path, {"model": asdict(model), "design": design}, outputs)
