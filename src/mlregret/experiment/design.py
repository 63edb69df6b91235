"""Which folds a job fits. Planning needs this, and none of the data."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Design:
    """The folds of one job: from `first` to `last`, counted through the repeats."""

    seed: int
    #: In a repeat. 1 where the data give their own folds or test rows, which then go together.
    folds: int
    first: int
    last: int
    splitter: str = "random"
    problem: str | None = None  #: a synthetic one, with samples of `instances` rows
    instances: int = 0

    def folds_by_repeat(self) -> dict[int, list[int]]:
        """Return the job's folds under each of its repeats. Both are numbered from 1."""
        found: dict[int, list[int]] = {}
        for number in range(self.first - 1, self.last):
            repeat, fold = divmod(number, self.folds)
            found.setdefault(repeat + 1, []).append(fold + 1)
        return found
