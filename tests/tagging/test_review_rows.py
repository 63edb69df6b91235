"""`review`'s `row` finds the row in the user's file, whatever was left out above it."""

import json

import pandas as pd
import pytest

from mlregret import load_dataset, review

#: The numbers of the rows that are read. Each has its own number in the column `n`.
KEPT = [number for number in range(1, 21) if number % 4]
TAG = {number: "ab"[number % 2] for number in KEPT}


def delimited(path, filler):
    lines = [f"{n},{n},{TAG[n]}" if n in KEPT else filler for n in range(1, 21)]
    path.write_text("\n".join(["A title", "n,x,t", *lines]))
    return {"tags": "t"}


def items(path):
    return delimited(path, filler="1,1,a") | {"item": "n"}


def workbook(path):
    rows = [{"n": n, "x": n, "t": TAG[n]} if n in KEPT else {} for n in range(1, 21)]
    pd.DataFrame(rows).to_excel(path, index=False)
    return {"tags": "t"}


def json_lines(path):
    lines = [json.dumps({"n": n, "t": TAG[n]}) if n in KEPT else "" for n in range(1, 21)]
    path.write_text("\n".join(lines))
    return {"tags": "t"}


def label_studio(path):
    answers = {n: [{"result": [{"value": {"choices": [TAG[n]]}}]}] for n in KEPT}
    tasks = [{"n": n, "data": {"x": n}, "annotations": answers.get(n, [])} for n in range(1, 21)]
    path.write_text(json.dumps(tasks))
    return {"tags": "annotations"}


@pytest.mark.filterwarnings("ignore::mlregret.core.messages.InputWarning")
@pytest.mark.parametrize(
    "name, write",
    [
        ("empty.csv", lambda path: delimited(path, filler=",,")),
        ("joined.csv", lambda path: delimited(path, filler="n,x,t")),
        ("items.csv", items),
        ("book.xlsx", workbook),
        ("lines.jsonl", json_lines),
        ("tasks.json", label_studio),
    ],
)
def test_row_counts_the_rows_that_were_left_out(tmp_path, name, write):
    options = write(tmp_path / name)
    table = review(tmp_path / name, keep="n", **options)
    assert sorted(table.row) == KEPT
    assert table.row.tolist() == table.n.astype(int).tolist()


def test_a_data_set_remembers_its_rows_places(tmp_path):
    data = load_dataset(tmp_path / "d.csv", **items(tmp_path / "d.csv"))
    assert sorted(review(data.take(range(3, 15))).row) == KEPT[3:]
