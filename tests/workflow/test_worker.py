import random
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import forkserver

import pytest

from mlregret.workflow.worker import run_in_worker


def test_jobs_that_start_and_end_at_once_all_succeed(monkeypatch):
    read = forkserver.read_signed
    delays = random.Random(0)

    def read_late(pipe):  # so that two threads meet at one worker's exit status, in either order
        time.sleep(delays.uniform(0, 0.02))
        return read(pipe)

    monkeypatch.setattr(forkserver, "read_signed", read_late)
    with ThreadPoolExecutor(4) as pool:
        failures = list(pool.map(lambda _: run_in_worker(int, print), range(60)))
    assert failures == [None] * 60


COMMAND = """
import os, sys
from mlregret.storage.atomic import atomic
from mlregret.workflow.worker import run_in_worker

def work():
    if sys.argv[2] == "named":
        os.O_TMPFILE = os.O_DIRECTORY  # refused, as where there are no nameless files
    with atomic("out/model") as stream:
        stream.write(b"stale")
        print("writing", flush=True)
        sum(range(10**9))  # like a compiled loop, this lets no other thread and no handler run

if __name__ == "__main__":
    run_in_worker(work, print, sys.argv[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a worker ends its loop first")
@pytest.mark.parametrize(
    "start, scratch, sent",
    [
        ("fork", "nameless", signal.SIGKILL),
        ("fork", "named", signal.SIGTERM),
        ("forkserver", "nameless", signal.SIGTERM),
        ("forkserver", "named", signal.SIGKILL),
    ],
)
def test_a_worker_dies_with_its_command_and_leaves_no_file(tmp_path, start, scratch, sent):
    (tmp_path / "command.py").write_text(COMMAND)
    arguments = [sys.executable, "command.py", start, scratch]
    command = subprocess.Popen(arguments, cwd=tmp_path, stdout=subprocess.PIPE)
    assert command.stdout.readline() == b"writing\n"
    command.send_signal(sent)
    command.communicate()  # The pipe ends when every process that the command started has.
    assert not list((tmp_path / "out").iterdir())
