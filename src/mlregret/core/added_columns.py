"""The names of the columns that a table of predictions has beside its labels."""

from collections.abc import Collection
from typing import Any

PREFIX = "mlregret_"


def named_apart(added: dict[str, Any], labels: Collection[str]) -> dict[str, Any]:
    """Give all the added columns a prefix if one of them, such as `decision`, names a label."""
    if added.keys().isdisjoint(labels):
        return added
    return {PREFIX + name: cells for name, cells in added.items()}
