"""The labels that new rows have are read with the training file's options, row by row."""

import json

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal

from mlregret import load_dataset
from mlregret.core.messages import InputWarning
from mlregret.data.new_rows import read_rows_and_labels
from mlregret.tagging.memory_rows import read_rows

N = np.nan
COLUMNS = "x,a,b\n1,1,-1\n2,0,1\n3,1,0\n"
TICKS = "x,a,b\n1,x,\n2,,x\n"


def trained(tmp_path, text, **options):
    """Return the layout, as a saved model holds it, and the labels."""
    (tmp_path / "d.csv").write_text(text)
    data = load_dataset(tmp_path / "d.csv", **options)
    return json.loads(json.dumps(data.layout)), data.label_names


def given(tmp_path, model, text, **options):
    layout, names = model
    (tmp_path / "new.csv").write_text(text)
    [block] = read_rows_and_labels(tmp_path / "new.csv", layout, (), names, **options)
    return block.known


@pytest.mark.parametrize(
    "training, options, cell, known",
    [
        ("a|b\n2,?!", {"unknown": "?!"}, "?!", [N, N]),
        ("a and b", {"tag_format": " and "}, "b and a", [1, 1]),
        ("101\n2,010", {"tag_format": "digits"}, "011", [0, 1, 1]),
        ("10\n2,01", {"tag_format": "digits"}, "10", [1, 0]),
        ("[1 0]\n2,[0 1]", {}, "[1 0]", [1, 0]),
        ("a/b\n2,b/a\n3,a", {}, "a/b", [1, 1]),
        ("a|b\n2,b", {}, "a/b\n2,b/a", [1, 1]),
        ("0|1\n2,2", {"label_names": ["p", "q", "r"]}, "2", [N, N, 1]),
    ],
)
def test_tags(tmp_path, training, options, cell, known):
    model = trained(tmp_path, f"x,t\n1,{training}\n", tags="t", **options)
    assert_array_equal(given(tmp_path, model, f"x,t\n1,{cell}\n")[0], known)


def test_marks_for_unknown_carry_over_unless_others_are_given(tmp_path):
    model = trained(tmp_path, COLUMNS, labels="a,b", unknown=-1)
    assert_array_equal(given(tmp_path, model, "x,a,b\n1,-1,1\n"), [[N, 1]])
    assert_array_equal(given(tmp_path, model, "x,a,b\n1,-1,9\n", unknown=9), [[0, N]])
    [block] = read_rows({"x": 1, "a": -1, "b": 1}, *model)
    assert_array_equal(block.known, [[N, 1]])


def test_a_blank_that_meant_no_still_does_and_the_user_is_told(tmp_path):
    model = trained(tmp_path, TICKS, labels="a,b", blank="no")
    with pytest.warns(InputWarning, match="kept as no, as in training.*`blank='unknown'`"):
        assert_array_equal(given(tmp_path, model, TICKS), [[1, 0], [0, 1]])
    assert_array_equal(given(tmp_path, model, TICKS, blank="unknown"), [[1, N], [N, 1]])


def test_a_key_that_a_dict_lacks_is_open_whatever_the_other_dicts_have(tmp_path):
    model = trained(tmp_path, TICKS, labels="a,b", blank="no")
    [block] = read_rows([{"x": 1, "a": "x"}, {"x": 2, "b": "x"}], *model)
    assert_array_equal(block.known, [[1, N], [N, 1]])


def test_renamed_columns_are_found_after_a_rare_one_was_left_out(tmp_path):
    options = {"labels": "a,b", "unknown": -1, "label_names": ["p", "q"], "min_count": 2}
    model = trained(tmp_path, COLUMNS, **options)
    assert_array_equal(given(tmp_path, model, "x,a,b\n1,0,1\n"), [[0]])


@pytest.mark.parametrize("title, expected", [("mine", 1), ("other", 2)])
def test_the_named_sheet_is_read_again_if_it_is_there(tmp_path, title, expected):
    def workbook(name, title):
        book = openpyxl.Workbook()
        for x, own in enumerate([title, "last"], 1):
            book.active = sheet = book.create_sheet(own)
            sheet.append(["x", "y"])
            sheet.append([x, 1])
        book.save(tmp_path / name)
        return tmp_path / name

    layout = load_dataset(workbook("d.xlsx", "mine"), "y", sheet="mine").layout
    [block] = read_rows_and_labels(workbook("new.xlsx", title), layout, (), [])
    assert block.X.tolist() == [[expected]]
