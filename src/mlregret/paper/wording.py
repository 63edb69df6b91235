"""The words in which the report and the docs sum up our verdicts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from mlregret.paper.claims import HOLDS, NOT_RUN, REFUTED

#: A row of claims.csv.
ClaimRow = Mapping[str, Any]

#: By outcome, the best first: what is said of one claim, and of several.
_SAID = {
    "clearly true": ("is clearly true", "are clearly true"),
    "true, but within noise": ("is true but within noise", "are true but within noise"),
    "false, but within noise": ("is false but within noise", "are false but within noise"),
    "clearly false": ("is clearly false", "are clearly false"),
}


def outcome(claim: ClaimRow) -> str:
    """Say whether a tested claim came out true, and whether noise could account for that."""
    if claim["verdict"] == HOLDS:
        return "clearly true"
    if claim["verdict"] == REFUTED:
        return "clearly false"
    is_true = claim["true_in_our_run"] == "yes"
    return "true, but within noise" if is_true else "false, but within noise"


def claims_sentence(claims: Sequence[ClaimRow]) -> str:
    """Count the claims by outcome, in a sentence. It is empty if none was tested."""
    counts = Counter(outcome(claim) for claim in claims if claim["verdict"] != NOT_RUN)
    if not counts:
        return ""
    parts = [
        f"{counts[name]} {of_one if counts[name] == 1 else of_several}"
        for name, (of_one, of_several) in _SAID.items()
        if counts[name]
    ]
    if untested := len(claims) - counts.total():
        parts.append(f"{untested} could not be tested")
    if len(parts) > 1:
        parts[-1] = f"and {parts[-1]}"
    return f"Of the paper's {len(claims)} claims, our run finds that {', '.join(parts)}."
