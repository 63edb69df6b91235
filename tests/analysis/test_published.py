import numpy as np
import pytest
from sklearn import metrics

from mlregret.analysis.published import PUBLISHED_MEASURES, Standing, standings
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.measures import resolve
from mlregret.experiment.evaluation import GivenFold, score_dataset
from mlregret.presentation.scoreboard import published_table


def test_our_figures_are_oriented_as_the_published_ones():
    Y, H = np.random.default_rng(0).integers(2, size=(2, 400, 3))
    fold = GivenFold(Y, Estimate(predicted=H), np.arange(400))
    losses = [resolve(loss) for loss, _ in PUBLISHED_MEASURES.values()]
    scores = score_dataset("", {"joint": [fold]}, losses)
    rows = {row.measure: row for row in standings({"scene": scores, "goemotions": scores})}
    assert {name: row.ours for name, row in rows.items()} == pytest.approx(
        {
            "hamming_loss": metrics.hamming_loss(Y, H),
            "subset_accuracy": metrics.accuracy_score(Y, H),
            "jaccard": metrics.jaccard_score(Y, H, average="samples", zero_division=1),
            "instance_f1": metrics.f1_score(Y, H, average="samples", zero_division=1),
            "micro_f1": metrics.f1_score(Y, H, average="micro"),
            "macro_f1": metrics.f1_score(Y, H, average="macro"),
        }
    )
    assert all(row.low < row.ours < row.high for row in rows.values())
    p, low, high = rows["subset_accuracy"][3:6]
    assert (high - low) / 2 == pytest.approx(1.96 * (p * (1 - p) / 399) ** 0.5, rel=1e-3)


@pytest.mark.parametrize(
    "measure, ours, saving, verdict",
    [
        ("hamming_loss", 0.1, 0.5, "better"),
        ("hamming_loss", 0.21, -0.05, "tied"),
        ("instance_f1", 0.1, -0.125, "worse"),
        ("instance_f1", 0.21, 0.0125, "tied"),
    ],
)
def test_better_means_lower_for_a_loss_and_higher_for_a_gain(measure, ours, saving, verdict):
    row = Standing("data", measure, 0.2, ours, ours - 0.02, ours + 0.02, "source")
    assert row.saving.estimate == pytest.approx(saving)
    assert published_table([row]).rows[0][4] == verdict
