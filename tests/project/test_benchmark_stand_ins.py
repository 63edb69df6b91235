"""The libraries that a benchmark swaps in for our own code must still fit its interfaces."""

import importlib

import pytest

from mlregret import Tagger
from mlregret.core.locations import PROJECT


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("part", ["text", "trees", "networks"])
def test_a_model_is_fitted_saved_and_used_with_the_stand_in(part, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(PROJECT)
    libraries = importlib.import_module("benchmarks.libraries")
    monkeypatch.setattr(*libraries.REPLACEMENTS[part])
    tickets = PROJECT / "examples/tickets/tickets.csv"
    Tagger.fit(tickets, text="body", tags="topics").save(tmp_path / "model")
    tagger = Tagger.load(tmp_path / "model", trust=True)
    assert tagger.tag("the reset link has expired") == ["login"]
