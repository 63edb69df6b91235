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
from mlregret.data.splitters.mulan_folds import cross_validation

LABELS = ["scab", "mildew", "canker"]


def plain_hamming_loss(trees, train, test):
    X = pd.get_dummies(trees.drop(columns=LABELS))
    X = MinMaxScaler().fit(X.iloc[train]).transform(X)
    Y = trees[LABELS].to_numpy()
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
    assert "Best for Hamming loss: LP+ pSVM" in printed and "Constant" in printed

    scores = pd.read_csv(folder.path / "o u t/scores/my trees.csv")
    assert list(scores) == ["dataset", "method", "repeat", "fold", "loss", "value"]
    expected = [plain_hamming_loss(trees, *fold) for fold in cross_validation(300, 3, 4)]
    assert list(scores.query("method == 'br_svm' and loss == 'hamming'").value) == pytest.approx(
        expected
    )
    report = (folder.path / "o u t/report.html").read_text(encoding="utf-8")
    assert "my trees" in report and "Claims" not in report


OWN_KINDS = """
from sklearn.base import BaseEstimator, clone

def missed(truth, prediction):
    return float((truth > prediction).sum())

class Contrary(BaseEstimator):
    def __init__(self, estimator):
        self.estimator = estimator
    def fit(self, X, Y):
        self.fitted_ = clone(self.estimator).fit(X, Y)
        return self
    def predict(self, X):
        return 1 - self.fitted_.predict(X)
"""


def test_a_measure_and_a_method_type_from_outside_on_an_oddly_named_file(folder):
    shutil.copy(folder.path / "orchard.csv", folder.path / "a<b>{c}.csv")
    (folder.path / "toys.py").write_text(OWN_KINDS)
    fixed = {"max_depth": 2, "random_state": 0}
    tree = {"learner": "sklearn.tree.DecisionTreeClassifier", "parameters": fixed}
    defined = {"tree": tree | {"type": "estimator"}, "contrary": tree | {"type": "toys.Contrary"}}
    (folder.path / "own.yaml").write_text(yaml.safe_dump({"method_definitions": defined}))
    (folder.path / "costs.csv").write_text(
        "label,false_positive,false_negative\nscab,1,1\nmildew,1,1\ncanker,1,1"
    )
    folder.environment |= {
        "HOME": "/proc/none",
        "XDG_CACHE_HOME": "",
        "TMPDIR": str(folder.path.parent),
    }
    printed = folder.mlregret(
        *("compare", "a<b>{c}.csv", "--labels", ",".join(LABELS), "--configfile", "own.yaml"),
        *("--methods", "tree,contrary", "--losses", "toys.missed", "--costs", "costs.csv"),
        *("--stratify", "--folds", "4", "--out", "out"),
    )
    assert "contrary" in printed and "toys.missed" in printed
    means = pd.read_csv(folder.path / "out/summary.csv").set_index(["method", "loss"])["mean"]
    assert means["tree", "hamming"] + means["contrary", "hamming"] == pytest.approx(1)
    assert means["tree", "cost"] == pytest.approx(3 * means["tree", "hamming"])
    labels = pd.read_csv(folder.path / "out/labels.csv").query("decoded_for == 'hamming'")
    hits = labels.query("method == 'tree'").eval("support * recall").sum() / 300
    assert means["contrary", "toys.missed"] == pytest.approx(hits, abs=0.01)
    # The tree has probabilities, so it misses only labels that it holds impossible.
    assert means["tree", "toys.missed"] < 0.1 * hits


def test_compare_leaves_out_methods_past_their_limits_and_goes_on(folder):
    (folder.path / "small.yaml").write_text("limits: {label_sets: 3}")
    printed = folder.mlregret(
        "compare", "orchard.csv", "--labels", ",".join(LABELS), "--configfile", "small.yaml"
    )
    assert "leaving out lp_plus, lp_psvm, lp_svm" in printed and "Modelling dependence" in printed
    methods = set(pd.read_csv(folder.path / "mlregret-orchard/scores/orchard.csv").method)
    assert methods == {"joint", "joint_independent", "br_svm", "br_mlrules", "constant"}


def test_a_fixed_test_file(folder):
    trees = pd.read_csv(folder.path / "orchard.csv")
    trees.loc[299, "soil"] = "chalk"
    trees[:200].to_csv(folder.path / "a.csv", index=False)
    trees.loc[200:201] = trees.loc[0:1].to_numpy()
    trees[200:].to_csv(folder.path / "b.csv", index=False)
    options = "--test", "b.csv", "--labels", ",".join(LABELS), "--methods", "br_svm"
    printed = folder.mlregret("compare", "a.csv", *options)
    assert "b.csv, after training on a: " in printed and "2 of 100 test rows have a copy" in printed
    scores = pd.read_csv(folder.path / "mlregret-a/scores/a.csv").query("method == 'br_svm'")
    assert len(scores) == 2
    assert scores.value.iloc[0] == pytest.approx(
        plain_hamming_loss(trees, range(200), range(200, 300))
    )


def test_the_first_releases_example_beside_folders_named_like_our_profile(folder):
    folder.config = yaml.safe_load((PROJECT / "tests/fixtures/format1/orchard.yaml").read_text())
    for shadow in ("default", "profiles/default"):
        (folder.path / shadow).mkdir(parents=True)
        (folder.path / shadow / "config.yaml").write_text("no-such-option: 1")
    assert "LP+ forest" in folder.run("all", "orchard")
    assert len(folder.fit_times()) == 3
    table = pd.read_csv(folder.path / "results/tables/table4.csv")
    assert list(table) == ["data set", "BR SVM", "BR logistic", "LP forest", "LP+ forest"]
    assert not folder.files("comparison.csv")


@pytest.mark.parametrize(
    "settings, is_compared",
    [
        ({"methods": ["mine"]}, False),
        ({"splitter": "stratified"}, False),
        ({}, True),
    ],
)
def test_a_benchmark_is_compared_only_if_some_cell_is_the_papers(folder, settings, is_compared):
    folder.config |= {"datasets": ["emotions"], **settings}
    on_paper = {"compare_with_paper.log", "tabulate_paper.log", "plot_agreement.log"}
    assert on_paper & set(folder.pending()) == (on_paper if is_compared else set())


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
        (["compare", "orchard.csv", "--configfile", "no.yaml"], "no.yaml: No such file"),
        (["run", "--configfile", "no.yaml"], "no.yaml: No such file"),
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
