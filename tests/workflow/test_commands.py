"""`mlregret compare`, the worked example, and users' mistakes."""

import shutil
import subprocess
import sys

import pandas as pd
import pytest
import yaml
from sklearn.metrics import hamming_loss
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MinMaxScaler
from sklearn.svm import SVC

from mlregret.core.locations import PROJECT
from mlregret.data.folds import cross_validation

LABELS = ["scab", "mildew", "canker"]


def plain_hamming_loss(trees, train, test):
    X = pd.get_dummies(trees.drop(columns=LABELS))
    X, Y = MinMaxScaler().fit(X.iloc[train]).transform(X), trees[LABELS].to_numpy()
    return hamming_loss(
        Y[test], OneVsRestClassifier(SVC(kernel="linear")).fit(X[train], Y[train]).predict(X[test])
    )


def test_compare_on_a_spreadsheets_csv(folder):
    trees = pd.read_csv(folder.path / "orchard.csv").assign(rain_mm=lambda t: t.rain_mm / 7)
    trees.to_csv(folder.path / "my trees.csv", sep=";", decimal=",", encoding="utf-8-sig")
    options = [
        "--labels",
        ",".join(LABELS),
        "--methods",
        "br_svm,lp_plus",
        "--seed",
        "4",
        "--out",
        "o u t",
    ]
    printed = folder.mlregret("compare", "my trees.csv", *options)
    assert "Best for subset 0/1 loss: LP+ pSVM" in printed and "marginal modes differ on" in printed

    scores = pd.read_csv(folder.path / "o u t/scores/my trees.csv")
    assert list(scores) == ["dataset", "method", "repeat", "fold", "loss", "value"]
    expected = [plain_hamming_loss(trees, *fold) for fold in cross_validation(300, 3, 4)]
    assert list(scores.query("method == 'br_svm' and loss == 'hamming'").value) == pytest.approx(
        expected
    )
    report = (folder.path / "o u t/report.html").read_text(encoding="utf-8")
    assert "my trees" in report and "Claims" not in report


def test_a_fixed_test_file(folder):
    trees = pd.read_csv(folder.path / "orchard.csv")
    trees.loc[299, "soil"] = "chalk"
    trees[:200].to_csv(folder.path / "a.csv", index=False)
    trees[200:].to_csv(folder.path / "b.csv", index=False)
    folder.dataset.update(path="a.csv", test={"path": "b.csv"})
    folder.config["methods"] = ["br_svm"]
    folder.run("results/scores/orchard.csv")
    scores = pd.read_csv(folder.path / "results/scores/orchard.csv")
    assert len(scores) == 2
    assert scores.value[0] == pytest.approx(plain_hamming_loss(trees, range(200), range(200, 300)))


def test_the_worked_example(folder):
    folder.config = yaml.safe_load((PROJECT / "examples/orchard/config.yaml").read_text())
    assert "LP+ forest" in folder.run("all", "orchard")
    assert len(folder.fit_times()) == 3
    table = pd.read_csv(folder.path / "results/tables/table4.csv")
    assert list(table) == ["data set", "BR SVM", "BR logistic", "LP forest", "LP+ forest"]
    assert not folder.files("comparison.csv")


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["compare", "absent.csv"], "absent.csv: no such file"),
        (["compare", "orchard.csv"], "--labels"),
        (["compare", "orchard.csv", "--labels", "scab,rust"], "no column 'rust'"),
        (["compare", "orchard.csv", "--methods", "svm"], "unknown method 'svm'"),
        (["compare", "orchard.csv", "--seed", "x"], "--seed"),
        (["compare", "report.csv"], "--name"),
        (["run", "--config", "alpha=1.5"], "alpha"),
        (["run", "--config", "method_definitions={mine: {learner: no.Such}}"], "cannot import"),
        (["run", "tabel3"], "unknown target 'tabel3'"),
        (["run", "--corse", "2"], "--corse"),
        (["run", "table1"], "table1 needs data sets"),
    ],
)
def test_a_mistake_gets_one_line_and_fits_nothing(folder, arguments, message):
    shutil.copy(folder.path / "orchard.csv", folder.path / "report.csv")
    (line,) = folder.mlregret(*arguments, fails=True).splitlines()
    assert line.startswith("mlregret: ") and message in line
    assert not list(folder.path.glob("*/logs/fit"))


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "mlregret.cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (
        "compare" in done.stdout and "numpy" not in done.stderr and "snakemake" not in done.stderr
    )
