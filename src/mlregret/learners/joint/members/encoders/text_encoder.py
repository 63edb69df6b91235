"""What all pretrained text encoders share, whichever library runs them."""

import hashlib
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import joblib
import numpy as np
import pandas as pd

from mlregret.core.arrays import FloatMatrix, IntVector
from mlregret.core.errors import InputError
from mlregret.core.locations import SHARED
from mlregret.storage.atomic import atomic

_BATCH_ROWS = 64
_BATCH_TOKENS = 16_384
#: A character that is neither ASCII, a letter nor a digit, with its repeats: "☃☃☃".
_RUN_OF_A_SIGN = re.compile(r"([^\x00-\x7f\w])\1*")
#: Parts of emoji that Unicode does not class as symbols: two marks, a selector, the skin tones.
_EMOJI_PART = re.compile("[‼⁉\ufe0f\U0001f3fb-\U0001f3ff]")


class TextEncoder(ABC):
    """Turns a text into a vector. A model file records which encoder it is, but not its network."""

    name: str  #: on the Hub, or a folder's full path
    revision: str | None  #: the commit on the Hub
    digest: str  #: of the weights and the vocabulary, by which any other encoder is refused
    max_tokens: int  #: a text is cut off after so many
    prompt: str  #: goes before each text

    @abstractmethod
    def tokens(self, texts: Sequence[str]) -> list[list[int]]:
        """Return the numbers of each text's tokens, with the marks for its start and end."""

    @abstractmethod
    def unknown_token(self) -> int | None:
        """Return the number of the token that stands for whatever the vocabulary lacks."""

    @abstractmethod
    def _vectors(self, readable: Sequence[str]) -> FloatMatrix:
        """Run the network on texts that `readable` returned."""

    def encode(self, texts: Sequence[str]) -> FloatMatrix:
        """Return a vector for each text. A run encodes each distinct text once."""
        places, distinct = pd.factorize(np.array(self.readable(texts), dtype=object))
        if folder := SHARED.get("vectors"):
            vectors = self._encode_once_for_all_jobs(distinct, folder)
        else:
            vectors = self._vectors(distinct.tolist())
        return vectors[places]

    def readable(self, texts: Sequence[str]) -> list[str]:
        """Replace each symbol that the encoder does not know, such as an emoji, by its name."""

        @cache
        def name_if_unknown(sign: str) -> str:
            if self._may_name(sign) and self.unknown_token() in self.tokens([sign])[0]:
                return unicodedata.name(sign, "").lower()
            return ""

        def spelled_out(run: re.Match[str]) -> str:
            name = name_if_unknown(run[1])
            return f" {name} " if name else run[0]

        # A tokenizer refuses lone surrogates.
        valid = [text.encode(errors="replace").decode() for text in texts]
        return [_RUN_OF_A_SIGN.sub(spelled_out, text) for text in valid]

    def _may_name(self, sign: str) -> bool:
        """Tell a symbol from vowel signs, joiners and punctuation, which occur inside words."""
        return unicodedata.category(sign) in ("So", "Sc", "Sm") or bool(_EMOJI_PART.match(sign))

    def _prompted_tokens(self, readable: Sequence[str]) -> list[list[int]]:
        return self.tokens([self.prompt + text for text in readable])

    def _refuse_another(self, digest: str) -> None:
        if digest != self.digest:
            raise InputError(
                f"the encoder {self.name} is not the one that this model was fitted with "
                f"(revision {self.revision or self.digest[:12]}). Give that one, or fit again."
            )

    def _encode_once_for_all_jobs(self, texts: np.ndarray, folder: Path) -> FloatMatrix:
        """Take the vectors that a run's other jobs left in the folder, and add those it lacks."""
        from filelock import FileLock  # slow to import, and needed only in a run

        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{joblib.hash(vars(self))}.npz"
        hashes = pd.util.hash_array(texts)
        with FileLock(path.with_suffix(".lock")):
            vector_of = _read_vectors(path)
            new = [place for place, key in enumerate(hashes) if key not in vector_of]
            if new:
                vectors = self._vectors(texts[new].tolist())
                vector_of.update(zip(hashes[new], vectors, strict=True))
                with atomic(path) as stream:
                    np.savez(stream, list(vector_of), list(vector_of.values()))
        return np.array([vector_of[key] for key in hashes])


def _read_vectors(path: Path) -> dict[np.uint64, np.ndarray]:
    """Return the vectors that are stored there, if any, by the hashes of their texts."""
    if not path.exists():
        return {}
    with np.load(path) as archive:
        hashes, vectors = archive.values()
    return dict(zip(hashes, vectors, strict=True))


def batches_of_one_length(tokens: list[list[int]]) -> list[IntVector]:
    """Return the rows of texts that have equally many tokens, so that none needs padding."""
    lengths = pd.Series(map(len, tokens))
    batches = []
    for length, rows in lengths.groupby(lengths).indices.items():
        batch_rows = np.clip(_BATCH_TOKENS // max(length, 1), 1, _BATCH_ROWS)
        batches += np.array_split(rows, np.ceil(len(rows) / batch_rows))
    return batches


def digest_of(vocabulary: Mapping[str, int]) -> "hashlib._Hash":
    """Start an encoder's checksum, to which its weights are then added."""
    return hashlib.sha256(repr(sorted(vocabulary.items())).encode())
