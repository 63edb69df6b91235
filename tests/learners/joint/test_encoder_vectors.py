"""With either library, an encoder's vectors are those that sentence-transformers gives."""

import numpy as np
import pytest
from tiny_onnx import VOCABULARY, add_modules, add_torch_weights, make_onnx_encoder, write_json

from mlregret import InputError
from mlregret.learners.joint.members.encoders.files import EncoderFiles
from mlregret.learners.joint.members.encoders.onnx_encoder import OnnxEncoder
from mlregret.learners.joint.members.encoders.opening import open_encoder, open_encoder_to_train
from mlregret.learners.joint.members.encoders.torch_encoder import TorchEncoder

library = pytest.importorskip("sentence_transformers", reason="needs the extra encoders")
transformers = pytest.importorskip("transformers")

TEXTS = ["w1 w2 w3", "w5", "", "W4 w6", "w7 w9 w0", "w2 w4 w8 " * 20, "other", "w3.png"]
TANH = "torch.nn.modules.activation.Tanh"
MEAN = {"pooling_mode_mean_tokens": True}
FIRST = {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}
QUERY = {"prompts": {"query": "query: "}, "default_prompt_name": "query"}
#: The arguments of `add_modules`, and the contents of the two files with general settings.
LAYOUTS = {
    "first token": ({"pooling": FIRST}, {}, {}),
    "two flags": ({"pooling": MEAN | {"pooling_mode_max_tokens": True}}, {}, {}),
    "other modes": (
        {"pooling": {"pooling_mode": ["lasttoken", "weightedmean", "mean_sqrt_len_tokens"]}},
        {},
        {},
    ),
    "dense layer": ({"pooling": MEAN, "dense": TANH, "normalize": True}, {}, {}),
    "gelu": ({"pooling": MEAN, "dense": "torch.nn.modules.activation.GELU"}, {}, {}),
    "short, lower case": ({"pooling": MEAN}, {"max_seq_length": 12, "do_lower_case": True}, {}),
    "prompt": ({"pooling": MEAN}, {"max_seq_length": 12}, QUERY),
    "prompt left out": ({"pooling": MEAN | {"include_prompt": False}}, {}, QUERY),
    "fewer dimensions": ({"pooling": MEAN}, {}, {"truncate_dim": 5}),
}


@pytest.fixture
def folder(tmp_path):
    add_torch_weights(tmp_path, make_onnx_encoder(tmp_path))
    return tmp_path


def assert_same_vectors(folder, kinds=(TorchEncoder, OnnxEncoder), **options):
    expected = library.SentenceTransformer(str(folder), local_files_only=True).encode(
        TEXTS, **options
    )
    for kind in kinds:
        vectors = kind(EncoderFiles(str(folder))).encode(TEXTS)
        np.testing.assert_allclose(vectors, expected, atol=1e-5, err_msg=kind.__name__)


def test_a_network_alone(folder):
    assert_same_vectors(folder)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_files_are_followed(folder, layout):
    modules, of_network, of_model = LAYOUTS[layout]
    add_modules(folder, **modules)
    write_json(folder / "sentence_bert_config.json", of_network)
    write_json(folder / "config_sentence_transformers.json", of_model)
    assert_same_vectors(folder)


def test_the_files_that_the_installed_version_writes_are_followed(folder, tmp_path_factory):
    add_modules(folder, FIRST | {"pooling_mode_cls_token": False, "pooling_mode_max_tokens": True})
    model = library.SentenceTransformer(str(folder), local_files_only=True, **QUERY)
    model.max_seq_length = 11
    saved = tmp_path_factory.mktemp("saved")
    model.save(str(saved), create_model_card=False)
    (folder / "onnx").rename(saved / "onnx")
    assert_same_vectors(saved)


def test_e5_gets_the_prompt_that_its_card_asks_for(folder):
    (folder / "README.md").write_text('# Each input text should start with "query: " or the like')
    assert_same_vectors(folder, prompt="query: ")


@pytest.mark.parametrize("kind", ["T5", "GPT2", "Roberta"])
def test_other_architectures(folder, kind):
    sizes = {"vocab_size": len(VOCABULARY), "hidden_size": 16, "num_attention_heads": 2}
    own = {"T5": {"d_ff": 8}, "GPT2": {}, "Roberta": {"max_position_embeddings": 66}}[kind]
    config = getattr(transformers, f"{kind}Config")(num_hidden_layers=1, **sizes, **own)
    getattr(transformers, f"{kind}Model")(config).save_pretrained(folder)
    assert_same_vectors(folder, kinds=[TorchEncoder])
    # Longer than any of them reads, where sentence-transformers would fail for RoBERTa.
    assert np.isfinite(open_encoder_to_train(str(folder)).encode(["w2 " * 1100])).all()


def test_weights_that_the_file_lacks_are_named(tmp_path):
    weights = make_onnx_encoder(tmp_path)
    del weights["embeddings.position_embeddings.weight"]
    add_torch_weights(tmp_path, weights)
    with pytest.raises(InputError, match="1 of the weights .* missing .*position_embeddings"):
        open_encoder_to_train(str(tmp_path))


def test_onnx_is_preferred_where_it_can_do_the_work(folder):
    assert isinstance(open_encoder(str(folder)), OnnxEncoder)
    add_modules(folder, MEAN, dense="torch.nn.modules.activation.SiLU")
    assert isinstance(open_encoder(str(folder)), TorchEncoder)
