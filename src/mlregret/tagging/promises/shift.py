"""The test for shift: whether a file's rows, taken together, differ from the reference rows.

A *trait* is one number for each row, such as its length or its value in a column. It is summed up
by a few shares, such as that of the rows above the reference rows' median, and each is tested.
"""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import norm

from mlregret.core.array_checks import check_shape
from mlregret.core.arrays import Features, FloatMatrix, FloatVector, IntVector
from mlregret.core.sparsity import dense
from mlregret.data.names import listing
from mlregret.learners.saving.stored import stored
from mlregret.tagging.promises.familiar import Familiar, numbers_of

_RISK = 0.05  # of finding any shift in a file that has none
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
_MOST_COLUMNS = 200
_MOST_CATEGORIES = 10
_MOST_LABELS = 30
#: A share must move by more than this, in Cohen's h: from 50% to 52.5%, or from 5% to 6.1%.
#: Otherwise any large file would be flagged.
_SLIGHT = 0.05
#: The reference rows were predicted by a fit on fewer rows, so confidence gets more room.
_SLIGHT_IN_CONFIDENCE = 0.2
_CONFIDENCE = "confidence"
#: A file of one day has one weekday, and is none the worse for it.
_CYCLES = ("[month]", "[weekday]", "[hour]")


class Trait(NamedTuple):
    """A number for each row: an amount, a category's position, or a probability."""

    kind: Literal["amount", "category", "probability"]
    values: FloatVector

    def marks(self) -> FloatVector:
        """Choose the values by which this trait is summed up."""
        values = self.values[~np.isnan(self.values)]
        if self.kind == "probability" or not len(values):
            return np.zeros(0)
        if self.kind == "category":
            categories, counts = np.unique(values, return_counts=True)
            return categories[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]]
        return np.unique(np.quantile(values, _QUANTILES, method="lower"))

    def counts(self, marks: FloatVector) -> FloatVector:
        """Count the rows above each mark, or in each marked category; and last those with a gap."""
        if self.kind == "probability":
            return self.values.sum(keepdims=True)
        column = self.values[:, None]
        is_counted = column == marks if self.kind == "category" else column > marks
        return np.append(is_counted.sum(axis=0), np.isnan(self.values).sum())


@stored("shift_profile", "columns", "is_nominal", "labels", "marks", "counts", "rows", "group_size")
class Profile(NamedTuple):
    """The reference rows' traits, summed up."""

    columns: IntVector  #: the features that are watched
    is_nominal: IntVector  #: 1 for each of those that holds categories
    labels: IntVector  #: those whose probabilities are watched
    marks: dict[str, FloatVector]  #: by trait
    counts: dict[str, FloatVector]  #: likewise
    rows: int
    group_size: float  #: so many rows count as one, here and in a new file

    def check_stored(self) -> None:
        """Refuse loaded arrays that do not fit together."""
        check_shape(self.is_nominal, len(self.columns))
        for name, marks in self.marks.items():
            check_shape(self.counts[name], len(marks) + 1)


class ShiftTest:
    """Sums up the traits of rows as they come, and compares them with a profile."""

    profile: Profile
    familiar: Familiar
    feature_names: Sequence[str]
    label_names: Sequence[str]
    counts: dict[str, FloatVector]  #: of the rows so far, as in the profile
    rows: int
    _kinds: dict[str, str]

    def __init__(
        self,
        profile: Profile,
        familiar: Familiar,
        feature_names: Sequence[str],
        label_names: Sequence[str],
    ) -> None:
        self.profile = profile
        self.familiar = familiar
        self.feature_names = feature_names
        self.label_names = label_names
        self.counts = {name: np.zeros(len(counts)) for name, counts in profile.counts.items()}
        self.rows = 0
        self._kinds = {}

    def add(self, X: Features, marginals: FloatMatrix) -> None:
        """Take in some rows, with the model's probabilities for them."""
        for name, trait in self.traits(X, marginals).items():
            self.counts[name] += trait.counts(self.profile.marks[name])
            self._kinds[name] = trait.kind
        self.rows += len(marginals)

    def moved(self) -> dict[str, str]:
        """Return the name of each trait that has moved, and how, with the clearest first."""
        if not self.rows:
            return {}
        profile = self.profile
        error = np.sqrt(profile.group_size * (1 / self.rows + 1 / profile.rows))
        tests = sum(map(len, self.counts.values()))
        by_chance = norm.isf(_RISK / 2 / tests) * error  # with Bonferroni's correction
        found = []
        for name, counts in self.counts.items():
            changes = _arcsine(counts, self.rows) - _arcsine(profile.counts[name], profile.rows)
            if name == _CONFIDENCE:
                changes = changes.clip(max=0)  # a fit on all the rows is rightly more confident
            slight = _SLIGHT_IN_CONFIDENCE if name == _CONFIDENCE else _SLIGHT
            largest = int(abs(changes).argmax())
            if (excess := abs(changes[largest]) - slight - by_chance) > 0:
                how = _direction(self._kinds[name], changes, largest)
                found.append((-excess, _column_of(name), how))
        moved: dict[str, str] = {}
        for _, name, how in sorted(found):
            moved.setdefault(name, how)
        return moved

    def traits(
        self, X: Features, marginals: FloatMatrix, were_trained_on: bool = False
    ) -> dict[str, Trait]:
        """Return the rows' traits, by name."""
        traits = {
            _CONFIDENCE: Trait("amount", np.maximum(marginals, 1 - marginals).prod(axis=1)),
        }
        for label in self.profile.labels:
            traits[f"tag {self.label_names[label]}"] = Trait("probability", marginals[:, label])
        if words := self.familiar.row_words(X):
            traits["text length"] = Trait("amount", np.array([row.length for row in words], float))
            traits["new words"] = Trait("amount", self.familiar.new_shares(words, were_trained_on))
        if sparse.issparse(X):
            traits["values per row"] = Trait(
                "amount", sparse.csr_array(X).count_nonzero(axis=1) * 1.0
            )
        values = dense(numbers_of(X)[:, self.profile.columns]).astype(float)
        watched = zip(self.profile.columns, self.profile.is_nominal, values.T, strict=True)
        for column, is_nominal, cells in watched:
            traits[self.feature_names[column]] = Trait(
                "category" if is_nominal else "amount", cells
            )
        return traits


def profile_of(
    X: Features,
    marginals: FloatMatrix,
    groups: IntVector,
    familiar: Familiar,
    layout: dict[str, Any],
    label_names: Sequence[str],
    were_trained_on: bool,
) -> Profile:
    """Sum up reference rows, given the probabilities of a fit that did not see them."""
    names = layout["features"]
    columns = [column for column in familiar.columns if not names[column].endswith(_CYCLES)]
    columns = columns[:_MOST_COLUMNS]
    sizes = np.unique(groups, return_counts=True)[1]
    profile = Profile(
        columns=np.array(columns, int),
        is_nominal=np.array([names[column] in layout["categories"] for column in columns], int),
        labels=np.argsort(-marginals.sum(axis=0), kind="stable")[:_MOST_LABELS],
        marks={},
        counts={},
        rows=len(groups),
        group_size=float((sizes**2).sum() / sizes.sum()),
    )
    traits = ShiftTest(profile, familiar, names, label_names).traits(X, marginals, were_trained_on)
    marks = {name: trait.marks() for name, trait in traits.items()}
    counts = {name: trait.counts(marks[name]) for name, trait in traits.items()}
    return profile._replace(marks=marks, counts=counts)


def described(moved: dict[str, str]) -> str:
    """List the first few things that have moved, each with how."""
    return listing([f"{name} ({how})" for name, how in moved.items()], most=6, quote="")


def _arcsine(counts: FloatVector, rows: int) -> FloatVector:
    """Transform shares so that their variance is about 1 / rows, whatever they are (Anscombe)."""
    return 2 * np.arcsin(np.sqrt((counts + 3 / 8) / (rows + 3 / 4)))


def _direction(kind: str, changes: FloatVector, largest: int) -> str:
    """Say how a trait has moved, given the changes in its shares."""
    has_risen = changes[largest] > 0
    if kind == "probability":
        return "more likely" if has_risen else "less likely"
    if largest == len(changes) - 1:
        gap = "missing or new" if kind == "category" else "missing"
        return f"{'more' if has_risen else 'less'} often {gap}"
    if kind == "category":
        return "another mix"
    return "higher" if has_risen else "lower"


def _column_of(name: str) -> str:
    """Return the column that a feature such as `vector[3]` came from."""
    stem, _, part = name.removesuffix("]").rpartition("[")
    return stem if stem and (part.isdecimal() or part == "time") else name
