"""An encoder's files, in a folder or in a repository on the Hugging Face Hub."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from mlregret.core.errors import InputError

#: The small files that say how an encoder is to be used.
_SETTINGS = [
    "README.md",
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "sentence_bert_config.json",
    "tokenizer_config.json",
    "[0-9]_*/config.json",
]
_TORCH_WEIGHTS = (".safetensors", "pytorch_model.bin", "pytorch_model.bin.index.json")
#: In a model card's header, the repository from which the model was made.
_BASE_MODEL = re.compile(r"^base_model:\s*(?:-\s+)?['\"]?([\w.-]+/[\w.-]+)", re.MULTILINE)


class EncoderFiles:
    """Reads an encoder's settings, and fetches its other files when they are asked for."""

    name: str  #: on the Hub, or a folder's full path
    revision: str | None  #: the commit on the Hub
    folder: Path  #: for a repository, its place in the Hub's cache

    def __init__(self, name: str) -> None:
        if Path(name).is_dir():
            self.folder = Path(name).resolve()
            self.name = str(self.folder)
            self.revision = None
        elif Path(name).is_file():
            raise InputError(f"the encoder {name} is a file; give the folder with all its files")
        elif Path(name).is_absolute() or name.startswith("."):
            raise InputError(f"there is no folder {name} for the encoder")
        else:
            self.folder = _download_settings(name)
            self.name = name
            self.revision = self.folder.name  # the cache names it by the commit

    @cached_property
    def names(self) -> list[str]:
        """List all the files; offline, those that were downloaded."""
        if self.revision:
            from huggingface_hub import list_repo_files

            try:
                return list_repo_files(self.name, revision=self.revision)
            except Exception:  # the Hub's client has no one class for "cannot be reached"
                pass
        paths = [path for path in self.folder.rglob("*") if path.is_file()]
        return sorted(path.relative_to(self.folder).as_posix() for path in paths)

    def graphs(self) -> list[str]:
        """List the ONNX files."""
        return [file for file in self.names if file.endswith(".onnx")]

    def has_torch_weights(self) -> bool:
        """Tell whether the network has any. Those in folders numbered from 1 are later layers'."""
        networks = [file for file in self.names if "/" not in file or file.startswith("0_")]
        return any(file.endswith(_TORCH_WEIGHTS) for file in networks)

    def original(self) -> str | None:
        """Name the model of which this is a bare copy in ONNX, if it is one and its card tells."""
        named = _BASE_MODEL.search(self.card())
        if named and not self.has("modules.json") and not self.has_torch_weights():
            return named[1]
        return None

    def architecture(self) -> str:
        """Return the network's class, such as BertModel or, with a head, BertForMaskedLM."""
        return (self.settings("config.json").get("architectures") or [""])[0]

    def has(self, file: str) -> bool:
        """Tell whether one of the files with settings is there."""
        return (self.folder / file).is_file()

    def settings(self, file: str) -> Any:
        """Return the contents of a JSON file, or an empty mapping if there is none."""
        if not self.has(file):
            return {}
        try:
            return json.loads((self.folder / file).read_bytes())
        except ValueError as error:
            raise InputError(f"the encoder {self.name} has a damaged {file}: {error}") from error

    def card(self) -> str:
        """Return the text of the model card, which the maker wrote, or nothing."""
        if not self.has("README.md"):
            return ""
        return (self.folder / "README.md").read_text(encoding="utf-8", errors="replace")


def fetch(name: str, revision: str | None, file: str) -> Path:
    """Return the path of an encoder's file, which is downloaded unless it is here already."""
    if Path(name).is_dir():
        return Path(name, file)
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(name, file, revision=revision))


def _download_settings(name: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    disable_progress_bars()
    with loading(name):
        return Path(snapshot_download(name, allow_patterns=_SETTINGS))


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into a message that names the extra to install."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"this encoder needs the extra '{extra}' ({error}): "
            f"in a clone, pip install '.[{extra}]'"
        ) from error


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Turn whatever the libraries raise while they load an encoder into one message."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = " ".join(str(error).split())[:300] or type(error).__name__
        raise InputError(
            f"cannot load the encoder {name} ({cause}). Check its name on huggingface.co. "
            "Offline, download it elsewhere and give its folder to `encoder=`. "
            "An encoder that needs code of its own is never run."
        ) from error
