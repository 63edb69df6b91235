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
from mlregret.experiment.sampling_error import covariance
from mlregret.experiment.scores import Scores
from mlregret.models.methods import Method
from mlregret.presentation.plotting import COLOURS, panels
from mlregret.presentation.rendering import TextTable

#: A rule of thumb: with fewer rows on either side, a label can be neither learnt nor judged.
FEWEST_ROWS = 10
_SHOWN_PAIRS = 10


def label_section(
    scores: Scores,
    methods: Mapping[str, Method],
    Y: LabelMatrix,
    groups: IntVector | None,
    seed: int,
) -> dict[str, Any]:
    """Gather what labels.html shows. The method is joint, or else the best with probabilities."""
    names = scores.diagnostics.labels
    content = {
        "dataset": scores.dataset,
        "rules": rules_file(Y, groups, names),
        "rare": rare_labels(Y, names),
        "fewest_rows": FEWEST_ROWS,
    }
    able = sorted(scores.diagnostics.reliability, key=lambda m: scores.mean(m, scores.losses[0]))
    if not able:
        return content | {"method": None}
    method = JOINT if JOINT in able else able[0]
    given = random_half(len(names), seed)
    folds = takewhile(lambda fold: fold.repeat == 1, method_folds(methods[method]))
    uses = gather_uses(folds, given if method == JOINT and given.any() else None)
    return content | {
        "method": method,
        "given": [name for name, is_given in zip(names, given, strict=True) if is_given],
        "worth": uses.completions and worth(uses, scores, groups),
        "curve": uses.right and _curve_url(uses),
        "whole_rows": len(uses.right),
        "mistaken": mistaken_pairs(uses, names),
    }


def rules_file(Y: LabelMatrix, groups: IntVector | None, names: Sequence[str]) -> str:
    """Write the rules that the rows obey as YAML, or return no text if there are none."""
    implications, exclusions = find_rules(Y, groups)
    rules = {
        "implies": {
            names[a]: [names[b] for b in sorted(bs)] for a, bs in implications.items() if bs
        },
        "at_most_one": [[names[label] for label in labels] for labels in exclusions],
    }
    found = {kind: own for kind, own in rules.items() if own}
    text = yaml.safe_dump(found, sort_keys=False, allow_unicode=True, default_flow_style=None)
    return text if found else ""


def rare_labels(Y: LabelMatrix, names: Sequence[str]) -> TextTable:
    counts = zip(names, (Y == 1).sum(axis=0), (Y == 0).sum(axis=0), strict=True)
    rows = [[name, f"{yes:,}", f"{no:,}"] for name, yes, no in counts if min(yes, no) < FEWEST_ROWS]
    return TextTable(["label", "rows with it", "rows without it"], rows)


def mistaken_pairs(uses: Uses, names: Sequence[str]) -> TextTable:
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
    by_kind = list(zip(*uses.completions, strict=True))
    without, knowing, saving = (fmean(fold.value for fold in folds) for folds in by_kind)
    error = np.sqrt(covariance(by_kind[-1:], groups, synthetic=False)[0][0])
    return {"without": without, "knowing": knowing, "saving": interval(saving, error, scores)}


def _curve_url(uses: Uses) -> str:
    figure, (axes,) = panels(1, 1, 7, 2.8)
    automated, right = automation_curve(uses)
    axes.plot(100 * automated, 100 * right, ".-", color=COLOURS[0], markevery=[-1], clip_on=False)
    axes.set(xlabel="rows automated, most confident first (%)", xlim=(0, 100))
    axes.set(ylabel="of those, wholly right (%)", ylim=(0, 100))
    axes.grid(alpha=0.3)
    figure.savefig(stream := io.BytesIO(), format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(stream.getvalue()).decode()}"
