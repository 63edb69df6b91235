"""After each fault: no partial result, finished fits kept, and the same bytes in the end."""

import hashlib
import os
import resource
import shlex
import shutil
import signal
import time
from pathlib import Path

import pytest
import yaml
from folders import FIXTURES

RELEASED = FIXTURES / "format1"


def results(folder):
    return folder.files("predictions/**/*") | folder.files("scores/*") | folder.files("tables/*")


def assert_recovers(folder, undisturbed, kept=None):
    expected = results(undisturbed)
    visible = {name: content for name, content in results(folder).items() if "/." not in name}
    assert visible.items() <= expected.items()
    kept = folder.fit_times() if kept is None else kept
    folder.run("table3")
    assert results(folder) == expected
    assert kept.items() <= folder.fit_times().items()


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def follow_advice(message):
    Path(shlex.split(message.split("after: rm ")[1])[0]).unlink()


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL], ids=["SIGINT", "SIGKILL"])
def test_killed_again_and_again(folder, undisturbed, sent):
    def kill_when(pattern):
        process = folder.start("run", "table3", "--cores", "1")
        wait_for(lambda: any(folder.path.glob(pattern)))
        os.killpg(process.pid, sent)
        process.communicate(timeout=120)
        assert process.returncode != 0

    (folder.path / "hold").touch()
    kill_when("results/logs/prepare/*")
    kill_when("held")
    (folder.path / "hold").unlink()
    assert not folder.files("predictions/*/lp-*/*.npz")
    kill_when("results/logs/score/*")
    assert len(folder.fit_times()) == 2
    assert_recovers(folder, undisturbed)


def test_a_failing_write(folder, undisturbed):
    # Only the LP model's predictions, which hold probabilities, are larger than this.
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    message = folder.run("table3", fails=True, preexec_fn=limit_files)
    assert "folds1-3.npz: File too large" in message and len(message.splitlines()) == 1
    assert len(folder.files("predictions/**/*")) == 1
    assert_recovers(folder, undisturbed)


@pytest.mark.parametrize("pattern", ["predictions/*/lp-*/*.npz", "scores/*.csv"])
def test_a_stored_file_cut_short(finished, undisturbed, pattern):
    ((name, content),) = finished.files(pattern).items()
    (finished.path / name).write_bytes(content[: content.rindex(b"\n", 0, -1) + 1])
    message = finished.run("table3", fails=True)
    assert f"{name} is cut short" in message
    follow_advice(message)
    assert_recovers(finished, undisturbed)


def test_downloads_and_a_raw_file_that_changes(folder, undisturbed, server):
    content = (folder.path / folder.dataset.pop("path")).read_bytes()
    folder.dataset.update(url=f"{server.url}/trees.csv", sha256=hashlib.sha256(content).hexdigest())
    server.replies["/trees.csv"] = [content]
    assert "MLREGRET_OFFLINE forbids" in folder.run("table3", fails=True) and not server.requests
    del folder.environment["MLREGRET_OFFLINE"]
    folder.run("table3")
    (raw,) = folder.path.glob("data/raw/*/trees.csv")
    raw.write_bytes(content.replace(b"clay", b"loam"))
    message = folder.run("table3", fails=True)
    assert "trees.csv does not match" in message and len(message.splitlines()) == 1
    follow_advice(message)
    assert_recovers(folder, undisturbed)


def test_without_network_the_synthetic_results_are_still_built(folder, server):
    del folder.dataset["path"]
    del folder.environment["MLREGRET_OFFLINE"]
    folder.dataset.update(url=f"{server.url}/trees.csv", sha256="0" * 64)
    folder.config.update(datasets=["orchard", "dependent"], methods=["br_svm"])
    folder.config["synthetic"] = {"pairs": 2, "instances": 50}
    message = folder.run("table3", "table1", "--cores", "1", fails=True)
    assert len(message.splitlines()) == 3
    assert (
        f"{server.url}/trees.csv" in message
        and "data/raw" in message
        and "MLREGRET_MIRROR" in message
    )
    assert len(folder.files("tables/table1.*")) == 3 and not list(folder.path.glob("data/raw/*/*"))


def test_a_second_run_in_the_folder_is_turned_away(folder, undisturbed):
    (folder.path / "hold").touch()
    first = folder.start("run", "table3")
    wait_for((folder.path / "held").exists)
    message = folder.run("table3", fails=True)
    (folder.path / "hold").unlink()
    first.communicate(timeout=120)
    assert "another run" in message and first.returncode == 0
    assert results(folder) == results(undisturbed)


def test_one_learner_raises(folder, undisturbed):
    (folder.path / "break").touch()
    message = folder.run("table3", "--cores", "1", fails=True)
    assert "data set 'orchard', method mine, repeat 1, fold 1: RuntimeError: out of tea" in message
    assert "Traceback" in Path(message.split("(log: ")[1].strip().removesuffix(")")).read_text()
    assert len(folder.fit_times()) == 1
    (folder.path / "break").unlink()
    assert_recovers(folder, undisturbed)


def test_a_fit_killed_for_memory(folder):
    (folder.path / "exhaust").touch()
    (line,) = folder.run("table3", "--cores", "1", fails=True).splitlines()
    assert "data set 'orchard', method mine, fold 1: " in line and "memory" in line


def test_ctrl_c_inside_a_loop_that_ignores_it(folder):
    (folder.path / "spin").touch()
    process = folder.start("run", "table3")
    wait_for((folder.path / "held").exists)
    process.send_signal(signal.SIGINT)
    _, errors = process.communicate(timeout=60)
    assert process.returncode and errors.endswith(
        "mlregret: stopped; the same command goes on from here\n"
    )


def test_a_users_files_are_never_overwritten(finished):
    theirs = ["summary.csv", "report.html", "tables/table3.tex", "logs/write_report.log"]
    for name in theirs:
        (finished.path / "results" / name).write_text("a year's work")
    finished.config["seed"] = 2
    (line,) = finished.run(fails=True).splitlines()
    for name in theirs:
        assert name in line and (finished.path / "results" / name).read_text() == "a year's work"


def test_compare_keeps_a_data_file_named_like_a_result(folder):
    content = (folder.path / "orchard.csv").read_bytes()
    (folder.path / "summary.csv").write_bytes(content)
    arguments = "summary.csv", "--labels", "scab,mildew", "--out", "."
    assert "would overwrite summary.csv" in folder.mlregret("compare", *arguments, fails=True)
    assert (folder.path / "summary.csv").read_bytes() == content


def test_the_first_releases_folder_is_ours_but_for_what_the_user_put_there(folder):
    shutil.unpack_archive(RELEASED / "results.tar.gz", folder.path)
    shutil.copy(RELEASED / "trees.csv", folder.path)
    folder.config = yaml.safe_load((RELEASED / "config.yaml").read_text())
    before = folder.files("scores/*.csv") | folder.files("tables/table*")
    (folder.path / "results/tables/table2.md").write_text("my own")
    message = folder.run(fails=True)
    assert "overwrite results/tables/table2.md, which" in message
    follow_advice(message)
    folder.run()
    assert folder.files("scores/*.csv") | folder.files("tables/table*") == before
