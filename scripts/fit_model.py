"""Fit one model on a run of folds, and store its estimates and its times."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

from mlregret.core.limits import Limits
from mlregret.core.locations import SHARED
from mlregret.core.measures import resolve
from mlregret.experiment.fewer_rows import with_fewer_rows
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
    fold_count = design.last - design.first + 1
    records = []

    # An encoder's vectors are the same in every fold, so the run's jobs share them.
    SHARED["vectors"] = Path(".snakemake", "mlregret", "vectors")

    def outputs() -> Iterator[FoldOutput]:
        """Fit a fold only when the one before has been written, so that few are in memory."""
        splits = read_splits(job.input, design, model.kind.is_shuffled)
        if one_in := job.settings.get("one_in"):
            splits = (with_fewer_rows(split, one_in) for split in splits)
        for done, split in enumerate(splits):
            report(
                "stage", f"fold {split.fold}", share=done / fold_count if design.folds > 1 else 0
            )
            (output,) = fit_splits(model, [split], limits, validate=job.settings["holds_out"])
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
    """Spell the mean Hamming and subset 0/1 losses, to be shown while the run goes on."""
    means = []
    for loss in map(resolve, ("hamming", "subset")):
        mean = fmean(loss(fold.truth, fold.predict(loss)) for fold in folds)
        means.append(f"{loss.title} {mean:.4f}")
    return ", ".join(means)
