"""How one method does on each label: a table, and sentences on the labels that fail."""

from collections.abc import Sequence
from typing import NamedTuple

from mlregret.core.arrays import LabelMatrix
from mlregret.experiment.scores import Scores
from mlregret.presentation.rendering import TextTable
from mlregret.presentation.wording import in_words

#: A rule of thumb: with fewer rows, a label can be neither learnt nor judged.
FEWEST_ROWS = 10
#: A label with a lower F1 is said to fail.
_FAILING_F1 = 0.5
_MOST_NAMED = 5
#: Labels are judged as predicted for the first of these that was run: the nearest to a label's F1.
_PREFERRED_LOSSES = ("macro_f1", "micro_f1", "f1", "hamming")


class Tally(NamedTuple):
    """How often one label was true, given, and both, in the test rows of an average repeat."""

    name: str
    true: float
    given: float
    hits: float

    @property
    def f1(self) -> float:
        """Return the F1 of a label that some test row has."""
        return 2 * self.hits / (self.true + self.given)


def loss_for_labels(scores: Scores, method: str) -> str:
    """Name the loss whose predictions the labels are judged by."""
    return next(loss for loss in _PREFERRED_LOSSES if loss in scores.diagnostics.counts[method])


def tallies(scores: Scores, method: str) -> list[Tally]:
    """Return the method's tally of each label."""
    counts = scores.diagnostics.counts[method][loss_for_labels(scores, method)]
    repeats = scores.repeats
    return [
        Tally(name, true / repeats, given / repeats, hits / repeats)
        for name, true, given, hits in zip(scores.diagnostics.labels, *counts, strict=True)
    ]


def label_table(labels: Sequence[Tally]) -> TextTable:
    """Tabulate the labels, the lowest F1 first. A figure that no row bears on is a dash."""
    tested = sorted((label for label in labels if label.true), key=lambda x: (x.f1, -x.true))
    untested = [label for label in labels if not label.true]
    rows = [
        [
            label.name,
            f"{label.true:,.0f}",
            f"{label.hits / label.given:.3f}" if label.given else "–",
            f"{label.hits / label.true:.3f}" if label.true else "–",
            f"{label.f1:.3f}" if label.true else "–",
        ]
        for label in [*tested, *untested]
    ]
    return TextTable(["label", "test rows", "precision", "recall", "F1"], rows)


def failing_sentence(labels: Sequence[Tally]) -> str:
    """Name the labels that fail, of those with enough test rows to tell."""
    judged = [label for label in labels if label.true >= FEWEST_ROWS]
    if not judged:
        return f"No label has {FEWEST_ROWS} test rows, so none can be judged by itself."
    among = f"of {len(labels):,}"
    if len(judged) < len(labels):
        among = f"of the {len(judged):,} with at least {FEWEST_ROWS} test rows"
    failing = [label for label in judged if label.f1 < _FAILING_F1]
    if not failing:
        weakest = min(judged, key=lambda label: label.f1)
        return (
            f"Labels that fail, with an F1 below {_FAILING_F1}: none {among}. "
            f"The weakest is {_described(weakest)}."
        )
    failing.sort(key=lambda label: -label.true)
    which = "The commonest are " if len(failing) > _MOST_NAMED else "Namely "
    return (
        f"Labels that fail, with an F1 below {_FAILING_F1}: {len(failing):,} {among}. "
        f"{which}{in_words([_described(label) for label in failing[:_MOST_NAMED]])}."
    )


def unseen_sentences(labels: Sequence[Tally], training: LabelMatrix | None) -> list[str]:
    """Name the labels that no training row has, and those that no test row has."""
    sentences = []
    if training is not None:
        is_taught = (training == 1).any(axis=0)
        untaught = [label for label, taught in zip(labels, is_taught, strict=True) if not taught]
        if untaught:
            sentences.append(f"In no training row, and so not learned: {_names(untaught)}.")
    if untested := [label for label in labels if not label.true]:
        sentences.append(f"In no test row, and so not judged: {_names(untested)}.")
    return sentences


def _described(label: Tally) -> str:
    return (
        f"'{label.name}' (F1 {label.f1:.3f}, found in {label.hits:,.0f} of {label.true:,.0f} rows)"
    )


def _names(labels: Sequence[Tally]) -> str:
    """List the first few, those with the most test rows first, and count the others."""
    names = [f"'{label.name}'" for label in sorted(labels, key=lambda label: -label.true)]
    others = [f"{len(names) - _MOST_NAMED:,} more"] if len(names) > _MOST_NAMED else []
    return in_words([*names[:_MOST_NAMED], *others])
