"""The time left, and the forecasts behind it."""

import logging
from argparse import ArgumentParser

import pandas as pd
import pytest

from mlregret.cli import fit, predict
from mlregret.core.locations import PROJECT
from mlregret.data.readers import delimited_rows
from mlregret.experiment.config import load_config
from mlregret.workflow import progress
from mlregret.workflow.messages import Message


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
