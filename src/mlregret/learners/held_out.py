"""What a fit of the joint model says about its own training rows, without having seen them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from mlregret.core.arrays import IntVector
from mlregret.core.distributions.estimate import Estimate

#: Rows are predicted so many at a time, which bounds the memory.
BLOCK_ROWS = 2000


@dataclass(frozen=True)
class HeldOutRows:
    """Training rows, each with a distribution from members that saw neither it nor its group.

    Only the few weights that combine the members were learned from these rows.
    """

    #: Their positions in the training data, in random order, so that the first few are a sample.
    rows: IntVector
    #: For each training row, a number that it shares with its group and its copies.
    groups: IntVector
    #: Returns the estimate, with the `truth`, for some of `rows`. It is worked out on request.
    estimate: Callable[[IntVector], Estimate]

    def blocks(self) -> Iterator[tuple[IntVector, Estimate]]:
        """Yield all the rows, a block at a time, each block with its estimate."""
        for start in range(0, len(self.rows), BLOCK_ROWS):
            rows = self.rows[start : start + BLOCK_ROWS]
            yield rows, self.estimate(rows)
