from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

from mlregret.core.limits import Limits
from mlregret.core.locations import SHARED
from mlregret.core.measures import resolve
from mlregret.experiment.fold_fitting import fit_splits
from mlregret.experiment.predictions import (
    FoldOutput,
    MethodFold,
    method_folds,
    read_predictions,
    write_predictions,
)
from mlregret.experiment.splits import read_splits
from mlregret.storage.atomic import write_json
from mlregret.workflow.job import Job
from mlregret.workflow.messages import report


def main(job: Job) -> None:
    model = job.settings["model"]
    design = job.settings["design"]
    limits = Limits(**job.context["limits"])
    records = []

    SHARED["vectors"] = Path(".snakemake", "mlregret", "vectors")

    def outputs() -> Iterator[FoldOutput]:
        for done, split in enumerate(read_splits(job.input, design, model.kind.is_shuffled)):
            count = design.last - design.first + 1
            report("stage", f"fold {split.fold}", done / count if design.folds > 1 else 0)
            (output,) = fit_splits(model, [split], limits, job.settings["holds_out"])
            records.append(
                {
                    "repeat": split.repeat,
                    "fold": split.fold,
                    **output.times,
                    "chosen": output.chosen,
                }
            )
            yield output

    about = {"dataset": job.settings["dataset"], "model": asdict(model), "design": asdict(design)}
    write_predictions(job.output.predictions, about, outputs())
    write_json(job.output.record, records)
    for name, method in job.context["shown"].items():
        folds = list(method_folds(method, read_predictions([job.output.predictions])))
        report("result", f"{about['dataset']}, {name}: {_losses(folds)}")


def _losses(folds: list[MethodFold]) -> str:
    means = (
        f"{loss.title} {fmean(loss(fold.truth, fold.predict(loss)) for fold in folds):.4f}"
        for loss in map(resolve, ("hamming", "subset"))
    )
    return ", ".join(means)
