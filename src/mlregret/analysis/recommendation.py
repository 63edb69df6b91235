"""Which of the methods to use on one data set."""

from statistics import fmean
from typing import NamedTuple

from mlregret.analysis.dependence import INDEPENDENT, JOINT
from mlregret.analysis.differences import CONSTANT, best_methods
from mlregret.analysis.summary import summarise
from mlregret.experiment.scores import Scores


class Recommendation(NamedTuple):
    """The method that is shown to be worse under the fewest losses."""

    method: str
    #: The best method of each loss under which this one is shown to be worse.
    beaten_by: dict[str, str]
    #: The other methods that are in every best set that this one is in.
    alike: list[str]
    #: Whether `constant` was run, and no method is shown to beat it under any loss.
    is_pointless: bool


def recommend(scores: Scores) -> Recommendation:
    """Choose by the best sets, and then by average rank. A tie goes to joint.

    `constant` is chosen only if it is the only method. `joint_independent`, which reads joint's
    fit in another way, counts only if it is in a best set that joint is not in.
    """
    best = {loss: best_methods(scores, loss) for loss in scores.losses}
    cells = summarise([scores])

    def lost(method: str) -> set[str]:
        return {loss for loss in best if method not in best[loss]}

    def standing(method: str) -> tuple[bool, int, float, bool]:
        rank = fmean(cell.rank for cell in cells if cell.method == method)
        return method == CONSTANT, len(lost(method)), rank, method != JOINT

    methods = sorted(scores.methods, key=standing)
    if {JOINT, INDEPENDENT} <= set(methods) and lost(JOINT) <= lost(INDEPENDENT):
        methods.remove(INDEPENDENT)
    chosen, *others = methods
    return Recommendation(
        method=chosen,
        beaten_by={loss: best[loss][0] for loss in best if loss in lost(chosen)},
        alike=[method for method in others if lost(method) <= lost(chosen)],
        is_pointless=CONSTANT in scores.methods and not lost(CONSTANT),
    )
