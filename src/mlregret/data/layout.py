"""How a first file was read, so that later ones can be read the same way.

A saved model holds its layout, so these keys are a stored format.
"""

from typing import Any

import numpy as np

from mlregret.data.columns.features import Features
from mlregret.data.options import OPTIONS
from mlregret.data.request import Request
from mlregret.data.table import Table


def layout_of(
    table: Table, request: Request, features: Features, label_columns: list[str]
) -> dict[str, Any]:
    """Return the layout of the table that these features were made from."""
    names = features.names
    nested = {column.name for column in table.columns if column.is_nested}
    return {
        "features": names,
        "text": [names[column] for column in features.texts],
        "text_lists": [names[i] for i in features.texts if names[i] in nested],
        "categories": {names[i]: list(values) for i, values in features.categories.items()},
        "sparse": not isinstance(features.values, np.ndarray),
        "open_ended": table.open_ended,
        "columns": [] if table.open_ended else list(table.header or table.names),
        "label_columns": label_columns,
        "has_tags": bool(request.tags) or table.own_tags is not None,
        "options": _carried_options(request),
        "format": request.format,
        "header": request.header,
        "bags": request.bags,
        "encoding": request.encoding,
        "separator": table.separator,
        "mark": features.mark,
        "day_first": features.day_first,
    }


def _carried_options(request: Request) -> dict[str, Any]:
    """Return the options that the user gave and that later files inherit, as JSON values."""
    given = {name: getattr(request, name) for name, option in OPTIONS.items() if option.is_carried}
    as_json = {name: list(own) if isinstance(own, tuple) else own for name, own in given.items()}
    return {name: value for name, value in as_json.items() if value}


def expectations(layout: dict[str, Any]) -> dict[str, Any]:
    """Return the fields of `Request` that make a later file be read like the first."""
    columns = tuple(layout["columns"])
    labels = set(layout["label_columns"])
    unlabelled = tuple(name for name in columns if name not in labels)
    return {
        "features": tuple(layout["features"]),
        "text": tuple(layout["text"]),
        "nominal": tuple(layout["categories"]),
        "namings": (columns, unlabelled, tuple(layout["features"])),
        "separator": layout["separator"],
        "mark": layout["mark"],
        "usual_sheet": layout.get("options", {}).get("sheet"),
    }
