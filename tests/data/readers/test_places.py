"""Each row of a data set knows its place in the file, whatever was skipped or merged before it."""

import json

import openpyxl
import pytest

from mlregret import load_dataset
from mlregret.core.messages import InputWarning
from mlregret.data.readers.delimited import rows as delimited_rows

CHOSEN = [{"result": [{"value": {"choices": ["a"]}}]}]
TASKS = [{"data": {"x": x}, "annotations": CHOSEN if x in (1, 3) else []} for x in range(5)]
LONG = "id,x,t\n7,0,a\n7,0,b\n\n8,3,a\n7,0,c\n9,5,b\n"


@pytest.mark.parametrize(
    "name, text, options, places",
    [
        ("d.csv", "x,t\n0,a\n1,b\n\n\n", {"tags": "t"}, None),
        ("d.csv", 'Title\n\nx,t\n0,"a\nb"\n,\n2,a\nx,t\n4,b\n', {"tags": "t"}, [0, 2, 4]),
        ("d.csv", LONG, {"tags": "t", "item": "id"}, [0, 3, 5]),
        ("d.jsonl", '{"x": 0, "t": "a"}\n\n{"x": 2, "t": "b"}\n', {"tags": "t"}, [0, 2]),
        ("d.json", json.dumps(TASKS), {"tags": "annotations"}, [1, 3]),
        ("d.ft", "__label__a one\n\n__label__b three\n", {}, [0, 2]),
    ],
)
@pytest.mark.parametrize("block_bytes", [4, 2**16])
def test_text_files(tmp_path, monkeypatch, name, text, options, places, block_bytes):
    monkeypatch.setattr(delimited_rows, "BLOCK_BYTES", block_bytes)
    (tmp_path / name).write_text(text)
    found = load_dataset(tmp_path / name, **options).source_rows
    assert (None if found is None else found.tolist()) == places


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Title"], ["x", "y"], [0, 1], [], [2, 0]]:
        book.active.append(row)
    book.save(tmp_path / "d.xlsx")
    assert load_dataset(tmp_path / "d.xlsx", "y").source_rows.tolist() == [0, 2]


def test_a_broken_rule_names_the_row_in_the_file(tmp_path):
    (tmp_path / "d.csv").write_text(LONG)
    with pytest.warns(InputWarning, match="1 of the training rows: 6$"):
        load_dataset(tmp_path / "d.csv", tags="t", item="id", rules={"implies": {"b": ["a"]}})
