"""An encoder that sentence-transformers runs on PyTorch, and that can be fine-tuned."""

import logging
from collections.abc import Sequence
from contextlib import nullcontext
from copy import deepcopy
from functools import cache
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs

from mlregret.core.arrays import FloatMatrix
from mlregret.core.errors import InputError
from mlregret.core.messages import progress
from mlregret.learners.joint.members.encoders.files import EncoderFiles, loading, needing_extra
from mlregret.learners.joint.members.encoders.text_encoder import (
    TextEncoder,
    batches_of_one_length,
    digest_of,
)
from mlregret.learners.joint.members.encoders.usage import prompt_of, usable_length
from mlregret.learners.saving.stored import stored

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Module

#: Held while loading, tokenizing or using a GPU, none of which two threads may do at once.
_ONE_THREAD = RLock()


class Pretrained(NamedTuple):
    """An encoder as it was loaded from the Hub or a folder."""

    tokenizer: Any  #: cuts texts into tokens
    network: "Module"
    digest: str


@stored("torch_encoder", "name", "revision", "digest", "max_tokens", "prompt")
class TorchEncoder(TextEncoder):
    """Runs an encoder's modules as sentence-transformers reads them from its files."""

    def __init__(self, files: EncoderFiles) -> None:
        self.name = files.name
        self.revision = files.revision
        pretrained = self._load(self.revision)
        transformer = pretrained.network[0]
        _refuse_missing_weights(transformer.auto_model, files)
        self.digest = pretrained.digest
        config = transformer.auto_model.config.to_dict()
        self.max_tokens = usable_length(transformer.max_seq_length, config)
        self.prompt = prompt_of(files)

    def _load(self, revision: str | None) -> Pretrained:
        return _load(self.name, revision)

    def pretrained(self) -> Pretrained:
        """Load the encoder, and refuse any other than the one that the model was fitted with."""
        with _ONE_THREAD:
            found = self._load(None if Path(self.name).is_dir() else self.revision)
        self._refuse_another(found.digest)
        return found

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        """Return the numbers of each text's tokens, with the marks for its start and end."""
        tokenizer = self.pretrained().tokenizer
        with _ONE_THREAD:
            return tokenizer(list(texts), truncation=True, max_length=self.max_tokens)["input_ids"]

    def unknown_token(self) -> int | None:
        """Return the number of the token that stands for whatever the vocabulary lacks."""
        return self.pretrained().tokenizer.unk_token_id

    def copy_to_train(self) -> "Module":
        """Return a copy of the network, whose vectors are not cut down to length 1 at the end."""
        import torch

        modules = list(self.pretrained().network)
        if type(modules[-1]).__name__ == "Normalize":
            modules.pop()
        with _ONE_THREAD:
            return deepcopy(torch.nn.Sequential(*modules))

    def forward(self, network: "Module", readable: Sequence[str]) -> "Tensor":
        """Return a batch's vectors, from this encoder's network or a fine-tuned copy."""
        from sentence_transformers.util import batch_to_device

        model = self.pretrained().network
        limit = {"text": {"max_length": self.max_tokens}}
        # A network fails on no tokens at all, as from a tokenizer that marks no start or end.
        tokens = self._prompted_tokens(readable)
        texts = [text if row else "." for text, row in zip(readable, tokens, strict=True)]
        with _ONE_THREAD:
            features = model.preprocess(texts, prompt=self.prompt, processing_kwargs=limit)
        features = network(batch_to_device(features, model.device))
        return features["sentence_embedding"][:, : model.truncate_dim]

    def _vectors(self, readable: Sequence[str]) -> FloatMatrix:
        return self.encode_with(self.pretrained().network, readable)

    def encode_with(self, network: "Module", readable: Sequence[str]) -> FloatMatrix:
        """Return a vector for each text, from this encoder's network or a fine-tuned copy."""
        import torch

        torch.set_num_threads(effective_n_jobs(None))
        vectors = dict[int, FloatMatrix]()
        with torch.inference_mode(), nullcontext() if device() == "cpu" else _ONE_THREAD:
            for rows in batches_of_one_length(self._prompted_tokens(readable)):
                progress("encoding texts", len(vectors), len(readable))
                batch = self.forward(network, [readable[row] for row in rows])
                vectors.update(zip(rows, batch.cpu().numpy(), strict=True))
        return np.array([vectors[row] for row in range(len(readable))])


def device() -> str:
    """Return PyTorch's name for NVIDIA's or Apple's GPU if there is one, or else for the CPU."""
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def weights_digest(tokenizer: Any, *networks: "Module") -> Any:
    """Return a checksum of the vocabulary and the networks' weights, which are on the CPU."""
    digest = digest_of(tokenizer.get_vocab())
    for network in networks:
        for key, weights in sorted(network.named_parameters()):
            if not _is_unused(key):
                digest.update(weights.detach().numpy().tobytes())
    return digest


def _is_unused(key: str) -> bool:
    """Tell BERT's own pooler, which many files lack and which is then drawn at random."""
    return key.startswith("pooler")


def quiet_transformers() -> Any:
    """Import transformers, and stop its reports and progress bars."""
    with needing_extra("encoders"):
        import torch  # noqa: F401
        import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


@cache
def _load(name: str, revision: str | None) -> Pretrained:
    quiet_transformers()
    with needing_extra("encoders"):
        import torch
        from sentence_transformers import SentenceTransformer

    logging.getLogger("sentence_transformers").setLevel(logging.ERROR)
    with loading(name):
        model = SentenceTransformer(
            name,
            revision=revision,
            device="cpu",
            trust_remote_code=False,
            local_files_only=Path(name).is_dir(),
            model_kwargs={"dtype": torch.float32},
        )
    transformer, *later_modules = model
    if not hasattr(transformer, "auto_model") or transformer.tokenizer is None:
        raise InputError(f"the encoder {name} is not a transformer that reads text")
    tokenizer = transformer.tokenizer
    if tokenizer.pad_token is None:  # as in GPT-2; the padding is masked, so any token will do
        tokenizer.pad_token = tokenizer.eos_token
    digest = weights_digest(tokenizer, transformer.auto_model, *later_modules)
    for module in later_modules:
        if hasattr(module, "pooling_mode"):
            digest.update(f"{module.pooling_mode} {module.include_prompt}".encode())
    return Pretrained(tokenizer, model.to(device()).eval(), digest.hexdigest())


def _refuse_missing_weights(network: Any, files: EncoderFiles) -> None:
    """Load the network once more, as sentence-transformers does not tell what its file lacked."""
    first_module = (files.settings("modules.json") or [{"path": ""}])[0]
    with loading(files.name):
        _, report = type(network).from_pretrained(
            files.name,
            revision=files.revision,
            subfolder=first_module["path"],
            config=network.config,
            output_loading_info=True,
        )
    if missing := sorted(key for key in report["missing_keys"] if not _is_unused(key)):
        raise InputError(
            f"{len(missing)} of the weights of the encoder {files.name} are missing from its file, "
            f"such as {missing[0]}, and would be random. Download it again, or choose another."
        )
