"""What a cut rests on: whole rows, their groups, the rules, and the loss that was asked for."""

import numpy as np
import pandas as pd
import pytest
from made_up_rows import CUES, tickets

from mlregret import Dataset, Tagger, losses, review
from mlregret.tagging.promises.familiar import Familiar

pytestmark = pytest.mark.filterwarnings("ignore::mlregret.core.messages.InputWarning")
NEW = tickets(300, 1)


@pytest.fixture(scope="module")
def tagger():
    return Tagger.fit(tickets(300, 0))


def clear_tickets(rows):
    """Tickets whose every tag follows from its word."""
    data = tickets(3 * rows, 0)
    kept = [row for row, text in enumerate(data.X) if "maybe" not in text][:rows]
    return Dataset([data.X[row] for row in kept], data.Y[kept], data.label_names, ["body"])


@pytest.mark.parametrize("promise", ["auto", "precision", "recall"])
def test_no_row_is_auto_at_a_level_that_is_not_certified(tagger, promise):
    assert set(tagger.predict(NEW, **{promise: 0.9999}).decision) == {"review"}


def test_a_cut_is_certified_under_the_rules_that_predictions_obey(tagger):
    # The rule is false, so it makes many confident predictions wrong.
    obedient = tagger.with_rules({"at_least_one": "all"})
    table = obedient.predict(NEW, auto=0.9)
    is_right = (table[list(CUES)] == NEW.Y).all(axis=1)[table.decision == "auto"]
    assert len(is_right) > 30 and is_right.mean() >= 0.9


def test_a_row_whose_tags_a_rule_overrode_goes_to_review(tagger):
    exclusive = tagger.with_rules({"at_most_one": [["login", "billing"]]})
    table = exclusive.predict(NEW, recall=0.7)
    marginals = exclusive.probabilities(NEW)
    cut = marginals.to_numpy()[table[list(CUES)] == 1].min()
    both_pass = (marginals[["login", "billing"]] >= cut).all(axis=1)
    assert both_pass.any() and set(table.decision[both_pass]) == {"review"}
    assert "auto" in set(table.decision[~both_pass])


def test_each_loss_gets_a_cut_of_its_own(tagger):
    tagger.predict(NEW, auto=0.5)
    assert tagger.predict(NEW, losses.costs(0, 1), auto=0.5)[list(CUES)].all(axis=None)


def test_two_groups_certify_nothing():
    data = clear_tickets(200)
    assert "auto" in set(Tagger.fit(data).predict(NEW, auto=0.9).decision)
    grouped = Dataset(data.X, data.Y, data.label_names, ["body"], groups=np.arange(200) % 2)
    assert set(Tagger.fit(grouped).predict(NEW, auto=0.9).decision) == {"review"}


def test_the_tags_of_one_row_are_not_so_many_trials():
    # 12 rows have eight tags each, all alike. As 96 trials they would certify 0.9.
    X = np.arange(40.0)[:, None] + 100 * (np.arange(40) < 12)[:, None]
    Y = np.tile(X > 50, 8) * 1
    tagger = Tagger.fit(Dataset(X, Y, list("abcdefgh"), ["x"]))
    assert set(tagger.predict(X, precision=0.9).decision) == {"review"}
    assert "auto" in set(tagger.predict(X, precision=0.7).decision)


def test_an_unknown_label_does_not_count_as_a_mistake():
    data = clear_tickets(300)
    Y = np.where(np.random.default_rng(0).random(data.Y.shape) < 0.25, np.nan, data.Y)
    tagger = Tagger.fit(Dataset(data.X, Y, data.label_names, ["body"]))
    assert tagger.about["scores"]["subset"] < 0.05
    assert (tagger.predict(data.X, auto=0.9).decision == "auto").mean() > 0.8


def test_new_words_are_usual_where_every_training_row_has_some():
    def names(start):
        letters = np.random.default_rng(start).choice(list("abcdefgh"), (100, 3, 9))
        return pd.DataFrame({"body": ["dear " + " ".join(map("".join, row)) for row in letters]})

    familiar = Familiar.of(Dataset(names(0), np.ones((100, 1)), ["a"], ["body"]))
    assert not familiar.oddities(names(1), {}, ["body"])


def test_an_indic_word_is_not_cut_at_its_vowels():
    known = pd.DataFrame({"body": ["मेरा पैसा कहाँ है"] * 50})
    familiar = Familiar.of(Dataset(known, np.ones((50, 1)), ["a"], ["body"]))
    same_consonants = pd.DataFrame({"body": ["मेरा पैसा", "मोरी पूसी कही हो"]})
    assert familiar.oddities(same_consonants, {}, ["body"])["many words are new"].tolist() == [
        False,
        True,
    ]


def test_review_puts_first_a_row_that_breaks_a_rule():
    data = tickets(100, 0)
    rules = {"at_most_one": [["billing", "login"]]}
    table = review(Dataset(data.X, data.Y, data.label_names, ["body"], rules=rules))
    breaking = np.flatnonzero(data.Y[:, 0] & data.Y[:, 2]) + 1
    assert set(table.row[: len(breaking)]) == set(breaking)
