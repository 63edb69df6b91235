"""NLU++'s hotel requests, which come in 20 folds of about 50 texts."""

import json

import pandas as pd

from mlregret.experiment.datasets import RAW, fetch_files

FOLDS = 20


def read_hotels() -> tuple[pd.Series, pd.DataFrame, pd.Series]:
    """Return the texts, their labels and each one's fold."""
    fetch_files({"standard_split": "hotels"})
    rows = pd.DataFrame(
        {"text": row["text"], "tags": "|".join(row.get("intents", [])), "fold": fold}
        for fold in range(FOLDS)
        for row in json.loads((RAW / "hotels" / f"fold{fold}.json").read_bytes())
    )
    # With pyarrow installed, pandas makes a label "" of the rows that have none.
    Y = rows.tags.str.get_dummies().drop(columns="", errors="ignore")
    return rows.text, Y, rows.fold
