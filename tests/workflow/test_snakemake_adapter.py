"""Each use of Snakemake's internals, against the installed Snakemake, on a workflow of two jobs."""

import json
import re
import subprocess
import sys

import pytest

from mlregret import InputError
from mlregret.core.locations import PROJECT
from mlregret.workflow import snakemake_adapter as adapter

SNAKEFILE = """
import json
from mlregret.workflow import snakemake_adapter as adapter

engine = adapter.Engine(workflow)
seen, jobs = {}, []


def look(name, function):
    try:
        seen[name] = function()
    except Exception as error:
        seen[name] = repr(error)
    Path("seen.json").write_text(json.dumps(seen, default=repr))


def jobs_to_run():
    jobs.extend(sorted(engine.jobs_to_run(), key=lambda job: job.rule))
    return [[*job[:-1], job.is_finished()] for job in jobs]


def lift_local_rate_limit():
    had_limit = workflow.scheduler.job_rate_limiter is not None
    engine.lift_local_rate_limit()
    return [had_limit, workflow.scheduler.job_rate_limiter]


rule all:
    input: "a.txt"

rule make:
    output: "{name}.txt"
    log: "{name}.log"
    run: Path(output[0]).touch()

onstart:
    look("jobs_to_run", jobs_to_run)
    look("lift_local_rate_limit", lift_local_rate_limit)
    look("cores", engine.cores)
    look("config_files", lambda: adapter.config_files(workflow))
    look("log_handlers", lambda: sum(hasattr(h, "display") for h in engine.log_handlers()))
    look("has_rule", lambda: [adapter.has_rule(workflow, name) for name in ("make", "absent")])
    adapter.logger().info("our message", extra={"mlregret": "message"})

onsuccess:
    look("all_outputs", engine.all_outputs)
    look("is_finished", lambda: [job.is_finished() for job in jobs])
"""
DRIVER = """
import sys
from mlregret.workflow.snakemake_adapter import run_snakemake

options = "--cores 2 --force-use-threads --scheduler greedy --logger mlregret".split()
for target in ("all", "all", "absent"):
    print(f"status {run_snakemake([target, *options], 'default')}", file=sys.stderr)
"""
EXPECTED = {
    "jobs_to_run": [
        ["all", {}, ["a.txt"], [], "", False],
        ["make", {"name": "a"}, [], ["a.txt"], "a.log", False],
    ],
    "is_finished": [True, True],
    "all_outputs": ["a.txt"],
    "lift_local_rate_limit": [True, None],
    "cores": 2,
    "config_files": [],
    "log_handlers": 1,
    "has_rule": [True, False],
}

pytestmark = pytest.mark.xdist_group("snakemake adapter")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The folder, and what was printed by a run, by the same again, and for an unknown target."""
    folder = tmp_path_factory.mktemp("adapter")
    (folder / "Snakefile").write_text(SNAKEFILE)
    done = subprocess.run(
        [sys.executable, "-c", DRIVER], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, f"run_snakemake no longer fits snakemake.cli:\n{done.stderr}"
    return folder, re.split(r"status (\d)\n", done.stderr)


@pytest.mark.parametrize("name", EXPECTED)
def test_what_we_read_from_the_workflow(runs, name):
    assert json.loads((runs[0] / "seen.json").read_text())[name] == EXPECTED[name]


def test_run_snakemake_returns_the_exit_status(runs):
    assert runs[1][1::2] == ["0", "0", "1"]


def test_logger_and_announces_jobs_leave_only_our_message(runs):
    assert runs[1][0] == "our message\n"


def test_is_remark_and_nothing_to_do(runs):
    (line,) = runs[1][2].splitlines()
    assert line.startswith(adapter.NOTHING_TO_DO)


def test_unknown_target(runs):
    assert runs[1][4] == "mlregret: unknown target 'absent' (see mlregret run --help)\n"


def test_parse_arguments():
    given = adapter.parse_arguments(["-n", "--configfile", "c.yaml", "--workflow-profile", "p"])
    assert list(map(str, given.configfile)) == ["c.yaml"] and given.workflow_profile == "p"
    assert given.dryrun and not given.verbose and not given.logger
    with pytest.raises(InputError, match="--corse"):
        adapter.parse_arguments(["--corse", "2"])


def test_nothing_else_reaches_into_snakemake():
    files = [*PROJECT.glob("src/**/*.py"), *PROJECT.glob("scripts/*.py")]
    files += [*PROJECT.glob("workflow/rules/*.smk"), PROJECT / "workflow/Snakefile"]
    use = re.compile(r"(from|import) snakemake\b|(?<![./\w])workflow\.(?!md|rst)\w")
    assert [file.name for file in files if use.search(file.read_text())] == ["snakemake_adapter.py"]
