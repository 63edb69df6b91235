"""Every measurement, as a command."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.measuring import python_module
from mlregret.experiment.datasets import RAW

Command = tuple[object, ...]
#: Rough CPU seconds, so that the longest jobs start first.
_TOOL_COSTS = {
    "weka": 1400,
    "gradient_boosting": 200,
    "plain_stack": 150,
    "mlregret_joint": 100,
    "mlregret_svm": 25,
    "mlregret_rules": 25,
}
_LARGE = ("slashdot", "yeast")
_STANDARD_SPLITS = ("bibtex", "tmc2007", "delicious", "goemotions")
#: Rows, features, labels and perhaps label sets, from the smallest problem to the largest.
GROWTH: dict[str, list[tuple[int, ...]]] = {
    "br_svm_rows": [(rows, 50, 9, 20) for rows in (2000, 6000, 20_000)],
    "joint_rows": [(rows, 50, 20) for rows in (10_000, 30_000, 100_000)],
    "joint_labels": [(10_000, 50, labels) for labels in (50, 150, 500)],
}
COMPILING = python_module("benchmarks.prepare", "compiled", ".")


@dataclass(frozen=True)
class Job:
    """It runs in an empty folder."""

    tool: str
    dataset: str
    command: Command
    needs: tuple[Command, ...] = ()  #: to run beforehand, once for all jobs
    cost: float = 1
    alone: bool = False  #: where wall time counts
    runs: int = 1  #: the median counts
    afterwards: Command = ()  #: not measured
    outputs: tuple[str, ...] = ()  #: patterns for the files that must not depend on the cores


def preparing(step: str, *arguments: object) -> Command:
    return python_module("benchmarks.prepare", step, *arguments)


def generating(scratch: Path, size: tuple[int, ...], suffix: str) -> tuple[Path, Command]:
    path = scratch / f"{'x'.join(map(str, size))}.{suffix}"
    return path, preparing("generated", path, *size)


def all_jobs(scratch: Path, peers: Path, datasets: list[str], seed: int) -> Iterator[Job]:
    """`peers` is the folder for the peers' environment."""
    fetching = []
    for name in datasets:
        path = scratch / f"{name}.pickle"
        fetching.append(preparing("benchmark", path, name))
        for tool, cost in _TOOL_COSTS.items():
            command = python_module("benchmarks.contestants", tool, path, seed)
            yield Job(tool, name, command, (fetching[-1],), cost / (3 if name in _LARGE else 20))
    for cores in (1, 2):
        run = _mlregret("run", "--cores", cores, "--directory", ".")
        outputs = "results/scores/*", "results/tables/*"
        needs = *fetching, COMPILING
        yield Job(f"paper_{cores}", "all", run, needs, alone=True, outputs=outputs)
    yield from _linear_and_text(scratch, peers)
    yield from _generated(scratch)


def _linear_and_text(scratch: Path, peers: Path) -> Iterator[Job]:
    installing = preparing("peers", peers)
    in_peers = peers / "bin" / "python"
    for name in _STANDARD_SPLITS:
        storing = preparing("matrices", scratch / name, f"{name}_split")
        for tool in ("br_linear", "libmultilabel", "napkinxc"):
            is_ours = tool == "br_linear"
            python = sys.executable if is_ours else in_peers
            command = python, "-m", "benchmarks.linear", tool, scratch / name
            yield Job(tool, name, command, (storing,) if is_ours else (storing, installing), 10)
    train, test = (RAW.absolute() / f"goemotions-{part}.tsv" for part in ("train", "test"))
    command = in_peers, "-m", "benchmarks.linear", "thresholding", train
    yield Job("thresholding", "goemotions", command, (storing, installing), alone=True)
    for rows, size in (2000, "small"), (43_410, "large"):
        for tool in ("tagger", "plain_tagger"):
            tagging = python_module("benchmarks.tagging", tool, rows)
            yield Job(f"{tool}_{size}", "goemotions", tagging, (storing, COMPILING), rows / 1000)
    cooking = RAW.absolute() / "cooking.stackexchange.txt"
    fetching = preparing("files", ".", "cooking")
    for tool in ("joint_tags", "omikuji", "fasttext"):
        is_ours = tool == "joint_tags"
        python = sys.executable if is_ours else in_peers
        ranking = python, "-m", "benchmarks.many_tags", tool, cooking, 12_404
        yield Job(tool, "cooking", ranking, (fetching, COMPILING if is_ours else installing), 30)
    options = "--no-header", "--text", 1, "--tags", 2, "--ignore", 3
    yield from _joint_fits("text", "goemotions", (train, *options), test, storing)


def _generated(scratch: Path) -> Iterator[Job]:
    for tool, sizes in GROWTH.items():
        for size in sizes:
            path, making = generating(scratch, size, "pickle")
            command = python_module("benchmarks.stages", tool.rpartition("_")[0], path)
            yield Job(tool, path.stem, command, (making, COMPILING), size[0] * size[2] / 20_000)
    path, making = generating(scratch, GROWTH["br_svm_rows"][-1], "pickle")
    yield Job("optimum", path.stem, python_module("benchmarks.stages", "optimum", path), (making,))
    path, making = generating(scratch, (100_000, 120, 10), "csv")
    for tool in ("read", "pandas"):
        command = python_module("benchmarks.stages", tool, path)
        yield Job(tool, path.stem, command, (making,), runs=3)
    path, making = generating(scratch, (100_000, 50, 20), "csv")
    yield from _joint_fits("table", path.stem, (path, *_labels(20)), path, making)
    for name in ("ledger_2000", "ledger_20000", "movies", "flights", "voters"):
        path = scratch / f"{name}.pickle"
        for tool in ("joint_tables", "lightgbm"):
            command = python_module("benchmarks.tables", tool, path)
            yield Job(tool, name, command, (preparing("table", path, name), COMPILING), 15)
    for rows in (1_000_000, 2_000_000):
        for tool in ("joint_millions", "lightgbm_millions"):
            command = python_module("benchmarks.tables", tool, rows)
            yield Job(tool, f"{rows}x47x6", command, (COMPILING,), rows / 5000)
    path, making = generating(scratch, (90, 5, 3), "csv")
    compare = _mlregret("compare", path, *_labels(3), "--cores", 1)
    yield Job("compare", path.stem, compare, (making, COMPILING), alone=True, runs=3)
    imports = sys.executable, "-c", "import sklearn.svm, pandas, snakemake.api"
    yield Job("imports", "none", imports, alone=True, runs=3)


def _joint_fits(kind: str, name: str, reading: Command, test: Path, need: Command) -> Iterator[Job]:
    predict = _mlregret("predict", "model", test, "--loss", "subset", "--out", "predicted.csv")
    for cores in (1, 2):
        fit = _mlregret("fit", *reading, "--method", "joint", "--cores", cores, "--out", "model")
        tool = f"fit_{kind}_{cores}"
        needs = (need, COMPILING)
        yield Job(tool, name, fit, needs, alone=True, afterwards=predict, outputs=("*.csv",))


def _mlregret(*arguments: object) -> Command:
    return python_module("mlregret.cli", *arguments)


def _labels(count: int) -> Command:
    return "--labels", ",".join(f"y{label}" for label in range(count))
