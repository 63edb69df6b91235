"""Starting Snakemake, and reducing its output to progress and plain messages."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from mlregret.core.locations import PROJECT
from mlregret.workflow.job import PREFIX, STARTED

_PROGRESS = re.compile(r"\d+ of \d+ steps \(.*\) done")
_ERROR_HEADING = re.compile(r"\w*(Error|Exception)\b.*")


def run_workflow(arguments: Sequence[str]) -> int:
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(PROJECT / "Snakefile")]
    # "--snakefile" takes one value, so targets may follow it.
    command += arguments
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    # numba would otherwise write into the installation.
    environment = {"NUMBA_CACHE_DIR": str(cache / "mlregret" / "numba"), **os.environ}
    # With --directory, a user's own learner is still found in the folder of the command.
    environment["MLREGRET_LEARNERS"] = str(Path.cwd())
    if "--verbose" in arguments:
        return subprocess.call(command, env=environment)
    with subprocess.Popen(
        command, env=environment, stderr=subprocess.PIPE, text=True, errors="replace"
    ) as process:
        # Snakemake winds its jobs down; leaving first would cut that short.
        for stopping in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stopping, lambda *_: process.send_signal(signal.SIGINT))
        started, lines = _follow(process.stderr or [])
    for line in _closing_lines(started, lines, failed=process.returncode != 0):
        print(line, file=sys.stderr)
    return min(abs(process.returncode), 1)


def _follow(output: Iterable[str]) -> tuple[bool, list[str]]:
    """Show progress. Returns whether any job was started, and all other lines."""
    started = False
    lines: list[str] = []
    for line in map(str.rstrip, output):
        if line == PREFIX + STARTED:
            started, lines = True, []
        elif _PROGRESS.fullmatch(line):
            print(line, end="\r" if sys.stderr.isatty() else "\n", file=sys.stderr, flush=True)
        else:
            lines.append(line)
    if started and sys.stderr.isatty():
        print("\033[K", end="", file=sys.stderr)
    return started, lines


def _closing_lines(started: bool, lines: list[str], failed: bool) -> list[str]:
    if ours := list(dict.fromkeys(line for line in lines if line.startswith(PREFIX))):
        return ours
    if not failed:
        idle = [line for line in lines if line.startswith("Nothing to be done")]
        return [] if started else idle or lines
    text = "\n".join(lines)
    if unknown := re.search(r"No rule to produce (.*?)(?: \(if you use|$)", text, re.MULTILINE):
        return [f"{PREFIX}unknown target '{unknown[1]}' (see mlregret run --help)"]
    if usage := re.search(r"^\S+: error: (.*)", text, re.MULTILINE):
        return [f"{PREFIX}{usage[1]}"]
    if started and "Terminating processes on user request" in text:
        return [f"{PREFIX}stopped; the same command goes on from here"]
    headings = [number for number, line in enumerate(lines) if _ERROR_HEADING.fullmatch(line)]
    if not headings:
        return lines
    first = headings[0] if started else headings[-1]
    cause = " ".join(filter(None, map(str.strip, lines[first : first + 3])))
    return [f"{PREFIX}{cause} (for more, use mlregret run --verbose)"]
