import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from sklearn.calibration import calibration_curve
from sklearn.metrics import f1_score

from mlregret.analysis.rank_tests import friedman_test
from mlregret.analysis.summary import summarise
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.measures import costs, resolve
from mlregret.experiment.diagnostics import write_diagnostics
from mlregret.experiment.evaluation import GivenFold, score_dataset
from mlregret.experiment.scores import read_with_diagnostics, write_scores
from mlregret.presentation.advice import advice, dependence_sentence, overview
from mlregret.presentation.rendering import to_csv, to_latex, to_markdown
from mlregret.presentation.result_figures import critical_difference_figure, reliability_figure
from mlregret.presentation.tables import difference_table, measure_table

RANDOM = np.random.default_rng(0)
CHANCES = RANDOM.random((400, 3))
TRUTH = 1 * (RANDOM.random((400, 3)) < CHANCES)
GOOD = 1 * (CHANCES > 0.5)
NOISE = RANDOM.integers(2, size=(400, 3))


def scored(losses, truth=TRUTH, **predictions):
    methods = {
        name: [GivenFold(truth, Estimate(predicted=labels), np.arange(len(truth)))]
        for name, labels in predictions.items()
    }
    return score_dataset("d", methods, list(map(resolve, losses)))


def test_f1_is_shown_as_f1_with_the_best_in_bold():
    scores = scored(["f1"], a=GOOD, b=NOISE)
    titles = {"b": "B", "a": "A"}
    table = measure_table([scores], "f1", titles)
    f1 = f1_score(TRUTH, GOOD, average="samples", zero_division=1)
    assert to_csv(table).startswith("data set (F1 ↑),B,A\n")
    assert to_markdown(table).count("**") == 2 and f"| **{f1:.4f} ± " in to_markdown(table)
    assert rf"\textbf{{{f1:.4f} $\pm$" in to_latex(table)
    assert table.rows[-1] == ["Avg. Rank", "2.00", "1.00"]
    assert difference_table(scores, titles).rows[0][0] == "B − A"
    assert difference_table(scores, titles).rows[0][1].startswith("-")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_a_wide_booktabs_table_fits_its_page(tmp_path):
    titles = {f"m{i}": f"M_{i} & co" for i in range(12)}
    table = measure_table([scored(["f1"], **dict.fromkeys(titles, GOOD))] * 9, "f1", titles)
    (tmp_path / "f1.tex").write_text(to_latex(table))
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "f1"]
    printed = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "f1.pdf (1 page" in printed and "Overfull" not in printed, printed


def test_it_is_said_when_nothing_beats_constant():
    titles = {"constant": "Constant", "a": "A"}
    useless, useful = (scored(["hamming"], constant=0 * TRUTH, a=each) for each in (NOISE, GOOD))
    assert "nothing beats constant" in advice(useless, titles)[0]
    assert advice(useful, titles) == ["Best for Hamming loss: A."]


@pytest.mark.parametrize(
    "other, count, ending",
    [
        (GOOD, 4, "all methods have the same average rank."),
        (NOISE, 4, "the ranks could be chance (Friedman p = 0.125)."),
        (NOISE, 6, "that is clearly ahead of B (Friedman p = 0.0312)."),
    ],
)
def test_the_sentence_over_data_sets(other, count, ending):
    results = [replace(scored(["hamming"], a=GOOD, b=other), dataset=n) for n in "uvwxyz"[:count]]
    tests = [friedman_test(summarise(results), "hamming")]
    assert overview(results, tests, {"a": "A", "b": "B"})[0].endswith(ending)


def test_the_sentence_on_dependence():
    truth = np.ones((400, 2), int)
    half = np.tile([[1, 0], [1, 1]], (200, 1))
    paying = scored(["hamming", "subset", "f1"], truth, joint=truth, joint_independent=half)
    assert dependence_sentence(paying) == (
        "Modelling dependence lowers subset 0/1 loss from 0.500 to 0.000 (saving 0.45 to 0.55) and "
        "raises F1 from 0.833 to 1.000 (gain 0.15 to 0.18). It cannot help Hamming loss."
    )
    costly = scored(["subset"], truth, joint=half, joint_independent=truth)
    assert "raises subset 0/1 loss from 0.000 to 0.500 (worse by" in dependence_sentence(costly)
    equal = scored(["subset"], truth, joint=half, joint_independent=half[::-1])
    assert dependence_sentence(equal).startswith("There is no evidence that modelling dependence")
    same = scored(["subset"], truth, joint=half, joint_independent=half)
    assert dependence_sentence(same).endswith("makes no difference here to subset 0/1 loss.")
    assert dependence_sentence(scored(["subset"], joint=GOOD)) == ""


def test_stored_scores_are_shown_without_the_prices(tmp_path):
    scores = scored([costs([1, 2, 3], [3, 2, 1])], a=GOOD, b=NOISE)
    write_scores(tmp_path / "d.csv", scores)
    write_diagnostics(tmp_path / "more.json", scores.diagnostics)
    (stored,) = read_with_diagnostics([tmp_path / "d.csv"], [tmp_path / "more.json"])
    assert stored == scores and stored.diagnostics == scores.diagnostics
    assert advice(stored, {"a": "A", "b": "B"})[0].endswith(": A.")


def test_the_reliability_plot_is_scikit_learns_curve():
    folds = [GivenFold(TRUTH, Estimate(marginals=CHANCES), np.arange(400))]
    scores = score_dataset("d", {"a": folds, "b": folds}, [resolve("hamming")])
    figure = reliability_figure([scores, replace(scores, dataset="e")], {"b": "B", "a": "A"})
    assert [text.get_text() for text in figure.legends[0].texts] == ["B, A"]
    present, predicted = calibration_curve(TRUTH.ravel(), CHANCES.ravel(), n_bins=10)
    assert figure.axes[0].lines[-1].get_xydata() == pytest.approx(np.c_[predicted, present])


def test_a_rank_diagram_fits_and_claims_no_more_than_friedman():
    titles = {"a": "A method with a rather long name", "b": "B"}
    figure = critical_difference_figure("subset 0/1 loss", 0.125, 0.98, {"a": 1, "b": 2}, titles)
    assert figure.axes[0].lines[-1].get_xydata()[:, 0].tolist() == [1, 2]
    FigureCanvasAgg(figure).draw()
    drawn = figure.get_tightbbox()
    assert (
        drawn.x0 >= 0 and drawn.x1 <= figure.get_figwidth() and drawn.y1 <= figure.get_figheight()
    )
