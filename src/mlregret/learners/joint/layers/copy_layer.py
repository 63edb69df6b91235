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

_MAX_REPEATS = 5
#: The concentrations that are tried, and the likeliest one before any copies are seen.
_CONCENTRATIONS = np.logspace(-2, 3, 26)
_USUAL = 0.05


@stored("joint_copy_layer", "keys", "counts", "concentration")
class CopyLayer:
    """A Dirichlet process: the other layers' distribution counts as `concentration` copies."""

    def fit(self, data: Training, rows: IntVector, likelihoods: FloatVector) -> Self:
        """Fit, given the held-out probability of the label set of each row in `rows`."""
        self.keys, key = np.unique(data.rows.keys, return_inverse=True)
        shape = len(self.keys), len(data.counts)
        counts = sparse.csr_array((np.ones(len(key), np.float32), (key, data.position)), shape)
        # Where every row is there twice, the second says nothing of how far copies agree.
        self.counts = counts / min(np.quantile(counts.data, 0.1), _MAX_REPEATS)
        alike = np.maximum(self.counts[key[rows], data.position[rows]] - 1, 0)
        others = np.maximum(self.counts.sum(axis=1)[key[rows]] - 1, 0)
        tried = _CONCENTRATIONS[:, None]
        fits = (
            np.log((alike + tried * (likelihoods + 1e-30)) / (others + tried)) @ data.weights[rows]
        )
        prior = -(np.log(_CONCENTRATIONS / _USUAL) ** 2) / 8
        self.concentration = float(_CONCENTRATIONS[(fits + prior).argmax()])
        return self

    def mixed(self, listed: sparse.csr_array, rows: Views) -> sparse.csr_array:
        """Mix the copies into the listed sets of these rows. The rest shrinks alike."""
        places = self.keys.searchsorted(rows.keys).clip(max=len(self.keys) - 1)
        counts = self.counts[places].astype(float) * (self.keys[places] == rows.keys)[:, None]
        totals = counts.sum(axis=1) + self.concentration
        kept = listed * (self.concentration / totals)[:, None]
        return sparse.csr_array(kept + counts / totals[:, None])
