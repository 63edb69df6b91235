"""`review`: its score against closed forms, and its files on rows with planted errors."""

import argparse
from itertools import product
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
from mlregret.tagging.doubts import FOR_RANKING, FOR_SUGGESTING, doubts_of

NAN = np.nan
TAGS = ["=late", "<b>broken"]
READING = "rows.csv", "--text", "body", "--tags", "tags"
SETS = np.array(list(product([0, 1], repeat=4)))


def by_bayes(table, row, mistakes):
    """The chance of each true set, given a rater's row. A row has 1.5 of 4 labels on average."""
    chances = []
    for labels, chance in zip(SETS, table, strict=True):
        for true, given in zip(labels, row, strict=True):
            slips = {(1, 0): mistakes.missed / 1.5, (0, 1): mistakes.extra / 2.5}
            chance *= slips.get((true, given), 1)
        chances.append(chance)
    return np.array(chances) / sum(chances)


@pytest.mark.parametrize("unknown", [0, 0.3])
def test_scores_and_suggestions_are_those_of_bayes_rule(unknown, monkeypatch):
    monkeypatch.setattr("mlregret.tagging.doubts._BLOCK_CELLS", 4000)
    random = np.random.default_rng(0)
    tables = random.dirichlet(np.full(16, 0.2), size=200)
    truth = np.where(random.random((200, 4)) < unknown, NAN, random.integers(2, size=(200, 4)))
    estimate = Estimate(label_sets=SETS, probabilities=tables, truth=truth)
    scores, changes = doubts_of(estimate, labels_per_row=1.5)
    for table, row, score, change in zip(tables, truth, scores, changes, strict=True):
        differs = 1 - row == SETS
        is_right = by_bayes(table, row, FOR_RANKING)[~differs.any(axis=1)].sum()
        assert score == pytest.approx(-np.log(is_right), abs=1e-6)
        is_wrong = by_bayes(table, row, FOR_SUGGESTING) @ differs > 0.5
        assert change.tolist() == np.where(is_wrong, 1 - 2 * row, 0).tolist()
    assert {-1, 1} <= set(changes.flat)


def test_a_row_that_is_merely_not_the_likeliest_gets_no_suggestion():
    marginals = np.array([[0.8, 0.2, 0.01], [0.999, 0.001, 0.01]])
    _, changes = doubts_of(Estimate(marginals=marginals, truth=np.array([[0, 1, 0]] * 2)), 1)
    assert changes.tolist() == [[0, 0, 0], [1, -1, 0]]


def test_a_row_that_breaks_a_rule_is_the_most_doubtful():
    estimate = Estimate(
        marginals=np.array([[0.4, 0.1]] * 3),
        truth=np.array([[0, 0], [0, 1], [0, NAN]]),
        rules=LabelRules.from_names({"at_least_one": "all"}, ["a", "b"]),
    )
    scores, changes = doubts_of(estimate, labels_per_row=1)
    assert 700 < scores[0] < np.inf and (scores[1:] < 3).all()
    assert changes.tolist() == [[1, 0], [0, 0], [0, 0]]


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
