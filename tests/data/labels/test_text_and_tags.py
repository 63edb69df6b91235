"""Columns of text and of tags are read as such, and the user is told."""

import csv
import json
import logging

import numpy as np
import pytest

from mlregret import InputError, load_dataset
from mlregret.core.messages import InputWarning
from mlregret.data.loading import load_together
from mlregret.data.new_rows import read_new_rows
from mlregret.experiment.datasets import Reading
from mlregret.models.config import load_config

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


def r_vector(tags):
    several = f"c({json.dumps(tags, ensure_ascii=False)[1:-1]})"
    return several if tags[1:] else tags[0] if tags else "character(0)"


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
    path = saved(tmp_path / "d.csv", body=texts * 4, y=[1, 0] * 2 * len(texts))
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
    (tmp_path / "d.tsv").write_text("body\ty\n" + "".join(f"{text}\t0\n" for text in texts))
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
        (lambda tags: repr({np.str_(tag): np.True_ for tag in tags}), "mappings"),
        (lambda tags: json.dumps({ord(tag): tag for tag in tags}), "IDs to names"),
        (lambda tags: "".join(f"<{tag}>" for tag in tags), "angle"),
        ("\n".join, r"'\n'"),
        ("\r\n".join, r"'\n'"),
        ("\t".join, r"'\t'"),
        (" / ".join, "'/'"),
        ("、".join, "'、'"),
        (lambda tags: repr(list(np.array(tags))), "lists"),
        (lambda tags: repr(np.array(tags, dtype=object)), "lists"),
        (lambda tags: repr(set(tags)), "lists"),
        (lambda tags: repr([*tags, np.nan]), "lists"),
        (lambda tags: repr([{"id": 3, "name": tag} for tag in tags]), "lists"),
        (lambda tags: json.dumps([{"label": t, "value": t in tags} for t in "abé"]), "lists"),
        (r_vector, "R's"),
    ],
)
def test_each_form_of_tags(tmp_path, caplog, write, said):
    rows = [["b", "a"], ["é"], [], ["a", "é"], ["b"]]
    data = tagged(tmp_path, [*map(write, rows), ""], blank="no")
    assert (data.label_names, tag_sets(data)) == (["a", "b", "é"], [*map(set, rows), set()])
    assert said in caplog.text and "`tag_format=`" in caplog.text


@pytest.mark.parametrize("write", ["|".join, ";".join, repr, json.dumps, r_vector])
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
        (["a", "b"], {"min_count": 2}, "lower `min_count=`"),
        (["a"], {"tag_format": "dots"}, "choose from pipe"),
        (["[1, 0, 1]", "[0, 0, 1]", "[1, 1]"], {}, "line 4 has 2 truth values"),
        (["[1, 0, 1]", "[0, null, 1]"], {}, "line 3 lacks a value"),
        (["[1, 0, 1]", "[1, -1, 1]"], {}, "line 3 has -1"),
        (["[1, 0, 1]", "[0, 0, 1]", "[0, 2, 1]"], {}, "line 4 holds more than the 0/1"),
        ([str(np.zeros(2000, int))], {}, "was shortened"),
        (['[{"id": 1, "rank": 7}]'], {}, "no 'name' or 'label'"),
        (['[{"label": "a", "score": 0.1}]'], {}, "gives 'a' the value 0.1"),
        (['{"food": "good"}', '{"food": "bad"}'], {}, "gives 'food' the value 'good'"),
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


@pytest.mark.parametrize("Y", [[[1, 0, 1], [0, 0, 0], [0, 1, 1]], [[1, 0], [0, 1], [0, 1]]])
@pytest.mark.parametrize("kind", [int, float, bool])
@pytest.mark.parametrize(
    "write", [str, repr, lambda y: repr(list(y)), lambda y: json.dumps(y.tolist())]
)
def test_multi_hot_lists(tmp_path, Y, kind, write):
    assert tagged(tmp_path, list(map(write, np.array(Y, kind)))).Y.tolist() == Y


@pytest.mark.parametrize(
    "cells, options",
    [
        (["[1, -1, 1]", "[-1, -1, -1]"], {}),
        (["c(TRUE, FALSE, TRUE)", "c(FALSE, FALSE, FALSE)"], {}),
        (["[1, null, 1]", "[]"], {"blank": "no"}),
        (["101", "000"], {"tag_format": "digits"}),
    ],
)
def test_other_multi_hot_cells(tmp_path, cells, options):
    assert tagged(tmp_path, cells, **options).Y.tolist() == [[1, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize(
    "cells, options, expected",
    [
        (["a::b c", "d"], {"tag_format": "::"}, [{"a", "b c"}, {"d"}]),
        (["a AND b", "a"], {"tag_format": "AND"}, [{"a", "b"}, {"a"}]),
        (["a,b\nc"], {"tag_format": r"\n"}, [{"a,b", "c"}]),
        (["a (x, y (z), w), b", "b"], {}, [{"a (x, y (z), w)", "b"}, {"b"}]),
        (["[a (x, y, z), b]"], {}, [{"a (x, y, z)", "b"}]),
        (["c, a, b", "a, c"], {"label_names": ["a", "a, b", "c"]}, [{"a, b", "c"}, {"a", "c"}]),
        (['c("a", NA)', '"b"'], {}, [{"a"}, {"b"}]),
        (["[EU, NA]", "[NA]"], {}, [{"EU", "NA"}, {"NA"}]),
        (["c(1, 3)", "1:3"], {}, [{"1", "3"}, {"1", "2", "3"}]),
        (["[0, 1]", "[1]", "[]"], {}, [{"0", "1"}, {"1"}, set()]),
        (['{"name": "a", "colour": "red"}'], {}, [{"a"}]),
        (
            ['{"yes": 0, "no": 1}', '{"no": 0, "yes": 1}'],
            {"tag_format": "mapping"},
            [{"no"}, {"yes"}],
        ),
        (["<18|kids' TV", ">65|'90s"], {}, [{"<18", "kids' TV"}, {">65", "'90s"}]),
    ],
)
def test_where_one_tag_ends(tmp_path, cells, options, expected):
    assert tag_sets(tagged(tmp_path, cells, **options)) == expected


def test_a_hierarchy_is_not_cut(tmp_path):
    paths = [f"{top}/{leaf}" for top in "abc" for leaf in "xyz"]
    assert tagged(tmp_path, paths).label_names == paths


@pytest.mark.parametrize(
    "cells, example, form",
    [
        ([f"tag{i}" for i in range(50)], "seen only once, such as 'tag0'", "single"),
        (["a (x|b", "b"], "'a (x' has an unbalanced", "pipe"),
        (['"a, b", c', "c"], "'\"a' has an unbalanced", "comma"),
        (["'a, b', c", "c"], '"\'a" has an unbalanced', "comma"),
        (["yes", "no"], "only truth values, such as 'yes'", "single"),
        (["WAHR", "FALSCH"], "only truth values", "single"),
        (["11", "100", "1"], "strings of 0 and 1", "single"),
        (["0", "1"], "only truth values", "single"),
        (["011", "100"], "0 and 1, such as '011'. Give `tag_format='digits'`", "single"),
    ],
)
def test_implausible_tags_are_refused_unless_their_form_is_given(tmp_path, cells, example, form):
    with pytest.raises(InputError) as refusal:
        tagged(tmp_path, cells)
    assert example in str(refusal.value) and str(refusal.value).endswith(f"`tag_format='{form}'`")
    assert tagged(tmp_path, cells, tag_format=form).Y.any(axis=1).all()


@pytest.mark.parametrize("tags", ["main,more", ["more", "main"]])
def test_several_columns_of_tags(tmp_path, tags):
    main = ["late fee", "fee", "", "Food, drink"]
    more = ["fee", "", "", "fee"]
    path = saved(tmp_path / "d.csv", main=main, x=[1, 2, 3, 5], more=more)
    definition = {"path": str(path), "tags": tags}
    config = load_config({"dataset_definitions": {"mine": definition}})
    data, _ = Reading.from_config(config["dataset_definitions"]["mine"]).read()
    assert tag_sets(data) == [{"late fee", "fee"}, {"fee"}, set(), {"Food, drink", "fee"}]
    [(X, _)] = read_new_rows(saved(tmp_path / "new.csv", x=[7]), data.layout)
    assert X.tolist() == [[7]]


def test_a_column_whose_name_has_a_comma_is_one_column(tmp_path):
    data = load_dataset(saved(tmp_path / "d.csv", **{"a,b": "pq", "a": "12"}), tags="a,b")
    assert (data.label_names, data.X.tolist()) == (["p", "q"], [[1], [2]])


def test_label_columns_are_no_tags(tmp_path):
    with pytest.raises(InputError, match="only truth values.*`labels=`"):
        load_dataset(saved(tmp_path / "d.csv", x="57", a="01", b="11"), tags="a,b")


def test_a_row_for_each_item_and_tag(tmp_path):
    tags = ["late fee", "fee", "fee", ""]
    train = saved(
        tmp_path / "d.csv", key=["7", "07", "7", "a"], x=[1, 2, "", 5], g="pqpq", tag=tags
    )
    test = saved(tmp_path / "t.csv", key="77", x=[4, 4], g="pp", tag=["fee", "new"])
    data, start = load_together(train, test, tags="tag", item="key", group="g")
    assert tag_sets(data) == [{"late fee", "fee"}, {"fee"}, set(), {"fee", "new"}]
    assert (data.X.ravel().tolist(), data.groups.tolist(), start) == ([1, 2, 5, 4], [0, 1, 1, 2], 3)
    [(X, kept)] = read_new_rows(test, data.layout, "key")
    assert (X.tolist(), kept) == ([[4], [4]], {"key": ["7", "7"]})


def test_an_item_may_be_its_text(tmp_path):
    path = saved(tmp_path / "d.csv", body=["one", "two", "one"], tag="aab")
    data = load_dataset(path, tags="tag", item="body", text="body")
    assert (data.X["body"].tolist(), tag_sets(data)) == (["one", "two"], [{"a", "b"}, {"a"}])


def test_an_items_rows_must_agree(tmp_path):
    path = saved(tmp_path / "d.csv", key="kk", x="12", z="55", tag="ab")
    with pytest.raises(InputError, match="line 3, column 'x': it differs from line 2"):
        load_dataset(path, tags="tag", item="key")
    assert load_dataset(path, tags="tag", item="key", ignore="x").Y.tolist() == [[1, 1]]


@pytest.mark.parametrize(
    "cells, blank",
    [
        (["WAHR", "FALSCH", "WAHR"], None),
        (["VRAI", "FAUX", "vrai"], None),
        (["VERDADERO", "FALSO", "VERDADERO"], None),
        (["x", " ", "X"], "no"),
        (["✓", "", "✓"], "no"),
        (["1", "", "1.0"], "no"),
    ],
)
def test_marks_in_a_label_column(tmp_path, cells, blank):
    data = load_dataset(saved(tmp_path / "d.csv", x=[4, 2, 7], y=cells), "y", blank=blank)
    assert data.Y.tolist() == [[1], [0], [1]]


@pytest.mark.parametrize(
    "cells, blank, message",
    [
        (["x", ""], None, "give `blank='no'`"),
        (["x", "✓"], "no", "not binary: 'x'"),
        (["1", "N/A"], "no", "not binary: 'N/A'"),
        (["-1", ""], "no", "-1 beside 0"),
    ],
)
def test_marks_that_are_refused(tmp_path, cells, blank, message):
    with pytest.raises(InputError, match=message):
        load_dataset(saved(tmp_path / "d.csv", x=[4, 2], y=cells), "y", blank=blank)
