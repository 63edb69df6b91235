"""`review`: its score against closed forms, and its files on rows with planted errors."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlregret.cli import review
from mlregret.cli.pipes import pipes_as_files
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.distributions.label_rules import LabelRules
from mlregret.core.errors import InputError
from mlregret.storage import receipts
from mlregret.tagging.doubts import doubts_of

NAN = np.nan
TAGS = ["=late", "<b>broken"]
READING = "rows.csv", "--text", "body", "--tags", "tags"


def estimate(truth, rules=None):
    sets = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    table = [[0.5, 0.1, 0.15, 0.25]] * len(truth)
    return Estimate(label_sets=sets, probabilities=np.array(table), truth=truth, rules=rules)


def test_doubt_is_about_the_known_labels():
    scores, changes = doubts_of(estimate([[0, 0], [0, 1], [1, NAN], [NAN, 0], [NAN, NAN]]))
    assert scores == pytest.approx(np.log([1, 0.5 / 0.1, 0.5 / 0.25, 1, 1]))
    assert changes.tolist() == [[0, 0], [0, -1], [-1, 0], [0, 0], [0, 0]]


def test_a_row_that_breaks_a_rule_is_the_most_doubtful():
    rules = LabelRules.from_names({"at_least_one": "all"}, ["a", "b"])
    scores, changes = doubts_of(estimate([[0, 0], [0, 1]], rules))
    assert 700 < scores[0] < np.inf and scores[1] == pytest.approx(np.log(2.5))
    assert changes.tolist() == [[1, 1], [1, 0]]


@pytest.fixture
def rows(tmp_path, monkeypatch):
    """Row 4 has the wrong tag. Row 81 is a copy of row 1 with another tag."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("mlregret.cli.output.cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(receipts, "WITNESSES", [])
    monkeypatch.setattr("mlregret.storage.atomic.WITNESSES", receipts.WITNESSES)
    monkeypatch.setattr(review, "watch", lambda _, work: work())
    fillers = np.random.default_rng(0).integers(30, size=(80, 4))
    bodies = [
        f"<i>{['slow late', 'cracked broken'][row % 2]} " + " ".join(f"w{n}" for n in filler)
        for row, filler in enumerate(fillers)
    ]
    table = pd.DataFrame({"body": [*bodies, bodies[0]], "tags": [*TAGS * 40, TAGS[1]]})
    table.loc[3, "tags"] = TAGS[0]
    table.insert(0, "id", [f"{row:03}" for row in range(1, 82)])
    table.to_csv("rows.csv", index=False)
    return table


def run(*arguments):
    parser = argparse.ArgumentParser()
    review.add_arguments(parser)
    options = parser.parse_args(arguments, argparse.Namespace(command="review"))
    with pipes_as_files(options):
        review.run(options)


def test_planted_errors_come_first_and_text_stays_text(rows):
    for _ in range(2):  # our own files may be overwritten
        run(*READING, "--ignore", "id", "--keep", "id", "--out", "out.csv")
    found = pd.read_csv("out.csv", dtype={"id": str}, keep_default_na=False)
    assert list(found) == ["row", "score", "add", "remove", "id"]
    assert sorted(found.row) == [*range(1, 82)] and found.score.is_monotonic_decreasing
    assert found[:2].drop(columns="score").sort_values("row").to_numpy().tolist() == [
        [4, "<b>broken", "'=late", "004"],
        [81, "'=late", "<b>broken", "081"],
    ]
    page = Path("out.html").read_text()
    assert "<i>" not in page and "<b>broken" not in page and rows.body[3][3:] in page
    [copies] = [entry for entry in page.split("<section")[1:] if "2 copies" in entry]
    assert "Row 81<" in copies and "Row 1<" in copies and "Row 4<" not in copies


def test_an_item_has_its_first_rows_number_and_a_pipe_gets_no_page(rows, capfd):
    rows.loc[rows.index.repeat(2)].to_csv("rows.csv", index=False)
    run(*READING, "--item", "id", "--keep", "id", "--out", "-")
    worst = [line.split(",") for line in capfd.readouterr().out.splitlines()[1:3]]
    assert {(cells[0], cells[-1]) for cells in worst} == {("7", "004"), ("161", "081")}
    assert not list(Path().glob("*.html"))


@pytest.mark.parametrize(
    "flags, message",
    [
        (["--out", "rows.csv", "--force"], "is an input"),
        (["--out", "mine.csv"], "mine.html exists"),
        (["--out", "out.html"], "ends in .csv"),
        (["--out", "out.csv", "--keep", "score"], "two columns"),
        (["--out", "out.csv", "--keep", "nothing"], "nothing"),
        (["--out", "out.csv", "--finetune"], "leave it out"),
    ],
)
def test_refusals_write_nothing(rows, flags, message):
    Path("mine.html").write_text("mine")
    with pytest.raises(InputError, match=message):
        run(*READING, *flags)
    assert {path.name for path in Path().iterdir()} == {"rows.csv", "mine.html"}
