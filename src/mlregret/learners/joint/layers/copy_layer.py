"""For a new row that is an exact copy of training rows, mix in the label sets that those had.

The kernels, which would simply repeat those rows' labels, leave them out for such a row.
"""

from typing import Self

import numpy as np
from scipy import sparse

from mlregret.core.arrays import FloatVector, IntVector
from mlregret.learners.joint.training import Training
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored

_MAX_REPEATS = 5  # the most times that the whole data set is taken to have been repeated
_CONCENTRATIONS = np.logspace(-2, 3, 26)  # those that are tried
_USUAL_CONCENTRATION = 0.05  # the likeliest before any copies are seen


@stored("joint_copy_layer", "keys", "counts", "concentration")
class CopyLayer:
    """Recalls the label sets of a new row's copies, as far as copies agreed in training.

    It is a Dirichlet process around the other layers' distribution.
    """

    keys: IntVector  #: the training rows' distinct hashes, rising
    counts: sparse.csr_array  #: keys by label sets: the training rows that have both
    concentration: float  #: the other layers' distribution counts as so many copies

    def fit(self, data: Training, rows: IntVector, likelihoods: FloatVector) -> Self:
        """Fit, given the held-out probability of the label set of each row in `rows`."""
        self.keys, key_of_row = np.unique(data.rows.keys, return_inverse=True)
        ones = np.ones(len(key_of_row), np.float32)
        shape = len(self.keys), len(data.counts)
        counts = sparse.csr_array((ones, (key_of_row, data.position)), shape=shape)
        # Where every row is there twice, the second says nothing of how far copies agree.
        repeats = min(np.quantile(counts.data, 0.1), _MAX_REPEATS)
        self.counts = counts / repeats

        # Each row is predicted from its other copies.
        keys = key_of_row[rows]
        agreeing_copies = np.maximum(self.counts[keys, data.position[rows]] - 1, 0)
        all_copies = np.maximum(self.counts.sum(axis=1)[keys] - 1, 0)
        tried = _CONCENTRATIONS[:, None]
        probabilities = (agreeing_copies + tried * (likelihoods + 1e-30)) / (all_copies + tried)
        log_likelihood = np.log(probabilities) @ data.weights[rows]
        log_prior = -(np.log(_CONCENTRATIONS / _USUAL_CONCENTRATION) ** 2) / 8
        self.concentration = float(_CONCENTRATIONS[(log_likelihood + log_prior).argmax()])
        return self

    def mixed(self, listed: sparse.csr_array, rows: Views) -> sparse.csr_array:
        """Mix the copies into the listed sets of these rows. The rest shrinks alike."""
        places = self.keys.searchsorted(rows.keys).clip(max=len(self.keys) - 1)
        is_copy = self.keys[places] == rows.keys
        counts = self.counts[places].astype(float) * is_copy[:, None]
        totals = counts.sum(axis=1) + self.concentration
        from_layers = listed * (self.concentration / totals)[:, None]
        from_copies = counts / totals[:, None]
        return sparse.csr_array(from_layers + from_copies)
