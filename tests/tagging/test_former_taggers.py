"""Taggers that a release stored decide as they did. Never regenerate their fixtures."""

import pickle
import shutil

import pandas as pd
import pytest
from folders import FIXTURES

from mlregret import InputError, Tagger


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


@pytest.fixture
def format4(tmp_path):
    """A model of a German file, with times, label names, boosting and narrowed arrays."""
    shutil.unpack_archive(FIXTURES / "format4.tar.xz", tmp_path, filter="data")
    return tmp_path


@pytest.mark.filterwarnings("ignore::mlregret.core.messages.InputWarning")
def test_format_4_keeps_its_cuts_and_its_conventions(format4):
    rows = pd.read_csv(format4 / "rows.csv", dtype=str)
    expected = pd.read_csv(format4 / "expected.csv")
    loaded = Tagger.load(format4 / "tagger.model")
    loaded.save(format4 / "again.model")
    for tagger in (loaded, Tagger.load(format4 / "again.model")):
        pd.testing.assert_frame_equal(tagger.predict(rows, auto=0.6), expected, atol=1e-5)
        assert tagger.about["rows"] == 450


def test_a_watched_column_that_the_model_lacks_is_refused(format4):
    tagger = Tagger.load(format4 / "tagger.model")
    tagger._familiar.columns[0] = 99
    tagger.save(format4 / "altered.model")
    with pytest.raises(InputError, match="cut short or altered"):
        Tagger.load(format4 / "altered.model")
