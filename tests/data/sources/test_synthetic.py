import numpy as np
import pytest
from scipy.special import expit

from mlregret import LabelSetDistribution, losses
from mlregret.data.sources.samples import read_samples, write_samples
from mlregret.data.sources.synthetic import PROBLEMS
from mlregret.experiment.evaluation import bayes_risks


def distribution(name):
    problem = PROBLEMS[name]
    return LabelSetDistribution(problem.label_sets, problem.probabilities(problem.lattice(22)))


@pytest.mark.parametrize(
    "name, cardinality, hamming, subset",
    [
        ("independent", 1.5, 0.41866, 0.80357),
        ("dependent", 1.30753, 0.38960, 0.60270),
        ("xor", 1, 0, 0),
    ],
)
def test_exact_values(name, cardinality, hamming, subset):
    risks = bayes_risks(name, [losses.hamming, losses.subset])
    assert (risks["hamming"][0], risks["subset"][0]) == pytest.approx((hamming, subset), abs=6e-6)
    assert risks["subset"][1] == pytest.approx(subset * (1 - subset), abs=1e-5)
    assert distribution(name).marginals().sum(axis=1).mean() == pytest.approx(cardinality, abs=1e-4)


def test_each_decoder_is_poor_for_the_other_loss_on_dependent_data():
    p = distribution("dependent")
    assert p.risk(p.joint_mode(), "hamming").mean() == pytest.approx(0.41537, abs=2e-5)
    assert p.risk(p.marginal_modes(), "subset").mean() == pytest.approx(0.73311, abs=2e-5)
    assert not p.is_independent().any()
    assert distribution("independent").is_independent().all()


@pytest.mark.parametrize("name", ["independent", "dependent"])
def test_samples_follow_the_papers_formulas(name):
    data = PROBLEMS[name].sample(50_000, 1)
    y1, y2, _ = data.Y.T
    x1 = data.X[:, 0]
    x2 = data.X[:, -1]
    logits = {
        "independent": [x1 + x2, -x1 + x2, x1 - x2],
        "dependent": [x1, -x1 - 2 * y1 + 1, x1 + 12 * y1 - 2 * y2 - 11],
    }[name]
    assert np.quantile(data.X, [0, 0.25, 1]) == pytest.approx([-0.5, -0.25, 0.5], abs=0.01)
    # Given all that came before it, each label's residual has mean zero.
    for label, p in enumerate(expit(logits)):
        for covariate in [1, x1, x2, *data.Y.T[:label]]:
            z = ((data.Y[:, label] - p) * covariate).sum() / np.sqrt(
                (p * (1 - p) * covariate**2).sum()
            )
            assert abs(z) < 4


def test_xor_is_noiseless():
    data = PROBLEMS["xor"].sample(1000, 1)
    x1, x2 = data.X.T
    assert (np.column_stack([x1 < 0, x1 * x2 < 0]) == data.Y).all()


def test_written_samples_are_the_drawn_ones(tmp_path):
    write_samples(tmp_path / "s.csv", "independent", seed=3, pairs=2, instances=20)
    (first, test), (second, _) = read_samples(tmp_path / "s.csv", "independent", 2, 20)
    drawn = PROBLEMS["independent"].sample(20, 3, 2, "train")
    assert (second.X == drawn.X).all() and (second.Y == drawn.Y).all()
    assert len({first.X[0, 0], test.X[0, 0], second.X[0, 0]}) == 3
