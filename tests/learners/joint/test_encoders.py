"""Text encoders, with a tiny random one that is made here, so that no network is needed."""

import json
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import normalize
from synonyms import NEW, TEXTS, TRUTH, Y
from tiny_encoder import make_encoder, torch

from mlregret import InputError, JointModel, load_model, losses
from mlregret.cli.main import main
from mlregret.core.locations import SHARED
from mlregret.learners.joint import choosing, model
from mlregret.learners.joint.members.encoders import finetuning, torch_encoder
from mlregret.learners.joint.members.encoders.opening import open_encoder, open_encoder_to_train
from mlregret.models.model_file import save_model

FIXTURES = Path(__file__).parents[2] / "fixtures"


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return make_encoder(tmp_path_factory.mktemp("encoder"), 0)


def saved(path, fitted):
    save_model(path, Pipeline([("preprocess", "passthrough"), ("model", fitted)]), {})
    return path


def test_a_symbol_that_the_encoder_lacks_is_read_as_its_name(tiny):
    found = open_encoder(tiny)
    assert found.tokens(found.readable(["w1☃☃w2 © ©"])) == [[14, 1, 10, 2, 11, 11, 15]]
    np.testing.assert_array_equal(found.encode(["☃"]), found.encode(["snowman"]))
    np.testing.assert_array_equal(found.encode(["\ud83d"]), found.encode(["?"]))


def test_a_model_of_the_last_release_keeps_its_predictions(tmp_path, monkeypatch):
    """It is fine-tuned. It ignores its encoder's pooling and prompt, and names vowel signs."""
    shutil.unpack_archive(FIXTURES / "format3_encoder.tar.xz", tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    expected = json.loads(Path("expected.json").read_text())
    loaded = load_model("model")
    again = load_model(saved(tmp_path / "again", loaded[-1]))
    for old in (loaded, again, pickle.loads(Path("model.pickle").read_bytes())):
        probabilities = old.predict_proba(expected["texts"])
        np.testing.assert_allclose(probabilities, expected["probabilities"], atol=1e-5)

    for member in loaded[-1].members_[-2:]:
        del member.encoder.names_symbols  # as in the release before it
    older = load_model(saved(tmp_path / "older", loaded[-1]))
    np.testing.assert_array_equal(older.predict_proba(["☃"]), older.predict_proba(["[UNK]"]))


def test_an_encoder_knows_synonyms_that_training_never_saw(tiny, tmp_path):
    assert losses.hamming(TRUTH, JointModel().fit(TEXTS, Y).predict(NEW)) > 0.25
    fitted = JointModel(encoder=tiny).fit(TEXTS, Y)
    assert losses.hamming(TRUTH, fitted.predict(NEW)) < 0.15
    loaded = load_model(saved(tmp_path / "m", fitted))
    np.testing.assert_array_equal(loaded.predict_proba(NEW), fitted.predict_proba(NEW))


def test_fine_tuning_learns_and_is_saved(tiny, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(finetuning, "_HELD_OUT_ROWS", 20)
    monkeypatch.setattr(finetuning, "_HEAD_RATE", 0.05)
    monkeypatch.setattr(choosing, "MEMBERS", [])
    monkeypatch.setattr(model.EncodedText, "suits", lambda *_: False)
    with caplog.at_level("INFO", "mlregret"):
        fitted = JointModel(encoder=tiny, finetune=True).fit(TEXTS, Y)
    assert "fine-tuning takes 96 steps" in caplog.text
    assert losses.hamming(TRUTH, fitted.predict(NEW)) < 0.1
    loaded = load_model(saved(tmp_path / "m", fitted))
    np.testing.assert_array_equal(loaded.predict_proba(NEW), fitted.predict_proba(NEW))


def test_fine_tuning_starts_from_the_makers_vectors_and_trains_the_dense_layer(
    tmp_path, monkeypatch
):
    from tiny_onnx import add_modules, add_torch_weights, make_onnx_encoder, write_json

    add_torch_weights(tmp_path, make_onnx_encoder(tmp_path))
    add_modules(tmp_path, {"pooling_mode": "max"}, dense="torch.nn.Tanh", normalize=True)
    prompt = {"prompts": {"query": "query: "}, "default_prompt_name": "query"}
    write_json(tmp_path / "config_sentence_transformers.json", prompt)
    encoder = open_encoder_to_train(str(tmp_path))
    untrained = encoder.copy_to_train()
    start = normalize(encoder.encode_with(untrained, NEW))
    np.testing.assert_allclose(start, encoder.encode(NEW), atol=1e-6)

    monkeypatch.setattr(finetuning, "_HELD_OUT_ROWS", 10)
    monkeypatch.setattr(choosing, "MEMBERS", [])
    monkeypatch.setattr(model.EncodedText, "suits", lambda *_: False)
    fitted = JointModel(encoder=str(tmp_path), finetune=True).fit(TEXTS, Y)
    dense = fitted.members_[-1].weights["body.2.linear.weight"]
    assert abs(dense - untrained[2].linear.weight.detach().numpy()).max() > 1e-3


def test_a_step_in_pieces_trains_as_a_whole_one(tiny, tmp_path, monkeypatch):
    folder = shutil.copytree(tiny, tmp_path / "e")
    config = json.loads((folder / "config.json").read_text())
    no_dropout = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    (folder / "config.json").write_text(json.dumps(config | no_dropout))
    monkeypatch.setattr(finetuning, "_HELD_OUT_ROWS", 10)
    monkeypatch.setattr(finetuning, "_MAX_PASSES", 2)
    monkeypatch.setattr(choosing, "MEMBERS", [])
    monkeypatch.setattr(model.EncodedText, "suits", lambda *_: False)
    heads = []
    for tokens in (1000, 60):
        monkeypatch.setattr(finetuning, "_PIECE_TOKENS", tokens)
        fitted = JointModel(encoder=str(folder), finetune=True).fit(TEXTS, Y)
        heads.append(fitted.members_[-1].weights["head.weight"])
    np.testing.assert_allclose(*heads, atol=2e-5)


@pytest.mark.parametrize(
    ("nvidia", "apple", "expected"),
    [(True, False, "cuda"), (False, True, "mps"), (False, False, "cpu")],
)
def test_either_kind_of_gpu_is_chosen(monkeypatch, nvidia, apple, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: nvidia)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: apple)
    assert torch_encoder.device() == expected


def test_a_model_refuses_another_pooling(tmp_path):
    from tiny_onnx import add_modules, add_torch_weights, make_onnx_encoder

    add_torch_weights(tmp_path, make_onnx_encoder(tmp_path))
    add_modules(tmp_path, {"pooling_mode": "max"})
    encoder = open_encoder_to_train(str(tmp_path))
    (tmp_path / "modules.json").unlink()
    torch_encoder._load.cache_clear()
    with pytest.raises(InputError, match="not the one that this model was fitted with"):
        encoder.encode(NEW)


def test_a_model_refuses_another_encoder(tmp_path):
    path = saved(tmp_path / "m", JointModel(encoder=make_encoder(tmp_path / "e", 0)).fit(TEXTS, Y))
    make_encoder(tmp_path / "e", 1)
    torch_encoder._load.cache_clear()
    with pytest.raises(InputError, match="not the one that this model was fitted with"):
        load_model(path).predict(NEW)


def test_a_run_encodes_each_text_once(tiny, tmp_path, monkeypatch):
    expected = open_encoder(tiny).encode(TEXTS)
    seen = []
    kind = torch_encoder.TorchEncoder
    vectors = kind._vectors
    monkeypatch.setitem(SHARED, "vectors", tmp_path)
    monkeypatch.setattr(kind, "_vectors", lambda e, t: seen.extend(t) or vectors(e, t))
    open_encoder(tiny).encode(TEXTS[:80])
    np.testing.assert_allclose(open_encoder(tiny).encode(TEXTS), expected, atol=1e-5)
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
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    torch_encoder._load.cache_clear()
    with pytest.raises(InputError, match=r"pip install '\.\[encoders\]'"):
        JointModel(encoder=tiny).fit(TEXTS, Y)


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--finetune"], "needs --encoder"), (["--evidence", "p", "--method", "cc"], "method joint")],
)
def test_flags_that_cannot_apply_are_refused(tmp_path, capsys, flags, message):
    pd.DataFrame({"body": TEXTS, "a": Y[:, 0]}).to_csv(tmp_path / "t.csv", index=False)
    assert main(["fit", str(tmp_path / "t.csv"), "--out", str(tmp_path / "m"), *flags]) == 1
    assert message in capsys.readouterr().err
