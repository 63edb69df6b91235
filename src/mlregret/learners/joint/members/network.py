"""Networks with one hidden layer, which all labels share, fitted by stochastic gradient descent.

This replaces scikit-learn's network for speed: `python -m benchmarks.libraries` times
`mlregret fit` with each.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse
from scipy.special import logit

from mlregret.core.arrays import FloatMatrix, FloatVector, IntVector, LabelMatrix, Matrix
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.products import (
    WORK_PER_CALL,
    add_row,
    dense_product,
    quantised,
    quantised_product,
)
from mlregret.learners.joint.solver import LANES
from mlregret.learners.joint.training import Training, columns_of, commonest_columns, shares_of
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored
from mlregret.learners.threads import in_threads

_COLUMNS = 2**13, 2**15  # twice the rows, within these bounds
_UNITS = 128
_CEILING = 16  # on a unit's output, so that no weight can grow exponentially
_RATE = 0.4
_OUTPUT_RATE = 0.03  # of the output weights, relative to that
_KEPT_INPUTS = 0.7
_KEPT_UNITS = 0.6
_PASSES = 3, 8  # the fewest and the most
_MAX_WORK = 8 * 10**9  # multiplications in the forward passes of one fit, past the fewest passes
_NOISE = 2**16  # random numbers for dropout, which each visit reads from a random start
_SURE = 4  # the log odds that count as a margin of 1


@stored("joint_network", "hidden", "hidden_biases", "output", "output_biases", "steps")
class Network(NamedTuple):
    hidden: Matrix  #: features by units
    hidden_biases: FloatVector
    output: FloatMatrix  #: units by labels
    output_biases: FloatVector
    steps: FloatVector | None = None  #: once `hidden` is quantised

    def log_odds(self, X: sparse.csr_array, ceiling: float) -> FloatMatrix:
        units = quantised_product(X, self.hidden, self.steps) + self.hidden_biases
        return dense_product(units.clip(0, ceiling), self.output) + self.output_biases


@stored("joint_networks", "columns", "networks", "ceiling", "sure")
class Networks:
    """The mean of one fit per fold."""

    def suits(self, data: Training) -> bool:
        return True

    def fit_held_out(self, data: Training) -> Evidence:
        self.columns = commonest_columns(data.rows.scaled, np.clip(2 * len(data.Y), *_COLUMNS))
        self.ceiling = _CEILING
        self.sure = _SURE
        X = columns_of(data.rows.scaled, self.columns)
        work = (X.nnz + len(data.Y) * (20 + data.Y.shape[1] / 4)) * _UNITS
        fit_fold = partial(_fit_fold, X, data, int(np.clip(_MAX_WORK / work, *_PASSES)))
        self.networks = list(in_threads("fitting networks", fit_fold, range(len(data.folds))))
        margins = np.empty(data.Y.shape, np.float32)
        for held, network in zip(data.folds, self.networks, strict=True):
            margins[held] = network.log_odds(X[held], self.ceiling) / self.sure
        return Evidence(margins={"networks": margins})

    def evidence(self, rows: Views) -> Evidence:
        X = columns_of(rows.scaled, self.columns)
        odds = np.mean([network.log_odds(X, self.ceiling) for network in self.networks], axis=0)
        return Evidence(margins={"networks": odds / self.sure})


def _fit_fold(X: sparse.csr_array, data: Training, passes: int, fold: int) -> Network:
    """Train a network on the rows that the fold does not hold out."""
    held = data.folds[fold]
    labels = data.Y.shape[1]
    random = np.random.default_rng([data.seed, fold])
    rows = np.flatnonzero(~held)
    padded = np.pad(data.Y, [(0, 0), (0, -labels % LANES)])
    Y = np.nan_to_num(padded, nan=-1).astype(np.int8, order="C")
    share = shares_of(padded[rows])
    spread = max(0.05, X.shape[1] ** -0.5)
    network = Network(
        (random.random((X.shape[1], _UNITS), np.float32) - 0.5) * (spread * 12**0.5),
        np.full(_UNITS, 0.1, np.float32),
        random.standard_normal((_UNITS, len(share)), np.float32) / _UNITS**0.5,
        logit(share).astype(np.float32),
    )
    network.output[:, labels:] = 0
    noise = random.random(_NOISE, np.float32)
    rate = _RATE / max((share * (1 - share)) @ (Y >= 0).mean(axis=0), 0.5) ** 0.5
    calls = 1 + (X.nnz + Y.size) * _UNITS // WORK_PER_CALL
    for done in range(passes):
        # A row's weight is how often it is visited, on average.
        visits = (data.weights[rows] + random.random(len(rows))).astype(int)
        order = random.permutation(rows.repeat(visits))
        rates = rate / passes * np.linspace(passes - done, passes - done - 1, len(order))
        starts = random.integers(_NOISE, size=len(order))
        for part in np.array_split(np.arange(len(order)), calls):
            visited = order[part], rates[part], starts[part]
            _visit(X.data, X.indices, X.indptr, Y, *visited, noise, *network[:4])
    hidden, steps = quantised(network.hidden)
    output = network.output[:, :labels].copy()
    biases = network.output_biases[:labels]
    return Network(hidden, network.hidden_biases, output, biases, steps)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _visit(
    data: FloatVector,
    indices: IntVector,
    indptr: IntVector,
    Y: LabelMatrix,  # -1 where unknown
    order: IntVector,
    rates: FloatVector,
    starts: IntVector,
    noise: FloatVector,
    hidden: FloatMatrix,
    hidden_biases: FloatVector,
    output: FloatMatrix,
    output_biases: FloatVector,
) -> None:
    """Take a step on the log loss of each row in `order`, with dropout of inputs and units."""
    single = np.float32
    width, labels = output.shape
    inputs = np.empty(len(hidden) + 1, single)
    columns = np.empty(len(hidden) + 1, np.int32)
    outputs = np.empty(width + 1, single)
    units = np.empty(width + 1, np.int32)
    sums = np.empty(width, single)
    back = np.empty(width, single)
    steps = np.empty(labels, single)
    for visit, row in enumerate(order):
        draw = starts[visit]
        kept = 0
        active = 0
        length = single(0)
        for k in range(indptr[row], indptr[row + 1]):
            inputs[kept] = data[k] * single(1 / _KEPT_INPUTS)
            columns[kept] = indices[k]
            length += data[k] * data[k]
            draw += 1
            kept += noise[draw & _NOISE - 1] < _KEPT_INPUTS
        for j in range(width):
            sums[j] = hidden_biases[j]
            back[j] = 0
        add_row(inputs, columns, 0, kept, hidden, sums)
        for j in range(width):
            outputs[active] = min(sums[j], single(_CEILING)) * single(1 / _KEPT_UNITS)
            units[active] = j
            draw += 1
            active += (sums[j] > 0) & (noise[draw & _NOISE - 1] < _KEPT_UNITS)
        for j in range(labels):
            steps[j] = output_biases[j]
        add_row(outputs, units, 0, active, output, steps)
        rate = single(rates[visit] / max(1, length / 2))  # an outlier must not overshoot
        for j in range(labels):
            steps[j] = rate * (Y[row, j] - _logistic(steps[j])) * (Y[row, j] >= 0)
            output_biases[j] += single(0.1) * steps[j]
        for k in range(active):
            unit = np.uint32(units[k])
            value = outputs[k] * single(_OUTPUT_RATE)
            total = single(0)
            for j in range(labels):
                total += output[unit, j] * steps[j]
                output[unit, j] += value * steps[j]
            back[unit] = total * single(1 / _KEPT_UNITS) * (sums[unit] < _CEILING)
        for j in range(width):
            hidden_biases[j] += single(0.05) * back[j]
        for k in range(kept):
            value = inputs[k]
            column = np.uint32(columns[k])
            for j in range(width):
                hidden[column, j] += value * back[j]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _logistic(odds: np.float32) -> np.float32:
    """Return the logistic function, with (1 - x / 256)^256 for exp(-x) so that it vectorises."""
    one = np.float32(1)
    limit = np.float32(20)
    power = one - max(min(odds, limit), -limit) / np.float32(256)
    for _ in range(8):
        power *= power
    return one / (one + power)
