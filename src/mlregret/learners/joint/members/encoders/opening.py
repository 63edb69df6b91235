"""From an encoder's name or folder to the encoder, run by the library that suits its files."""

from importlib.util import find_spec

from mlregret.core.errors import InputError
from mlregret.core.messages import say
from mlregret.learners.joint.members.encoders import former_encoder  # noqa: F401  (in old models)
from mlregret.learners.joint.members.encoders.files import EncoderFiles
from mlregret.learners.joint.members.encoders.onnx_encoder import USUAL_GRAPHS, OnnxEncoder
from mlregret.learners.joint.members.encoders.text_encoder import TextEncoder
from mlregret.learners.joint.members.encoders.torch_encoder import TorchEncoder, device


def open_encoder(name: str) -> TextEncoder:
    """Load an encoder: with ONNX Runtime if it is installed and has a file to run, else PyTorch."""
    files = _files(name)
    if not files.graphs():
        return _with_torch(files)
    if not (files.has_torch_weights() and _is_installed("sentence_transformers")):
        return _with_onnx(files)
    if _is_installed("onnxruntime") and _is_exported_whole(files):
        try:
            return _with_onnx(files)
        except InputError as error:
            say(f"the ONNX file is not used: {error}")
    return _with_torch(files)


def open_encoder_to_train(name: str) -> TorchEncoder:
    """Load an encoder with PyTorch, which alone can fine-tune it."""
    files = _files(name)
    if files.graphs() and not files.has_torch_weights():
        raise InputError(
            f"`finetune=` needs weights for PyTorch, and {files.name} has only an ONNX file. Give "
            f"{files.original() or 'the model that it was made from'}, with the extra 'encoders'."
        )
    return _with_torch(files)


def _files(name: str) -> EncoderFiles:
    if not _is_installed("huggingface_hub"):  # which both extras bring
        raise InputError(
            "a text encoder needs an extra: in a clone, pip install '.[onnx]' for one with an "
            "ONNX file, or pip install '.[encoders]' for any other and for `finetune=`"
        )
    return EncoderFiles(name)


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ImportError:  # from an import hook that forbids it
        return False


def _is_exported_whole(files: EncoderFiles) -> bool:
    """Tell whether the ONNX file is likely to have full precision and no head for some task."""
    has_head = "For" in files.architecture()
    return not has_head and any(graph in USUAL_GRAPHS for graph in files.graphs())


def _with_onnx(files: EncoderFiles) -> OnnxEncoder:
    encoder = OnnxEncoder(files)
    _describe(encoder, runner="ONNX Runtime")
    return encoder


def _with_torch(files: EncoderFiles) -> TorchEncoder:
    encoder = TorchEncoder(files)
    _describe(encoder, runner=f"PyTorch ({device()})")
    return encoder


def _describe(encoder: TextEncoder, runner: str) -> None:
    prompt = f", starting with its prompt {encoder.prompt!r}" if encoder.prompt else ""
    say(f"the encoder runs on {runner}, and reads up to {encoder.max_tokens:,} tokens{prompt}")
