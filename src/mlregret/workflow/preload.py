"""Imported once by the process from which jobs are forked, so that none pays for these again."""

import gc

# Collecting garbage while importing scikit-learn costs half a second.
gc.disable()

import matplotlib.backends.backend_agg  # noqa: E402
import matplotlib.figure  # noqa: E402, F401
import pandas  # noqa: E402, F401
from numba import njit  # noqa: E402

import mlregret.data.loading  # noqa: E402
import mlregret.experiment.evaluation  # noqa: E402
import mlregret.experiment.fold_fitting  # noqa: E402, F401


@njit(cache=True)
def _start_numba() -> int:
    """The first call of any compiled function loads numba's registries."""
    return 0


_start_numba()
gc.freeze()
gc.set_threshold(200_000)
gc.enable()
