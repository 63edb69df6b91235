"""Gather the fits' records into one table: their times, and the values that tuning chose."""

import json
from pathlib import Path

import pandas as pd

from mlregret.storage.spreadsheets import write_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    rows = []
    for dataset, method, paths in job.settings["fits"]:
        for path in paths:
            for record in json.loads(Path(path).read_bytes()):
                record["chosen"] = _as_in_the_grid(record["chosen"])
                rows.append({"dataset": dataset, "method": method, **record})
    write_records(job.output[0], pd.DataFrame(rows).round(3))


def _as_in_the_grid(chosen: dict[str, object]) -> str:
    """Spell the tuned values under the names that the config's grid gives them."""
    values = {key.removeprefix("estimator__"): value for key, value in chosen.items()}
    return json.dumps(values, ensure_ascii=False) if values else ""
