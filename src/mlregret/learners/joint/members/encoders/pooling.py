"""From the tokens' vectors to a text's, as an encoder's `modules.json` lays down.

sentence-transformers does this for PyTorch. This is the same in NumPy, for use without it.
"""

from pathlib import PurePosixPath
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, ndtr

from mlregret.core.arrays import FloatArray, FloatMatrix
from mlregret.core.errors import InputError
from mlregret.learners.joint.members.encoders.files import EncoderFiles, fetch
from mlregret.learners.saving.stored import stored

#: Each takes an array of texts × tokens × dimensions, and the tokens' positions from 1.
_MODES = {
    "cls": lambda tokens, _: tokens[:, 0],
    "max": lambda tokens, _: tokens.max(axis=1),
    "mean": lambda tokens, _: tokens.mean(axis=1),
    "mean_sqrt_len_tokens": lambda tokens, _: tokens.sum(axis=1) / tokens.shape[1] ** 0.5,
    "weightedmean": lambda tokens, positions: np.average(tokens, axis=1, weights=positions),
    "lasttoken": lambda tokens, _: tokens[:, -1],
}
#: Older files have a flag for each mode. Those that are set are joined in this order.
_MODE_OF_FLAG = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
_ACTIVATIONS = {
    "GELU": lambda values: values * ndtr(values),
    "Identity": lambda values: values,
    "ReLU": lambda values: values.clip(min=0),
    "Sigmoid": expit,
    "Tanh": np.tanh,
}


@stored("encoder_dense", "weights", "bias", "activation")
class Dense(NamedTuple):
    """A linear map and an activation."""

    weights: FloatMatrix  #: outputs × inputs
    bias: FloatArray
    activation: str  #: a key of `_ACTIVATIONS`

    def apply(self, vectors: FloatMatrix) -> FloatMatrix:
        """Return the layer's outputs."""
        return _ACTIVATIONS[self.activation](vectors @ self.weights.T + self.bias)


@stored("encoder_unit_length")
class UnitLength:
    """Scales each vector to length 1."""

    def apply(self, vectors: FloatMatrix) -> FloatMatrix:
        """Return the scaled vectors."""
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)


@stored("encoder_pooling", "modes", "includes_prompt", "layers")
class Pooling(NamedTuple):
    """Sums up the tokens' vectors, and passes the result through some layers."""

    modes: list[str]  #: keys of `_MODES`, whose results are joined
    includes_prompt: bool  #: whether the prompt's tokens count
    layers: list[Dense | UnitLength]

    def apply(self, tokens: FloatArray, prompt_tokens: int) -> FloatMatrix:
        """Return a vector for each text, from an array of texts × tokens × dimensions."""
        first = 0 if self.includes_prompt else min(prompt_tokens, tokens.shape[1] - 1)
        positions = np.arange(first, tokens.shape[1], dtype=np.float32) + 1
        vectors = np.hstack([_MODES[mode](tokens[:, first:], positions) for mode in self.modes])
        for layer in self.layers:
            vectors = layer.apply(vectors)
        return vectors


def _needs_torch(files: EncoderFiles, part: str) -> InputError:
    return InputError(
        f"the encoder {files.name} has {part}, which needs its weights for PyTorch and the "
        "extra 'encoders'"
    )


def read_pooling(files: EncoderFiles) -> Pooling:
    """Return the steps that the files list after the network; with none, the mean of the tokens."""
    # In a network that reads from left to right, only the last token has seen the whole text.
    modes = ["lasttoken" if files.architecture().endswith("ForCausalLM") else "mean"]
    includes_prompt = True
    layers = list[Dense | UnitLength]()
    for module in files.settings("modules.json"):
        kind = module["type"].rpartition(".")[2]
        folder = PurePosixPath(module["path"])
        if not module["type"].startswith("sentence_transformers."):
            raise InputError(f"the encoder {files.name} needs code of its own, which is never run")
        if kind == "Pooling":
            settings = _settings_of_module(files, folder)
            modes = _modes(files, settings)
            includes_prompt = settings.get("include_prompt", True)
        elif kind == "Dense":
            layers.append(_read_dense(files, folder))
        elif kind == "Normalize":
            layers.append(UnitLength())
        elif kind not in ("Transformer", "Dropout"):
            raise _needs_torch(files, f"a module {kind}")
    return Pooling(modes, includes_prompt, layers)


def _settings_of_module(files: EncoderFiles, folder: PurePosixPath) -> dict[str, Any]:
    file = str(folder / "config.json")
    if not files.has(file):
        raise InputError(f"the encoder {files.name} lacks {file}, which its modules.json asks for")
    return files.settings(file)


def _modes(files: EncoderFiles, settings: dict[str, Any]) -> list[str]:
    flagged = [mode for flag, mode in _MODE_OF_FLAG.items() if settings.get(flag)]
    modes = np.atleast_1d(settings.get("pooling_mode") or flagged or "mean").tolist()
    if others := set(modes) - set(_MODES):
        raise _needs_torch(files, f"the pooling {min(others)}")
    return modes


def _read_dense(files: EncoderFiles, folder: PurePosixPath) -> Dense:
    from safetensors.numpy import load_file

    settings = _settings_of_module(files, folder)
    activation = settings.get("activation_function", "Tanh").rpartition(".")[2]
    reads = settings.get("module_input_name", "sentence_embedding")
    if activation not in _ACTIVATIONS or settings.get("use_residual") or "token" in reads:
        raise _needs_torch(files, f"an unusual layer {folder}")
    file = str(folder / "model.safetensors")
    if file not in files.names:
        raise _needs_torch(files, f"a layer {folder} without a model.safetensors")
    arrays = load_file(fetch(files.name, files.revision, file))
    weights = arrays["linear.weight"].astype(np.float32)
    bias = arrays["linear.bias"] if settings.get("bias", True) else np.zeros(len(weights))
    return Dense(weights, bias.astype(np.float32), activation)
