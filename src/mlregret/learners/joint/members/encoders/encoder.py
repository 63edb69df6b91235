"""A pretrained text encoder, from the Hugging Face Hub or a folder."""

import hashlib
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import effective_n_jobs

from mlregret.core.arrays import FloatMatrix, IntVector
from mlregret.core.errors import InputError
from mlregret.core.locations import SHARED
from mlregret.core.messages import progress
from mlregret.learners.saving.stored import stored
from mlregret.storage.atomic import atomic

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Module

_MAX_TOKENS = 256
_BATCH_ROWS = 64
#: A character that is neither ASCII nor part of a word, with its repeats: "☃☃☃".
_RUN_OF_A_SYMBOL = re.compile(r"([^\x00-\x7f\w])\1*")


class Pretrained(NamedTuple):
    """An encoder as it was loaded from the Hub or a folder."""

    tokenizer: Any  #: cuts texts into tokens
    network: "Module"  #: gives each token a vector
    revision: str | None  #: the commit on the Hub
    digest: str  #: of the weights and the vocabulary


@stored("text_encoder", "name", "revision", "digest", "max_tokens", "names_symbols")
class Encoder:
    """Turns a text into the mean of its tokens' vectors."""

    name: str  #: on the Hub, or a folder's full path
    revision: str | None  #: the commit on the Hub
    digest: str  #: of the weights and the vocabulary, by which any other encoder is refused
    max_tokens: int  #: a text is cut off after so many
    names_symbols: bool  #: whether an unknown symbol is read as its name; not in older models

    def __init__(self, name: str) -> None:
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        pretrained = _load(self.name, revision=None)
        self.revision = pretrained.revision
        self.digest = pretrained.digest
        self.max_tokens = min(_MAX_TOKENS, pretrained.tokenizer.model_max_length)
        self.names_symbols = True

    def pretrained(self) -> Pretrained:
        """Load the encoder, and refuse any other than the one that the model was fitted with."""
        revision = None if Path(self.name).is_dir() else self.revision
        found = _load(self.name, revision=revision)
        if found.digest != self.digest:
            raise InputError(
                f"the encoder {self.name} is not the one that this model was fitted with "
                f"(revision {self.revision or self.digest[:12]}). Give that one, or fit again."
            )
        return found

    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        """Return the numbers of each text's tokens, as the network takes them."""
        return self._cut(list(map(self._readable, texts)))

    def _cut(self, texts: list[str]) -> list[list[int]]:
        cut = self.pretrained().tokenizer(texts, truncation=True, max_length=self.max_tokens)
        return cut["input_ids"]

    def _readable(self, text: str) -> str:
        """Replace each symbol that the encoder does not know, such as an emoji, by its name."""

        def spelled_out(run: re.Match[str]) -> str:
            symbol = run[1]
            name = unicodedata.name(symbol, "").lower()
            (tokens,) = self._cut([symbol])
            is_unknown = self.pretrained().tokenizer.unk_token_id in tokens
            return f" {name} " if name and is_unknown else run[0]

        valid = text.encode(errors="replace").decode()  # a tokenizer refuses lone surrogates
        return _RUN_OF_A_SYMBOL.sub(spelled_out, valid) if self.names_symbols else valid

    def encode(self, texts: Sequence[str]) -> FloatMatrix:
        """Return a vector for each text. A run encodes each distinct text once."""
        readable = np.array(list(map(self._readable, texts)), dtype=object)
        places, distinct = pd.factorize(readable)
        if folder := SHARED.get("vectors"):
            vectors = self._encode_once_for_all_jobs(distinct, folder)
        else:
            vectors = self.encode_with(self.pretrained().network, distinct.tolist())
        return vectors[places]

    def _encode_once_for_all_jobs(self, texts: np.ndarray, folder: Path) -> FloatMatrix:
        """Take the vectors that a run's other jobs left in the folder, and add those it lacks."""
        from filelock import FileLock  # slow to import, and needed only in a run

        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{self.digest}.npz"
        hashes = pd.util.hash_array(texts)
        with FileLock(path.with_suffix(".lock")):
            vector_of = _read_vectors(path)
            new = [place for place, key in enumerate(hashes) if key not in vector_of]
            if new:
                vectors = self.encode_with(self.pretrained().network, texts[new].tolist())
                vector_of.update(zip(hashes[new], vectors, strict=True))
                with atomic(path) as stream:
                    np.savez(stream, list(vector_of), list(vector_of.values()))
        return np.array([vector_of[key] for key in hashes])

    def encode_with(self, network: "Module", texts: Sequence[str]) -> FloatMatrix:
        """Return a vector for each text, from this encoder's network or a fine-tuned copy."""
        import torch

        torch.set_num_threads(effective_n_jobs(None))
        tokens = self.tokens(texts)
        vectors = dict[int, FloatMatrix]()
        with torch.inference_mode():
            for rows in _batches_of_one_length(tokens):
                progress("encoding texts", len(vectors), len(tokens))
                batch = [tokens[row] for row in rows]
                means = mean_vectors(network, batch).cpu().numpy()
                vectors.update(zip(rows, means, strict=True))
        return np.array([vectors[row] for row in range(len(tokens))])


def _read_vectors(path: Path) -> dict[np.uint64, np.ndarray]:
    """Return the vectors that are stored there, if any, by the hashes of their texts."""
    if not path.exists():
        return {}
    with np.load(path) as archive:
        hashes, vectors = archive.values()
    return dict(zip(hashes, vectors, strict=True))


def mean_vectors(network: "Module", tokens: list[list[int]]) -> "Tensor":
    """Run the network on a batch, and average each text's vectors."""
    import torch
    from torch.nn.utils.rnn import pad_sequence

    device = next(network.parameters()).device
    rows = [torch.tensor(row or [0]) for row in tokens]
    ids = pad_sequence(rows, batch_first=True).to(device)
    mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True).to(device)
    vectors = network(input_ids=ids, attention_mask=mask).last_hidden_state
    return (vectors * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


def _batches_of_one_length(tokens: list[list[int]]) -> Iterator[IntVector]:
    """Yield the rows of texts that have equally many tokens, so that none needs padding."""
    lengths = pd.Series(map(len, tokens))
    for rows in lengths.groupby(lengths).indices.values():
        yield from np.array_split(rows, math.ceil(len(rows) / _BATCH_ROWS))


@cache
def _load(name: str, revision: str | None) -> Pretrained:
    try:
        import torch
        import transformers
    except ImportError as error:
        raise InputError(
            "a text encoder needs the extra 'encoders': in a clone, pip install '.[encoders]'"
        ) from error
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safely = {"revision": revision, "trust_remote_code": False}
    try:
        network = transformers.AutoModel.from_pretrained(name, dtype=torch.float32, **safely)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **safely)
    except Exception as error:
        raise InputError(
            f"cannot load the encoder {name} ({str(error).splitlines()[0]}). Check its name on "
            "huggingface.co. Offline, download it elsewhere and give its folder to `encoder=`. "
            "An encoder that needs code of its own is never run."
        ) from error
    digest = _digest(tokenizer, network)
    network.to("cuda" if torch.cuda.is_available() else "cpu").eval()
    # The Hub's cache keeps a model's files in a folder that is named by their commit.
    config = transformers.utils.cached_file(name, "config.json", revision=revision)
    commit = None if Path(name).is_dir() else Path(str(config)).parent.name
    return Pretrained(tokenizer, network, commit, digest)


def _digest(tokenizer: Any, network: "Module") -> str:
    vocabulary = sorted(tokenizer.get_vocab().items())
    digest = hashlib.sha256(repr(vocabulary).encode())
    for key, weights in sorted(network.named_parameters()):
        if not key.startswith("pooler"):  # unused, and drawn at random where a file lacks it
            digest.update(weights.detach().numpy().tobytes())
    return digest.hexdigest()
