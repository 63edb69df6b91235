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

    names: tuple[str, ...]  #: of all the labels
    rules: tuple[Rule, ...] = ()  #: which refer to labels by their place in `names`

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
            if not entry:
                continue
            for group in _groups(kind, entry, names):
                for name in group:
                    if name not in position:
                        hint = suggestion(name, names)
                        raise InputError(f"the rule {kind} names '{name}', which is no label{hint}")
                labels = tuple(dict.fromkeys(position[name] for name in group))
                # The other kinds say nothing about a single label.
                if len(labels) > 1 or kind == "at_least_one":
                    rules.append((kind, labels))
        # Joining drops repeated rules, and checks for contradictions.
        return cls(names).joined(cls(names, tuple(rules)))

    def joined(self, other: Self) -> Self:
        """Return the rules of both. Refuse them if they leave some label no way to be present."""
        distinct_rules = tuple(dict.fromkeys(self.rules + other.rules))
        both = type(self)(self.names, distinct_rules)
        if impossible := both.trellis.never_present():
            label = impossible[0]
            causes = "; ".join(self._text(rule) for rule in both._rules_against(label))
            raise InputError(
                f"these rules contradict each other, so that no row could have "
                f"'{self.names[label]}': {causes}"
            )
        return both

    def _rules_against(self, label: int) -> list[Rule]:
        """Return rules that together forbid the label, none of which could be left out."""
        needed = list(self.rules)
        for rule in self.rules:
            others = [kept for kept in needed if kept != rule]
            if label in Trellis(others, len(self.names)).never_present():
                needed = others
        return needed

    def __bool__(self) -> bool:
        return bool(self.rules)

    @cached_property
    def trellis(self) -> Trellis:
        """Return the graph of the label sets that these rules allow."""
        return Trellis(self.rules, len(self.names))

    def broken_by(self, Y: LabelMatrix) -> dict[str, IntVector]:
        """Return the text of each broken rule, with the rows that break it. NaN breaks none."""
        return {
            self._text(rule): np.flatnonzero(is_broken)
            for rule, is_broken in zip(self.rules, self._breaks(Y), strict=True)
            if is_broken.any()
        }

    def allow(self, Y: LabelMatrix) -> BoolVector:
        """Say for each row whether it breaks no rule."""
        breaks_any = np.zeros(len(Y), dtype=bool)
        for is_broken in self._breaks(Y):
            breaks_any |= is_broken
        return ~breaks_any

    def _breaks(self, Y: LabelMatrix) -> Iterator[BoolVector]:
        """Yield for each rule whether each row breaks it."""
        by_label = np.transpose(Y)
        present = np.ascontiguousarray(by_label == 1)
        absent = np.ascontiguousarray(by_label == 0)
        for kind, labels in self.rules:
            if kind == "implies":
                child, parent = labels
                yield present[child] & absent[parent]
            elif kind == "at_most_one":
                yield present[list(labels)].sum(axis=0) > 1
            else:
                yield absent[list(labels)].min(axis=0)

    def _text(self, rule: Rule) -> str:
        kind, labels = rule
        names = [f"'{self.names[label]}'" for label in labels]
        if kind == "implies":
            return " implies ".join(names)
        are_all_of_many = len(names) == len(self.names) and len(names) > 5
        group = "all labels" if are_all_of_many else ", ".join(names)
        return f"{kind.replace('_', ' ')} of {group}"


def _groups(kind: str, entry: Any, names: Sequence[str]) -> list[list[str]]:
    """Return the names in each rule of one kind. A list of one item may be written as that item."""
    if kind == "implies":
        if isinstance(entry, Mapping):
            return _implications(entry)
    elif _is_list(entry):
        groups = entry if any(map(_is_list, entry)) else [entry]
        if all(_is_list(group) and group for group in groups):
            return [list(map(str, group)) for group in groups]
    elif entry == "all" and names:
        return [list(names)]
    raise InputError(f"write the rule as in {kind}: {_EXAMPLES[kind]}")


def _implications(parents_of: Mapping[Any, Any]) -> list[list[str]]:
    """Return each pair of a child and a parent."""
    pairs = []
    for child, written in parents_of.items():
        parents = written if _is_list(written) else [written]
        pairs += [[str(child), str(parent)] for parent in parents]
    return pairs


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple)
