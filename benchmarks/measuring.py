"""Running a command on one thread, and measuring it."""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

RESULTS = Path("results", "benchmarks")
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class Usage(NamedTuple):
    output: str
    wall_s: float
    cpu_s: float  #: with all the processes that it waited for
    peak_mb: float  #: of the largest of them


def measure(command: Sequence[object], **environment: str) -> Usage:
    start = time.perf_counter()
    process = subprocess.Popen(
        list(map(str, command)),
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | _ONE_THREAD | environment,
    )
    output = process.stdout.read() if process.stdout else ""
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(map(str, command))}")
    peak_mb = used.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Usage(output, time.perf_counter() - start, used.ru_utime + used.ru_stime, peak_mb)


def python_module(module: str, *arguments: object) -> list[object]:
    return [sys.executable, "-m", module, *arguments]


def machine() -> str:
    return f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
