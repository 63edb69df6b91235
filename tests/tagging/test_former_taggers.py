"""Taggers that a release stored decide as they did. Never regenerate their fixtures."""

import pickle
import shutil

import pandas as pd
import pytest
from folders import FIXTURES

from mlregret import Tagger


@pytest.mark.filterwarnings("ignore::mlregret.core.messages.InputWarning")
def test_format_3_keeps_its_cuts_and_its_words(tmp_path):
    shutil.unpack_archive(FIXTURES / "format3_tagger.tar.xz", tmp_path)
    expected = pd.read_csv(tmp_path / "expected.csv")
    loaded = Tagger.load(tmp_path / "tagger.model")
    loaded.save(tmp_path / "again.model")
    pickled = pickle.loads((tmp_path / "tagger.pickle").read_bytes())
    for tagger in (loaded, pickled, Tagger.load(tmp_path / "again.model")):
        table = tagger.predict(expected, auto=0.8)
        pd.testing.assert_frame_equal(table, expected.drop(columns="body"), atol=1e-5)
        assert tagger.about["rows"] is None and "late, refund" in repr(tagger)
