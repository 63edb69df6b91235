"""Rules that labels obey, as a mapping of names: from a YAML file, or from a file's hierarchy."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from mlregret.core.arrays import IntVector, LabelMatrix
from mlregret.core.distributions.label_rules import LabelRules
from mlregret.core.errors import InputError
from mlregret.core.messages import warn
from mlregret.core.yaml_files import read_yaml
from mlregret.data.names import listing, matches
from mlregret.storage.atomic import StrPath


def read_rules(given: StrPath | Mapping[str, Any]) -> dict[str, Any]:
    """Read a rules file. Every name stays text, even one such as `no` or `01`."""
    if isinstance(given, Mapping):
        return dict(given)
    try:
        return read_yaml(Path(given), as_text=True)
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{given}: cannot read the rules ({error})") from error


def hierarchy_rules(
    parents: Mapping[str, str], columns: Sequence[str], names: Sequence[str]
) -> dict[str, Any]:
    """Make each node imply its parent. The label `columns` among the nodes get their `names`."""
    nodes = list(dict.fromkeys([*parents, *parents.values()]))
    places = zip(nodes, matches(columns, nodes), strict=True)
    name = {node: node if place is None else names[place] for node, place in places}
    implies = {name[child]: [name[parent]] for child, parent in parents.items()}
    all_names = list({*name.values(), *names})
    return rules_among({"implies": implies}, all_names, kept=names)


def rules_among(rules: dict[str, Any], names: Sequence[str], kept: Sequence[str]) -> dict[str, Any]:
    """Check rules about `names`, and return what they say about the `kept` ones alone."""
    checked = LabelRules.from_names(rules, names)
    dropped = set(names) - set(kept)
    if not dropped:
        return rules if checked else {}
    implies: dict[str, set[str]] = defaultdict(set)
    groups = defaultdict(list)
    for kind, labels in checked.rules:
        group = [names[label] for label in labels]
        if kind == "implies":
            child, parent = group
            implies[child].add(parent)
        elif kind == "at_least_one" and not dropped.isdisjoint(group):
            warn(f"at least one of {listing(group)} is not enforced, because some are left out")
        elif remaining := [name for name in group if name not in dropped]:
            groups[kind].append(remaining)
    left = _bypassing(implies, dropped)
    return {"implies": left, **groups} if left else dict(groups)


def _bypassing(implies: dict[str, set[str]], dropped: set[str]) -> dict[str, list[str]]:
    """Take the dropped names out of `implies`. The children of each inherit its parents."""
    for name in dropped.intersection(implies):
        grandparents = implies.pop(name)
        for parents in implies.values():
            if name in parents:
                parents |= grandparents
    left = {child: sorted(parents - dropped) for child, parents in implies.items()}
    return {child: parents for child, parents in left.items() if parents}


def warn_of_broken(
    path: Path, rules: dict[str, Any], names: list[str], Y: LabelMatrix, places: IntVector | None
) -> None:
    """Warn of each rule that some training rows break, and say where the first are in the file."""
    for rule, rows in LabelRules.from_names(rules, names).broken_by(Y).items():
        first = rows[:5] if places is None else places[rows[:5]]
        shown = ", ".join(map(str, first + 1))
        if len(rows) > 5:
            shown += ", …"
        warn(f"{path}: the rule {rule} is broken by {len(rows):,} of the training rows: {shown}")
