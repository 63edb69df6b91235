"""The encoder of models that earlier releases saved, which must keep their predictions."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from typing import TYPE_CHECKING

from mlregret.learners.joint.members.encoders.files import loading
from mlregret.learners.joint.members.encoders.torch_encoder import (
    Pretrained,
    TorchEncoder,
    device,
    quiet_transformers,
    weights_digest,
)
from mlregret.learners.saving.stored import stored

if TYPE_CHECKING:
    from torch import Tensor
    from torch.nn import Module


@stored("text_encoder", "names_symbols")
class Encoder(TorchEncoder):
    """Turns a text into the mean of its tokens' vectors, whatever the encoder's files say."""

    prompt = ""
    names_symbols: bool  #: whether an unknown sign is read as its name, even inside a word

    def _may_name(self, sign: str) -> bool:
        return self.names_symbols

    def _load(self, revision: str | None) -> Pretrained:
        return _load(self.name, revision)

    def copy_to_train(self) -> "Module":
        """Return a copy of the network."""
        return deepcopy(self.pretrained().network)

    def forward(self, network: "Module", readable: Sequence[str]) -> "Tensor":
        """Run the network on a batch, and average each text's vectors."""
        import torch
        from torch.nn.utils.rnn import pad_sequence

        rows = [torch.tensor(row or [0]) for row in self.tokens(readable)]
        ids = pad_sequence(rows, batch_first=True).to(device())
        mask = pad_sequence([torch.ones_like(row) for row in rows], batch_first=True).to(device())
        vectors = network(input_ids=ids, attention_mask=mask).last_hidden_state
        return (vectors * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)


@cache
def _load(name: str, revision: str | None) -> Pretrained:
    transformers = quiet_transformers()
    safely = {"revision": revision, "trust_remote_code": False}
    with loading(name):
        network = transformers.AutoModel.from_pretrained(name, dtype="float32", **safely)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **safely)
    digest = weights_digest(tokenizer, network).hexdigest()
    return Pretrained(tokenizer, network.to(device()).eval(), digest)
