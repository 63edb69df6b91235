"""What a check finds, as figures and as sentences."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any

import pandas as pd

from mlregret.core.measures import resolve
from mlregret.data.names import listing
from mlregret.tagging.promises.shift import described

_WORST_SHOWN = 3


@dataclass(frozen=True, repr=False)
class Check:
    """The result of `Tagger.check`. Printing it gives a few plain sentences.

    Attributes
    ----------
    rows, labelled_rows : int
        The number of rows, and of those that could be scored.
    promise, promised_level : str and float, or None
        What was promised, in words and as a share.
    verdict : "held", "broken", "undecided" or None
        It is None with no labels or no promise.
    level, low, high : float or None
        The share that was reached, and its 95% interval.
    more_rows : int or None
        If the verdict is "undecided", about how many more labelled rows would decide.
    auto_share : float or None
        The share of the rows that the promise covers.
    scores, expected, at_fit : dict
        By measure: the score on these rows, if they have labels; what the model's own
        probabilities expect on them; and the score on the model's reference rows.
    labels : DataFrame
        Each label's precision, recall and F1, with 95% intervals, the worst first.
    unknown_tags : dict
        The number of rows with each tag that the model does not know.
    shifted : list of str
        The name of each thing that has moved. `shifts` says how.
    seen_rows : int
        The number of rows that were left out, because the model had seen them.
    over_time : DataFrame
        With a column of times, the level in each period.
    notes : list of str
        What else the reader should know.
    """

    rows: int
    labelled_rows: int = 0
    promise: str | None = None
    promised_level: float | None = None
    verdict: str | None = None
    level: float | None = None
    low: float | None = None
    high: float | None = None
    more_rows: int | None = None
    auto_share: float | None = None
    scores: dict[str, float] = field(default_factory=dict)
    expected: dict[str, float] = field(default_factory=dict)
    at_fit: dict[str, float] = field(default_factory=dict)
    labels: pd.DataFrame = field(default_factory=pd.DataFrame)
    unknown_tags: dict[str, int] = field(default_factory=dict)
    shifts: dict[str, str] | None = None
    seen_rows: int = 0
    over_time: pd.DataFrame = field(default_factory=pd.DataFrame)
    notes: list[str] = field(default_factory=list)

    @property
    def shifted(self) -> list[str]:
        """Return the name of each thing that has moved."""
        return list(self.shifts or ())

    def as_json(self) -> dict[str, Any]:
        """Return all that was found as JSON values, as `check.json` has them."""
        found = {own.name: getattr(self, own.name) for own in fields(self)}
        for name in ("labels", "over_time"):
            found[name] = json.loads(found[name].to_json(orient="records"))
        return found | {"shifted": self.shifted}

    def headline(self) -> str:
        """Answer the question that was asked, in a sentence or two."""
        if not self.labelled_rows:
            return (
                f"None of these {self.rows:,} rows can be scored, so this cannot show that a "
                "promise holds. For that, label a random sample of new rows."
            )
        if self.verdict is None:
            return f"The model was scored on {self.labelled_rows:,} labelled rows."
        if self.level is None:
            return f"Undecided: the promise that {self.promise} covers none of the labelled rows."
        opening = {
            "held": "The promise held",
            "broken": "The promise is broken",
            "undecided": "Undecided",
        }[self.verdict]
        sentence = (
            f"{opening}: it says that {self.promise}, and on {self.labelled_rows:,} labelled rows "
            f"the share was {self.level:.1%} (95% interval {self.low:.1%} to {self.high:.1%})."
        )
        if self.verdict != "undecided":
            return sentence
        if self.more_rows is None:
            return f"{sentence} That is too near the promised level for more rows to decide."
        return f"{sentence} At that share, about {self.more_rows:,} more rows would decide."

    def shift_sentence(self) -> str:
        """Say what has moved."""
        if self.shifts is None:
            return "This model keeps nothing that a shift could be tested against."
        if not self.shifts:
            return "No shift was found in the rows or the predictions."
        return f"These have moved: {described(self.shifts)}."

    def __repr__(self) -> str:
        return "\n".join(self._sentences())

    def _sentences(self) -> Iterator[str]:
        yield self.headline()
        if shown := self.scores or self.expected:
            opening = "Scores" if self.scores else "The model expects"
            figures = (
                f"{resolve(name).title} {shown[name]:.3f}{self._at_fit(name)}" for name in shown
            )
            yield f"{opening}: {', '.join(figures)}."
        if len(self.labels) and len(worst := self.labels[self.labels.f1 < 1][:_WORST_SHOWN]):
            tags = (
                f"'{row.label}' (F1 {row.f1:.2f} on {row.rows:,} rows)"
                for row in worst.itertuples()
            )
            yield f"The tags that do worst: {', '.join(tags)}."
        if self.unknown_tags:
            yield f"Tags that the model does not know: {listing(list(self.unknown_tags), 5)}."
        yield self.shift_sentence()
        yield from self.notes

    def _at_fit(self, name: str) -> str:
        return f" ({self.at_fit[name]:.3f} before)" if name in self.at_fit else ""
