"""Our fits beside the baselines, on the same folds and one thread."""

import argparse
import json
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import weka
from benchmarks.measuring import RESULTS, machine, measure, python_module
from mlregret.experiment.config import load_config

#: Each baseline, with our tool for the same work and the factor by which we aim to beat it.
BASELINES = {
    "weka": ("mlregret_svm", 25),
    "plain_stack": ("mlregret_svm", 3),
    "gradient_boosting": ("mlregret_rules", 5),
}
CONFIG = load_config()
DEFINITIONS = CONFIG["dataset_definitions"]


def main() -> None:
    benchmarks = [name for name in CONFIG["datasets"] if "benchmark" in DEFINITIONS[name]]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", nargs="+", choices=benchmarks, default=benchmarks)
    parser.add_argument("--baselines", nargs="+", choices=BASELINES, default=list(BASELINES))
    parser.add_argument("--seed", type=int, default=CONFIG["seed"])
    parser.add_argument("--out", type=Path, default=RESULTS)
    arguments = parser.parse_args()
    baselines = list(arguments.baselines)
    if "weka" in baselines and not weka.is_installed():
        print(f"Not installed, so left out: weka (needs a JDK and {weka.JAR}; set WEKA_JAR)")
        baselines.remove("weka")
    tools = ["mlregret_svm", "mlregret_rules", *baselines]

    times, losses = [], []
    with tempfile.TemporaryDirectory() as folder:
        # A cache of its own makes the first step a real compilation.
        compiling = measure(
            python_module("benchmarks.contestants", "compile"), NUMBA_CACHE_DIR=folder
        )
        for dataset in arguments.datasets:
            # In another process: a child's peak memory starts from its parent's.
            path = Path(folder, f"{dataset}.npz")
            measure(python_module("benchmarks.prepare", dataset, path))
            for tool in tools:
                command = python_module("benchmarks.contestants", tool, path, arguments.seed)
                usage = measure(command, NUMBA_CACHE_DIR=folder)
                result, key = json.loads(usage.output), {"dataset": dataset, "tool": tool}
                times.append(key | {"cpu_s": result["cpu_s"], "peak_mb": usage.peak_mb})
                losses += [key | {"method": name} | each for name, each in result["losses"].items()]
                print(
                    f"{dataset:9} {tool:18} {result['cpu_s']:7.1f} s {usage.peak_mb:5.0f} MB",
                    flush=True,
                )

    arguments.out.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(times).round(2).to_csv(arguments.out / "times.csv", index=False)
    pd.DataFrame(losses).round(4).to_csv(arguments.out / "losses.csv", index=False)
    print(pd.DataFrame(losses).round(4).to_string(index=False))
    totals = pd.DataFrame(times).groupby("tool").agg({"cpu_s": "sum", "peak_mb": "max"})
    print(f"\nIn total, on {machine()}:\n{totals.round(1)}")
    print(f"Compiling, once: {float(compiling.output):.1f} s")
    for baseline in baselines:
        ours, target = BASELINES[baseline]
        ratio = totals.cpu_s[baseline] / totals.cpu_s[ours]
        print(f"{baseline} takes {ratio:.1f} times the CPU of {ours} (target: {target})")


if __name__ == "__main__":
    main()
