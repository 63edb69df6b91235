"""One data set's stored scores: a CSV file, and beside it a JSON file that vouches for it."""

import csv
import hashlib
import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, Self

from mlregret.core.measures import Loss, resolve
from mlregret.experiment.diagnostics import Diagnostics, read_diagnostics, read_versioned_json
from mlregret.storage.archives import damaged
from mlregret.storage.atomic import StrPath, csv_text, unguarded, write_json, write_text

FORMAT_VERSION = 1
BAYES = "bayes"
#: Left out of the JSON file when they are empty.
_OPTIONAL = ("freedom", "widened", "measures", "unknown", "time_split")


class Measure(NamedTuple):
    """How a loss is shown. Unlike the loss, it needs neither prices nor a user's code."""

    title: str  #: as in mid-sentence
    is_gain: bool  #: shown as 1 - loss, so that higher is better
    marginals_suffice: bool  #: so that label dependence cannot help

    @classmethod
    def of(cls, loss: Loss) -> Self:
        """Take these fields from a loss."""
        return cls(loss.title, loss.is_gain, loss.marginals_suffice)

    @property
    def heading(self) -> str:
        """Return the title for a column, with an arrow that points the better way."""
        # A user's own measure goes by its name, which must stay as it is spelt.
        title = self.title if "." in self.title else self.title[:1].upper() + self.title[1:]
        return f"{title} {'↑' if self.is_gain else '↓'}"

    def shown(self, value: float) -> float:
        """Convert a loss to the figure that tables show, or back."""
        return 1 - value if self.is_gain else value


class Score(NamedTuple):
    """One method's loss on one fold: a row of the CSV file."""

    method: str
    repeat: int
    fold: int
    loss: str
    value: float


@dataclass(frozen=True)
class Scores:
    """Every method's losses on every fold of one data set, and what their errors are made from."""

    dataset: str
    scores: list[Score]
    methods: list[str]  #: the fitted ones, in the order of `covariances`
    synthetic: bool  #: whether the folds are independent samples of a known problem
    #: By loss and repeat, the covariance matrix of the methods' mean losses.
    covariances: dict[str, list[list[list[float]]]]
    #: By loss, the variance of the Bayes classifier's loss on one instance.
    bayes_variance: dict[str, float]
    #: By method with a distribution: how often its modes "differ", and it is "confident".
    modes: dict[str, dict[str, float]]
    #: A real data set's degrees of freedom, where its rows or groups are few.
    freedom: float | None = None
    #: Whether the covariances allow for the correlation between cross-validation's folds.
    widened: bool = False
    #: The fields of `Measure`, for each loss that its name alone does not give.
    measures: dict[str, dict[str, Any]] = field(default_factory=dict)
    #: Where some labels are unknown: the test "rows" of one repeat, how many are "whole", and by
    #: loss how many it "used".
    unknown: dict[str, Any] = field(default_factory=dict)
    #: Where the split is by time: its "column", the numbers of "earlier" and "latest" rows, and of
    #: the "blocks" that the covariances count.
    time_split: dict[str, Any] = field(default_factory=dict)
    #: Stored in a file of their own.
    diagnostics: Diagnostics = field(default_factory=Diagnostics, compare=False)

    @property
    def losses(self) -> list[str]:
        """Return the names of the losses that were scored."""
        return list(self.covariances)

    @property
    def repeats(self) -> int:
        """Return how many times the cross-validation was run."""
        return max(score.repeat for score in self.scores)

    @property
    def folds(self) -> int:
        """Return how many folds a repeat has."""
        return max(score.fold for score in self.scores)

    def measure(self, loss: str) -> Measure:
        """Return how the loss of this name is shown."""
        stored = self.measures.get(loss)
        return Measure(**stored) if stored else Measure.of(resolve(loss))

    def has(self, method: str, loss: str | None = None) -> bool:
        """Say whether the method was scored, under this loss if one is named."""
        return any(
            score.method == method and (loss is None or score.loss == loss) for score in self.scores
        )

    def mean(self, method: str, loss: str) -> float:
        """Return the method's loss, averaged over all folds and repeats."""
        return fmean(s.value for s in self.scores if s.method == method and s.loss == loss)

    def standard_error(self, weights: dict[str, float], loss: str) -> float:
        """Return the standard error of a weighted sum of means, such as a paired difference."""
        fitted = [(i, weights[name]) for i, name in enumerate(self.methods) if name in weights]
        variance = fmean(
            sum(w_i * w_j * matrix[i][j] for i, w_i in fitted for j, w_j in fitted)
            for matrix in self.covariances[loss]
        )
        # A repeat draws new synthetic samples, but sees a real data set's instances again.
        independent_repeats = self.repeats if self.synthetic else 1
        return max(variance / independent_repeats, 0) ** 0.5

    def of_repeat(self, repeat: int) -> Self:
        """Keep one repeat, as if it were the only one."""
        return replace(
            self,
            scores=[score._replace(repeat=1) for score in self.scores if score.repeat == repeat],
            covariances={loss: [self.covariances[loss][repeat - 1]] for loss in self.losses},
        )

    def of_methods(self, methods: Collection[str]) -> Self:
        """Keep the scores of the named methods, and those of the Bayes classifier."""
        kept = [i for i, method in enumerate(self.methods) if method in methods]
        return replace(
            self,
            scores=[score for score in self.scores if score.method in {*methods, BAYES}],
            methods=[self.methods[i] for i in kept],
            covariances={
                loss: [[[matrix[i][j] for j in kept] for i in kept] for matrix in by_repeat]
                for loss, by_repeat in self.covariances.items()
            },
        )


def details_path(path: StrPath) -> Path:
    """Return the JSON file that goes with a CSV file of scores."""
    return Path(path).with_suffix(".json")


def write_scores(path: StrPath, scores: Scores) -> None:
    """Store the scores as CSV, and all else but the diagnostics in the JSON file beside it."""
    columns = ("dataset", *Score._fields)
    rows = [(scores.dataset, *score) for score in scores.scores]
    text = csv_text([columns, *rows])
    details = {
        key: value
        for key, value in vars(scores).items()
        if key not in ("scores", "diagnostics") and (value or key not in _OPTIONAL)
    }
    header = {"format_version": FORMAT_VERSION, "sha256": hashlib.sha256(text.encode()).hexdigest()}
    write_json(details_path(path), header | details)
    write_text(path, text)


def read_scores(path: StrPath) -> Scores:
    """Load what `write_scores` stored. Refuse a CSV file that has changed since."""
    details = read_versioned_json(details_path(path), FORMAT_VERSION)
    content = Path(path).read_bytes()
    if hashlib.sha256(content).hexdigest() != details.pop("sha256"):
        raise damaged(path)
    _, *rows = csv.reader(io.StringIO(content.decode()))
    scores = [
        Score(unguarded(method), int(repeat), int(fold), loss, float(value))
        for _, method, repeat, fold, loss, value in rows
    ]
    return Scores(scores=scores, **details)


def read_with_diagnostics(tables: Sequence[StrPath], others: Sequence[StrPath]) -> list[Scores]:
    """Load each data set's scores from `tables`, with its diagnostics from `others`."""
    return [
        replace(read_scores(table), diagnostics=read_diagnostics(path))
        for table, path in zip(tables, others, strict=True)
    ]
