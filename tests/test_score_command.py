import logging

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from mlregret.cli.main import main
from mlregret.core.estimate import Estimate
from mlregret.core.measures import resolve
from mlregret.experiment.evaluation import GivenFold, score_dataset

RANDOM = np.random.default_rng(0)
CHANCES = pd.DataFrame(RANDOM.random((60, 3)), columns=["a", "b", "c"])
TRUTH = 1 * (RANDOM.random((60, 3)) < CHANCES)
GUESSES = pd.DataFrame(RANDOM.integers(2, size=(60, 3)), columns=["a", "b", "c"])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TRUTH.to_csv("truth.csv", index_label="id")
    CHANCES[["c", "a", "b"]].to_csv("net.csv", index=False)
    GUESSES.to_csv("guess.csv", index_label="id")


def summary(*arguments):
    assert main(["score", *arguments, "--out", "out"]) == 0
    return pd.read_csv("out/summary.csv").set_index(["method", "loss"])


def test_labels_and_probabilities_are_matched_by_name(capsys):
    losses = "hamming,macro_f1,log_loss,average_precision"
    means = summary("truth.csv", "net.csv", "guess.csv", "--losses", losses)["mean"]
    expected = {
        ("net", "hamming"): metrics.hamming_loss(TRUTH, CHANCES > 0.5),
        ("net", "log_loss"): metrics.log_loss(TRUTH.values.ravel(), CHANCES.values.ravel()),
        ("net", "average_precision"): 1
        - metrics.label_ranking_average_precision_score(TRUTH, CHANCES),
        ("guess", "macro_f1"): 1 - metrics.f1_score(TRUTH, GUESSES, average="macro"),
    }
    assert {key: means[key] for key in expected} == pytest.approx(expected)
    errors = [(labels != TRUTH).mean(axis=1) for labels in (CHANCES > 0.5, GUESSES)]
    difference = pd.read_csv("out/differences.csv").iloc[0]
    assert (difference.low, difference.high) == pytest.approx(
        tuple(stats.ttest_rel(*errors).confidence_interval())
    )
    printed, said = capsys.readouterr()
    assert "net.csv holds probabilities" in said
    assert "net − guess" in printed and "Best for Hamming loss: net" in printed
    assert list(pd.read_csv("out/labels.csv").label[:3]) == ["a", "b", "c"]


def test_tags_groups_and_costs():
    tags = ["|".join(TRUTH.columns[row == 1]) for row in TRUTH.values]
    pd.DataFrame({"topics": tags, "author": np.arange(60) // 5}).to_csv("tags.csv", index=False)
    prices = {"label": ["c", "b", "a"], "false_positive": 1, "false_negative": 1}
    pd.DataFrame(prices).to_csv("costs.csv", index=False)
    options = "--tags", "topics", "--group", "author", "--costs", "costs.csv"
    cells = summary("tags.csv", "guess.csv", *options).loc["guess"]
    by_author = (TRUTH != GUESSES).values.reshape(12, -1).mean(axis=1)
    assert tuple(cells.loc["hamming"][1:3]) == pytest.approx(
        (by_author.mean(), stats.sem(by_author))
    )
    assert list(cells.index) == ["hamming", "subset", "cost"]


def test_a_measure_from_the_working_folder(tmp_path):
    (tmp_path / "my_measures.py").write_text("def missed(y, h):\n    return float((y > h).sum())\n")
    means = summary("truth.csv", "guess.csv", "--losses", "my_measures.missed")["mean"]
    assert list(means) == pytest.approx([(TRUTH > GUESSES).sum(axis=1).mean()])


@pytest.mark.parametrize(
    "frame, message",
    [
        (GUESSES[:59], "59 rows"),
        (GUESSES[["a", "b"]], "'c'"),
        (GUESSES[::-1], "another order"),
        (CHANCES * 4 - 2, "outside [0, 1]"),
    ],
)
def test_predictions_that_do_not_fit_are_refused(capsys, frame, message):
    frame.to_csv("bad.csv", index_label="id")
    assert main(["score", "truth.csv", "bad.csv"]) == 1 and message in capsys.readouterr().err


def test_swapped_files_are_refused(capsys):
    assert main(["score", "net.csv", "truth.csv"]) == 1
    assert "The truth comes first" in capsys.readouterr().err


def test_no_file_of_the_users_is_overwritten(tmp_path, capsys):
    assert summary("truth.csv", "net.csv").equals(summary("truth.csv", "net.csv"))
    kept = (tmp_path / "truth.csv").rename("labels.csv").read_bytes()
    assert main(["score", "labels.csv", "net.csv", "--out", "."]) == 1
    assert "overwrite" in capsys.readouterr().err and (tmp_path / "labels.csv").read_bytes() == kept


def test_the_number_of_resamples_is_a_flag():
    arguments = "truth.csv", "net.csv", "--losses", "macro_auc", "--resamples", "20"
    random = np.random.default_rng([1, 1])
    draws = [random.poisson(size=60) for _ in range(20)]
    areas = [metrics.roc_auc_score(TRUTH, CHANCES, sample_weight=weights) for weights in draws]
    assert summary(*arguments).standard_error.item() == pytest.approx(np.std(areas, ddof=1))


def test_progress_is_one_even_task_over_methods_folds_and_measures(caplog):
    estimate = Estimate(GUESSES.values)
    folds = [GivenFold(TRUTH.values, estimate, np.arange(60), fold=n) for n in (1, 2, 3)]
    measures = [resolve(name) for name in ("hamming", "macro_auc", "macro_f1")]
    with caplog.at_level(logging.DEBUG, "mlregret"):
        score_dataset("d", {"a": folds, "b": folds}, measures, resamples=20, fold_count=3)
    assert set(caplog.messages) == {"scoring d"}
    shares = [record.share for record in caplog.records]
    assert shares == sorted(shares)
    assert sorted(set(shares)) == pytest.approx(np.arange(120) / 120)
