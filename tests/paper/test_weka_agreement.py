"""The real benchmarks against WEKA. Skipped where the data files are absent."""

import csv
from dataclasses import replace
from pathlib import Path

import pytest
from folders import FIXTURES

from mlregret import losses
from mlregret.core.locations import PROJECT
from mlregret.data.description import describe
from mlregret.data.sources.download import fetch
from mlregret.experiment.datasets import RAW, Reading
from mlregret.experiment.fold_fitting import fit_splits
from mlregret.experiment.predictions import method_folds
from mlregret.experiment.splits import dataset_splits
from mlregret.models.config import load_config, mirrors
from mlregret.paper.printed import printed_datasets
from mlregret.workflow.plan import Plan

DISTANCES = {
    "br_svm": (0.002, 0.008),
    "lp_svm": (0.002, 0.008),
    "lp_psvm": (0.003, 0.015),
    "lp_plus": (0.003, 0.015),
    "br_mlrules": (0.005, 0.02),
}
REFERENCE = {}
for table in sorted(FIXTURES.glob("weka-*.csv")):
    for row in csv.DictReader(table.read_text().splitlines()):
        REFERENCE.setdefault((row["dataset"], int(row["seed"])), []).append(row)


@pytest.mark.parametrize("dataset, seed", REFERENCE)
def test_agreement(dataset, seed, tmp_path, monkeypatch):
    config = load_config()
    folders = [str(PROJECT / folder) for folder in [*mirrors(config), RAW]]
    reading = Reading.from_config(config["dataset_definitions"][dataset])
    monkeypatch.chdir(tmp_path)
    for source in reading.sources:
        if not any(Path(folder, source.path.name).exists() for folder in folders):
            pytest.skip("no benchmark files in data/raw or a mirror, so WEKA is not compared")
        fetch(replace(source, urls=()), folders, 0, 0, tmp_path)
    data, _ = reading.read()
    printed = printed_datasets()[dataset]
    assert {key: describe(data)[key] for key in printed} == pytest.approx(printed, abs=0.0005)

    methods = {
        row["method"]: Plan(config).methods[row["method"]] for row in REFERENCE[dataset, seed]
    }
    splits = list(dataset_splits(data, 3, seed))
    models = {method.model.name: method.model for method in methods.values()}
    outputs = {name: list(fit_splits(model, splits)) for name, model in models.items()}
    for row in REFERENCE[dataset, seed]:
        method = methods[row["method"]]
        folds = list(method_folds(method, outputs[method.model.name]))
        for loss, distance in zip(
            (losses.hamming, losses.subset), DISTANCES[row["method"]], strict=True
        ):
            ours = sum(loss(f.truth, f.predict(loss)) for f in folds) / 3
            assert ours == pytest.approx(float(row[loss.name]), abs=distance), (
                row["method"],
                loss.name,
            )
