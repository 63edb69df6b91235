"""`check` and `refreshed`, against counting by hand, scipy's intervals and simulation."""

import json

import numpy as np
import pandas as pd
import pytest
from made_up_rows import CUES, ticket_frame, tickets
from scipy.stats import binomtest
from sklearn.metrics import precision_recall_fscore_support

from mlregret import InputError, Tagger
from mlregret.cli.main import main
from mlregret.tagging.checking.verdict import Share

READING = {"text": "body", "tags": "topics"}
pytestmark = pytest.mark.filterwarnings("ignore::mlregret.core.messages.InputWarning")


def dated(rows, seed):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(1000 * seed + np.arange(rows), "D")
    return ticket_frame(rows, seed).assign(day=days)


def changed(rows):
    """From now on, a password is a matter of billing."""
    renamed = rows.topics.map(lambda tags: sorted({t.replace("login", "billing") for t in tags}))
    return rows.assign(topics=renamed)


@pytest.fixture(scope="module")
def tagger():
    return Tagger.fit(dated(900, 0), time="day", **READING)


@pytest.mark.parametrize("promise", ["auto", "precision", "recall"])
def test_the_level_is_that_of_the_rows_that_predict_marks_auto(tagger, promise):
    truth = tickets(2000, 1).Y == 1
    table = tagger.predict(dated(2000, 1), **{promise: 0.85})
    is_auto = table.decision == "auto"
    given = table[list(CUES)].to_numpy()[is_auto] == 1
    true = truth[is_auto]
    right = {"auto": (given == true).all(axis=1), "precision": true[given], "recall": given[true]}
    check = tagger.check(dated(2000, 1), **{promise: 0.85})
    assert check.level == pytest.approx(right[promise].mean())
    assert check.verdict == "held" and check.shifted == []
    assert check.low < check.level < check.high


def test_a_broken_promise_and_its_worst_tag(tagger):
    rows = changed(dated(400, 1))
    check = tagger.check(rows, auto=0.9)
    assert check.verdict == "broken" and "broken" in repr(check)
    assert check.labels.index[0] == "login" and check.scores["subset"] > check.at_fit["subset"]
    truth = np.array([np.isin(list(CUES), tags) for tags in rows.topics])
    expected = precision_recall_fscore_support(truth, tagger.predict(rows), zero_division=np.nan)
    found = check.labels.loc[list(CUES), ["precision", "recall", "f1", "rows"]]
    np.testing.assert_allclose(found.to_numpy(float).T, expected)


def test_the_level_over_time_shows_when_it_broke(tagger):
    rows = pd.concat([changed(dated(200, 2)), dated(200, 1)])
    periods = tagger.check(rows, auto=0.9).over_time
    assert (periods.level[:4] > 0.85).all() and (periods.level[4:] < 0.8).all()
    assert periods["from"][0] == "2026-09-27"
    assert tagger.check(rows.drop(columns="day"), auto=0.9).over_time.empty


def test_few_rows_leave_it_undecided_and_say_how_many_would_decide(tagger):
    check = tagger.check(dated(30, 1), auto=0.9)
    assert check.verdict == "undecided" and f"{check.more_rows} more rows" in repr(check)
    share = Share.of(np.arange(40) > 1, np.arange(40), np.arange(40))
    exact = binomtest(38, 40).proportion_ci()
    assert (share.low, share.high) == pytest.approx(exact)
    enough = 40 + share.more_rows_needed(0.9, rows=40)
    lows = [binomtest(round(0.95 * n), n).proportion_ci().low for n in (enough - 30, enough + 30)]
    assert lows[0] < 0.9 < lows[1]


@pytest.mark.parametrize(("size", "alike"), [(1, 0), (10, 0), (10, 0.7), (40, 1)])
def test_the_interval_covers_the_true_share(size, alike):
    random = np.random.default_rng(0)
    rows = np.arange(400)
    covered = 0
    for _ in range(300):
        shared = random.random(400)[rows // size]
        luck = np.where(random.random(400) < alike, shared, random.random(400))
        share = Share.of(luck < 0.9, rows, rows // size)
        covered += share.low <= 0.9 <= share.high
    assert binomtest(covered, 300, 0.95, alternative="less").pvalue > 0.05


@pytest.mark.parametrize("blank", [{"topics": None}, {}])
def test_without_labels_there_is_no_verdict(tagger, blank):
    rows = dated(300, 1)
    unlabelled = rows.drop(columns="topics").assign(**blank)
    check = tagger.check(unlabelled, auto=0.9)
    assert check.verdict is None and check.level is None and not check.scores
    assert "cannot show that a promise holds" in repr(check)
    assert check.expected == pytest.approx(tagger.check(rows).scores, abs=0.06)
    doubled = unlabelled.assign(body=rows.body + " " + rows.body)
    assert "text length" in tagger.check(doubled).shifted


def test_trained_rows_and_unknown_tags_are_noticed(tagger):
    new = dated(100, 1)
    new.loc[:6, "topics"] = new.topics[:7].map(lambda tags: [*tags, "voucher"])
    alone = tagger.check(new, auto=0.9)
    mixed = tagger.check(pd.concat([dated(900, 0)[:300], new]), auto=0.9)
    assert (mixed.seen_rows, mixed.labelled_rows, mixed.level) == (300, 100, alone.level)
    assert alone.unknown_tags == {"voucher": 7} and "random sample" in repr(alone)
    assert tagger.check(dated(900, 0), auto=0.9).verdict is None


def test_rows_that_recur_by_nature_are_not_taken_for_trained_ones():
    def rows(seed):
        X = np.random.default_rng(seed).integers(2, size=(200, 3))
        return pd.DataFrame(X, columns=list("abc")).assign(y=X[:, 0])

    assert Tagger.fit(rows(0), labels="y").check(rows(1), auto=0.8).verdict == "held"


def test_a_dataset_a_list_and_a_method_without_promises_can_be_checked(tagger):
    expected = tagger.check(dated(100, 1)).scores
    assert tagger.check(tickets(100, 1)).scores == expected
    assert tagger.check(dated(100, 1).to_dict("records")).scores == expected
    linear = Tagger.fit(ticket_frame(200, 0), "br_linear", **READING)
    assert linear.check(dated(100, 1)).scores["hamming"] < 0.25
    with pytest.raises(InputError, match="refreshing needs held-out rows"):
        linear.refreshed(dated(100, 1))


def test_refreshing_restores_the_promise_and_changes_no_probability(tagger, tmp_path):
    tagger.refreshed(changed(dated(600, 1))).save(tmp_path / "new")
    refreshed = Tagger.load(tmp_path / "new")
    later = changed(dated(600, 2))
    pd.testing.assert_frame_equal(refreshed.probabilities(later), tagger.probabilities(later))
    assert tagger.check(later, recall=0.8).verdict == "broken"
    assert refreshed.check(later, recall=0.8).level >= 0.8
    assert refreshed.check(changed(dated(600, 1))).seen_rows == 600
    with pytest.raises(InputError, match="needs rows with all their labels"):
        tagger.refreshed(later.drop(columns="topics"))


def test_the_command(tagger, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    tagger.save("model")
    dated(400, 1).to_csv("good.csv", index=False)
    bad = changed(dated(400, 1))
    bad.at[0, "topics"] = ["<script>"]
    bad.to_csv("bad.csv", index=False)
    assert main(["check", "model"]) == 0
    assert "fitted on 900 rows" in capfd.readouterr().out and len(list(tmp_path.iterdir())) == 3
    assert main(["check", "model", "good.csv", "--auto", "0.9", "--out", "out"]) == 0
    assert "The promise held" in capfd.readouterr().out
    assert (
        main(["check", "model", "bad.csv", "--auto", "0.9", "--out", "out", "--refresh", "new"])
        == 3
    )
    found = json.loads((tmp_path / "out/check.json").read_text())
    assert found["verdict"] == "broken" and found["low"] < found["level"] < found["high"] < 0.9
    assert found["shifted"] == [] and "refreshed" in Tagger.load("new").about["basis"]
    page = (tmp_path / "out/check.html").read_text()
    assert "&lt;script&gt;" in page and "<script>" not in page
    (tmp_path / "out/check.html").write_text("mine")
    for flags in (["--out", "out"], ["--refresh", "model"], ["--refresh", "bad.csv"]):
        assert main(["check", "model", "good.csv", *flags]) == 1
    assert (tmp_path / "out/check.html").read_text() == "mine"
