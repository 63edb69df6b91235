import json
from pathlib import Path

import pandas as pd

from mlregret.storage.spreadsheets import write_records
from mlregret.workflow.job import Job


def main(job: Job) -> None:
    rows = [
        {"dataset": dataset, "method": method, **record}
        | {"chosen": json.dumps(record["chosen"], ensure_ascii=False) if record["chosen"] else ""}
        for dataset, method, paths in job.settings["fits"]
        for path in paths
        for record in json.loads(Path(path).read_bytes())
    ]
    write_records(job.output[0], pd.DataFrame(rows).round(3))
