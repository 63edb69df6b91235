"""What the taggers of earlier releases stored, and how it is read today."""

from typing import Any

from mlregret.tagging.promises.familiar import Familiar
from mlregret.tagging.promises.reference import PackedRows, Reference


def upgraded_parts(parts: dict[str, Any]) -> dict[str, Any]:
    """Return a model file's `parts` as this release stores them. Format 3 had bare tuples."""
    if "held_out" not in parts:
        return parts
    return {
        "reference": Reference([PackedRows(*block) for block in parts["held_out"]]),
        "familiar": Familiar(*parts["familiar"])._replace(has_format_3_words=True),
    }
