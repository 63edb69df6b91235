"""Measure each speed target beside its baseline, and write ratios.csv."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks import weka
from benchmarks.jobs import Job, all_jobs
from benchmarks.measuring import RESULTS, machine
from benchmarks.running import record, recorded, run_all
from benchmarks.targets import TARGETS, Target
from mlregret.models.config import load_config

BASELINES = ("weka", "plain_stack", "gradient_boosting")
PEERS = (
    *BASELINES,
    "libmultilabel",
    "napkinxc",
    "thresholding",
    "omikuji",
    "fasttext",
    "lightgbm",
    "lightgbm_millions",
)
CONFIG = load_config()
BENCHMARKS = [n for n in CONFIG["datasets"] if "benchmark" in CONFIG["dataset_definitions"][n]]
_TIMES = ["dataset", "tool", "cpu_s", "wall_s", "peak_mb", "added_mb"]
_PRECISIONS = ["precision_at_1", "precision_at_5"]
_LOSSES = ["dataset", "tool", "method", "hamming", "subset", "log_loss"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", metavar="WORK,...", help=f"of: {', '.join(TARGETS)}")
    parser.add_argument("--datasets", nargs="+", choices=BENCHMARKS)
    parser.add_argument("--baselines", nargs="+", choices=BASELINES)
    parser.add_argument("--seed", type=int, default=CONFIG["seed"], help="of the benchmarks' folds")
    parser.add_argument("--out", type=Path, default=RESULTS)
    parser.add_argument(
        "--keep", choices=["peers", "all"], help="of the measurements that --out already holds"
    )
    parser.add_argument(
        "--jobs", type=int, default=min(2, os.cpu_count() or 1), help="CPU measurements at a time"
    )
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


def is_wanted(job: Job, tools: set[str], arguments: argparse.Namespace) -> bool:
    is_kept = arguments.keep == "all" or (arguments.keep == "peers" and job.tool in PEERS)
    return job.tool in tools and not (is_kept and record(job, arguments.out).exists())


def write_tables(table: pd.DataFrame, out: Path) -> None:
    table = table.sort_values(["dataset", "tool"], kind="stable")
    table[_TIMES].drop_duplicates().round(2).to_csv(out / "times.csv", index=False)
    table[_LOSSES].dropna(subset="method").round(5).to_csv(out / "losses.csv", index=False)


def judge(targets: dict[str, Target], table: pd.DataFrame, missing: set[str]) -> pd.DataFrame:
    rows = []
    for work, target in targets.items():
        ratio = float("nan")
        figures = "not measured"
        if missing.isdisjoint(target.tools):
            ratio, figures = target.outcome(*(table[table.tool == tool] for tool in target.tools))
        limit = target.at_least or target.at_most
        rows.append((work, round(ratio, 4), limit, target.is_met(ratio), figures, target.title))
    return pd.DataFrame(rows, columns=["work", "ratio", "target", "met", "figures", "what"])


def main() -> None:
    arguments = parse_arguments()
    targets = chosen_targets(arguments)
    out = arguments.out
    tools = {tool for target in targets.values() for tool in target.tools}
    if "weka" in tools and not weka.is_installed():
        print(f"Not installed, so left out: weka (needs a JDK and {weka.JAR}; set WEKA_JAR)")
        tools.remove("weka")
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        datasets = arguments.datasets or BENCHMARKS
        jobs = list(all_jobs(Path(scratch), out.absolute() / "peers", datasets, arguments.seed))
        wanted = [job for job in jobs if is_wanted(job, tools, arguments)]
        failed = run_all(wanted, Path(scratch), out, arguments.jobs)
    done = [job for job in jobs if record(job, out).exists() and (arguments.keep or job in wanted)]
    rows = [row for job in done for row in recorded(job, out)]
    columns = dict.fromkeys(
        [*_TIMES, *_LOSSES, "digest", "objective", "row_ms", "batch_ms", "file_mb", *_PRECISIONS]
    )
    table = pd.DataFrame(rows, columns=list(columns))
    write_tables(table, out)
    missing = {job.tool for job in jobs if job not in done}
    if arguments.datasets:  # a kept run of the whole paper must not face a part of WEKA's work
        missing |= {"paper_1", "paper_2"}
    ratios = judge(TARGETS if arguments.keep else targets, table, missing)
    ratios[["work", "what", "figures"]].to_csv(out / "figures.csv", index=False)
    ratios.drop(columns=["figures", "what"]).to_csv(out / "ratios.csv", index=False)
    print(f"\nOn {machine()}:\n{ratios.iloc[:, :-1].to_string(index=False)}")
    if failed:
        sys.exit(f"These failed: {', '.join(sorted(failed))}. --keep all measures them again.")


if __name__ == "__main__":
    main()
