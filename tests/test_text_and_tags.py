"""Columns of text and of tags are read as such, and the user is told."""

import csv
import json
import logging

import pytest

from mlregret import InputError, load_dataset
from mlregret.core.messages import InputWarning
from mlregret.data.loading import load_together

pytestmark = pytest.mark.filterwarnings("error::mlregret.core.messages.InputWarning")
PROSE = [f"The {thing} is {state} today" for thing in ("lamp", "door", "bell") for state in "ABCD"]


@pytest.fixture(autouse=True)
def every_message(caplog):
    caplog.set_level(logging.INFO, "mlregret")


def saved(path, **columns):
    with path.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows([columns, *zip(*columns.values(), strict=True)])
    return path


def tagged(tmp_path, cells, **options):
    path = saved(tmp_path / "d.csv", x=[0.5] * len(cells), tags=cells)
    return load_dataset(path, tags="tags", **options)


def tag_sets(data):
    return [{name for name, has in zip(data.label_names, y, strict=True) if has} for y in data.Y]


@pytest.mark.parametrize(
    "texts", [PROSE, [f"打印机今天又卡纸了{n}" for n in "一二三四五六七八九十百千"]]
)
def test_prose_is_text_without_being_named(tmp_path, caplog, texts):
    kinds = ["red clay", "sand"] * 6
    data = load_dataset(saved(tmp_path / "d.csv", body=texts, soil=kinds, y=[0, 1] * 6), "y")
    assert (data.X["body"].tolist(), data.categories) == (texts, {1: ("red clay", "sand")})
    assert "column 'body' is prose, and is read as text" in caplog.text


@pytest.mark.parametrize("texts", [["007", "7", "1.50", "NA"], ["word, " * 100_000 + "end", ""]])
def test_named_text_is_kept_as_written(tmp_path, texts):
    path = saved(tmp_path / "d.csv", body=texts * 4, y=[1] * 4 * len(texts))
    assert load_dataset(path, "y", text="body").X["body"].tolist() == texts * 4


@pytest.mark.parametrize(
    "name, cells",
    [("ref", [f"T{i}x" for i in range(12)]), ("n", range(5, 17)), ("user_id", range(7, 91, 7))],
)
def test_an_id_gets_a_warning(tmp_path, name, cells):
    path = saved(tmp_path / "d.csv", **{name: cells}, age=range(20, 56, 3), y=[0, 1] * 6)
    with pytest.warns(InputWarning, match=f"'{name}' looks like an ID"):
        load_dataset(path, "y")
    assert load_dataset(path, "y", ignore=name).feature_names == ["age"]


def test_where_every_line_has_the_tabs_every_line_is_a_row(tmp_path):
    texts = ['"Never again', "plain", 'he is 6"', '"Quoted" at first', "last"]
    (tmp_path / "d.tsv").write_text("body\ty\n" + "".join(f"{text}\t1\n" for text in texts))
    assert load_dataset(tmp_path / "d.tsv", "y", text="body").X["body"].tolist() == texts


@pytest.mark.parametrize(
    "write, said",
    [
        ("|".join, "'|'"),
        ("; ".join, "';'"),
        (",".join, "','"),
        (lambda tags: "".join(f"#{tag} " for tag in tags), "'#'"),
        (" ".join, "spaces"),
        (repr, "lists"),
        (json.dumps, "lists"),
        (lambda tags: f"[{', '.join(tags)}]", "lists"),
        (lambda tags: repr(tags).replace(",", ""), "lists"),
        (lambda tags: json.dumps({"choices": tags}), "'choices'"),
        (lambda tags: json.dumps({tag: tag in tags for tag in ("a", "b", "é")}), "mappings"),
        (lambda tags: repr(dict.fromkeys(tags, 1)), "mappings"),
    ],
)
def test_each_form_of_tags(tmp_path, caplog, write, said):
    rows = [["b", "a"], ["é"], [], ["a", "é"], ["b"]]
    data = tagged(tmp_path, [*map(write, rows), ""])
    assert (data.label_names, tag_sets(data)) == (["a", "b", "é"], [*map(set, rows), set()])
    assert said in caplog.text and "--tag-format" in caplog.text


@pytest.mark.parametrize("write", ["|".join, ";".join, repr, json.dumps])
def test_tags_may_hold_spaces_and_commas(tmp_path, write):
    rows = [["Food, drink", "New York"], ["C#"], ["New York"], ["C#", "Food, drink"]]
    assert tag_sets(tagged(tmp_path, list(map(write, rows)))) == list(map(set, rows))


def test_a_flag_overrides_the_form(tmp_path):
    assert tagged(tmp_path, ["a b", "a"]).label_names == ["a", "b"]
    assert tagged(tmp_path, ["a b", "a"], tag_format="single").label_names == ["a", "a b"]


def test_numbered_tags_sort_by_value_and_take_names(tmp_path):
    assert tagged(tmp_path, ["10,2", "1"] * 3).label_names == ["1", "2", "10"]
    named = tagged(tmp_path, ["2", "0"] * 3, label_names=["z", "unused", "a"])
    assert (named.label_names, tag_sets(named)[:2]) == (["z", "unused", "a"], [{"a"}, {"z"}])


@pytest.mark.parametrize("other", ["BUG", "bug."])
def test_tags_that_differ_only_in_case_get_a_warning(tmp_path, other):
    with pytest.warns(InputWarning, match="differ only in case"):
        assert len(tagged(tmp_path, ["bug", other]).label_names) == 2


def test_an_accent_is_one_tag_however_it_is_encoded(tmp_path):
    assert tagged(tmp_path, [json.dumps(["\u00e9"]), json.dumps(["e\u0301"])]).Y.shape == (2, 1)


@pytest.mark.parametrize(
    "cells, options, message",
    [
        (["", ""], {}, "no row has a tag"),
        (["[a]", "[b]", "a|b"], {}, "'a|b' on line 4 is not a list"),
        (['{"a": 1}', '{"a": 0.7}'], {}, "line 3 gives 'a' the value 0.7"),
        (["0", "5"], {"label_names": ["a", "b"]}, "do not cover the tag '5'"),
        (["a", "b"], {"min_count": 2}, "lower --min-count"),
        (["a"], {"tag_format": "dots"}, "choose from pipe"),
    ],
)
def test_tags_that_are_refused(tmp_path, cells, options, message):
    with pytest.raises(InputError) as refusal:
        tagged(tmp_path, cells, **options)
    assert message in str(refusal.value)


def test_a_test_file_shares_the_tags_and_counts_for_no_minimum(tmp_path, caplog):
    train = saved(tmp_path / "train.csv", x=[1, 2, 3], tags=["a b|c", "a b", "d"])
    test = saved(tmp_path / "test.csv", x=[1, 2, 3], tags=["a b", "d", "new"])
    data, start = load_together(train, test, tags="tags")
    assert tag_sets(data)[start:] == [{"a b"}, {"d"}, {"new"}]
    assert "1 of its tags were never seen in training: 'new'" in caplog.text
    assert load_together(train, test, tags="tags", min_count=2)[0].label_names == ["a b"]
