"""How a method's losses fall as it gets more training rows."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mlregret.analysis.differences import LEVEL, fold_widening, interval
from mlregret.experiment.scores import Scores


class CurvePoint(NamedTuple):
    """A method's loss after training on so many rows, and what the last step to them saved."""

    dataset: str
    method: str
    loss: str
    rows: int  #: in a training set, on average
    mean: float
    low: float
    high: float
    #: The loss at the point before, less this one's. It is NaN at the first point.
    saving: float
    #: Its interval. Those of all the losses hold together with 95% confidence.
    saving_low: float
    saving_high: float


def learning_curve(scores: Scores, method: str, rows: Mapping[str, int]) -> Iterator[CurvePoint]:
    """Yield each loss's points, the fewest rows first.

    The "methods" of `scores` are one method's fits on parts of the training rows, and `rows` has
    the size of each part.
    """
    # In a small data set, several parts may be the same.
    part_with = {count: part for part, count in rows.items()}
    level = LEVEL / len(scores.losses)
    for loss in scores.losses:
        before = None
        for count, part in sorted(part_with.items()):
            mean = scores.mean(part, loss)
            _, low, high = interval(mean, scores.standard_error({part: 1}, loss), scores)
            saving = (float("nan"),) * 3
            if before:
                error = fold_widening(scores) * scores.standard_error({before: 1, part: -1}, loss)
                saving = interval(scores.mean(before, loss) - mean, error, scores, level)
            yield CurvePoint(scores.dataset, method, loss, count, mean, low, high, *saving)
            before = part
