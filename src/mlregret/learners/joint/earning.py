"""The one rule by which a member is fitted and kept: it must lower the held-out log loss."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from mlregret.core.arrays import FloatMatrix, IntVector
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.layers.label_layer import LabelLayer
from mlregret.learners.joint.layers.set_layer import SetLayer
from mlregret.learners.joint.training import Training, shares_of

#: The share of the log loss that a member must save.
_PRICE = 0.0015
# Members are judged on at most so many rows times labels, unless that leaves too few rows.
_CELLS = 1_000_000
_LEAST_ROWS = 2000
_SET_ROWS = 5000  # of those, on which the set layer is fitted


def earners(outputs: Sequence[Evidence], data: Training, optional: Sequence[int]) -> list[int]:
    """Return the places of the members that stay, given their held-out outputs.

    Only the `optional` places may go. The last of them is judged first, each against all that are
    still there, so of two members that say the same the earlier stays.
    """
    kept = list(range(len(outputs)))
    if not optional:
        return kept
    losses = _Losses(outputs, data)
    for place in sorted(optional, reverse=True):
        others = [other for other in kept if other != place]
        saving = 1 - losses.of_labels(kept) / losses.of_labels(others)
        if saving < _PRICE and outputs[place].speaks_of_sets:
            saving += 1 - losses.of_sets(kept) / losses.of_sets(others)
        if saving < _PRICE:
            kept = others
    return kept


def saving_on(labels: IntVector, trial: Evidence, data: Training) -> float:
    """Return the share of these labels' log loss that a trial saves, beside the members so far."""
    outputs = [data.so_far.of_labels(labels), trial.of_labels(labels)]
    losses = _Losses(outputs, replace(data, Y=data.Y[:, labels]))
    by_chance = 2  # nats, which two more weights seldom gain from noise
    return 1 - (losses.of_labels([0, 1]) + by_chance) / losses.of_labels([0])


class _Losses:
    """The log loss of a sample of held-out rows, if the layers hear only some of the members."""

    def __init__(self, outputs: Sequence[Evidence], data: Training) -> None:
        usable = Evidence.pooled(outputs).complete_rows(data.seed)
        self.rows = usable[: max(_LEAST_ROWS, _CELLS // data.Y.shape[1])]
        self.outputs = [output.take(self.rows) for output in outputs]
        self.data = data
        self.label_layer = LabelLayer().fit(
            Evidence.pooled(self.outputs),
            Y=data.Y[self.rows],
            weights=data.weights[self.rows],
            prior=shares_of(data.Y),
        )
        self.set_losses: dict[tuple[int, ...], float] = {}

    def of_labels(self, places: list[int]) -> float:
        """Return the loss of single labels, with the members at these places."""
        return self.label_layer.loss_with(places, self.outputs)

    def of_sets(self, places: list[int]) -> float:
        """Return the loss of whole label sets, where only these members vote for sets."""
        voters = tuple(place for place in places if self.outputs[place].speaks_of_sets)
        if voters not in self.set_losses:
            votes = Evidence.pooled(self.outputs[place] for place in voters).take(slice(_SET_ROWS))
            layer = SetLayer().fit(self._odds, votes, self.data, self.rows[:_SET_ROWS])
            self.set_losses[voters] = layer.loss
        return self.set_losses[voters]

    @cached_property
    def _odds(self) -> FloatMatrix:
        return self.label_layer.log_odds(Evidence.pooled(self.outputs).take(slice(_SET_ROWS)))
