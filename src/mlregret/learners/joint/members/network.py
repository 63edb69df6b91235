"""Networks with one hidden layer, which all labels share, fitted by stochastic gradient descent.

This replaces scikit-learn's network for speed: `python -m benchmarks.libraries` times
`mlregret fit` with each.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from scipy import sparse
from scipy.special import logit

from mlregret.core.array_checks import check_shape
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

#: The inputs are the commonest columns: twice as many as there are rows, within these bounds.
_MIN_COLUMNS = 2**13
_MAX_COLUMNS = 2**15
_UNITS = 128  # in the hidden layer
_CEILING = 16  # on a unit's output, so that no weight can grow exponentially
_RATE = 0.4  # of learning, at first; it falls to 0
_OUTPUT_RATE = 0.03  # of the output weights, relative to that
_OUTPUT_BIAS_RATE = 0.1  # likewise
_HIDDEN_BIAS_RATE = 0.05  # likewise
_KEPT_INPUTS = 0.7  # the share that dropout keeps
_KEPT_UNITS = 0.6  # likewise
#: A fit makes as many passes as take so many multiplications forwards, within the next two.
_MAX_WORK = 8 * 10**9
_MIN_PASSES = 3
_MAX_PASSES = 8
#: So many random numbers serve dropout; each visit reads from a random start. It is a power of 2.
_NOISE = 2**16
_MOST_STEPS = 7  # of a saved input weight, which then takes four bits
_SURE = 4  # the log odds that count as a margin of 1


@stored("joint_network", "hidden", "hidden_biases", "output", "output_biases", "steps")
class Network(NamedTuple):
    """The weights of one network, whose hidden units are rectified and bounded."""

    hidden: Matrix  #: features by units
    hidden_biases: FloatVector  #: one for each unit
    output: FloatMatrix  #: units by labels
    output_biases: FloatVector  #: one for each label
    steps: FloatVector | None = None  #: once `hidden` is quantised, each feature's step

    def log_odds(self, X: sparse.csr_array, ceiling: float) -> FloatMatrix:
        """Run the rows through the network, with each unit's output between 0 and `ceiling`."""
        units = quantised_product(X, self.hidden, self.steps) + self.hidden_biases
        return dense_product(units.clip(0, ceiling), self.output) + self.output_biases


@stored("joint_networks", "columns", "networks", "ceiling", "sure")
class Networks:
    """Trains a small network for all labels without each inner fold, and averages their outputs."""

    columns: IntVector  #: the scaled columns that are inputs
    networks: list[Network]  #: one for each inner fold
    ceiling: float  #: on a unit's output
    sure: float  #: the log odds that count as a margin of 1

    def check_stored(self) -> None:
        """Refuse loaded arrays that do not fit together."""
        for network in self.networks:
            units, labels = network.output.shape
            check_shape(network.hidden, len(self.columns), units)
            check_shape(network.steps, len(self.columns))
            check_shape(network.hidden_biases, units)
            check_shape(network.output_biases, labels)

    def suits(self, data: Training) -> bool:
        """Suit any data."""
        return True

    def fit_held_out(self, data: Training) -> Evidence:
        """Train without each fold, and return the margins of the rows that it held out."""
        rows, labels = data.Y.shape
        column_count = np.clip(2 * rows, _MIN_COLUMNS, _MAX_COLUMNS)
        self.columns = commonest_columns(data.rows.scaled, column_count)
        self.ceiling = _CEILING
        self.sure = _SURE
        X = columns_of(data.rows.scaled, self.columns)
        # Roughly: the inputs, a fixed cost for each row, and the outputs of the active units.
        work_per_pass = (X.nnz + rows * (20 + labels / 4)) * _UNITS
        passes = int(np.clip(_MAX_WORK / work_per_pass, _MIN_PASSES, _MAX_PASSES))

        margins = np.empty(data.Y.shape, np.float32)

        def fit_without(fold: int) -> Network:
            network = _fit_fold(X, data, passes=passes, fold=fold)
            held = data.folds[fold]
            margins[held] = network.log_odds(X[held], self.ceiling) / self.sure
            return network

        self.networks = list(in_threads("fitting networks", fit_without, range(len(data.folds))))
        return Evidence(margins={"networks": margins})

    def evidence(self, rows: Views) -> Evidence:
        """Return the mean margin of the folds' networks."""
        X = columns_of(rows.scaled, self.columns)
        odds = np.mean([network.log_odds(X, self.ceiling) for network in self.networks], axis=0)
        return Evidence(margins={"networks": odds / self.sure})


def _fit_fold(X: sparse.csr_array, data: Training, passes: int, fold: int) -> Network:
    """Train a network on the rows that the fold does not hold out."""
    rows = np.flatnonzero(~data.folds[fold])
    labels = data.Y.shape[1]
    padded = np.pad(data.Y, [(0, 0), (0, -labels % LANES)])  # to fill up the last register
    Y = np.nan_to_num(padded, nan=-1).astype(np.int8, order="C")
    shares = shares_of(padded[rows])
    random = np.random.default_rng([data.seed, fold])
    network = _untrained(X.shape[1], shares, random)
    network.output[:, labels:] = 0
    noise = random.random(_NOISE, np.float32)
    # The labels' errors add up in the hidden layer, so many uncertain labels need shorter steps.
    known_variance = (shares * (1 - shares)) @ (Y >= 0).mean(axis=0)
    rate = _RATE / max(known_variance, 0.5) ** 0.5
    calls = 1 + (X.nnz + Y.size) * _UNITS // WORK_PER_CALL
    for passes_left in range(passes, 0, -1):
        # A row's weight is how often it is visited, on average.
        visits = (data.weights[rows] + random.random(len(rows))).astype(int)
        order = random.permutation(rows.repeat(visits))
        rates = rate / passes * np.linspace(passes_left, passes_left - 1, len(order))
        starts = random.integers(_NOISE, size=len(order))
        for part in np.array_split(np.arange(len(order)), calls):
            _visit(
                X.data,
                X.indices,
                X.indptr,
                Y,
                order=order[part],
                rates=rates[part],
                starts=starts[part],
                noise=noise,
                hidden=network.hidden,
                hidden_biases=network.hidden_biases,
                output=network.output,
                output_biases=network.output_biases,
            )
    hidden, steps = quantised(network.hidden, most=_MOST_STEPS)
    return Network(
        hidden=hidden,
        hidden_biases=network.hidden_biases,
        output=network.output[:, :labels].copy(),
        output_biases=network.output_biases[:labels],
        steps=steps,
    )


def _untrained(features: int, shares: FloatVector, random: np.random.Generator) -> Network:
    """Return a network of random weights, whose biases give each label its usual share."""
    deviation = max(0.05, features**-0.5)
    width = deviation * 12**0.5  # of the uniform distribution that has this standard deviation
    return Network(
        hidden=(random.random((features, _UNITS), np.float32) - 0.5) * width,
        hidden_biases=np.full(_UNITS, 0.1, np.float32),
        output=random.standard_normal((_UNITS, len(shares)), np.float32) / _UNITS**0.5,
        output_biases=logit(shares).astype(np.float32),
    )


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _visit(
    data: FloatVector,  # with `indices` and `indptr`, X in CSR form
    indices: IntVector,
    indptr: IntVector,
    Y: LabelMatrix,  # -1 where unknown
    order: IntVector,  # the rows to visit
    rates: FloatVector,  # of learning, for each visit
    starts: IntVector,  # where each visit begins to read `noise`
    noise: FloatVector,
    hidden: FloatMatrix,  # this and the others are a `Network`'s, and are changed
    hidden_biases: FloatVector,
    output: FloatMatrix,
    output_biases: FloatVector,
) -> None:
    """Take a step on the log loss of each row in `order`, with dropout of inputs and units."""
    single = np.float32
    width, labels = output.shape
    # The inputs that dropout keeps, and their columns. Each is written at the end of the list,
    # which grows only if it is kept, so there is no branch. Likewise for the active units.
    inputs = np.empty(len(hidden) + 1, single)
    columns = np.empty(len(hidden) + 1, np.int32)
    activations = np.empty(width + 1, single)
    units = np.empty(width + 1, np.int32)
    sums = np.empty(width, single)  # what flows into each unit
    unit_steps = np.empty(width, single)
    label_steps = np.empty(labels, single)
    for visit, row in enumerate(order):
        draw = starts[visit]
        kept = 0
        active = 0
        squared_length = single(0)

        # Forwards. `label_steps` holds the log odds until each is replaced by its step.
        for k in range(indptr[row], indptr[row + 1]):
            inputs[kept] = data[k] * single(1 / _KEPT_INPUTS)
            columns[kept] = indices[k]
            squared_length += data[k] * data[k]
            draw += 1
            kept += noise[draw & (_NOISE - 1)] < _KEPT_INPUTS
        for j in range(width):
            sums[j] = hidden_biases[j]
            unit_steps[j] = 0
        add_row(inputs, columns, 0, kept, hidden, sums)
        for j in range(width):
            activations[active] = min(sums[j], single(_CEILING)) * single(1 / _KEPT_UNITS)
            units[active] = j
            draw += 1
            active += (sums[j] > 0) & (noise[draw & (_NOISE - 1)] < _KEPT_UNITS)
        for j in range(labels):
            label_steps[j] = output_biases[j]
        add_row(activations, units, 0, active, output, label_steps)

        # Backwards.
        rate = single(rates[visit] / max(1, squared_length / 2))  # an outlier must not overshoot
        for j in range(labels):
            label_steps[j] = rate * (Y[row, j] - _logistic(label_steps[j])) * (Y[row, j] >= 0)
            output_biases[j] += single(_OUTPUT_BIAS_RATE) * label_steps[j]
        for k in range(active):
            unit = np.uint32(units[k])
            value = activations[k] * single(_OUTPUT_RATE)
            total = single(0)
            for j in range(labels):
                total += output[unit, j] * label_steps[j]
                output[unit, j] += value * label_steps[j]
            unit_steps[unit] = total * single(1 / _KEPT_UNITS) * (sums[unit] < _CEILING)
        for j in range(width):
            hidden_biases[j] += single(_HIDDEN_BIAS_RATE) * unit_steps[j]
        for k in range(kept):
            value = inputs[k]
            column = np.uint32(columns[k])
            for j in range(width):
                hidden[column, j] += value * unit_steps[j]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _logistic(odds: np.float32) -> np.float32:
    """Return the logistic function, with (1 - x / 256)^256 for exp(-x) so that it vectorises."""
    one = np.float32(1)
    limit = np.float32(20)
    power = one - max(min(odds, limit), -limit) / np.float32(256)
    for _ in range(8):
        power *= power
    return one / (one + power)
