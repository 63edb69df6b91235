"""What each part of the joint model adds, on validation rows: `python -m benchmarks.ablation`."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from benchmarks.problems import ledger
from benchmarks.real_tables import movies
from mlregret import Dataset, JointModel, losses
from mlregret.data.splitters.mulan_folds import cross_validation
from mlregret.experiment.datasets import fetch_and_read
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.members import MEMBERS

SPLITS = "scene", "yeast", "medical", "enron", "bibtex", "tmc2007", "goemotions", "imclef07a"
SECONDS: dict[str, float] = defaultdict(float)  #: by member, over all data sets
LOSSES = losses.hamming, losses.subset, losses.f1, losses.log_loss


def variants(train: Dataset) -> Iterator[tuple[str, JointModel]]:
    """Every member that suits is fitted once and kept, and the layers again without each."""
    model = JointModel(train.categories, names=(train.feature_names, train.label_names))
    outputs = {}
    data = model._training(*model._training_data(train.X, train.Y), None, None)
    for member in (kind() for kind in MEMBERS):
        start = time.process_time()
        if member.suits(data):
            outputs[member] = member.fit_held_out(data)
            data = replace(data, so_far=Evidence.pooled(outputs.values()))
            SECONDS[type(member).__name__] += time.process_time() - start
    for left_out in (*outputs, None):
        model.members_ = [member for member in outputs if member is not left_out]
        model._fit_layers(data, Evidence.pooled(outputs[member] for member in model.members_))
        yield type(left_out).__name__ if left_out else "nothing", model
    model.set_layer_.is_used = False
    yield "SetLayer", model


def measure(name: str, data: Dataset, training_rows: int | None) -> Iterator[dict[str, Any]]:
    """Score five folds of the training rows, or the first of them where the rows are many."""
    assert training_rows
    for kept, held in cross_validation(training_rows, 5, 1)[: 1 if training_rows > 2000 else 5]:
        validation = data.take(held)
        for part, model in variants(data.take(kept)):
            estimate = model.estimate(validation.X)
            values = {loss.name: loss(validation.Y, loss.decode(estimate)) for loss in LOSSES}
            yield {"dataset": name, "without": part, **values}


if __name__ == "__main__":
    problems = {name: fetch_and_read(f"{name}_split") for name in SPLITS}
    problems |= {"ledger": (ledger(2500), 2500), "movies": movies()}
    rows = [row for name, problem in problems.items() for row in measure(name, *problem)]
    means = pd.DataFrame(rows).groupby(["without", "dataset"]).mean()
    changes = 100 * (means / means.loc["nothing"] - 1).drop("nothing")
    print("Change of each loss, in percent", changes.round(1).to_string(), sep="\n")
    print("Mean over the data sets", changes.groupby("without").mean().round(1), sep="\n")
    print("CPU seconds", pd.Series(SECONDS).round(), sep="\n")
