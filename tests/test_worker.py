import random
import time
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import forkserver

from mlregret.workflow.worker import run_in_worker


def test_jobs_that_start_and_end_at_once_all_succeed(monkeypatch):
    read, delays = forkserver.read_signed, random.Random(0)

    def read_late(pipe):  # so that two threads meet at one worker's exit status, in either order
        time.sleep(delays.uniform(0, 0.02))
        return read(pipe)

    monkeypatch.setattr(forkserver, "read_signed", read_late)
    with ThreadPoolExecutor(4) as pool:
        failures = list(pool.map(lambda _: run_in_worker(int, print), range(60)))
    assert failures == [None] * 60
