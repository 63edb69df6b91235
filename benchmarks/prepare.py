"""Fetch one benchmark and store it as arrays: `python -m benchmarks.prepare NAME FILE`."""

import sys
from pathlib import Path

from mlregret.core.limits import DEFAULT_LIMITS
from mlregret.data.download import fetch
from mlregret.experiment.config import load_config, mirrors
from mlregret.experiment.prepared import write_prepared
from mlregret.experiment.preparing import read_dataset
from mlregret.experiment.specs import reading_spec

if __name__ == "__main__":
    config, path = load_config(), Path(sys.argv[2])
    reading, sources = reading_spec(config["dataset_definitions"][sys.argv[1]])
    for source in sources:
        fetch(source, mirrors(config), **config["download"], silent_hosts=path.parent)
    write_prepared(path, *read_dataset(reading, DEFAULT_LIMITS), {})
