"""A tiny copy of the scoreboard: its files and sums, not how well the model does."""

import os
from pathlib import Path

import pandas as pd
import pytest

from mlregret.storage.atomic import unguarded

MIRROR = os.environ.get("MLREGRET_MIRROR")

pytestmark = pytest.mark.skipif(not MIRROR, reason="needs MLREGRET_MIRROR")


@pytest.fixture(scope="module")
def board(new_folder):
    folder = new_folder()
    folder.environment["MLREGRET_MIRROR"] = str(Path(MIRROR).resolve())
    folder.dataset["optional"] = True
    folder.config |= {
        "methods": ["br_svm"],
        "synthetic": {"pairs": 2, "instances": 100},
        "scoreboard": {
            "splits": ["medical_split"],
            "cross_validated": ["dependent", "emotions", "orchard"],
        },
    }
    folder.shown = folder.run("scoreboard", "--cores", "1")
    return folder


def table(board, name):
    return pd.read_csv(board.path / "results" / f"{name}.csv")


def means(board, name):
    return table(board, f"scoreboard/scores/{name}").groupby(["loss", "method"]).value.mean()


def test_each_published_figure_gets_ours(board):
    rows = table(board, "scoreboard")
    ours = means(board, "splits/medical_split")
    assert list(rows) == ["dataset", "measure", "published", "ours", "low", "high", "source"]
    assert rows.iloc[:, :3].to_numpy().tolist() == [
        ["medical", "hamming_loss", 0.0117],
        ["medical", "instance_f1", 0.8127],
    ]
    assert list(rows.ours) == pytest.approx([ours["hamming", "joint"], 1 - ours["f1", "joint"]])
    assert "not records" in board.shown
    assert board.files("scoreboard/published.png")


def test_a_difference_has_the_direction_of_its_measure(board):
    rows = table(board, "scoreboard/splits")
    differences = [float(unguarded(cell).split()[0]) for cell in rows.iloc[:, -1]]
    assert differences == pytest.approx(list(rows["Joint"] - rows["BR linear"]), abs=2e-4)


def test_only_the_papers_data_sets_meet_printed_cells(board):
    rows = table(board, "scoreboard/benchmarks")
    ours = means(board, "folds/emotions")
    assert list(rows["data set"]) == ["emotions", "emotions", "orchard", "orchard", "all"]
    assert list(rows["best printed"].dropna()) == [0.2049, 0.6846]
    wins = int(ours["hamming", "joint"] < 0.2049) + int(ours["subset", "joint"] < 0.6846)
    assert rows["below it"].iloc[-1] == f"{wins} of 2"
    ranked = table(board, "scoreboard/table4_joint")
    assert list(ranked) == ["data set", "BR SVM", "Joint"]
    assert list(ranked["data set"]) == ["emotions", "Avg. Rank"]
    assert ranked["Joint"][0].startswith(f"{ours['subset', 'joint']:.4f}(")


def test_synthetic_data_meet_their_bayes_risks(board):
    rows = table(board, "scoreboard/bayes")
    assert list(rows["Bayes risk"]) == pytest.approx([0.3897, 0.6029], abs=3e-4)


def test_the_default_run_has_no_part_in_it(board):
    assert not board.files("tables/*") and not board.files("scores/*")
    assert [log for log in board.pending() if "scoreboard" in log or "joint" in log] == []
    assert board.pending("scoreboard") == ["scoreboard.log"]
