"""A tiny encoder as ONNX, and the same for PyTorch. Writing it needs no PyTorch."""

import json
from pathlib import Path

import numpy as np
import pytest
from synonyms import WORDS

onnx = pytest.importorskip("onnx", reason="needs the extra onnx, and the package onnx")
tokenizers = pytest.importorskip("tokenizers", reason="needs the extra onnx")
safetensors = pytest.importorskip("safetensors.numpy", reason="needs the extra onnx")

TOKENS = [*WORDS, "query", ":", "[PAD]", "[UNK]", "[CLS]", "[SEP]"]
VOCABULARY = {token: number for number, token in enumerate(TOKENS)}
WIDTH = 16
POSITIONS = 40
MODULES = "sentence_transformers.models"


def write_json(path, contents):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(contents))


def make_onnx_encoder(folder, seed=0, graph="onnx/model.onnx", output="last_hidden_state"):
    """Write a BERT without layers, in which words 2n and 2n + 1 have one vector."""
    folder = Path(folder)
    random = np.random.default_rng(seed)
    words = random.normal(size=(len(VOCABULARY), WIDTH))
    words[1:12:2] = words[0:12:2]
    weights = {
        "word_embeddings.weight": words,
        "position_embeddings.weight": random.normal(size=(POSITIONS, WIDTH)) / 5,
        "token_type_embeddings.weight": random.normal(size=(2, WIDTH)),
        "LayerNorm.weight": np.ones(WIDTH),
        "LayerNorm.bias": np.zeros(WIDTH),
    }
    weights = {f"embeddings.{key}": values.astype(np.float32) for key, values in weights.items()}
    config = {
        "model_type": "bert",
        "architectures": ["BertModel"],
        "vocab_size": len(VOCABULARY),
        "hidden_size": WIDTH,
        "num_hidden_layers": 0,
        "num_attention_heads": 2,
        "max_position_embeddings": POSITIONS,
        "pad_token_id": VOCABULARY["[PAD]"],
    }
    write_json(folder / "config.json", config)
    _write_tokenizer(folder)
    (folder / graph).parent.mkdir(exist_ok=True)
    onnx.save(_graph(weights, output), folder / graph)
    return weights


def add_torch_weights(folder, weights):
    safetensors.save_file(weights, folder / "model.safetensors", metadata={"format": "pt"})


def add_modules(folder, pooling, dense=None, normalize=False):
    """Write the files in which sentence-transformers lists what follows the network."""
    kinds = ["Transformer", "Pooling", *["Dense"] * bool(dense), *["Normalize"] * normalize]
    modules = [
        {"idx": n, "name": str(n), "path": f"{n}_{kind}" if n else "", "type": f"{MODULES}.{kind}"}
        for n, kind in enumerate(kinds)
    ]
    write_json(folder / "modules.json", modules)
    write_json(folder / "1_Pooling/config.json", {"word_embedding_dimension": WIDTH} | pooling)
    if dense:
        sizes = {"in_features": WIDTH, "out_features": 8, "bias": True}
        write_json(folder / "2_Dense/config.json", sizes | {"activation_function": dense})
        numbers = np.random.default_rng(0).normal(size=(8, WIDTH + 1)).astype(np.float32) / 3
        layer = {"linear.weight": numbers[:, 1:].copy(), "linear.bias": numbers[:, 0].copy()}
        safetensors.save_file(layer, folder / "2_Dense/model.safetensors")


def _write_tokenizer(folder):
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordPiece(VOCABULARY, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = tokenizers.processors.BertProcessing(
        ("[SEP]", VOCABULARY["[SEP]"]), ("[CLS]", VOCABULARY["[CLS]"])
    )
    # Real files come with such leftovers, which must not count.
    tokenizer.enable_padding(length=9, pad_id=VOCABULARY["[PAD]"])
    tokenizer.enable_truncation(9)
    tokenizer.save(str(folder / "tokenizer.json"))
    settings = {"tokenizer_class": "BertTokenizer", "do_lower_case": False}
    write_json(folder / "tokenizer_config.json", settings)


def _graph(weights, output):
    node = onnx.helper.make_node
    words, positions, types, scale, shift = weights
    nodes = [
        node("Gather", [words, "input_ids"], ["of_words"]),
        node("Gather", [types, "token_type_ids"], ["of_types"]),
        node("CumSum", ["attention_mask", "axis"], ["places"], exclusive=1),
        node("Gather", [positions, "places"], ["of_places"]),
        node("Sum", ["of_words", "of_types", "of_places"], ["sum"]),
        node("LayerNormalization", ["sum", scale, shift], [output], epsilon=1e-12),
    ]
    constants = weights | {"axis": np.array(1)}
    declare = onnx.helper.make_tensor_value_info
    inputs = ["input_ids", "attention_mask", "token_type_ids"]
    graph = onnx.helper.make_graph(
        nodes,
        "tiny",
        inputs=[declare(name, onnx.TensorProto.INT64, ["texts", "tokens"]) for name in inputs],
        outputs=[declare(output, onnx.TensorProto.FLOAT, ["texts", "tokens", WIDTH])],
        initializer=[onnx.numpy_helper.from_array(v, name) for name, v in constants.items()],
    )
    operators = [onnx.helper.make_opsetid("", 17)]
    return onnx.helper.make_model(graph, opset_imports=operators, ir_version=8)
