"""A member gets the weight that it earns, and is kept only if it earns some."""

import numpy as np
import pytest
from scipy.special import expit

from mlregret import JointModel, losses
from mlregret.learners.joint import choosing
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.layers.label_layer import LabelLayer
from mlregret.learners.joint.layers.newton import maximise
from mlregret.learners.joint.members import (
    Boosting,
    Forest,
    KernelRidge,
    SVMs,
    kernel,
    local_kernel,
)
from mlregret.learners.joint.training import shares_of


def test_newton_shortens_a_step_that_overshoots():
    # Plain Newton steps on -sqrt(1 + x²) go from x to -x³, and so away from the top at 0.
    def propose(x):
        return -np.sqrt(1 + x[:, 0] ** 2), -x * (1 + x**2)

    found = maximise(propose, np.array([[2.0], [0.5], [-5.0]]), attempts=30)
    np.testing.assert_allclose(found, 0, atol=1e-6)


ODD_MEMBERS = {
    "sparse and strong": lambda Y, noise: np.where((Y & (noise > 0.5)) | (noise > 3.5), 1.0, -1.0),
    "huge": lambda Y, noise: 1e6 * noise,
    "huge in a few cells": lambda Y, noise: np.where(noise > 3, 1e9, Y + noise),
    "constant": lambda Y, noise: np.full(Y.shape, 0.3),
    "inverted": lambda Y, noise: noise - 3 * Y,
}


@pytest.mark.parametrize("labels", [5, 300])
@pytest.mark.parametrize("kind", ["margins", "shares"])
@pytest.mark.parametrize("odd", ODD_MEMBERS)
def test_no_member_costs_one_percent_of_log_loss(odd, kind, labels):
    random = np.random.default_rng(0)
    odds = random.normal(scale=2, size=(2400, labels)) - 1 - np.log(np.arange(1, labels + 1))
    Y = random.logistic(size=odds.shape) < odds
    good = Evidence({"good": (odds + random.normal(size=Y.shape)) / 4})
    extra = Evidence(**{kind: {"odd": ODD_MEMBERS[odd](Y, random.normal(size=Y.shape))}})
    fitted, new = slice(1200), slice(1200, None)

    def loss(evidence):
        prior = shares_of(Y[fitted].astype(float))
        layer = LabelLayer().fit(evidence.take(fitted), Y[fitted], np.ones(1200), prior)
        return losses.log_loss(Y[new], expit(layer.log_odds(evidence.take(new))))

    assert loss(Evidence.pooled([good, extra])) < 1.01 * loss(good)


class Column:
    """Passes on one column as its margins for every label."""

    def __init__(self, column):
        self.column = column

    def suits(self, data):
        return True

    def fit_held_out(self, data):
        return self.evidence(data.rows)

    def evidence(self, rows):
        return Evidence(margins={f"column {self.column}": np.sin(9 * rows.raw[:, [self.column]])})


def waves(rows, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 2))
    return X, random.logistic(size=(rows, 1)) < 3 * np.sin(9 * X[:, :1])


def test_a_useless_member_and_a_second_copy_are_left_out(monkeypatch, caplog):
    monkeypatch.setattr(choosing, "MEMBERS", [SVMs])
    caplog.set_level("INFO", "mlregret")
    model = JointModel(extra_members=[Column(1), Column(0), Column(0)]).fit(*waves(4000))
    assert [member.column for member in model.members_[1:]] == [0]
    assert "leaves out the member 'column 1'" in caplog.text


def test_what_earns_nothing_on_a_sample_never_sees_all_the_rows(monkeypatch):
    seen = []

    class Useless(Column):
        def __init__(self):
            self.column = 1

        def fit_held_out(self, data):
            seen.append(len(data.Y))
            return super().fit_held_out(data)

    monkeypatch.setattr(choosing, "MEMBERS", [SVMs, Useless, Forest, Boosting])
    monkeypatch.setattr(choosing, "_REHEARSED_PAST", 3000)
    monkeypatch.setattr(choosing, "_LEAST_SAMPLE", 2500)
    model = JointModel().fit(*waves(3001))
    assert seen == [2500]
    X, Y = waves(2000, seed=1)
    best = losses.log_loss(Y, expit(3 * np.sin(9 * X[:, :1])))
    assert losses.log_loss(Y, model.predict_proba(X)) < 1.15 * best


@pytest.mark.parametrize("kind", [KernelRidge, local_kernel.LocalKernel])
def test_a_kernel_that_keeps_a_sample_still_holds_every_group_out(monkeypatch, kind):
    monkeypatch.setattr("mlregret.learners.joint.training.MANY_ROWS", 602)
    monkeypatch.setattr(kernel, "MANY_ROWS", 602)
    monkeypatch.setattr(local_kernel, "_MAX_CENTRES", 602)
    random = np.random.default_rng(0)
    groups = np.arange(250).repeat(4)
    X = random.normal(size=(250, 5))[groups] + 0.05 * random.normal(size=(1000, 5))
    by_group_alone = random.integers(2, size=250)[groups]
    Y = np.column_stack([X[:, 0] > 0, by_group_alone])
    member = kind()
    shares = member.fit_held_out(JointModel()._training(X, Y, None, groups)).shares["kernel"]
    assert member.centres.shape[0] == 602
    is_right = ((shares > 0.5) == Y)[~np.isnan(shares[:, 0])]
    assert len(is_right) > 995
    assert is_right[:, 0].mean() > 0.9
    assert is_right[:, 1].mean() < 0.6
