"""The report's section on labels. `pytest -s` prints the false alarms that the docs quote."""

import html
import re
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from scipy import stats

from mlregret.analysis.rule_mining import _log_chance, find_rules
from mlregret.analysis.uses import Uses, automation_curve, gather_uses
from mlregret.core.distributions.estimate import Estimate
from mlregret.experiment.predictions import MethodFold
from mlregret.presentation.advice import overview
from mlregret.presentation.label_section import mistaken_pairs, rare_labels, rules_file, worth
from mlregret.presentation.report import TEMPLATES, render

PLAIN = SimpleNamespace(as_read=lambda e, loss: e, decode=lambda e, loss: loss.decode(e))


def has_rules(Y, groups=None):
    implications, exclusions = find_rules(Y, groups)
    return any(implications.values()) or bool(exclusions)


def test_the_chance_of_a_rule_is_fishers_p_value():
    expected = stats.fisher_exact([[4, 0], [7, 9]], alternative="greater").pvalue
    assert np.exp(_log_chance(4, 7, 9)) == pytest.approx(expected)


@pytest.mark.parametrize("unknown, copies", [(0, 1), (0.5, 1), (0, 5)])
def test_independent_labels_seldom_give_a_rule(unknown, copies):
    random = np.random.default_rng(0)
    alarms = 0
    groups = np.arange(200).repeat(copies)
    for _ in range(200):
        Y = (random.random((200, 20)) < np.geomspace(0.02, 0.8, 20))[groups]
        Y = np.where(random.random(Y.shape) < unknown, np.nan, Y)
        alarms += has_rules(Y, groups if copies > 1 else None)
    print(f"\nUnknown {unknown}, copies {copies}: false alarms in 200 runs", alarms)
    assert alarms <= 10


@pytest.mark.parametrize("unknown", [0, 0.2])
def test_a_hierarchy_is_found_without_what_follows_from_it(unknown):
    random = np.random.default_rng(0)
    kind = random.integers(3, size=900)
    b, c, free = random.random((3, 900)) < 0.5
    top = kind == 0
    Y = np.c_[top, kind == 1, kind == 2, top & b, top & b & c, free]
    Y = np.where(random.random(Y.shape) < unknown, np.nan, Y)
    names = ["yes", "1", "null", "a: [b]", "</pre>é", "free"]
    content = {"dataset": "d", "method": None, "rare": rare_labels(Y, names), "fewest_rows": 10}
    content |= {"counted": "rows", "rules": rules_file(Y, None, names)}
    page = render(content, TEMPLATES / "labels.html")
    assert yaml.safe_load(html.unescape(re.search("<pre>(.*?)</pre>", page, re.S)[1])) == {
        "implies": {"a: [b]": ["yes"], "</pre>é": ["a: [b]"]},
        "at_most_one": [["yes", "1", "null"]],
    }


def test_equal_labels_keep_implying_each_other_and_one_exception_ends_a_rule():
    Y = np.tile([[1, 1, 1], [0, 0, 0]], (30, 1))
    implications, _ = find_rules(Y, None)
    steps = np.array([[b == a or b in implications[a] for b in range(3)] for a in range(3)])
    assert (steps @ steps).all()
    assert find_rules(np.r_[Y[:, :2], [[1, 0]]], None) == ({0: set(), 1: {0}}, [])


def test_rare_labels_count_known_cells():
    Y = np.c_[[1] * 10 + [0] * 10, [1] * 9 + [0] * 11, [1] * 11 + [np.nan] * 9]
    assert rare_labels(Y, "abc").rows == [["b", "9", "11"], ["c", "11", "0"]]


def test_the_curve_does_not_part_rows_of_equal_confidence():
    curve = automation_curve(Uses([0.5, 0.9, 0.5, 0.2], [True, True, False, False]))
    np.testing.assert_allclose(curve, [[0.25, 0.75, 1], [1, 2 / 3, 0.5]])


def test_uses_of_two_labels_that_exclude_each_other():
    truth = np.array([[1, 0]] * 6 + [[0, 1]] * 3 + [[np.nan, 1]])
    sets = np.array([[0, 1], [1, 0]])
    probabilities = np.tile([0.4, 0.6], (10, 1))
    estimate = Estimate(label_sets=sets, probabilities=probabilities)
    fold = MethodFold(1, 1, np.arange(10), truth, estimate, estimator=PLAIN)
    uses = gather_uses([fold], np.array([True, False]))
    assert uses.confidence == pytest.approx([0.6] * 9) and sum(uses.right) == 6
    assert mistaken_pairs(uses, "ab").rows == [["a", "b", "0", "3"]]
    found = worth(uses, SimpleNamespace(synthetic=False, freedom=9), None)
    assert (found["without"], found["knowing"]) == pytest.approx((0.4, 0.1))
    expected = stats.ttest_1samp([0] * 6 + [1] * 3 + [0], 0).confidence_interval()
    assert found["saving"] == pytest.approx((0.3, *expected))


def test_an_average_rank_is_rounded_as_in_the_tables(monkeypatch):
    monkeypatch.setattr("mlregret.presentation.advice.summarise", list)
    ranks = {"a": 1.125, "b": 1.875}
    monkeypatch.setattr("mlregret.presentation.advice.average_ranks", lambda *_: ranks)
    scores = SimpleNamespace(measure=lambda loss: SimpleNamespace(title=loss))
    test = SimpleNamespace(loss="f1", critical_difference=1, p_value=1, datasets=8)
    assert "1.13" in overview([scores], [test], {"a": "a", "b": "b"})[0]
