"""What a caller asks about each row."""

from dataclasses import dataclass
from numbers import Integral, Real

from mlregret.core.errors import InputError
from mlregret.core.measures import LossLike, resolve

_PROMISES = ("auto", "precision", "recall")


@dataclass(frozen=True)
class Question:
    """The options of `Tagger.predict`, which describes them. Contradictory ones are refused."""

    loss: LossLike = "hamming"
    probabilities: bool = False
    top: int | None = None
    given: bool = False
    auto: float | None = None
    precision: float | None = None
    recall: float | None = None
    explain: bool = False

    def __post_init__(self) -> None:
        if self.top is not None and not (isinstance(self.top, Integral) and self.top > 0):
            raise InputError(f"`top=` must be a whole number of at least 1, not {self.top!r}")
        gives_tags = not self.probabilities and resolve(self.loss).takes == "labels"
        needs_tags = self.promise or ("explain" if self.explain else None)
        if needs_tags and not gives_tags:
            raise InputError(f"`{needs_tags}=` needs tags, not scores or probabilities")
        if self.promise:
            self._check_promise(self.promise)

    @property
    def promise(self) -> str | None:
        """Return which of auto, precision and recall has a level, if any has."""
        return next((name for name in _PROMISES if getattr(self, name) is not None), None)

    @property
    def level(self) -> float:
        """Return the level of the promise."""
        return float(getattr(self, str(self.promise)))

    def _check_promise(self, name: str) -> None:
        if sum(getattr(self, other) is not None for other in _PROMISES) > 1:
            raise InputError("give only one of `auto=`, `precision=` and `recall=`")
        level = getattr(self, name)
        if not (isinstance(level, Real) and 0 < float(level) < 1):
            raise InputError(f"`{name}=` must be a number between 0 and 1, not {level!r}")
        if name != "auto" and resolve(self.loss) is not resolve("hamming"):
            raise InputError(f"`{name}=` chooses the tags itself, so give no other loss or costs")
        if self.given:
            raise InputError(f"`{name}=` is certified for rows with no labels; leave out `given=`")
