"""`predict --given`, and `--rules` on `predict` and `decode`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlregret import load_model
from mlregret.cli.main import main
from mlregret.core.distributions.label_rules import LabelRules
from mlregret.models.model_file import read_model, save_model

LABELS = ["a", "b", "c"]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((60, 3)) < 0.3, columns=LABELS).astype(int)
    frame["topics"] = [";".join(frame.columns[row]) for row in frame.to_numpy(bool)]
    frame.assign(x=rng.normal(size=60)).to_csv(folder / "train.csv", index=False)
    for name, flags in {
        "columns": ["--labels", "a,b,c", "--ignore", "topics"],
        "tags": ["--tags", "topics", "--ignore", "a,b,c"],
    }.items():
        out = ["--method", "br_logistic", "--out", str(folder / name)]
        assert main(["fit", str(folder / "train.csv"), *flags, *out]) == 0
    return folder


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules.yaml").write_text("implies: {c: [b], b: [a]}")


def predicted(model, name, content, *flags):
    Path(name).write_text(content)
    assert main(["predict", str(model), name, "--given", "--out", "out.csv", *flags]) == 0
    return pd.read_csv("out.csv")


def lines(*rows):
    return "\n".join(json.dumps({"x": 0} | row) for row in rows)


@pytest.mark.parametrize(
    ("model", "name", "content"),
    [
        ("columns", "new.csv", "C,x,a\nyes,0,\n,0,\n1,0,1\n"),
        ("columns", "new.jsonl", lines({"c": True}, {"a": None}, {"a": 1, "c": 1})),
        ("tags", "new.csv", "x,topics\n0,c\n0,\n0,a;c\n"),
        ("tags", "new.csv", "x,a,c\n0,,1\n0,,\n0,1,1\n"),
        ("tags", "new.jsonl", lines({"topics": ["c"]}, {}, {"topics": ["a", "c", "new"]})),
    ],
)
def test_given_labels_are_kept_and_the_others_are_open(models, model, name, content):
    a, b, c = load_model(models / model).predict_proba(np.zeros((1, 1)))[0]
    output = predicted(models / model, name, content, "--probabilities")
    assert np.allclose(output[LABELS], [[a, b, 1], [a, b, c], [1, b, 1]])


@pytest.mark.parametrize("content", ["x\n0\n", "x,topics\n0,\n"])
def test_a_file_with_no_given_label_gets_a_warning(models, capsys, content):
    predicted(models / "tags", "new.csv", content)
    assert "0 of 3 labels are given" in capsys.readouterr().err


@pytest.mark.parametrize("loss", ["hamming", "f1", "macro_f1"])
def test_given_labels_that_break_a_rule_are_shown(models, capsys, loss):
    content = "x,a,b,c\n0,,,1\n0,0,1,0\n0,0,,1\n"
    flags = ["--rules", "rules.yaml", "--top", "2"]
    output = predicted(models / "columns", "new.csv", content, *flags, "--loss", loss)
    assert output[LABELS].to_numpy().tolist() == [[1, 1, 1], [0, 1, 0], [0, 1, 1]]
    assert output.set_1[0] == '["a", "b", "c"]' and output.set_2.isna().all()
    assert np.allclose(output[["probability_1", "probability_2"]], [1, 0])
    message = " ".join(capsys.readouterr().err.split())
    assert "in 2 of 3 rows" in message and "'b' implies 'a' (row 2)" in message
    assert "together (row 3)" in message


def test_a_saved_model_keeps_its_rules(models):
    pipeline, about = read_model(models / "columns")
    pipeline[-1].obey(LabelRules.from_names({"at_least_one": "all"}, LABELS))
    save_model("ruled", pipeline, about)
    assert predicted("ruled", "new.csv", "x,a,b\n0,0,0\n").c[0] == 1
    # Those of --rules are added: without b there is no c, which leaves a.
    assert predicted("ruled", "new.csv", "x,b\n0,0\n", "--rules", "rules.yaml").a[0] == 1


def test_decode_conditions_on_the_rules():
    Path("p.csv").write_text("a,b,c\n0.4,0.9,0.1\n")
    flags = ["--rules", "rules.yaml", "--loss", "squared_error", "--out", "out.csv"]
    assert main(["decode", "p.csv", *flags]) == 0
    _, a, ab, abc = masses = np.array([0.6 * 0.1 * 0.9, 0.4 * 0.1 * 0.9, 0.4 * 0.81, 0.4 * 0.09])
    assert np.allclose(pd.read_csv("out.csv") * masses.sum(), [[a + ab + abc, ab + abc, abc]])
