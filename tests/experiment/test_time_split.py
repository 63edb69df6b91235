"""The split by time. `pytest -s` prints the coverage that docs/explanation/statistics.md quotes."""

import numpy as np
import pytest
from scipy import signal, stats

from mlregret.analysis.differences import paired_difference
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.measures import resolve
from mlregret.experiment.evaluation import GivenFold, score_dataset
from mlregret.experiment.time_split import BLOCKS, split_by_time

TESTED = 1200
LABELS = 4
PREVALENCE = 0.3
LOSSES = [resolve("hamming"), resolve("micro_f1")]


def test_the_latest_rows_are_cut_into_runs_of_neighbours():
    times = np.random.default_rng(0).permutation(360)
    split = split_by_time(times.astype(float), groups=None)
    assert times[split.earlier].tolist() == [*range(240)]
    assert times[split.latest].tolist() == [*range(240, 360)]
    assert split.blocks.tolist() == np.maximum((times - 240) // 10, -1).tolist()


def test_a_group_is_in_one_block_and_on_one_side():
    times = np.arange(900.0)
    groups = ((times + np.random.default_rng(0).integers(40, size=900)) // 5).astype(int)
    split = split_by_time(times, groups)
    tested = groups[split.latest]
    assert not set(tested) & set(groups[split.earlier])
    assert len(set(zip(tested, split.blocks[split.latest], strict=True))) == len(set(tested))
    assert split.sizes()["blocks"] == BLOCKS


def error_rates(random, memory):
    """Rates between 0.05 and 0.25, whose drift forgets itself by 1/e in `memory` rows."""
    if not memory:
        return np.full(TESTED, 0.15)
    kept = np.exp(-1 / memory)
    steps = random.normal(size=TESTED)
    steps[1:] *= np.sqrt(1 - kept**2)
    return 0.05 + 0.2 * stats.norm.cdf(signal.lfilter([1], [1, -kept], steps))


def true_figures(rate, other_rate):
    """Hamming loss, 1 - micro F1 and the paired difference, with labels flipped at these rates."""
    hits = PREVALENCE * (1 - rate)
    return np.array([rate, rate / (2 * hits + rate), rate - other_rate])


def coverage(memory, blocks, runs=300):
    """Per 100 runs, how often each interval covers the period's own figure and the long run's."""
    random = np.random.default_rng(0)
    covered = []
    for _ in range(runs):
        truth = random.random((TESTED, LABELS)) < PREVALENCE
        rates = {method: error_rates(random, memory) for method in "ab"}
        methods = {}
        for method, rate in rates.items():
            predicted = 1 * (truth ^ (random.random(truth.shape) < rate[:, None]))
            methods[method] = [GivenFold(1 * truth, Estimate(predicted), np.arange(TESTED))]
        scores = score_dataset("d", methods, LOSSES, groups=blocks, resamples=100)
        asked = [({"a": 1}, "hamming"), ({"a": 1}, "micro_f1"), ({"a": 1, "b": -1}, "hamming")]
        _, low, high = np.transpose([paired_difference([scores], *each) for each in asked])
        of_period = true_figures(rates["a"].mean(), rates["b"].mean())
        true = np.array([of_period, true_figures(0.15, 0.15)])
        covered.append((low <= true) & (true <= high))
    rates = 100 * np.mean(covered, axis=0)
    print(f"\nmemory {memory}, by {'row' if blocks is None else 'block'}:", *rates.round())
    return rates


def blocks_of_test_rows():
    return split_by_time(np.arange(3.0 * TESTED), groups=None).blocks[-TESTED:]


@pytest.mark.parametrize("memory", [0, 20])
def test_intervals_cover_where_rows_are_alike_only_within_a_block(memory):
    """The bound is 95 less three standard errors of the simulation."""
    assert (coverage(memory, blocks_of_test_rows()) >= 91.2).all()


@pytest.mark.parametrize("memory", [100, 1200])
def test_under_slower_drift_they_cover_the_period_and_not_the_long_run(memory):
    of_period, of_long_run = coverage(memory, blocks_of_test_rows())
    assert (of_period >= 91.2).all() and (of_long_run < 95).all()


def test_errors_by_row_would_not_do():
    _, of_long_run = coverage(memory=20, blocks=None, runs=100)
    assert (of_long_run < 80).all()
