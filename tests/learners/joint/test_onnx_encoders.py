"""Encoders with an ONNX file. These tests need neither PyTorch nor a network."""

import shutil
import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from synonyms import NEW, TEXTS, TRUTH, Y
from tiny_onnx import VOCABULARY, add_modules, make_onnx_encoder, onnx, write_json

from mlregret import InputError, JointModel, Tagger, losses
from mlregret.core.locations import SHARED
from mlregret.core.messages import InputWarning
from mlregret.learners.joint.members.encoders.files import EncoderFiles
from mlregret.learners.joint.members.encoders.languages import warn_if_illegible
from mlregret.learners.joint.members.encoders.opening import open_encoder
from mlregret.learners.joint.members.encoders.usage import prompt_of

FIRST_AND_MEAN = {"pooling_mode": ["cls", "mean"]}
ROWS = pd.DataFrame({"body": TEXTS, "a": Y[:, 0], "b": Y[:, 1]})
WITHOUT_TORCH = """
import sys
import pandas as pd
from mlregret import Tagger
rows = pd.read_csv("rows.csv")
Tagger.fit(rows, text="body", labels=["a", "b"], encoder="encoder").save("model")
Tagger.load("model").probabilities(pd.read_csv("new.csv")).to_csv("out.csv", index=False)
assert not {"torch", "transformers"} & sys.modules.keys()
"""


@pytest.fixture
def folder(tmp_path):
    make_onnx_encoder(tmp_path / "encoder")
    return tmp_path / "encoder"


def stand_in_for_the_hub(monkeypatch, folders):
    def names(repository, **_):
        return EncoderFiles(str(folders[repository])).names

    def path(repository, file="", **_):
        return folders[repository] / file

    monkeypatch.setattr("huggingface_hub.list_repo_files", names)
    monkeypatch.setattr("huggingface_hub.snapshot_download", path)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", path)


def test_it_fits_and_predicts_without_torch(folder, tmp_path):
    ROWS.to_csv(tmp_path / "rows.csv", index=False)
    pd.DataFrame({"body": NEW}).to_csv(tmp_path / "new.csv", index=False)
    subprocess.run([sys.executable, "-c", WITHOUT_TORCH], cwd=tmp_path, check=True)
    # No word of the new texts was seen in training, but a synonym of each was.
    assert losses.hamming(TRUTH, pd.read_csv(tmp_path / "out.csv").to_numpy() > 0.5) < 0.1


def test_a_saved_model_keeps_its_settings_and_refuses_other_weights(folder, tmp_path):
    add_modules(folder, {"pooling_mode": "max"}, dense="torch.nn.Tanh", normalize=True)
    fitted = Tagger.fit(ROWS, text="body", labels=["a", "b"], encoder=str(folder))
    fitted.save(tmp_path / "model")
    new = pd.DataFrame({"body": NEW})
    make_onnx_encoder(tmp_path / "bare")
    moved = Tagger.load(tmp_path / "model", encoder=tmp_path / "bare")
    np.testing.assert_array_equal(moved.probabilities(new), fitted.probabilities(new))
    make_onnx_encoder(tmp_path / "other", seed=1)
    with pytest.raises(InputError, match="not the one that this model was fitted with"):
        Tagger.load(tmp_path / "model", encoder=tmp_path / "other").predict(new)


def test_jobs_share_vectors_only_between_equal_settings(folder, tmp_path, monkeypatch):
    monkeypatch.setitem(SHARED, "vectors", tmp_path / "vectors")
    assert open_encoder(str(folder)).encode(TEXTS).shape == (120, 16)
    add_modules(folder, FIRST_AND_MEAN)
    assert open_encoder(str(folder)).encode(TEXTS).shape == (120, 32)


def test_a_quantised_network_answers_each_text_by_itself(folder):
    model = onnx.load(folder / "onnx/model.onnx")
    model.graph.node[-1].output[0] = "exact"
    rounded = ["bytes", "scale", "zero"]
    model.graph.node.append(onnx.helper.make_node("DynamicQuantizeLinear", ["exact"], rounded))
    model.graph.node.append(
        onnx.helper.make_node("DequantizeLinear", rounded, ["last_hidden_state"])
    )
    (folder / "onnx/model.onnx").unlink()
    onnx.save(model, folder / "onnx/model_quantized.onnx")
    encoder = open_encoder(str(folder))
    with parallel_config("threading", n_jobs=2):
        together = encoder.encode(TEXTS[:20])
    np.testing.assert_array_equal(together, [encoder.encode([text])[0] for text in TEXTS[:20]])


def test_weights_in_a_file_of_their_own_are_checked_too(folder, tmp_path):
    other = tmp_path / "other"
    make_onnx_encoder(other, seed=1)
    for graph in (folder / "onnx/model.onnx", other / "onnx/model.onnx"):
        onnx.save(onnx.load(graph), graph, save_as_external_data=True, location="model.onnx_data")
    shutil.copy(folder / "onnx/model.onnx", other / "onnx/model.onnx")
    assert open_encoder(str(folder)).digest != open_encoder(str(other)).digest


def test_a_bare_copy_follows_its_original_or_warns(folder, tmp_path, monkeypatch):
    (folder / "README.md").write_text("---\nbase_model: maker/e5-small\n---\n")
    with pytest.warns(InputWarning, match="copy of maker/e5-small without its settings"):
        assert open_encoder(str(folder)).encode(["w1"]).shape == (1, 16)

    original = tmp_path / "original"
    add_modules(original, FIRST_AND_MEAN)
    write_json(original / "sentence_bert_config.json", {"max_seq_length": 7})
    stand_in_for_the_hub(monkeypatch, {"copier/copy": folder, "maker/e5-small": original})
    encoder = open_encoder("copier/copy")
    assert encoder.encode(["w1"]).shape == (1, 32)
    assert (encoder.max_tokens, encoder.prompt, encoder.revision) == (7, "query: ", "encoder")


@pytest.mark.parametrize(
    ("name", "prompts", "expected"),
    [
        ("multilingual-e5-large", {}, "query: "),
        ("multilingual-e5-large-instruct", {}, ""),
        ("any", {"query": "search for: ", "document": ""}, ""),
        ("any", {"query": "q: ", "document": "d: "}, "q: "),
        ("any", {"query": "q: ", "document": "d: ", "Classification": "c: "}, "c: "),
    ],
)
def test_the_prompt_of_an_encoder_that_has_no_default(tmp_path, name, prompts, expected):
    write_json(tmp_path / name / "config_sentence_transformers.json", {"prompts": prompts})
    assert prompt_of(EncoderFiles(str(tmp_path / name))) == expected


def test_what_cannot_be_run_is_named(folder, tmp_path):
    def refused(folder, message, **options):
        with pytest.raises(InputError, match=message):
            JointModel(encoder=str(folder), **options).fit(TEXTS, Y)

    refused(tmp_path / "elsewhere", "no folder")
    refused(folder / "onnx/model.onnx", "is a file; give the folder")
    refused(folder, "needs weights for PyTorch", finetune=True)
    (folder / "onnx/model.onnx").write_bytes(b"not a graph")
    refused(folder, "cannot load the encoder")
    add_modules(folder, FIRST_AND_MEAN)
    (folder / "1_Pooling/config.json").unlink()
    refused(folder, "lacks 1_Pooling/config.json")
    write_json(folder / "modules.json", [{"path": "", "type": "own.Pooling"}])
    refused(folder, "needs code of its own")
    (folder / "modules.json").write_text("[{")
    refused(folder, "damaged modules.json")
    make_onnx_encoder(tmp_path / "task", graph="int8.onnx", output="logits")
    refused(tmp_path / "task", "gives logits")
    make_onnx_encoder(tmp_path / "task", graph="fp16.onnx")
    refused(tmp_path / "task", r"several ONNX files \(fp16.onnx, int8.onnx\)")


@pytest.mark.parametrize("missing", ["onnxruntime", "huggingface_hub"])
def test_the_extra_is_named(folder, monkeypatch, missing):
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(InputError, match=r"pip install '\.\[onnx\]'"):
        JointModel(encoder=str(folder)).fit(TEXTS, Y)


@pytest.mark.parametrize(
    "word", ["తెలుగు", "हिन्दी", "தமிழ்", "น้ำ", "ශ්\u200dරී", "می\u200cروم", "צה״ל", "བོད་ཡིག", "e\u0301"]
)
def test_naming_symbols_leaves_words_whole(folder, word):
    assert open_encoder(str(folder)).readable([f"{word}☃☃"]) == [f"{word} snowman "]


def test_an_encoder_that_cannot_read_the_texts_is_reported(folder):
    with pytest.warns(InputWarning, match="does not know 25% of their tokens.*multilingual"):
        JointModel(encoder=str(folder)).fit([f"{text} 冷" for text in TEXTS], Y)
    with warnings.catch_warnings(action="error", category=InputWarning):
        JointModel(encoder=str(folder)).fit([f"{text} ☃" for text in TEXTS], Y)


def test_an_encoder_that_spells_out_a_script_is_reported(tmp_path, monkeypatch):
    def encoder_with(name, pieces):
        for piece in pieces:
            monkeypatch.setitem(VOCABULARY, piece, len(VOCABULARY))
        make_onnx_encoder(tmp_path / name)
        return open_encoder(str(tmp_path / name))

    with pytest.warns(InputWarning, match="hardly a word in their script"):
        warn_if_illegible(encoder_with("letters", ["д", "##о", "##м"]), ["дом w1"])
    with warnings.catch_warnings(action="error", category=InputWarning):
        warn_if_illegible(encoder_with("words", ["дом", "冷"]), ["дом w1"])
        warn_if_illegible(encoder_with("words", []), ["冷 冷"])
