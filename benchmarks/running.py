"""Running the jobs. Each leaves a record as it ends, so a failure loses no other's."""

import hashlib
import json
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any, TypeVar

from benchmarks.jobs import Job
from benchmarks.measuring import measure
from mlregret.experiment.datasets import RAW

Item = TypeVar("Item")


def record(job: Job, out: Path) -> Path:
    return out / "records" / job.tool / f"{job.dataset}.json"


def recorded(job: Job, out: Path) -> list[dict[str, Any]]:
    """A row for each method that it scored, or else one."""
    row = json.loads(record(job, out).read_text()) | {"dataset": job.dataset, "tool": job.tool}
    return [row | {"method": name} | each for name, each in row.get("losses", {None: {}}).items()]


def run_all(jobs: list[Job], scratch: Path, out: Path, lanes: int) -> set[str]:
    """Returns the tools that failed."""
    for job in jobs:
        record(job, out).unlink(missing_ok=True)
    print("Preparing the data, the peers and the compiled loops", flush=True)
    needs = dict.fromkeys(need for job in jobs for need in job.needs)
    # In order, since one may need an earlier one.
    unmet = set(_failures(measure, needs, lanes=1))
    failed = [job for job in jobs if unmet.intersection(job.needs)]
    ready = sorted((job for job in jobs if job not in failed), key=lambda job: -job.cost)
    for alone in (False, True):
        queue = [job for job in ready if job.alone == alone]
        failed += _failures(lambda job: _run(job, scratch, out), queue, 1 if alone else lanes)
    return {job.tool for job in failed}


def _failures(work: Callable[[Item], object], items: Iterable[Item], lanes: int) -> Iterator[Item]:
    pool = ThreadPoolExecutor(lanes)
    try:
        running = {pool.submit(work, item): item for item in items}
        for future in as_completed(running):
            if error := future.exception():
                print(error, file=sys.stderr, flush=True)
                yield running[future]
    finally:
        pool.shutdown(cancel_futures=True)


def _run(job: Job, scratch: Path, out: Path) -> None:
    only_prepared_data = {"MLREGRET_MIRROR": str(RAW.absolute()), "MLREGRET_OFFLINE": "1"}
    runs = []
    for _ in range(job.runs):
        folder = Path(tempfile.mkdtemp(dir=scratch))
        runs.append(measure(job.command, folder, **only_prepared_data))
    if job.afterwards:
        measure(job.afterwards, folder)
    files = sorted(path for pattern in job.outputs for path in folder.glob(pattern))
    if job.outputs and not files:
        raise RuntimeError(f"{job.tool} wrote none of {job.outputs}")
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    median = sorted(runs, key=lambda run: run["wall_s" if job.alone else "cpu_s"])[job.runs // 2]
    record(job, out).parent.mkdir(parents=True, exist_ok=True)
    record(job, out).write_text(json.dumps(median | {"digest": digest}))
    figures = "{cpu_s:7.1f} s {peak_mb:5.0f} MB".format(**median)
    print(f"{job.dataset:15} {job.tool:18} {figures}", flush=True)
