"""What people write in a notebook is read as they meant it, or refused with what to write."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from made_up_rows import CUES, tickets

from mlregret import InputError, JointModel, Tagger, load_dataset, losses, review
from mlregret.cli.main import main
from mlregret.tagging.columns import tags_of

READING = {"text": "body", "tags": "topics", "ignore": "id"}


@pytest.fixture(scope="module")
def frame():
    data = tickets(200, 0)
    ids = [f"T{row}" for row in range(200)]
    return pd.DataFrame({"id": ids, "body": data.X, "topics": tags_of(data.Y, list(CUES))})


@pytest.fixture(scope="module")
def tagger(frame):
    return Tagger.fit(frame, **READING)


def test_a_frame_gives_the_model_of_its_file_and_the_same_bytes_twice(frame, tagger, tmp_path):
    frame.to_csv(tmp_path / "rows.csv", index=False)
    of_file = Tagger.fit(load_dataset(tmp_path / "rows.csv", **READING))
    pd.testing.assert_frame_equal(of_file.probabilities(frame), tagger.probabilities(frame))
    repr(tagger)
    tagger.save(tmp_path / "first")
    Tagger.fit(frame, **READING).save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


@pytest.mark.parametrize("method", ["joint", "br_logistic"])
def test_rows_of_no_weight_teach_nothing(frame, method):
    wrong = frame.assign(topics=[["login"]] * len(frame), body=frame.body + " today")
    weights = np.repeat([0, 1], len(frame))
    weighted = Tagger.fit(pd.concat([wrong, frame]), method, sample_weight=weights, **READING)
    assert weighted.tag("where is my invoice today") == ["billing"]
    with pytest.raises(InputError, match="each of 200 rows"):
        Tagger.fit(frame, method, sample_weight=weights, **READING)


def test_held_out_rows_are_numbered_as_the_caller_numbers_them():
    data = tickets(60, 0)
    held_out = JointModel().fit_held_out(data.X, data.Y, sample_weight=np.arange(60) % 2)
    assert sorted(held_out.rows) == list(range(1, 60, 2))
    [(rows, estimate)] = held_out.blocks()
    np.testing.assert_array_equal(estimate.truth, data.Y[rows])


@pytest.mark.parametrize("arguments", [(np.eye(2), np.eye(2)), (["a text"], [["a"]]), (np.eye(2),)])
def test_features_and_labels_apart_are_told_what_to_write(arguments):
    with pytest.raises(InputError, match=r"Tagger\.fit\(frame, text=") as refusal:
        Tagger.fit(*arguments)
    assert "[[" not in str(refusal.value)


def test_a_model_says_what_it_is(frame, tagger, tmp_path):
    tagger.save(tmp_path / "model")
    about = Tagger.load(tmp_path / "model").about
    assert about == tagger.about == pickle.loads(pickle.dumps(tagger)).about
    assert (about["method"], about["rows"], about["columns"]) == ("joint", 200, ["body"])
    assert about["label_counts"] == frame.topics.explode().value_counts().to_dict()
    test = tickets(2000, 1)
    for name in ("hamming", "subset"):
        reached = getattr(losses, name)(test.Y, tagger.predict(test.X, name))
        assert about["scores"][name] == pytest.approx(reached, rel=0.3)
    assert about["scores"]["micro_f1"] > 0.7
    assert "200 rows" in repr(tagger)
    assert f"login ({about['label_counts']['login']})" in repr(tagger)


def test_a_series_is_a_row_or_a_column(frame, tagger):
    expected = tagger.tag(frame[:5])
    assert tagger.tag(frame.iloc[1]) == tagger.tag(frame.set_index("id").loc["T1"]) == expected[1]
    assert frame[:5].apply(tagger.tag, axis=1).tolist() == expected
    assert tagger.tag(frame.body[:5]) == tagger.tag(frame.set_index("id").body[:5]) == expected
    assert list(tagger.predict(frame.iloc[3]).index) == [3]
    with pytest.raises(InputError, match="no column 'body'"):
        tagger.tag(frame.rename(columns={"body": "text"}).drop(columns="topics").iloc[1])


def test_each_dict_in_a_list_is_read_as_it_is_alone(tagger):
    rows = [{"body": "my invoice"}, {"Body": "my password"}, {" BODY": "it was crushed", "n": 1}]
    assert tagger.tag(rows) == [["billing"], ["login"], ["damaged"]]
    with pytest.raises(InputError, match="row 4 has no column 'body' .did you mean 'bdy'"):
        tagger.tag([*rows, {"bdy": "my invoice"}])


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ({"body": ["my invoice", "my password"]}, {}, "a dict is one row"),
        (None, {}, "rows must be a text"),
        (b"my invoice", {}, "rows must be a text"),
        ("a", {"auto": "0.9"}, "`auto=` must be a number between 0 and 1, not '0.9'"),
        ("a", {"recall": 90}, "`recall=` must be a number"),
        ("a", {"top": "3"}, "`top=` must be a whole number"),
        ("a", {"auto": 0.9, "recall": 0.9}, "only one of"),
        ("a", {"auto": 0.9, "given": True}, "leave out `given=`"),
        ("a", {"auto": 0.9, "probabilities": True}, "`auto=` needs tags"),
        ("a", {"precision": 0.9, "loss": "f1"}, "no other loss"),
    ],
)
def test_mistakes_are_refused_with_keywords_and_no_flags(tagger, rows, options, message):
    with pytest.raises(InputError, match=message) as refusal:
        tagger.predict(rows, **options)
    assert "--" not in str(refusal.value)


def test_review_returns_what_the_command_writes(frame, tmp_path):
    frame.to_csv(tmp_path / "rows.csv", index=False)
    flags = ["--text", "body", "--tags", "topics", "--ignore", "id", "--keep", "id"]
    files = [str(tmp_path / "rows.csv"), "--out", str(tmp_path / "out.csv")]
    assert main(["review", *files, *flags]) == 0
    written = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)
    pd.testing.assert_frame_equal(review(frame, keep="id", **READING), written)
    of_dataset = review(load_dataset(frame, **READING))
    pd.testing.assert_frame_equal(of_dataset, written.drop(columns="id"))


FORKING = """
import os, signal, sys, threading, time
from mlregret import Tagger

tagger = Tagger.load(sys.argv[1])
is_tagging = threading.Event()

def slow_rows():
    is_tagging.set()
    time.sleep(0.3)
    yield "my password"

threading.Thread(target=tagger.tag, args=[slow_rows()]).start()
is_tagging.wait()
if not os.fork():
    signal.alarm(60)
    os._exit(tagger.tag("my invoice") != ["billing"])
sys.exit(os.wait()[1] != 0)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_a_process_forked_while_a_thread_tags_can_tag(tagger, tmp_path):
    tagger.save(tmp_path / "model")
    subprocess.run([sys.executable, "-c", FORKING, tmp_path / "model"], check=True)
