"""Measure each speed target beside its baseline, and write ratios.csv."""

import argparse
import hashlib
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks import weka
from benchmarks.jobs import Job, all_jobs, preparing
from benchmarks.measuring import RESULTS, machine, measure
from benchmarks.targets import TARGETS, Target
from mlregret.experiment.config import load_config
from mlregret.experiment.datasets import RAW

BASELINES = ("weka", "plain_stack", "gradient_boosting")
CONFIG = load_config()
BENCHMARKS = [n for n in CONFIG["datasets"] if "benchmark" in CONFIG["dataset_definitions"][n]]
_TIMES = ["dataset", "tool", "cpu_s", "wall_s", "peak_mb", "added_mb"]
_LOSSES = ["dataset", "tool", "method", "hamming", "subset"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", metavar="WORK,...", help=f"of: {', '.join(TARGETS)}")
    parser.add_argument("--datasets", nargs="+", choices=BENCHMARKS)
    parser.add_argument("--baselines", nargs="+", choices=BASELINES)
    parser.add_argument("--seed", type=int, default=CONFIG["seed"], help="of the benchmarks' folds")
    parser.add_argument("--out", type=Path, default=RESULTS)
    arguments = parser.parse_args()
    if unknown := set(arguments.only.split(",") if arguments.only else ()) - TARGETS.keys():
        parser.error(f"no work named {', '.join(unknown)}; choose from {', '.join(TARGETS)}")
    if arguments.datasets and "paper_" in (arguments.only or ""):
        parser.error("the whole paper takes all the data sets; leave out --datasets")
    return arguments


def chosen_targets(arguments: argparse.Namespace) -> dict[str, Target]:
    if arguments.only:
        return {work: TARGETS[work] for work in arguments.only.split(",")}
    if not (arguments.datasets or arguments.baselines):
        return TARGETS
    baselines = set(arguments.baselines or BASELINES)
    return {
        work: target
        for work, target in TARGETS.items()
        if baselines.intersection(target.tools) and not work.startswith("paper_")
    }


def run_job(job: Job, scratch: Path) -> list[dict[str, Any]]:
    """A row for each method that it scored, or else one."""
    settings = {"NUMBA_CACHE_DIR": str(scratch), "MLREGRET_MIRROR": str(RAW.absolute())}
    runs = []
    for _ in range(job.runs):
        folder = Path(tempfile.mkdtemp(dir=scratch))
        runs.append(measure(job.command, folder, **settings))
    if job.afterwards:
        measure(job.afterwards, folder, **settings)
    files = sorted(path for pattern in job.outputs for path in folder.glob(pattern))
    if job.outputs and not files:
        raise RuntimeError(f"{job.tool} wrote none of {job.outputs}")
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    median = sorted(runs, key=lambda run: run["wall_s" if job.alone else "cpu_s"])[job.runs // 2]
    row = median | {"dataset": job.dataset, "tool": job.tool, "digest": digest}
    return [row | {"method": name} | each for name, each in row.get("losses", {None: {}}).items()]


def run_all(jobs: list[Job], scratch: Path, out: Path) -> tuple[pd.DataFrame, set[str]]:
    """The measurements, which are also written as they come, and the tools that failed."""
    failed: set[str] = set()
    rows: list[dict[str, Any]] = []
    lanes = min(2, os.cpu_count() or 1)
    # A cache of its own makes this a real compilation.
    compiling = preparing("compiled", scratch)
    with ThreadPoolExecutor(lanes) as pool:
        needs = dict.fromkeys([compiling, *(need for job in jobs for need in job.needs)])
        print("Compiling, and preparing the data", flush=True)
        ready = {need: pool.submit(measure, need, NUMBA_CACHE_DIR=str(scratch)) for need in needs}
    rows.append(ready[compiling].result() | {"dataset": "none", "tool": "compiling"})

    def prepared_and_run(job: Job) -> list[dict[str, Any]]:
        for need in job.needs:
            ready[need].result()  # raises what went wrong
        return run_job(job, scratch)

    table = pd.DataFrame(columns=["tool"])
    for alone in (False, True):
        pool = ThreadPoolExecutor(1 if alone else lanes)
        queue = sorted((job for job in jobs if job.alone == alone), key=lambda job: -job.cost)
        running = {pool.submit(prepared_and_run, job): job for job in queue}
        try:
            for future in as_completed(running):
                job = running[future]
                if error := future.exception():
                    print(error, file=sys.stderr, flush=True)
                    failed.add(job.tool)
                    continue
                rows += future.result()
                table = pd.DataFrame(rows)
                write_measurements(table, out)
                figures = "{cpu_s:7.1f} s {peak_mb:5.0f} MB".format(**rows[-1])
                print(f"{job.dataset:15} {job.tool:18} {figures}", flush=True)
        finally:
            pool.shutdown(cancel_futures=True)
    return table, failed


def write_measurements(table: pd.DataFrame, out: Path) -> None:
    table = table.sort_values(["dataset", "tool"], kind="stable")
    times = table.reindex(columns=_TIMES).drop_duplicates()
    times.round(2).to_csv(out / "times.csv", index=False)
    losses = table.reindex(columns=_LOSSES).dropna(subset="method")
    losses.round(5).to_csv(out / "losses.csv", index=False)


def judge(targets: dict[str, Target], table: pd.DataFrame, missing: set[str]) -> pd.DataFrame:
    rows = []
    for work, target in targets.items():
        ratio, figures = float("nan"), "not measured"
        if missing.isdisjoint(target.tools):
            ratio, figures = target.outcome(*(table[table.tool == tool] for tool in target.tools))
        limit = target.at_least or target.at_most
        rows.append((work, round(ratio, 3), limit, target.is_met(ratio), figures))
    return pd.DataFrame(rows, columns=["work", "ratio", "target", "met", "figures"])


def main() -> None:
    arguments = parse_arguments()
    targets = chosen_targets(arguments)
    tools = {tool for target in targets.values() for tool in target.tools}
    absent = set() if weka.is_installed() else tools & {"weka"}
    if absent:
        print(f"Not installed, so left out: weka (needs a JDK and {weka.JAR}; set WEKA_JAR)")
    arguments.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        jobs = all_jobs(Path(folder), arguments.datasets or BENCHMARKS, arguments.seed)
        wanted = [job for job in jobs if job.tool in tools - absent]
        table, failed = run_all(wanted, Path(folder), arguments.out)
    ratios = judge(targets, table, failed | absent)
    ratios[["work", "figures"]].to_csv(arguments.out / "figures.csv", index=False)
    ratios.drop(columns="figures").to_csv(arguments.out / "ratios.csv", index=False)
    print(f"\nOn {machine()}:\n{ratios.to_string(index=False)}")
    if failed:
        sys.exit(f"These failed: {', '.join(sorted(failed))}")


if __name__ == "__main__":
    main()
