"""Networks with one hidden layer, which all labels share, fitted by stochastic gradient descent."""

from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numba import njit
from scipy import sparse
from scipy.special import logit

from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.products import WORK_PER_CALL, add_row, product, rows_of
from mlregret.learners.joint.solver import LANES
from mlregret.learners.joint.training import Training, columns_of, shares_of
from mlregret.learners.threads import each

_MAX_COLUMNS = 2**15
_UNITS = 128
_CEILING = 16  # on a unit's output, so that no weight can grow exponentially
_RATE = 0.4
_OUTPUT_RATE = 0.03  # of the output weights, relative to that
_KEPT_INPUTS, _KEPT_UNITS = 0.7, 0.6
_PASSES = 3, 8  # the fewest and the most
_MAX_WORK = 8 * 10**9  # multiplications in the forward passes of one fit, past the fewest passes
_NOISE = 2**16  # random numbers for dropout, which each visit reads from a random start
_SURE = 4  # the log odds that count as a margin of 1


class Network(NamedTuple):
    hidden: np.ndarray
    hidden_biases: np.ndarray
    output: np.ndarray
    output_biases: np.ndarray

    def log_odds(self, X: sparse.csr_array) -> np.ndarray:
        units = (product(X, self.hidden) + self.hidden_biases).clip(0, _CEILING)
        return product(rows_of(units), self.output) + self.output_biases


class Networks:
    """The mean of one fit per fold."""

    def fit(self, data: Training, held_out: Evidence) -> Self:
        data, self.columns = data.with_commonest_columns(_MAX_COLUMNS)
        work = (data.X.nnz + len(data.Y) * (20 + data.Y.shape[1] / 4)) * _UNITS
        fit_fold = partial(_fit_fold, data, int(np.clip(_MAX_WORK / work, *_PASSES)))
        fits = list(each("fitting networks", fit_fold, range(len(data.folds))))
        self.networks = [fit[0] for fit in fits]
        margins = np.empty(data.Y.shape, np.float32)
        for held, fit in zip(data.folds, fits, strict=True):
            margins[held] = fit[1] / _SURE
        held_out.margins.append(margins)
        return self

    def add_to(self, evidence: Evidence, X: sparse.csr_array) -> None:
        X = columns_of(X, self.columns)
        total: Any = sum(network.log_odds(X) for network in self.networks)
        evidence.margins.append(total / (_SURE * len(self.networks)))


def _fit_fold(data: Training, passes: int, fold: int) -> tuple[Network, np.ndarray]:
    """The network, and its log odds on the rows that it did not see."""
    X, held, labels = data.X, data.folds[fold], data.Y.shape[1]
    random, rows = np.random.default_rng([data.seed, fold]), np.flatnonzero(~held)
    Y = np.pad(np.ascontiguousarray(data.Y), [(0, 0), (0, -labels % LANES)])
    share = shares_of(Y[rows])
    spread = max(0.05, X.shape[1] ** -0.5)
    network = Network(
        (random.random((X.shape[1], _UNITS), np.float32) - 0.5) * (spread * 12**0.5),
        np.full(_UNITS, 0.1, np.float32),
        random.standard_normal((_UNITS, len(share)), np.float32) / _UNITS**0.5,
        logit(share).astype(np.float32),
    )
    network.output[:, labels:] = 0
    noise = random.random(_NOISE, np.float32)
    rate = _RATE / max((share * (1 - share)).sum(), 0.5) ** 0.5
    calls = 1 + (X.nnz + Y.size) * _UNITS // WORK_PER_CALL
    for done in range(passes):
        # A row's weight is how often it is visited, on average.
        visits = (data.weights[rows] + random.random(len(rows))).astype(int)
        order = random.permutation(rows.repeat(visits))
        rates = rate / passes * np.linspace(passes - done, passes - done - 1, len(order))
        starts = random.integers(_NOISE, size=len(order))
        for part in np.array_split(np.arange(len(order)), calls):
            visited = order[part], rates[part], starts[part]
            _visit(X.data, X.indices, X.indptr, Y, *visited, noise, *network)
    network = network._replace(
        output=network.output[:, :labels].copy(), output_biases=network.output_biases[:labels]
    )
    return network, network.log_odds(X[held])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _visit(
    data: Any,
    indices: Any,
    indptr: Any,
    Y: Any,
    order: Any,
    rates: Any,
    starts: Any,
    noise: Any,
    hidden: Any,
    hidden_biases: Any,
    output: Any,
    output_biases: Any,
) -> None:
    """One step on the log loss of each row in `order`, with dropout of inputs and of units."""
    single, (width, labels) = np.float32, output.shape
    inputs, columns = np.empty(len(hidden) + 1, single), np.empty(len(hidden) + 1, np.int32)
    outputs, units = np.empty(width + 1, single), np.empty(width + 1, np.int32)
    sums, back, steps = np.empty(width, single), np.empty(width, single), np.empty(labels, single)
    for visit, row in enumerate(order):
        draw, kept, active, length = starts[visit], 0, 0, single(0)
        for k in range(indptr[row], indptr[row + 1]):
            inputs[kept], columns[kept] = data[k] * single(1 / _KEPT_INPUTS), indices[k]
            length += data[k] * data[k]
            draw += 1
            kept += noise[draw & _NOISE - 1] < _KEPT_INPUTS
        for j in range(width):
            sums[j], back[j] = hidden_biases[j], 0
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
            steps[j] = rate * (Y[row, j] - _logistic(steps[j]))
            output_biases[j] += single(0.1) * steps[j]
        for k in range(active):
            unit, value, total = np.uint32(units[k]), outputs[k] * single(_OUTPUT_RATE), single(0)
            for j in range(labels):
                total += output[unit, j] * steps[j]
                output[unit, j] += value * steps[j]
            back[unit] = total * single(1 / _KEPT_UNITS) * (sums[unit] < _CEILING)
        for j in range(width):
            hidden_biases[j] += single(0.05) * back[j]
        for k in range(kept):
            value, column = inputs[k], np.uint32(columns[k])
            for j in range(width):
                hidden[column, j] += value * back[j]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _logistic(odds: Any) -> Any:
    """With (1 - x / 256)^256 for exp(-x), which the compiler can vectorise."""
    one, limit = np.float32(1), np.float32(20)
    power = one - max(min(odds, limit), -limit) / np.float32(256)
    for _ in range(8):
        power *= power
    return one / (one + power)
