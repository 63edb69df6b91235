"""The report's section on one data set's labels: their rules, and where a method fails on them."""

import base64
import io
from collections.abc import Mapping, Sequence
from itertools import takewhile
from statistics import fmean
from typing import Any

import numpy as np
import yaml

from mlregret.analysis.dependence import JOINT
from mlregret.analysis.differences import interval
from mlregret.analysis.rule_mining import find_rules
from mlregret.analysis.uses import Uses, automation_curve, gather_uses, random_half
from mlregret.core.arrays import IntVector, LabelMatrix
from mlregret.experiment.predictions import method_folds
from mlregret.experiment.prepared import PreparedLabels
from mlregret.experiment.sampling_error import covariance
from mlregret.experiment.scores import Scores
from mlregret.models.methods import Method
from mlregret.presentation.each_label import FEWEST_ROWS
from mlregret.presentation.plotting import COLOURS, panels
from mlregret.presentation.rendering import TextTable

_SHOWN_PAIRS = 10


def label_section(
    scores: Scores, methods: Mapping[str, Method], labels: PreparedLabels, seed: int
) -> dict[str, Any]:
    """Gather what labels.html shows. The method is joint, or else the best with probabilities."""
    names = scores.diagnostics.labels
    content = {
        "dataset": scores.dataset,
        "rules": rules_file(labels.Y, labels.groups, names),
        "rare": rare_labels(labels.Y if labels.training is None else labels.training, names),
        "counted": "rows" if labels.training is None else "training rows",
        "fewest_rows": FEWEST_ROWS,
    }
    method = _method_to_show(scores)
    if method is None:
        return content | {"method": None}
    given = random_half(len(names), seed)
    folds = takewhile(lambda fold: fold.repeat == 1, method_folds(methods[method]))
    can_complete = method == JOINT and given.any()
    uses = gather_uses(folds, given if can_complete else None)
    return content | {
        "method": method,
        "given": [name for name, is_given in zip(names, given, strict=True) if is_given],
        "worth": worth(uses, scores, labels.units) if uses.completions else None,
        "curve": _curve_url(uses) if uses.right else None,
        "whole_rows": len(uses.right),
        "mistaken": mistaken_pairs(uses, names),
    }


def _method_to_show(scores: Scores) -> str | None:
    with_probabilities = scores.diagnostics.reliability
    if JOINT in with_probabilities:
        return JOINT
    first_loss = scores.losses[0]
    return min(with_probabilities, key=lambda name: scores.mean(name, first_loss), default=None)


def rules_file(Y: LabelMatrix, groups: IntVector | None, names: Sequence[str]) -> str:
    """Write the rules that the rows obey as YAML, or return no text if there are none."""
    implications, exclusions = find_rules(Y, groups)
    rules = {
        "implies": {
            names[child]: [names[parent] for parent in sorted(parents)]
            for child, parents in implications.items()
            if parents
        },
        "at_most_one": [[names[label] for label in labels] for labels in exclusions],
    }
    found = {kind: own for kind, own in rules.items() if own}
    if not found:
        return ""
    return yaml.safe_dump(found, sort_keys=False, allow_unicode=True, default_flow_style=None)


def rare_labels(Y: LabelMatrix, names: Sequence[str]) -> TextTable:
    """Tabulate the labels that too few rows have, or too few lack."""
    counts = zip(names, (Y == 1).sum(axis=0), (Y == 0).sum(axis=0), strict=True)
    rows = [[name, f"{yes:,}", f"{no:,}"] for name, yes, no in counts if min(yes, no) < FEWEST_ROWS]
    return TextTable(["label", "rows with it", "rows without it"], rows)


def mistaken_pairs(uses: Uses, names: Sequence[str]) -> TextTable:
    """Tabulate the pairs of labels in which one was most often given for the other."""
    counts = uses.mistaken
    pairs = sorted({(min(pair), max(pair)) for pair in counts})
    pairs.sort(key=lambda pair: -counts[pair] - counts[pair[::-1]])
    rows = [
        [names[a], names[b], f"{counts[a, b]:,}", f"{counts[b, a]:,}"]
        for a, b in pairs[:_SHOWN_PAIRS]
    ]
    return TextTable(["A", "B", "B given for A", "A given for B"], rows)


def worth(uses: Uses, scores: Scores, groups: IntVector | None) -> dict[str, Any]:
    """Return the Hamming loss without and with the given labels, and the saving's interval."""
    without, knowing, savings = zip(*uses.completions, strict=True)  # each by fold
    saving = fmean(fold.value for fold in savings)
    [[variance]] = covariance([savings], groups, synthetic=False)
    return {
        "without": fmean(fold.value for fold in without),
        "knowing": fmean(fold.value for fold in knowing),
        "saving": interval(saving, np.sqrt(variance), scores),
    }


def _curve_url(uses: Uses) -> str:
    """Return the automation curve as an image that needs no file."""
    figure, (axes,) = panels(1, columns=1, width=7, height=2.8)
    automated, right = automation_curve(uses)
    axes.plot(100 * automated, 100 * right, ".-", color=COLOURS[0], markevery=[-1], clip_on=False)
    axes.set(xlabel="rows automated, most confident first (%)", xlim=(0, 100))
    axes.set(ylabel="of those, wholly right (%)", ylim=(0, 100))
    axes.grid(alpha=0.3)
    stream = io.BytesIO()
    figure.savefig(stream, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(stream.getvalue()).decode()}"
