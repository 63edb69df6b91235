"""What a user is told once all the rows of a file have been predicted."""

from collections import Counter
from dataclasses import dataclass, field

from mlregret.core.arrays import FloatMatrix
from mlregret.core.measures import resolve
from mlregret.core.messages import say, warn
from mlregret.data.names import listing
from mlregret.storage.atomic import StrPath
from mlregret.tagging.about import Facts
from mlregret.tagging.promises.automation import Automation, Decisions
from mlregret.tagging.promises.shift import described
from mlregret.tagging.question import Question

_MANY = 0.1  # a share of the rows that is worth a warning, or a hint


@dataclass
class Outcome:
    """Counts what became of the rows, block by block."""

    facts: Facts
    question: Question
    automation: Automation | None
    rows: int = 0
    untagged_rows: int = 0
    tags: float = 0
    auto_rows: int = 0
    unlike_rows: int = 0
    oddities: Counter[str] = field(default_factory=Counter)  #: the rows that have each

    def add(self, values: FloatMatrix, decisions: Decisions | None) -> None:
        """Count a block's predictions, and its decisions if there is a promise."""
        self.rows += len(values)
        self.untagged_rows += int((~values.any(axis=1)).sum())
        self.tags += values.sum()
        if decisions:
            self.auto_rows += int(decisions.is_auto.sum())
            self.unlike_rows += int(decisions.is_unlike.sum())
            self.oddities.update({how: rows.sum() for how, rows in decisions.oddities.items()})

    def report(self, source: StrPath, moved: dict[str, str]) -> None:
        """Say what is promised, or why nothing is. `moved` is what the test for shift found."""
        if self.automation:
            self._report_promise(self.automation, source, moved)
            return
        if moved:
            say(f"{source}: these have moved since the fit: {described(moved)}")
        is_plain = not self.question.probabilities and resolve(self.question.loss).name == "hamming"
        if is_plain and self.facts.untagged_rows == 0 and self.untagged_rows > _MANY * self.rows:
            say(
                f"{source}: {self.untagged_rows / self.rows:.0%} of the rows get no tag, though "
                "every training row has one; `loss='f1'` avoids that"
            )

    def _report_promise(
        self, automation: Automation, source: StrPath, moved: dict[str, str]
    ) -> None:
        if self.unlike_rows:
            report = warn if self.unlike_rows > _MANY * self.rows else say
            reasons = [f"{how} in {rows:,}" for how, rows in self.oddities.most_common()]
            report(
                f"{source}: {self.unlike_rows:,} of {self.rows:,} rows are unlike the training "
                f"data, and go to review: {listing(reasons, most=4, quote='')}"
            )
        if moved:
            warn(
                f"{source}: these have moved: {described(moved)}. So it may not hold that "
                f"{automation.claim}. Label a random sample of the rows, and run check on it"
            )
        if not automation.is_certified:
            warn(automation.refusal)
            return
        if self.facts.may_be_backlog:
            warn(
                f"most training rows had no tag. If they had yet to be tagged, it is false that "
                f"{automation.claim}: fit again with `blank='unknown'`, or else with `blank='no'`"
            )
        elif not moved:
            say(f"with 90% confidence, {automation.claim}, if {automation.basis}")
        if self.rows:
            say(
                f"{source}: {self.auto_rows:,} of {self.rows:,} rows are auto "
                f"({self.auto_rows / self.rows:.0%}), and {self.tags / self.rows:.2f} tags a row "
                "are given"
            )
