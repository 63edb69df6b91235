"""Windows and macOS, as far as they can be simulated here."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from folders import EXAMPLE

from mlregret.core.locations import PROJECT
from mlregret.workflow.display import Display

ENVIRONMENT = os.environ | {"PYTHONPATH": str(PROJECT / "tests" / "helpers")}
WINDOWS = "import without_unix\n"
# A spawned worker runs these lines too. A real sys.platform of "darwin" would break the libraries.
MACOS = """
import os, sys, psutil, urllib.request
import mlregret.workflow.progress
real, sys.platform = sys.platform, "darwin"
from mlregret.cli import watching
from mlregret.workflow import worker
sys.platform = real
worker.sys = type("sys", (), {"platform": "darwin"})
os.O_TMPFILE = os.O_DIRECTORY  # which is refused
del os.sched_getaffinity
os.fork = None
"""
COMMAND = """
import sys
from mlregret.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
"""
LABELS = "--labels", "scab,mildew,canker"
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="simulates another platform")


@pytest.fixture(autouse=True)
def in_a_folder_with_data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLE / "orchard.csv", tmp_path)
    shutil.copy(PROJECT / "examples" / "tickets" / "tickets.csv", tmp_path)


def start(script, *arguments):
    Path("script.py").write_text(script)
    command = [sys.executable, "-X", "warn_default_encoding", "script.py", *arguments]
    return subprocess.Popen(
        command,
        env=ENVIRONMENT,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def run(script, *arguments, status=0):
    """Return what the script wrote to stdout and to stderr."""
    process = start(script, *arguments)
    out, errors = process.communicate(timeout=600)
    assert process.returncode == status and "Traceback" not in errors, errors
    return out, errors


LIBRARY = """
import numpy as np
import mlregret
from mlregret import JointModel, Tagger, load_dataset

for name in mlregret.__all__:
    getattr(mlregret, name)

tickets = load_dataset("tickets.csv", text="body", tags="topics").take(np.arange(150))
fitted = Tagger.fit(tickets)
fitted.save("m.model")
loaded = Tagger.load("m.model")
loaded.save("m.model")
assert loaded.predict(tickets).equals(fitted.predict(tickets))
assert loaded.tag("I was charged twice") == fitted.tag("I was charged twice")

orchard = load_dataset("orchard.csv", labels=["scab", "mildew", "canker"])
print(JointModel().fit(orchard.X, orchard.Y).predict(orchard.X).shape)
"""


def test_the_library_needs_nothing_of_unix():
    out, _ = run(WINDOWS + LIBRARY)
    assert out == "(300, 3)\n"
    assert not list(Path().glob(".*.partial"))


ENCODER = """
from pathlib import Path
# The encoder's libraries, too, choose their code by the platform's name.
from synonyms import NEW, TEXTS, Y
from tiny_encoder import make_encoder
folder = make_encoder("encoder", 0)

import without_unix
from mlregret import JointModel
from mlregret.core.locations import SHARED

SHARED["vectors"] = Path("vectors")  # as in a run, where new texts replace the file under a lock
print(JointModel(encoder=folder).fit(TEXTS, Y).predict(NEW).shape)
"""


def test_an_encoder_needs_nothing_of_unix():
    pytest.importorskip("tiny_encoder")
    out, _ = run(ENCODER)
    assert out == "(60, 2)\n" and len(list(Path("vectors").glob("*.npz"))) == 1


UNWRITABLE_CACHE = """
import os, tempfile
from mlregret.core.locations import cache_folder

os.environ["XDG_CACHE_HOME"] = "orchard.csv"
tempfile.tempdir = os.getcwd()
print(cache_folder())
"""


def test_the_cache_moves_without_a_users_id():
    out, _ = run(WINDOWS + UNWRITABLE_CACHE)
    assert Path(out.strip()).is_dir() and Path(out.strip()).is_relative_to(Path.cwd())


@pytest.mark.parametrize("platform", [WINDOWS, MACOS], ids=["Windows", "macOS"])
def test_the_commands_that_need_no_workflow(platform):
    script = platform + COMMAND
    _, said = run(script, "fit", "orchard.csv", *LABELS, "--method", "mlknn", "--out", "m")
    assert "mlregret: fitted mlknn on 300 rows" in said
    run(script, "predict", "m", "orchard.csv", "--probabilities", "--out", "chances.csv")
    decoded, _ = run(script, "decode", "chances.csv", "--out", "-")
    assert decoded.startswith("scab,mildew,canker\n") and len(decoded.splitlines()) == 301
    table, _ = run(script, "score", "orchard.csv", "chances.csv", *LABELS, "--out", "scored")
    assert "Hamming" in table and Path("scored/tables/hamming.csv").exists()
    run(script, "review", "orchard.csv", *LABELS, "--out", "doubts.csv")
    assert Path("doubts.csv").exists()
    _, said = run(script, "fit", "orchard.csv", "--labels", "rust", "--out", "m", status=1)
    assert "mlregret: orchard.csv: no header with the labels rust" in said


@pytest.mark.parametrize("arguments", [["run"], ["compare", "orchard.csv", *LABELS]])
def test_the_workflow_says_in_a_line_that_it_needs_unix(arguments):
    _, said = run(WINDOWS + COMMAND, *arguments, status=1)
    assert said == f"mlregret: {arguments[0]} needs Linux or macOS; on Windows, run it under WSL\n"
    out, _ = run(WINDOWS + COMMAND, arguments[0], "--help")
    assert out.startswith("usage: mlregret")


WATCHED = """
import contextlib, signal, time
from mlregret.core.messages import warn

def chatter():
    print("from a learner")
    warn("give `ignore=`")

def sleep():
    print("working", flush=True)
    time.sleep(600)

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    with contextlib.suppress(KeyboardInterrupt):
        if sys.argv[1] == "sleep":
            watching.watch("", sleep)
        with contextlib.redirect_stdout(sys.stderr):  # as `--out -` does
            watching.watch("", chatter)
"""


def test_a_spawned_worker_prints_nothing_into_piped_output():
    out, said = run(MACOS + WATCHED, "chatter")
    assert not out and "from a learner" in said and "mlregret: warning: give --ignore" in said


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_a_spawned_worker_ends_with_its_command(sent):
    process = start(MACOS + WATCHED, "sleep")
    assert process.stdout.readline() == "working\n"
    process.send_signal(sent)
    _, said = process.communicate(timeout=60)  # The pipes end when the worker has.
    assert "Traceback" not in said


@pytest.mark.parametrize("path", ["/tmp/mlregret-pipe-x7/stdin", r"C:\T\mlregret-pipe-x7\stdin"])
def test_a_message_names_a_pipe_and_not_its_copy(path, capsys):
    Display().say(f"mlregret: {path}: the file is empty")
    assert capsys.readouterr().err == "mlregret: stdin: the file is empty\n"
