"""Text encoders, with a tiny random one that is made here, so that no network is needed."""

import json
import shutil
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import Pipeline
from tiny_encoder import (
    NEW,
    TEXTS,
    TRUTH,
    Y,
    make_encoder,
)

from mlregret import InputError, JointModel, load_model, losses
from mlregret.cli.main import main
from mlregret.core.locations import SHARED
from mlregret.learners.joint import model
from mlregret.learners.joint.members.encoders import encoder, finetuning
from mlregret.models.model_file import save_model


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp("encoder"), 0)


def saved(path, fitted):
    save_model(path, Pipeline([("preprocess", "passthrough"), ("model", fitted)]), {})
    return path


def test_vectors_are_the_mean_over_a_texts_own_tokens(tiny):
    texts = ["w1 w2 w3 w4", "w5", "", "\ud83d"]
    found = encoder.Encoder(tiny)
    tokenizer, network, *_ = found.pretrained()
    for text, vector in zip(texts[:3], found.encode(texts), strict=False):
        states = network(**tokenizer(text, return_tensors="pt")).last_hidden_state
        np.testing.assert_allclose(vector, states[0].mean(dim=0).detach(), atol=1e-5)


def test_a_symbol_that_the_encoder_lacks_is_read_as_its_name(tiny):
    found = encoder.Encoder(tiny)
    assert found.tokens(["w1☃☃w2 © ©"]) == [[14, 1, 10, 2, 11, 11, 15]]
    np.testing.assert_array_equal(found.encode(["☃"]), found.encode(["snowman"]))


def test_a_model_saved_without_names_for_symbols_keeps_its_predictions(tiny, tmp_path):
    fitted = JointModel(encoder=tiny).fit(TEXTS, Y)
    unknown = fitted.predict_proba(["[UNK]"])
    assert (fitted.predict_proba(["☃"]) != unknown).any()
    del fitted.members_[-1].encoder.names_symbols
    loaded = load_model(saved(tmp_path / "m", fitted))
    np.testing.assert_array_equal(loaded.predict_proba(["☃"]), unknown)


def test_an_encoder_knows_synonyms_that_training_never_saw(tiny, tmp_path):
    assert losses.hamming(TRUTH, JointModel().fit(TEXTS, Y).predict(NEW)) > 0.25
    fitted = JointModel(encoder=tiny).fit(TEXTS, Y)
    assert losses.hamming(TRUTH, fitted.predict(NEW)) < 0.15
    loaded = load_model(saved(tmp_path / "m", fitted))
    np.testing.assert_array_equal(loaded.predict_proba(NEW), fitted.predict_proba(NEW))


def test_fine_tuning_learns_and_is_saved(tiny, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(finetuning, "_HELD_OUT_ROWS", 20)
    monkeypatch.setattr(finetuning, "_HEAD_RATE", 0.05)
    monkeypatch.setattr(model, "MEMBERS", [])
    monkeypatch.setattr(model.EncodedText, "suits", lambda *_: False)
    with caplog.at_level("INFO", "mlregret"):
        fitted = JointModel(encoder=tiny, finetune=True).fit(TEXTS, Y)
    assert "fine-tuning takes 96 steps" in caplog.text
    assert losses.hamming(TRUTH, fitted.predict(NEW)) < 0.1
    loaded = load_model(saved(tmp_path / "m", fitted))
    np.testing.assert_array_equal(loaded.predict_proba(NEW), fitted.predict_proba(NEW))


def test_a_model_refuses_another_encoder(tmp_path):
    path = saved(tmp_path / "m", JointModel(encoder=make_encoder(tmp_path / "e", 0)).fit(TEXTS, Y))
    make_encoder(tmp_path / "e", 1)
    encoder._load.cache_clear()
    with pytest.raises(InputError, match="not the one that this model was fitted with"):
        load_model(path).predict(NEW)


def test_a_run_encodes_each_text_once(tiny, tmp_path, monkeypatch):
    expected = encoder.Encoder(tiny).encode(TEXTS)
    seen = []
    tokens = encoder.Encoder.tokens
    monkeypatch.setitem(SHARED, "vectors", tmp_path)
    monkeypatch.setattr(encoder.Encoder, "tokens", lambda e, t: seen.extend(t) or tokens(e, t))
    encoder.Encoder(tiny).encode(TEXTS[:80])
    np.testing.assert_allclose(encoder.Encoder(tiny).encode(TEXTS), expected, atol=1e-5)
    assert sorted(seen) == sorted(set(TEXTS))


def test_no_code_of_an_encoder_runs(tiny, tmp_path):
    folder = shutil.copytree(tiny, tmp_path / "e")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    own = {"model_type": "own", "auto_map": {"AutoConfig": "own.C", "AutoModel": "own.M"}}
    (folder / "config.json").write_text(json.dumps(own))
    with pytest.raises(InputError, match="cannot load the encoder"):
        JointModel(encoder=str(folder)).fit(TEXTS, Y)
    assert not (tmp_path / "ran").exists()


def test_what_is_lacking_is_named(tiny, monkeypatch):
    with pytest.raises(InputError, match="needs a column of text"):
        JointModel(encoder=tiny).fit(Y, Y)
    with pytest.raises(InputError, match="finetune needs an encoder"):
        JointModel(finetune=True).fit(TEXTS, Y)
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(InputError, match=r"pip install '\.\[encoders\]'"):
        JointModel(encoder="any/name").fit(TEXTS, Y)


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--finetune"], "needs --encoder"), (["--evidence", "p", "--method", "cc"], "method joint")],
)
def test_flags_that_cannot_apply_are_refused(tmp_path, capsys, flags, message):
    pd.DataFrame({"body": TEXTS, "a": Y[:, 0]}).to_csv(tmp_path / "t.csv", index=False)
    assert main(["fit", str(tmp_path / "t.csv"), "--out", str(tmp_path / "m"), *flags]) == 1
    assert message in capsys.readouterr().err
