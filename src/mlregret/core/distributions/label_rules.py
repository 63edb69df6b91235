"""Rules that label sets obey: implications, and groups with at most or at least one label."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from mlregret.core.arrays import BoolVector, IntVector, LabelMatrix
from mlregret.core.distributions.trellis import Rule, Trellis
from mlregret.core.errors import InputError, suggestion

_EXAMPLES = {
    "implies": "{refund: [billing]}",
    "at_most_one": "[[low, high]]",
    "at_least_one": "[[a, b]], or all",
}


@dataclass(frozen=True)
class LabelRules:
    """Rules about some labels. Build them with `from_names`. They are false if there is none.

    >>> rules = LabelRules.from_names({"implies": {"refund": ["billing"]}}, ["billing", "refund"])
    >>> rules.broken_by(np.array([[1, 1], [0, 1], [np.nan, 1]]))
    {"'refund' implies 'billing'": array([1])}
    """

    names: tuple[str, ...]
    rules: tuple[Rule, ...] = ()

    @classmethod
    def from_names(cls, mapping: Mapping[str, Any], label_names: Sequence[str]) -> Self:
        """Build the rules from what a rules file holds. Refuse any that cannot be followed."""
        if not isinstance(mapping, Mapping):
            raise InputError(f"rules must be a mapping with the keys {', '.join(_EXAMPLES)}")
        names = tuple(map(str, label_names))
        position = {name: i for i, name in enumerate(names)}
        rules = []
        for kind, entry in mapping.items():
            if kind not in _EXAMPLES:
                raise InputError(
                    f"'{kind}' is no kind of rule{suggestion(str(kind), _EXAMPLES)}; "
                    f"the kinds are {', '.join(_EXAMPLES)}"
                )
            for group in _groups(kind, entry, names) if entry else ():
                for name in (name for name in group if name not in position):
                    hint = suggestion(name, names)
                    raise InputError(f"the rule {kind} names '{name}', which is no label{hint}")
                labels = tuple(dict.fromkeys(position[name] for name in group))
                rules += [(kind, labels)] if labels[1:] or kind == "at_least_one" else []
        return cls(names).joined(cls(names, tuple(rules)))

    def joined(self, other: Self) -> Self:
        """Return the rules of both. Refuse them if they leave some label no way to be present."""
        both = type(self)(self.names, tuple(dict.fromkeys(self.rules + other.rules)))
        for label in both.trellis.never_present()[:1]:
            needed = list(both.rules)
            for rule in both.rules:
                others = [kept for kept in needed if kept != rule]
                if label in Trellis(others, len(self.names)).never_present():
                    needed = others
            raise InputError(
                f"these rules contradict each other, so that no row could have "
                f"'{self.names[label]}': {'; '.join(map(self._text, needed))}"
            )
        return both

    def __bool__(self) -> bool:
        return bool(self.rules)

    @cached_property
    def trellis(self) -> Trellis:
        return Trellis(self.rules, len(self.names))

    def broken_by(self, Y: LabelMatrix) -> dict[str, IntVector]:
        """Return the text of each broken rule, with the rows that break it. NaN breaks none."""
        found = zip(self.rules, map(np.flatnonzero, self._breaks(Y)), strict=True)
        return {self._text(rule): rows for rule, rows in found if len(rows)}

    def allow(self, Y: LabelMatrix) -> BoolVector:
        """Say for each row whether it breaks no rule."""
        return ~np.any([np.zeros(len(Y), dtype=bool), *self._breaks(Y)], axis=0)

    def _breaks(self, Y: LabelMatrix) -> Iterator[BoolVector]:
        present, absent = (np.ascontiguousarray(np.transpose(Y) == value) for value in (1, 0))
        for kind, labels in self.rules:
            if kind == "implies":
                yield present[labels[0]] & absent[labels[1]]
            elif kind == "at_most_one":
                yield present[list(labels)].sum(axis=0) > 1
            else:
                yield absent[list(labels)].min(axis=0)

    def _text(self, rule: Rule) -> str:
        kind = rule[0]
        names = [f"'{self.names[label]}'" for label in rule[1]]
        if kind == "implies":
            return " implies ".join(names)
        are_many = len(names) == len(self.names) > 5
        return f"{kind.replace('_', ' ')} of {'all labels' if are_many else ', '.join(names)}"


def _groups(kind: str, entry: Any, names: Sequence[str]) -> list[list[str]]:
    """Return the names in each rule of one kind. A list of one item may be written as that item."""
    groups: list[Any] = []
    if kind == "implies" and isinstance(entry, Mapping):
        listed = {child: own if _is_list(own) else [own] for child, own in entry.items()}
        groups = [[child, parent] for child, parents in listed.items() for parent in parents]
    elif kind != "implies" and _is_list(entry):
        groups = entry if any(map(_is_list, entry)) else [entry]
    elif kind != "implies" and entry == "all":
        groups = [names]
    if not (groups or isinstance(entry, Mapping) and kind == "implies") or not all(
        _is_list(group) and group for group in groups
    ):
        raise InputError(f"write the rule as in {kind}: {_EXAMPLES[kind]}")
    return [list(map(str, group)) for group in groups]


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple)
