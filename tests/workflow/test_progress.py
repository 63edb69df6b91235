"""The time left, and the forecasts of time and memory."""

import logging
from argparse import ArgumentParser
from types import SimpleNamespace

import pandas as pd
import pytest

from mlregret.cli import fit, predict
from mlregret.core.locations import PROJECT
from mlregret.data.readers.delimited import rows as delimited_rows
from mlregret.models.config import load_config
from mlregret.storage.archives import write_archive
from mlregret.workflow import memory, progress
from mlregret.workflow.forecast import TYPICAL
from mlregret.workflow.messages import Message
from mlregret.workflow.plan import Plan


def test_the_time_left_follows_the_pace_of_the_reports(monkeypatch):
    activity = progress.Activity("new.csv", started=0)
    for now, share in ((10, 0.1), (20, 0.2), (30, 0.3)):
        monkeypatch.setattr(progress.time, "monotonic", lambda now=now: now)
        activity.hear(Message("progress", "Reading", share))
    monkeypatch.setattr(progress.time, "monotonic", lambda: 35)
    assert activity.seconds_left(forecast=0) == pytest.approx(65)


def test_the_forecast_names_the_flag_that_leaves_out_the_slow_methods():
    sentence = progress.forecast_sentence("d", {"lp_svm, lp_plus": 600, "joint": 40, "cc": 4})
    assert "cc 5 s; joint 40 s; lp_svm, lp_plus 10 min" in sentence
    assert "--methods cc,joint " in sentence


def parsed(command, *arguments):
    parser = ArgumentParser()
    command.add_arguments(parser)
    return parser.parse_args(arguments)


def test_predict_reports_the_share_of_the_file_and_not_of_a_block(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    tickets = pd.read_csv(PROJECT / "examples/tickets/tickets.csv")
    tickets[:60].to_csv("old.csv", index=False)
    pd.concat([tickets] * 10).to_csv("new.csv", index=False)
    options = parsed(fit, "old.csv", "--text", "body", "--tags", "topics", "--out", "m")
    fit._fit(options, load_config())
    monkeypatch.setattr(delimited_rows, "BLOCK_BYTES", 2**16)
    with caplog.at_level(logging.DEBUG, "mlregret"):
        caplog.clear()
        predict._predict(parsed(predict, "m", "new.csv", "--out", "out.csv"))
    shares = [record.share for record in caplog.records if hasattr(record, "share")]
    assert len(shares) > 2 and shares == sorted(shares) and shares[-1] == pytest.approx(1)


def test_the_limits_of_a_cgroup_and_its_parents_in_either_version(tmp_path):
    files = {
        "proc/self/cgroup": "4:memory:/job/step\n1:cpu:/\n0::/user/shell\n",
        "sys/fs/cgroup/memory/job/memory.limit_in_bytes": "300\n",
        "sys/fs/cgroup/user/shell/memory.max": "max\n",
        "sys/fs/cgroup/memory.max": "500\n",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert memory.cgroup_limits(tmp_path) == [300, 500]


@pytest.mark.parametrize("limit, is_warned", [(5 * 10**8, True), (10**9, False)])
def test_fit_says_if_memory_is_short(tmp_path, monkeypatch, caplog, limit, is_warned):
    monkeypatch.setattr(memory, "cgroup_limits", lambda: [limit])
    file = str(PROJECT / "examples/orchard/orchard.csv")
    out = str(tmp_path / "m")
    options = parsed(fit, file, "--labels", "scab,mildew", "--method", "constant", "--out", out)
    with caplog.at_level(logging.INFO, "mlregret"):
        fit._fit(options, load_config())
    assert ("may need 0.7 GB of memory, but there are only 0.5 GB" in caplog.text) == is_warned


@pytest.mark.parametrize("cores, is_local, warnings", [(1, True, 0), (2, True, 1), (2, False, 0)])
def test_a_run_adds_up_the_fits_that_share_memory(tmp_path, monkeypatch, cores, is_local, warnings):
    monkeypatch.setattr(memory, "cgroup_limits", lambda: [10**9])
    plan = Plan(load_config({"results": str(tmp_path), "methods": ["constant", "mlknn"]}))
    write_archive(plan.prepared("scene"), {"description": TYPICAL}, [])
    span = {"slug": "scene", "first": "1", "last": "3"}
    jobs = [
        SimpleNamespace(rule="fit_model", wildcards=span | {"model": method.model.name})
        for method in plan.methods.values()
    ]
    said = progress.Progress(plan, jobs, cores, is_local).announcements()
    assert sum("constant beside mlknn may need 1.5 GB" in text for text in said) == warnings
