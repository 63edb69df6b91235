"""An encoder that ONNX Runtime runs, with no PyTorch."""

import json
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from mlregret.core.arrays import FloatMatrix, IntVector
from mlregret.core.errors import InputError
from mlregret.core.messages import say, warn
from mlregret.learners.joint.members.encoders.files import (
    EncoderFiles,
    fetch,
    loading,
    needing_extra,
)
from mlregret.learners.joint.members.encoders.pooling import Pooling, read_pooling
from mlregret.learners.joint.members.encoders.text_encoder import (
    TextEncoder,
    batches_of_one_length,
    digest_of,
)
from mlregret.learners.joint.members.encoders.usage import prompt_of, usable_length
from mlregret.learners.saving.stored import stored
from mlregret.learners.threads import in_threads

#: The names under which the whole network is exported, at its full precision.
USUAL_GRAPHS = ("onnx/model.onnx", "model.onnx", "onnx/encoder_model.onnx", "encoder_model.onnx")
#: The outputs that are preferred to a graph's first. The former is a text's finished vector.
_OUTPUTS = ("sentence_embedding", "last_hidden_state", "token_embeddings")
_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")
_TOKENS_OF_A_COPY = 256  # where its original cannot be asked; that of the suggested encoder
_LOADING = Lock()


class _Loaded(NamedTuple):
    """An encoder as it was loaded from the Hub or a folder."""

    tokenizer: Any
    unknown_token: int | None
    session: Any  #: runs the network
    output: str  #: the name of the one that holds the vectors
    mixes_texts: bool  #: whether it rounds a text's numbers by the range of its whole batch
    digest: str


@stored(
    "onnx_encoder",
    "name",
    "revision",
    "digest",
    "max_tokens",
    "prompt",
    "graph",
    "lower_case",
    "pooling",
    "width",
)
class OnnxEncoder(TextEncoder):
    """Runs an ONNX file on the CPU, and pools its output as the encoder's files say."""

    graph: list[str]  #: the ONNX file, and then any files that hold its weights
    lower_case: bool  #: whether a text is put in lower case before the tokenizer sees it
    pooling: Pooling
    width: int | None  #: only so many of a vector's numbers are kept

    def __init__(self, files: EncoderFiles) -> None:
        self.name = files.name
        self.revision = files.revision
        self.graph = _graph_of(files)
        _import_libraries()
        with loading(self.name):
            self._follow(files)
        self.digest = self._load().digest

    def _follow(self, files: EncoderFiles) -> None:
        """Take the settings from the encoder's files or, for a bare copy, from its original's."""
        own_limit = files.settings("tokenizer_config.json").get("model_max_length")
        config = files.settings("config.json")
        if files.original():
            if original := _original_of(files):
                files = original
            else:
                own_limit = min(own_limit or _TOKENS_OF_A_COPY, _TOKENS_OF_A_COPY)
        settings = files.settings("sentence_bert_config.json")
        limit = settings.get("max_seq_length") or own_limit
        self.max_tokens = usable_length(limit, config)
        self.lower_case = bool(settings.get("do_lower_case"))
        self.prompt = prompt_of(files)
        self.pooling = read_pooling(files)
        self.width = files.settings("config_sentence_transformers.json").get("truncate_dim")

    def _load(self) -> _Loaded:
        revision = None if Path(self.name).is_dir() else self.revision
        with _LOADING:
            return _load(self.name, revision, tuple(self.graph), self.max_tokens)

    def _loaded(self) -> _Loaded:
        loaded = self._load()
        self._refuse_another(loaded.digest)
        return loaded

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        """Return the numbers of each text's tokens, with the marks for its start and end."""
        tokenizer = self._loaded().tokenizer
        return [tokenizer.encode(text.lower() if self.lower_case else text).ids for text in texts]

    def unknown_token(self) -> int | None:
        """Return the number of the token that stands for whatever the vocabulary lacks."""
        return self._loaded().unknown_token

    def _vectors(self, readable: Sequence[str]) -> FloatMatrix:
        loaded = self._loaded()
        tokens = [row or [0] for row in self._prompted_tokens(readable)]
        batches = batches_of_one_length(tokens)
        if loaded.mixes_texts:
            batches = list(np.arange(len(tokens))[:, None])
        prompt_tokens = self._prompt_length()

        def encode_batch(rows: IntVector) -> FloatMatrix:
            ids = np.array([tokens[row] for row in rows])
            output = self._run(loaded, ids)
            return output if output.ndim == 2 else self.pooling.apply(output, prompt_tokens)

        vectors = np.vstack(list(in_threads("encoding texts", encode_batch, batches)))
        return vectors[np.concatenate(batches).argsort(), : self.width]

    def _prompt_length(self) -> int:
        """Count the prompt's tokens, with the mark for the start but not that for the end."""
        if not self.prompt:
            return 0
        marks, prompt = self.tokens(["", self.prompt])
        has_end_mark = marks[-1:] == prompt[-1:]
        return len(prompt) - has_end_mark

    def _run(self, loaded: _Loaded, ids: np.ndarray) -> np.ndarray:
        """Return the network's output for texts that have equally many tokens."""
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape)[1],
        }
        inputs = {}
        for wanted in loaded.session.get_inputs():
            kind = np.int32 if wanted.type == "tensor(int32)" else np.int64
            inputs[wanted.name] = known[wanted.name].astype(kind)
        try:
            (output,) = loaded.session.run([loaded.output], inputs)
        except Exception as error:
            cause = " ".join(str(error).split())
            raise InputError(f"the encoder {self.name} failed on a text ({cause})") from error
        return output.astype(np.float32, copy=False)


def _graph_of(files: EncoderFiles) -> list[str]:
    """Return the ONNX file to run, and the files beside it that hold a large network's weights."""
    graphs = files.graphs()
    usual = [file for file in USUAL_GRAPHS if file in graphs]
    if not usual and len(graphs) > 1:
        raise InputError(
            f"the encoder {files.name} has several ONNX files ({', '.join(graphs)}). "
            "Give a folder in which the one that you want is called model.onnx."
        )
    graph = (usual or graphs)[0]
    weights = [file for file in files.names if file.startswith((f"{graph}_data", f"{graph}.data"))]
    return [graph, *weights]


def _original_of(copy: EncoderFiles) -> EncoderFiles | None:
    """Return the files of the repository that was copied, or warn that they are out of reach."""
    name = str(copy.original())
    if copy.revision:  # a folder is for use offline
        try:
            original = EncoderFiles(name)
        except InputError:
            pass
        else:
            say(f"{copy.name} is a copy of {name}, whose settings are used")
            return original
    warn(
        f"the encoder {copy.name} is a copy of {name} without its settings, so it gets the mean of "
        f"up to {_TOKENS_OF_A_COPY} tokens. To follow them, give a folder that also has that "
        "model's modules.json, sentence_bert_config.json and numbered folders."
    )
    return None


def _import_libraries() -> tuple[Any, Any]:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports its use to Microsoft
    with needing_extra("onnx"):
        import onnxruntime
        import tokenizers
    return onnxruntime, tokenizers


@cache
def _load(name: str, revision: str | None, graph: tuple[str, ...], max_tokens: int) -> _Loaded:
    onnxruntime, tokenizers = _import_libraries()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the batches are spread over our own threads
    options.log_severity_level = 4  # its errors are raised too
    with loading(name):
        paths = [fetch(name, revision, file) for file in graph]
        description = fetch(name, revision, "tokenizer.json").read_text(encoding="utf-8")
        tokenizer = tokenizers.Tokenizer.from_str(description)
        session = onnxruntime.InferenceSession(paths[0], options, ["CPUExecutionProvider"])
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)

    digest = digest_of(tokenizer.get_vocab())
    mixes_texts = False
    for path in paths:
        contents = path.read_bytes()
        digest.update(contents)
        mixes_texts |= b"DynamicQuantize" in contents
    return _Loaded(
        tokenizer=tokenizer,
        unknown_token=_unknown_token(tokenizer, json.loads(description)["model"]),
        session=session,
        output=_output_of(session, name),
        mixes_texts=mixes_texts,
        digest=digest.hexdigest(),
    )


def _unknown_token(tokenizer: Any, model: dict[str, Any]) -> int | None:
    """Return its number, which a tokenizer's file gives either itself or by the token's text."""
    if model.get("unk_token"):
        return tokenizer.token_to_id(model["unk_token"])
    return model.get("unk_id")


def _output_of(session: Any, name: str) -> str:
    """Choose the output that holds the vectors, and refuse a graph that is no text encoder."""
    if others := [wanted.name for wanted in session.get_inputs() if wanted.name not in _INPUTS]:
        raise InputError(f"the ONNX file of {name} is not a text encoder: it takes {others[0]}")
    offered = [output.name for output in session.get_outputs()]
    chosen = next((output for output in _OUTPUTS if output in offered), offered[0])
    if chosen.endswith("logits"):
        raise InputError(
            f"the ONNX file of {name} gives {chosen} for some task, and no vectors. "
            "Give one that was exported for feature extraction."
        )
    return chosen
