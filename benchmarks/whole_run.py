"""The whole default run from an empty folder, with a warm compile cache, on one core and on two."""

import json
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.measuring import RESULTS, machine, measure, python_module
from mlregret.experiment.config import load_config, mirrors
from mlregret.experiment.specs import RAW


def main() -> None:
    folders = json.dumps(
        [str(Path(folder).absolute()) for folder in [*mirrors(load_config()), str(RAW)]]
    )
    rows, contents = [], []
    with tempfile.TemporaryDirectory() as scratch:
        cache = {"NUMBA_CACHE_DIR": scratch}
        measure(python_module("benchmarks.contestants", "compile"), **cache)
        for cores in (1, 2):
            folder = Path(scratch, f"cores{cores}")
            arguments = "--cores", cores, "--directory", folder, "--config", f"mirrors={folders}"
            usage = measure(python_module("mlregret.cli", "run", *arguments), **cache)
            rows.append({"cores": cores, **usage._asdict()})
            files = [*folder.glob("results/scores/*"), *folder.glob("results/tables/*")]
            contents.append({path.name: path.read_bytes() for path in files})
    runs = pd.DataFrame(rows).drop(columns="output").round(1)
    RESULTS.mkdir(parents=True, exist_ok=True)
    runs.to_csv(RESULTS / "whole_run.csv", index=False)
    print(f"On {machine()}:\n{runs.to_string(index=False)}")
    print(f"Two cores are {runs.wall_s[0] / runs.wall_s[1]:.2f} times as fast (target: 1.7)")
    if (RESULTS / "times.csv").exists():
        weka = pd.read_csv(RESULTS / "times.csv").query("tool == 'weka'")
        ratio = weka.cpu_s.sum() / runs.cpu_s.max()
        print(f"WEKA on {len(weka)} data sets took {ratio:.1f} times this CPU (target on all 8: 6)")
    if contents[0] != contents[1]:
        sys.exit("The scores or tables differ between one core and two")


if __name__ == "__main__":
    main()
