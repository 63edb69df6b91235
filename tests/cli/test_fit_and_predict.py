"""`mlregret fit`, `predict` and `decode`."""

import json
import shutil
from itertools import product

import numpy as np
import pandas as pd
import pytest

import mlregret
from mlregret.core.locations import PROJECT
from mlregret.experiment.predictions import method_folds
from mlregret.models.config import load_config
from mlregret.workflow.plan import Plan

TICKETS = PROJECT / "examples" / "tickets"
READING = "--text", "body", "--tags", "topics"
LABELS = ["scab", "mildew", "canker"]


@pytest.fixture(scope="module")
def fitted(new_folder):
    folder = new_folder()
    for name in ("tickets.csv", "new.csv"):
        shutil.copy(TICKETS / name, folder.path)
    folder.mlregret("fit", "tickets.csv", *READING, "--out", "m.model")
    return folder


def predicted(folder, *options, out="out.csv", file="new.csv"):
    folder.mlregret("predict", "m.model", file, "--out", out, *options)
    path = folder.path / out
    return pd.read_json(path, lines=True) if out.endswith(".jsonl") else pd.read_csv(path)


def test_predict_repeats_a_fold_of_the_workflow(folder, monkeypatch):
    # Text beside numbers and categories.
    rows = pd.read_csv(folder.path / "orchard.csv")[:150]
    rows["body"] = pd.read_csv(TICKETS / "tickets.csv").body
    rows.to_csv(folder.path / "orchard.csv", index=False)
    folder.dataset["text"] = ["body"]
    folder.config |= {"methods": ["joint", "rakel"], "seed": 7}
    folder.run("results/scores/orchard.csv")
    monkeypatch.chdir(folder.path)
    for name, method in Plan(load_config(folder.config)).scored_methods("orchard").items():
        fold = list(method_folds(method))[1]
        rows.drop(index=fold.rows).to_csv("train.csv", index=False)
        rows.loc[fold.rows].to_csv("test.csv", index=False)
        reading = "--labels", ",".join(LABELS), "--text", "body"
        folder.mlregret(
            "fit", "train.csv", *reading, "--method", name, "--seed", "7", "--out", "m.model"
        )
        found = predicted(folder, "--loss", "macro_f1", file="test.csv")
        assert list(found) == LABELS and (found.to_numpy() == fold.predict("macro_f1")).all()
        if name == "joint":
            found = predicted(folder, "--probabilities", file="test.csv")
            assert found.to_numpy() == pytest.approx(fold.marginals(), abs=1e-9)


def test_the_outputs_agree_with_each_other_and_with_the_library(fitted):
    new = pd.read_csv(fitted.path / "new.csv")
    model = mlregret.load_model(fitted.path / "m.model")
    probabilities = predicted(fitted, "--probabilities", "--keep", "id").set_index("id")
    assert list(probabilities.index) == list(new.id)
    assert probabilities.to_numpy() == pytest.approx(model.predict_proba(new[["body"]]))

    lines = predicted(fitted, "--loss", "subset", "--top", "2", out="out.jsonl")
    assert list(lines.tags) == list(lines.set_1)
    assert (lines.probability_1 >= lines.probability_2).all()
    assert lines.tags[2] == ["billing", "refund"]

    prices = pd.DataFrame({"label": probabilities.columns[::-1], "false_positive": 1})
    prices["false_negative"] = 10 ** np.arange(len(prices))
    prices.to_csv(fitted.path / "costs.csv", index=False)
    thresholds = 1 / (1 + prices.set_index("label").false_negative[probabilities.columns])
    found = predicted(fitted, "--costs", "costs.csv")
    assert (found.to_numpy() == (probabilities > thresholds).to_numpy()).all()


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["predict", "m.model", "new.csv", "--out", "./new.csv", "--force"], "is an input"),
        (["predict", "m.model", "new.csv", "--out", "tickets.csv"], "did not write it"),
        (["predict", "m.model", "orchard.csv", "--out", "x.csv"], "body"),
        (["predict", "new.csv", "new.csv", "--out", "x.csv"], "is not a model"),
        (["predict", "m.model", "new.csv", "--out", "x.csv", "--loss", "f2"], "unknown loss"),
        (["fit", "tickets.csv", *READING, "--out", "new.csv"], "is no model"),
        (["decode", "orchard.csv", "--out", "x.csv"], "is no probability"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(fitted, arguments, message):
    def files():
        return {path: path.read_bytes() for path in fitted.path.glob("*.*")}

    before = files()
    assert message in fitted.mlregret(*arguments, fails=True).splitlines()[-1]
    assert files() == before


def test_a_learner_of_ones_own_needs_trust(folder):
    definitions = {"method_definitions": folder.config["method_definitions"]}
    (folder.path / "own.yaml").write_text(json.dumps(definitions))
    options = "--labels", ",".join(LABELS), "--configfile", "own.yaml", "--method", "mine"
    folder.mlregret("fit", "orchard.csv", *options, "--out", "m.model")
    command = "predict", "m.model", "orchard.csv", "--out", "out.csv"
    assert "--trust" in folder.mlregret(*command, fails=True)
    assert predicted(folder, "--trust", file="orchard.csv").shape == (300, 3)


def test_decode_is_the_best_f1_under_independence(folder):
    marginals = np.random.default_rng(0).random((20, 4)) ** 2
    table = pd.DataFrame(marginals, columns=list("abcd"))
    table.insert(0, "row", [f"{n:03}" for n in range(20)])
    table.to_csv(folder.path / "p.csv", index=False)
    said = folder.mlregret("decode", "p.csv", "--loss", "f1", "--keep", "row", "--out", "out.csv")
    assert "independent" in said

    sets = np.array(list(product([0, 1], repeat=4)))
    sizes = sets.sum(axis=1) + sets.sum(axis=1)[:, None]
    f1 = np.where(sizes, 2 * sets @ sets.T / np.maximum(sizes, 1), 1)
    mass = np.where(sets, marginals[:, None], 1 - marginals[:, None]).prod(axis=2)
    found = pd.read_csv(folder.path / "out.csv", dtype={"row": str})
    assert list(found.pop("row")) == list(table.row)
    assert (found.to_numpy() == sets[(mass @ f1).argmax(axis=1)]).all()
