"""Files on which a promise would fail are not certified, and sound ones still are."""

import logging
import warnings

import numpy as np
import pandas as pd
import pytest
from folders import FIXTURES
from made_up_rows import CUES, FILLER, ticket_frame

from mlregret import InputError, Tagger, load_dataset

READING = {"text": "body", "tags": "topics"}
pytestmark = pytest.mark.filterwarnings("ignore::mlregret.core.messages.InputWarning")


@pytest.fixture
def told(caplog):
    """Return a function that makes a call, and gives its result and all that the user is told."""

    def call(function, *arguments, **options):
        caplog.clear()
        with warnings.catch_warnings(record=True) as warned, caplog.at_level(logging.INFO):
            warnings.simplefilter("always")
            result = function(*arguments, **options)
        return result, " ".join([caplog.text, *(str(warning.message) for warning in warned)])

    return call


@pytest.fixture(scope="module")
def tagger():
    return Tagger.fit(ticket_frame(600, 0), **READING)


def test_a_like_file_gets_its_promise_and_its_real_share(tagger, told):
    table, text = told(tagger.predict, ticket_frame(200, 1), auto=0.9)
    assert "90% confidence" in text and "drawn like the training rows" in text
    assert f"{(table.decision == 'auto').sum()} of 200 rows are auto" in text


def test_like_files_are_seldom_flagged_at_any_size(tagger):
    files = [ticket_frame(rows, seed) for seed, rows in enumerate([20, 200] * 20 + [5000], 1)]
    assert sum(bool(tagger.check(file).shifted) for file in files) <= 2


def test_a_new_topic_in_18_percent_of_the_rows_is_named(tagger, told):
    rows = ticket_frame(200, 1)
    rows.loc[:35, "body"] = "please help why is the voucher expired in my order today"
    _, text = told(tagger.predict, rows, auto=0.9)
    assert "have moved: new words (higher)" in text and "90% confidence" not in text


def test_a_backlog_is_not_taken_for_rows_without_tags(told):
    rows = ticket_frame(1009, 0)
    rows.loc[40:, "topics"] = None
    tagger, text = told(Tagger.fit, rows, **READING)
    assert "most rows have no tag" in text and "`blank='unknown'`" in text
    _, text = told(tagger.predict, ticket_frame(100, 1), auto=0.9)
    assert "`blank='unknown'`" in text and "90% confidence" not in text
    assert "most rows" not in told(load_dataset, rows, blank="no", **READING)[1]


def with_rising(rows, column, start):
    steps = start + np.arange(len(rows))
    values = {
        "created": pd.Timestamp("2024-01-01") + pd.to_timedelta(steps, "h"),
        "id": 1000 + steps,
        "ticket": 1000 + 7 * steps + steps % 3,
    }
    return rows.assign(**{column: values[column]})


@pytest.mark.parametrize("column", ["created", "id", "ticket"])
@pytest.mark.parametrize("is_named", [False, True])
def test_a_rising_column_does_not_stand_in_for_the_topic(column, is_named):
    rows = ticket_frame(600, 0).sort_values("topics", key=lambda tags: tags.map("".join))
    timed = {"time": column} if is_named else {}
    tagger = Tagger.fit(with_rising(rows, column, 0), **READING, **timed)
    new = ticket_frame(200, 1)
    table = tagger.predict(with_rising(new, column, 600), auto=0.9)
    is_right = tagger.tag(with_rising(new, column, 600)) == new.topics
    assert is_right.mean() > 0.7
    assert not (table.decision == "auto").any() or is_right[table.decision == "auto"].mean() >= 0.9


@pytest.mark.parametrize("column", ["created", "id"])
@pytest.mark.parametrize("order", ["named", "rising", "newest first", "shuffled"])
def test_a_rising_column_does_not_make_a_model_expire(column, order, told):
    rows = with_rising(ticket_frame(600, 0), column, 0)
    rows = {"newest first": rows[::-1], "shuffled": rows.sample(frac=1, random_state=0)}.get(
        order, rows
    )
    timed = {"time": column} if order == "named" else {}
    tagger, text = told(Tagger.fit, rows, **READING, **timed)
    assert order == "named" or f"leaves out the value of '{column}'" in text
    table, text = told(tagger.predict, with_rising(ticket_frame(200, 1), column, 9000), auto=0.9)
    assert (table.decision == "auto").mean() > 0.5 and "90% confidence" in text


def test_a_date_that_matters_is_kept_and_named_when_rows_pass_it(told):
    random = np.random.default_rng(0)
    born = pd.Timestamp("1950-01-01") + pd.to_timedelta(random.integers(20_000, size=300), "D")
    tagger = Tagger.fit(pd.DataFrame({"born": born, "old": born.year < 1975}), labels="old")
    new = pd.DataFrame({"born": ["1955-03-04", "1999-05-06", "2020-01-01"]})
    table, text = told(tagger.predict, new, auto=0.9)
    assert table.old.tolist() == [1, 0, 0] and table.decision.tolist() == ["auto", "auto", "review"]
    assert "'born[time]' is out of range" in text


@pytest.mark.parametrize("case", ["longer-rows", "other-language-auto"])
def test_long_and_foreign_rows_go_to_review_each_by_itself(case):
    folder = FIXTURES / "unlike" / case
    tagger = Tagger.fit(folder / "rows.csv", text="note", tags="tags")
    notes = pd.read_csv(folder / "new.csv").note
    assert {tagger.predict(note, auto=0.85).decision[0] for note in notes} == {"review"}
    assert "auto" in set(tagger.predict(pd.read_csv(folder / "rows.csv"), auto=0.85).decision)


def test_evidence_that_is_all_zero_goes_to_review(told):
    def rows(count, seed):
        random = np.random.default_rng(seed)
        p = random.beta(0.2, 0.2, (count, 2)).clip(0.001)
        Y = random.random(p.shape) < p
        return pd.DataFrame(
            np.c_[random.random(count), p, Y], columns=["x", "p_a", "p_b", "a", "b"]
        )

    tagger = Tagger.fit(rows(600, 0), labels="a,b", evidence="p_")
    assert "auto" in set(tagger.predict(rows(50, 1), auto=0.8).decision)
    table, text = told(tagger.predict, rows(50, 1).assign(p_a=0.0, p_b=0.0), auto=0.8)
    assert set(table.decision) == {"review"}
    assert "p_a (lower)" in text and "90% confidence" not in text


def drifting(rows, seed):
    """Each month has its own product, which fixes the labels: easy in hindsight, but not ahead."""
    random = np.random.default_rng(seed)
    months = np.arange(rows) // 30
    names = ["".join(name) for name in random.choice(list("abcdefgh"), (months.max() + 1, 7))]
    tags = random.choice(list(CUES), len(names))
    bodies = [" ".join([*random.choice(FILLER, 8), names[month]]) for month in months]
    return pd.DataFrame({"body": bodies, "topics": tags[months], "month": months})


def test_with_times_a_promise_rests_on_later_rows_and_the_model_on_all(told):
    rows = drifting(600, 0).sample(frac=1, random_state=0)
    last_month = rows[rows.month == 19]
    plain = Tagger.fit(rows, ignore="month", **READING)
    assert (plain.predict(last_month, auto=0.9).decision == "auto").mean() > 0.9
    timed = Tagger.fit(rows, time="month", **READING)
    assert timed.about["columns"] == ["body"] and timed.about["scores"]["subset"] > 0.4
    assert set(timed.predict(last_month, auto=0.9).decision) == {"review"}
    assert timed.tag(last_month) == [[tag] for tag in last_month.topics]


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (["soon"] * 60, {}, "'soon' on line 1 is no date and no number"),
        ([5] * 60, {}, "only one value"),
        (range(60), {"group": "customer"}, "has a group that came before"),
    ],
)
def test_times_that_order_nothing_are_refused(times, options, message):
    rows = ticket_frame(60, 0).assign(when=times, customer=np.arange(60) % 5)
    with pytest.raises(InputError, match=message):
        Tagger.fit(rows, time="when", **READING, **options)


def test_rows_left_without_a_tag_are_pointed_to_the_loss_that_avoids_it(told):
    rows = ticket_frame(200, 0).assign(topics=np.random.default_rng(0).choice(list("abcd"), 200))
    tagger = Tagger.fit(rows, **READING)
    assert "`loss='f1'`" in told(tagger.tag, ticket_frame(50, 1))[1]
    tags, text = told(tagger.tag, ticket_frame(50, 1), "f1")
    assert all(tags) and "no tag" not in text
