"""A configured method, and its model: the part that is fitted, which methods may share."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

from mlregret.core.errors import InputError
from mlregret.core.limits import Limits
from mlregret.core.names import fingerprint, imported, slug
from mlregret.models.learner_types import LEARNER_TYPES, LearnerType
from mlregret.models.method_types import MethodType, method_type


@dataclass(frozen=True)
class Model:
    """The settings that decide a fit."""

    type: str
    learner: str | None
    parameters: dict[str, Any]  #: the learner's, or the type's own if it takes no learner
    preprocessing: str
    options: dict[str, Any] = field(default_factory=dict)  #: the type's own, beside a learner
    grid: dict[str, list[Any]] = field(default_factory=dict)
    tune_for: str | None = None

    @property
    def kind(self) -> MethodType:
        """Return the type's entry in the table of method types."""
        return method_type(self.type, self.learner is not None)

    @property
    def learner_kind(self) -> LearnerType:
        """Return the learner's entry in the table of learners."""
        return LEARNER_TYPES.get((self.learner or "").rpartition(".")[2], LearnerType())

    @property
    def type_arguments(self) -> dict[str, Any]:
        """Return the keywords for the type's estimator."""
        return self.options if self.learner else self.parameters | self.options

    @property
    def name(self) -> str:
        """Name the model by its settings, so that methods with equal models share a fit."""
        classes = (slug(name.rpartition(".")[2]) for name in (self.type, self.learner) if name)
        given = {key: value for key, value in asdict(self).items() if value or key == "parameters"}
        return "-".join([*classes, fingerprint(given)])

    def imported_names(self) -> list[str]:
        """List all that building and tuning the model imports, as module.name."""
        own_loss = [self.tune_for] if "." in (self.tune_for or "") else []
        return [self.kind.estimator, *_learners(asdict(self)), *filter(None, own_loss)]

    def check_data(self, about: dict[str, Any], limits: Limits, what: str) -> None:
        """Refuse data that the model cannot take. `about` is their description."""
        if "partial_rows" in about and not self._takes_unknown_labels():
            raise InputError(
                f"{what}: {about['partial_rows']:,} rows have unknown labels, but whole rows are "
                f"needed. Type {self.type} cannot learn from them; use joint, or a method "
                "that fits each label alone"
            )
        self.check_size(about["label_sets"], about["test_rows"], limits, what)

    def _takes_unknown_labels(self) -> bool:
        if "." in self.type:  # a user's own class
            return getattr(imported(self.type, "type"), "_takes_unknown_labels", False)
        return self.kind.takes_unknown_labels

    def check_size(self, label_sets: int, test_rows: int, limits: Limits, what: str) -> None:
        """Refuse more label sets than a label powerset may have."""
        if self.kind.is_powerset:
            if self.learner_kind.one_vs_one:
                limits.check_label_sets(label_sets, what)
            limits.check_dense(test_rows, label_sets, f"{what}, LP's probabilities", "Leave LP out")


@dataclass(frozen=True)
class Method:
    """A model, and the way in which its estimates are decoded."""

    type: str
    model: Model
    #: Arguments of the type's estimator that change its decoding alone.
    decoding: dict[str, Any] = field(default_factory=dict)
    files: tuple[str, ...] = ()  #: the model's stored predictions on one data set

    @classmethod
    def from_config(cls, definition: dict[str, Any], alpha: float | str) -> Self:
        """Build the method of an entry under `method_definitions`. `alpha` is the config's."""
        name = definition["type"]
        learner = definition.get("learner")
        kind = method_type(name, learner is not None)
        grid = definition.get("grid", {})
        if kind.takes_learner != (learner is not None):
            raise InputError(
                f"type {name} {'needs a' if kind.takes_learner else 'takes no'} learner"
            )
        if "alpha" in definition and "alpha" not in kind.decoding_keys:
            raise InputError(f"type {name} takes no alpha")
        decoding = {key: ({"alpha": alpha} | definition)[key] for key in kind.decoding_keys}
        options = definition.get("options", {})
        # A tuned fit depends on how it is decoded, so it is not shared.
        model = Model(
            type=name if grid else (kind.fits_as or name),
            learner=learner,
            parameters=definition.get("parameters", {}),
            preprocessing=definition.get("preprocessing", kind.preprocessing),
            options=(options | decoding) if grid else options,
            grid=grid,
            tune_for=definition.get("tune_for"),
        )
        return cls(name, model, decoding)

    @property
    def kind(self) -> MethodType:
        """Return the type's entry in the table of method types."""
        return method_type(self.type, self.model.learner is not None)

    @property
    def standalone_model(self) -> Model:
        """Return a model that fits as the shared one does, and decodes as this method does."""
        return replace(self.model, type=self.type, options=self.model.options | self.decoding)

    @property
    def needs_held_out(self) -> bool:
        """Tell whether decoding needs predictions for held-out training rows."""
        return self.decoding.get("alpha") == "search"


def _learners(value: object) -> Iterator[str]:
    """Yield the name of each learner that a config value holds, at any depth."""
    if isinstance(value, dict):
        if value.get("learner"):
            yield str(value["learner"])
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _learners(item)
