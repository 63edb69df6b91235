"""Newton's method, with a check that every step improves the objective."""

from collections.abc import Callable

import numpy as np

from mlregret.core.arrays import FloatMatrix, FloatVector

#: From weights, as problems by features: each problem's objective, and the step that it proposes.
Proposal = Callable[[FloatMatrix], tuple[FloatVector, FloatMatrix]]


def maximise(propose: Proposal, start: FloatMatrix, attempts: int) -> FloatMatrix:
    """Return the best weights found for each problem. A harmful step is tried again, shorter.

    It ends early once every problem proposes a step of zeros.
    """
    best = start.copy()
    best_values, steps = propose(best)
    for _ in range(attempts):
        if not steps.any():
            break
        values, next_steps = propose(best + steps)
        is_better = values >= best_values
        best[is_better] += steps[is_better]
        best_values[is_better] = values[is_better]
        steps = np.where(is_better[:, None], next_steps, steps / 3)
    return best
