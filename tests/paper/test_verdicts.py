import math
from itertools import permutations

import numpy as np
import pytest
from scipy import stats

from mlregret.analysis.differences import best_methods, paired_difference
from mlregret.analysis.rank_tests import friedman_test
from mlregret.analysis.summary import ranks, summarise
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.measures import resolve
from mlregret.experiment.evaluation import GivenFold, score_dataset
from mlregret.experiment.scores import Score, Scores
from mlregret.paper import printed
from mlregret.paper.claims import judge_claims
from mlregret.paper.comparison import (
    agreement,
    compare_cells,
    compare_ranks,
    judged_only,
    verdict,
    z_score,
)
from mlregret.paper.layouts import loss_table

LOSSES = ("hamming", "subset")


def made_up(change=lambda dataset, method, loss: None, error=1e-5):
    """Scores equal to the printed ones, except where `change` gives another value."""
    rows = {}
    for _, (dataset, method, loss, value, *_) in printed.printed_cells():
        value = change(dataset, method, loss) or value
        rows.setdefault(dataset, []).extend(
            Score(method, 1, fold, loss, value) for fold in (1, 2, 3)
        )
    results = []
    for dataset, scores in rows.items():
        methods = list(dict.fromkeys(s.method for s in scores if s.method != "bayes"))
        covariances = dict.fromkeys(LOSSES, [np.eye(len(methods)) * error**2])
        synthetic = dataset in ("independent", "dependent", "xor")
        results.append(
            Scores(
                dataset, scores, methods, synthetic, covariances, dict.fromkeys(LOSSES, 0.12), {}
            )
        )
    return results


def test_ranks_are_taken_on_four_decimals():
    assert ranks([0.30004, 0.29996, 0.1, 0.3001]) == [2.5, 2.5, 1, 4]


def test_ranks_and_averages_are_those_of_table_4():
    cells = summarise(scores for scores in made_up() if not scores.synthetic)
    table = loss_table("table4", cells, {name: name for name in printed.METHODS})
    assert table.rows[5][1:] == [
        "0.0211(1.5)",
        "0.0332(5)",
        "0.0257(3.5)",
        "0.0257(3.5)",
        "0.0211(1.5)",
    ]
    assert table.rows[-1] == ["Avg. Rank", "3.56", "4.13", "2.63", "3.38", "1.31"]


def test_table_3s_averages_are_flagged():
    rows = compare_ranks(made_up())
    assert all(row.paper == row.ours for row in rows if row.dataset != "average")
    flagged = [(row.table, row.ours) for row in rows if row.note]
    assert flagged == [("table3", average) for average in (2.5, 2.125, 3, 4.5, 2.875)]


def test_verdicts():
    assert z_score(0.5, 0.39995, 0.03, 0.04) == pytest.approx(2)
    assert z_score(0.00004, 0, 0, 0) == 0 and z_score(0, 0.1, 0, 0) == -math.inf
    assert [verdict(z) for z in (-2, 2.01, -3, 3.01)] == ["reproduced", "close", "close", "differs"]


def test_each_kind_of_cell_has_its_own_error():
    shifted = {
        ("yeast", "br_svm", "subset"): (0.8552, math.hypot(0.003, 0.003)),
        ("xor", "lp_svm", "hamming"): (0.0143, math.hypot(0.003, 0.002)),
        ("dependent", "bayes", "subset"): (0.6029, math.sqrt(0.12 / 30000)),
    }
    cells = compare_cells(
        made_up(lambda *key: key in shifted and shifted[key][0] + 0.01005, error=0.003)
    )
    assert len(cells) == 104
    expected = {key: pytest.approx(0.01 / error, abs=1e-3) for key, (_, error) in shifted.items()}
    assert {cell[1:4]: cell.z for cell in cells if cell.z} == expected


def test_the_printed_values_support_every_claim_if_taken_as_exact():
    assert [claim.verdict for claim in judge_claims(made_up())] == ["holds"] * 10


@pytest.mark.parametrize(
    "number, dataset, method, loss, value",
    [
        (1, "independent", "lp_svm", "subset", 0.9),
        (1, "independent", "lp_svm", "hamming", 0.3),
        (2, "dependent", "br_svm", "hamming", 0.5),
        (2, "dependent", "lp_svm", "subset", 0.8),
        (3, "dependent", "lp_plus", "hamming", 0.41),
        (3, "dependent", "lp_plus", "subset", 0.7),
        (4, "xor", "br_svm", "subset", 0.02),
        (4, "xor", "br_mlrules", "subset", 0.3),
        (5, None, "lp_svm", "subset", 0.99),
        (6, None, "br_svm", "hamming", 0.5),
        (7, "scene", "br_mlrules", "hamming", 0.1),
        (8, "medical", "lp_plus", "hamming", 0.02),
        (9, None, "lp_plus", "subset", 0.9),
        (10, None, "lp_psvm", "subset", 0.01),
    ],
)
def test_each_claim_can_be_refuted(number, dataset, method, loss, value):
    results = made_up(lambda d, *key: dataset in (d, None) and key == (method, loss) and value)
    assert judge_claims(results)[number - 1].verdict == "refuted"


def test_noise_and_absence_give_no_verdict():
    assert {claim.verdict for claim in judge_claims(made_up(error=1))} == {"not distinguishable"}
    claims = judge_claims(scores for scores in made_up() if scores.dataset != "yeast")
    assert [(c.number, c.ours) for c in claims if c.verdict == "not run"] == [
        (number, "needs yeast") for number in (5, 6, 8, 9, 10)
    ]


def test_a_claim_can_be_true_of_the_run_and_unsure():
    claim = judge_claims(made_up(error=1))[7]
    assert claim[6:11] == ("not distinguishable", "yes", 8, 8, 0)
    assert claim.sign_test_p == pytest.approx(stats.binomtest(8, 8).pvalue)
    lost = made_up(lambda *key: key == ("medical", "lp_plus", "hamming") and 0.02, error=1)
    claim = judge_claims(lost)[7]
    assert claim[6:11] == ("not distinguishable", "no", 8, 7, 0)
    assert claim.sign_test_p == pytest.approx(stats.binomtest(7, 8).pvalue)


def test_the_strict_rule_and_how_lenient_the_other_is():
    # 2.5 of our errors is within two errors of the difference, and not within two of ours.
    results = made_up(lambda *key: key == ("yeast", "br_svm", "subset") and 0.8577, error=0.001)
    assert [row[:3] for row in agreement(results)] == [
        ("reproduced", 104, 104),
        ("strict", 104, 103),
    ]
    yeast = [scores for scores in made_up(error=0.01) if scores.dataset == "yeast"]
    gaps = [
        abs(yeast[0].mean(a, loss) - yeast[0].mean(b, loss))
        for a, b in permutations(printed.METHODS, 2)
        for loss in LOSSES
    ]
    assert [row[3:] for row in agreement(yeast)] == [
        (40, sum(gap < limit for gap in gaps)) for limit in (0.0283, 0.02)
    ]


def test_only_cells_run_as_in_the_paper_are_judged():
    results = judged_only(made_up(), {"dependent": ["lp_svm", "lp_plus"], "yeast": []})
    assert {cell[1:3] for cell in compare_cells(results)} == {
        ("dependent", method) for method in ("lp_svm", "lp_plus", "bayes")
    }
    assert {claim.verdict for claim in judge_claims(results)} == {"not run"}


def test_friedmans_statistic_is_scipys():
    results = [scores for scores in made_up() if not scores.synthetic]
    expected = stats.friedmanchisquare(
        *([s.mean(m, "subset") for s in results] for m in printed.METHODS)
    )
    test = friedman_test(summarise(results), "subset")
    assert test.statistic == pytest.approx(expected.statistic)
    # Demšar's table has q = 2.728 for five methods.
    assert test.critical_difference == pytest.approx(2.728 * math.sqrt(5 * 6 / 48), abs=1e-3)


@pytest.mark.parametrize("problem", [None, "xor"])
def test_errors_come_from_instances_or_from_synthetic_folds(problem):
    random = np.random.default_rng(0)
    wrong = {
        name: random.random((6, 50, 2)) < rate
        for name, rate in (("a", 0.3), ("b", 0.1), ("c", 0.1))
    }
    methods = {
        name: [
            GivenFold(np.zeros((50, 2)), Estimate(predicted=1 * h), np.arange(50), 1, i + 1)
            for i, h in enumerate(folds)
        ]
        for name, folds in wrong.items()
    }
    scores = score_dataset("d", methods, [resolve("hamming")], problem=problem)
    a, b = (wrong[name].mean(axis=(1, 2) if problem else 2).ravel() for name in "ab")
    assert scores.standard_error({"a": 1}, "hamming") == pytest.approx(stats.sem(a))
    interval = paired_difference([scores], {"a": 1, "b": -1}, "hamming")
    assert interval[1:] == pytest.approx(
        tuple(stats.ttest_rel(a, b).confidence_interval()), abs=2e-4
    )
    assert sorted(best_methods(scores, "hamming")) == ["b", "c"]
