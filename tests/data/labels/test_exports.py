"""What annotation tools and issue trackers export gives the labels that were meant."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from mlregret import InputError, load_dataset
from mlregret.core.messages import InputWarning
from mlregret.data.checked_rows import read_checked
from mlregret.data.new_rows import read_rows_and_labels

N = np.nan


def saved(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def tags_in(data):
    return [[n for n, has in zip(data.label_names, row, strict=True) if has == 1] for row in data.Y]


def given(path, data, keep=()):
    [block] = read_rows_and_labels(path, data.layout, keep, data.label_names)
    return block


def from_cells(tmp_path, cells, **options):
    path = saved(tmp_path / "d.jsonl", [{"x": 0.5, "t": cell} for cell in cells])
    return load_dataset(path, tags="t", **options)


def prodigy(text, answer, **fields):
    own = {"_input_hash": len(text), "_task_hash": 7, "_session_id": "s", "config": {"style": "m"}}
    return {"text": text, "meta": {"size": len(text) + 0.5}, "answer": answer, **fields, **own}


CHOICES = [
    prodigy("a", "reject", accept=["spam"], options=[{"id": "bug"}]),
    prodigy("bb", "accept", accept=["bug", "ui"], options=[{"id": "bug"}]),
    prodigy("ccc", "ignore", accept=[], options=[{"id": "bug"}]),
    prodigy("dddd", "accept", accept=[], options=[{"id": "bug"}]),
]
QUESTIONS = [
    prodigy("a", "accept", label="bug", score=0.9),
    prodigy("bb", "reject", label="bug", score=0.2),
    prodigy("a", "reject", label="ui", score=0.4),
    prodigy("bb", "ignore", label="ui", score=0.5),
]


@pytest.mark.parametrize("ignore", [(), "answer,_input_hash"])
@pytest.mark.parametrize("in_memory", [False, True])
def test_prodigys_choices_count_where_they_are_accepted(tmp_path, in_memory, ignore):
    source = pd.DataFrame(CHOICES) if in_memory else saved(tmp_path / "d.jsonl", CHOICES)
    with pytest.warns(InputWarning, match="2 rows have the answer 'ignore', 'reject'"):
        data = load_dataset(source, tags="accept", text="text", ignore=ignore)
    assert data.feature_names == ["text", "meta.size"]
    assert data.label_names == ["bug", "ui"]
    assert data.Y.tolist() == [[1, 1], [0, 0]]
    assert data.source_rows.tolist() == [1, 3]


@pytest.mark.filterwarnings("ignore:.*have the answer")
def test_each_of_prodigys_rows_gets_a_prediction(tmp_path):
    data = load_dataset(saved(tmp_path / "d.jsonl", CHOICES), tags="accept", text="text")
    rows = [prodigy("a", "reject", accept=["ui"]), prodigy("b", "accept", accept=["bug"])]
    block = given(saved(tmp_path / "new.jsonl", rows), data, keep="accept")
    assert_array_equal(block.known, [[N, N], [1, N]])
    assert block.kept == {"accept": [["ui"], ["bug"]]}


@pytest.mark.filterwarnings("ignore:.*have the answer")
def test_prodigys_questions_about_one_label_leave_the_others_unknown(tmp_path):
    path = saved(tmp_path / "d.jsonl", QUESTIONS)
    with pytest.raises(InputError, match="`item='_input_hash'` and `blank='unknown'`"):
        load_dataset(path, tags="label", text="text")
    data = load_dataset(path, tags="label", text="text", item="_input_hash", blank="unknown")
    assert data.feature_names == ["text", "meta.size"]
    assert_array_equal(data.Y, [[1, 0], [0, N]])
    assert_array_equal(read_checked(path, data.layout, data.label_names, {}).Y, data.Y)
    one_label = load_dataset(saved(path, QUESTIONS[:2]), tags="label", text="text")
    assert one_label.Y.tolist() == [[1], [0]]


@pytest.mark.parametrize("tags", ["accept", "label"])
def test_prodigys_two_kinds_do_not_mix(tmp_path, tags):
    with pytest.raises(InputError, match="each kind"):
        load_dataset(saved(tmp_path / "d.jsonl", CHOICES + QUESTIONS), tags=tags, text="text")


@pytest.mark.parametrize("answer, nominal", [("maybe", ()), ("reject", "answer")])
def test_another_files_answer_is_a_feature(answer, nominal):
    frame = pd.DataFrame({"answer": ["accept", answer], "label": ["a", "b"]})
    data = load_dataset(frame, tags="label", nominal=nominal)
    assert data.feature_names == ["answer"]
    assert tags_in(data) == [["a"], ["b"]]


def task(**answers):
    result = [{"from_name": name, "value": {"choices": own}} for name, own in answers.items()]
    return {"data": {"x": 0.5}, "annotations": [{"result": result}] if answers else []}


def studio(path, tasks):
    path.write_text(json.dumps(tasks))
    return path


TASKS = [
    task(topic=["Other", "bug"], mood=["calm"], urgent=["Yes"]),
    task(topic=[["ui", "menu"]], mood=["Other"], urgent=["No"]),
    task(topic=["bug"]),
]


def test_label_studios_questions_stay_apart(tmp_path):
    path = studio(tmp_path / "d.json", TASKS)
    data = load_dataset(path, tags="annotations")
    first = ["bug", "calm", "topic/Other", "urgent"]
    assert tags_in(data) == [first, ["mood/Other", "ui/menu"], ["bug"]]
    partly = load_dataset(path, tags="annotations", blank="unknown")
    assert_array_equal(partly.Y[:, -1], [1, 0, N])


def test_a_later_export_with_fewer_questions_has_the_same_labels(tmp_path):
    data = load_dataset(studio(tmp_path / "d.json", TASKS), tags="annotations")
    path = studio(tmp_path / "new.json", [task(), task(mood=["Other"], urgent=["No"])])
    assert_array_equal(given(path, data).known, [[N] * 6, [N, N, 1, N, N, 0]])
    with pytest.warns(InputWarning, match="1 tasks have no annotation"):
        checked = read_checked(path, data.layout, data.label_names, {})
    assert checked.Y.tolist() == [[0, 0, 1, 0, 0, 0]]


def test_a_third_answer_may_mean_unknown_and_a_frame_keeps_every_task():
    frame = pd.DataFrame([task(ok=["yes"]), task(ok=["Unsure"]), task(), task(ok=["no"])])
    data = load_dataset(frame, tags="annotations", unknown="unsure")
    assert data.label_names == ["ok"]
    assert_array_equal(data.Y[:, 0], [1, N, N, 0])


@pytest.mark.parametrize(
    "cells, tags",
    [
        ([{"choices": [["a", "b"], ["c"]]}, ["a", "b"]], [["a/b", "c"], ["a/b"]]),
        ([[{"taxonomy": [["a", "b"], ["c"]]}], None], [["a/b", "c"], []]),
        ([[{"start": 0, "end": 2, "text": "Al", "labels": ["name"]}]], [["name"]]),
        (["[('a', 'b'), 'c']", "[['a', 'b']]"], [["a/b", "c"], ["a/b"]]),
        ([[{"id": 17, "title": "a"}, {"id": 23, "title": "b"}], []], [["a", "b"], []]),
        ([[{"uri": "u1", "label": "a"}], [{"uri": "u1"}, {"uri": "u2"}]], [["u1"], ["u1", "u2"]]),
        ([[{"value": "a"}], [{"value": "b"}]], [["a"], ["b"]]),
        ([[{"tag": "a", "value": False}, {"tag": "b", "value": True}]], [["b"]]),
        (["甲， 乙", "甲， 丙"], [["乙", "甲"], ["丙", "甲"]]),
        (["甲、乙", "乙，丙", "甲, 丙"], [["乙", "甲"], ["丙", "乙"], ["丙", "甲"]]),
        (["甲（子，丑），乙", "乙"], [["乙", "甲（子，丑）"], ["乙"]]),
        (["甲、乙|丙", "甲、乙", "丁|丙"], [["丙", "甲、乙"], ["甲、乙"], ["丁", "丙"]]),
        (["باب كبير؛ نور", "نور"], [["باب كبير", "نور"], ["نور"]]),
    ],
)
def test_paths_objects_and_other_scripts(tmp_path, cells, tags):
    assert tags_in(from_cells(tmp_path, cells)) == tags


@pytest.mark.parametrize(
    "cell",
    [[{"id": "7", "term": "a"}], [{"term": "a", "present": False}], [{"term": "a", "p": 0.2}]],
)
def test_an_objects_key_is_not_guessed_where_that_could_be_wrong(tmp_path, cell):
    with pytest.raises(InputError, match="'term'.*`tag_format='key=NAME'`"):
        from_cells(tmp_path, [cell])
    assert tags_in(from_cells(tmp_path, [cell], tag_format="key=term")) == [["a"]]


def test_a_later_file_is_read_by_the_key_that_gave_the_labels(tmp_path):
    data = from_cells(tmp_path, [[{"uri": "u1"}], [{"uri": "u2"}]])
    path = saved(tmp_path / "new.jsonl", [{"x": 1, "t": [{"uri": "u2", "label": "b"}]}])
    assert_array_equal(given(path, data).known, [[N, 1]])


def test_spans_are_no_paths(tmp_path):
    with pytest.raises(InputError, match="not a plain list"):
        from_cells(tmp_path, [[[0, 5, "name"]]])


def test_fasttexts_labels_need_plain_spaces_between_them(tmp_path):
    (tmp_path / "d.ft").write_text("__label__a one\n__label__a\u00a0__label__b two", "utf-8")
    with pytest.raises(InputError, match="line 2: labels run together"):
        load_dataset(tmp_path / "d.ft")


JIRA = [
    ["Labels", "Votes", "Comment", "Labels", "Watchers", "Comment", "Watchers"],
    ["front end", 3, "One", "Food, drink", "ann", "Two", "bo"],
    [None, 4, None, "front end", None, "Three", None],
    [None, 5, "Four", None, None, None, None],
]


@pytest.mark.parametrize("kind", ["csv", "xlsx", "frame"])
def test_columns_that_share_a_name(tmp_path, kind):
    source = frame = pd.DataFrame(JIRA[1:], columns=JIRA[0])
    if kind == "csv":
        frame.to_csv(source := tmp_path / "d.csv", index=False)
    elif kind == "xlsx":
        book = openpyxl.Workbook()
        for row in JIRA:
            book.active.append(row)
        book.save(source := tmp_path / "d.xlsx")
    with pytest.raises(InputError, match="duplicate column name 'Comment', 'Watchers'.*`ignore=`"):
        load_dataset(source, tags="labels")
    data = load_dataset(source, tags="labels", text="Comment", ignore="Watchers")
    assert tags_in(data) == [["Food, drink", "front end"], ["front end"], []]
    assert data.X.to_dict("list") == {"Votes": [3, 4, 5], "Comment": ["One\nTwo", "Three", "Four"]}

    (tmp_path / "new.csv").write_text(
        "Comment,Votes,Labels,Labels,Labels,Id,Id\nA,1,,,front end,1,2"
    )
    block = given(tmp_path / "new.csv", data, keep="Id")
    assert_array_equal(block.known, [[N, 1]])
    assert block.kept == {"Id": ["1\n2"]}


def test_the_repeats_that_pandas_has_renamed_get_a_warning():
    frame = pd.DataFrame({"x": [0.5, 1.5], "Labels": ["a", "b"], "Labels.1": ["b", None]})
    with pytest.warns(InputWarning, match="`tags='Labels,Labels.1'`"):
        load_dataset(frame, tags="Labels")
