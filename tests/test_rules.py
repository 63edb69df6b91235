import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from mlregret import MLRules
from mlregret.learners.rules import growth
from mlregret.learners.rules.growth import grow_rule, sort_columns


def brute_force_rule(X, sample, g, h, newton):
    def score(rows):
        G = g[rows].sum()
        return G * abs(G) / (5 + h[rows].sum()) if newton else G

    covered, current, conditions = np.ones(len(X), dtype=bool), 0, []
    while True:
        best, active = None, covered & sample
        for feature, x in enumerate(X.T):
            seen = np.unique(x[active & ~np.isnan(x)])
            for cut in (seen[1:] + seen[:-1]) / 2:
                for at_least, holds in ((False, x <= cut), (True, x >= cut)):
                    if score(active & holds) > current + 1e-8:
                        current, best = score(active & holds), ((feature, at_least, cut), holds)
        if best is None:
            return conditions, covered
        conditions.append(best[0])
        covered &= best[1]


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("newton", [True, False])
def test_growth_against_brute_force(seed, newton, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(growth, "_ENTRIES_A_CALL", 1)
    random = np.random.default_rng(seed)
    X = random.integers(-4, 5, (80, 5)) * (random.random((80, 5)) < [1, 0.6, 0.2, 1, 0]) + [
        0,
        0,
        0,
        9,
        2.0,
    ]
    X[random.random(X.shape) < 0.1] = np.nan
    problem = random.random(80) < 0.5, random.normal(size=80), random.random(80) / 4, newton
    expected, expected_rows = brute_force_rule(X, *problem)
    for container in (np.array, sparse.csr_array):
        conditions, covered = grow_rule(sort_columns(container(X)), *problem)
        assert conditions == expected and (covered == expected_rows).all()


def test_weights_are_damped_newton_steps_on_all_rows():
    X, y = np.repeat([0.0, 1.0], [10, 30])[:, None], np.repeat([0, 1], [10, 30])
    default = 0.5 * (30 - 20) / (5 + 40 * (0.25 + 1e-5))
    p = 1 / (1 + np.exp(-default))
    rule = 0.5 * 30 * (1 - p) / (5 + 30 * (p * (1 - p) + 1e-5))
    found = MLRules(n_rules=1, random_state=0).fit(X, y).decision_function([[0], [1], [np.nan]])
    assert found == pytest.approx([default, default + rule, default])


def test_rules_solve_xor_and_print_their_features():
    X = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (900, 2)), columns=["east", "north"])
    y = X.east * X.north < 0
    model = MLRules(random_state=0).fit(X[:600], y[:600])
    assert model.score(X[600:], y[600:]) > 0.97
    assert len(model.format_rules().splitlines()) == 51
    assert "north >= " in model.format_rules()
    assert "b >= " in model.format_rules(["a", "b"])
