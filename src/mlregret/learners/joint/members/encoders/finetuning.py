"""A pretrained encoder, trained further on the labels, as a member."""

import time
from functools import cached_property
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
from joblib import effective_n_jobs
from scipy.special import logit

from mlregret.core.arrays import FloatArray, FloatMatrix, IntVector
from mlregret.core.errors import InputError
from mlregret.core.messages import progress, say
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.members.encoders.torch_encoder import TorchEncoder, device
from mlregret.learners.joint.training import Training, shares_of
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored

if TYPE_CHECKING:
    from torch.nn import ModuleDict
    from torch.optim import Optimizer

_FOLDS = 7  # each fit leaves out one of so many
_HELD_OUT_ROWS = 900  # the layers need about so many; no further folds are fitted
_BATCH_ROWS = 32  # texts in one step
_PIECE_TOKENS = 8192  # a step with more tokens is run in pieces, to bound the memory
_STEPS = 500  # a fit makes enough passes over the rows for so many, within the next two
_MIN_PASSES = 2
_MAX_PASSES = 12
_RATE = 2e-4  # the encoder's peak learning rate up to 384 dimensions; it falls as their square
_HEAD_RATE = 3e-3  # the peak learning rate of the layer from its vectors to the labels
_TIMED_STEPS = 5  # after so many, the user is told how long the rest will take
_SURE = 4  # the log odds that count as a margin of 1
#: A network's parameters, by their names in PyTorch.
Weights = dict[str, FloatArray]


class _StepCounter:
    """Reports the progress of all the folds' fits together, and predicts how long they take."""

    steps: int  #: of all the fits
    done: int  #: of those steps
    started: float  #: in seconds, by the monotonic clock

    def __init__(self, steps: int) -> None:
        self.steps = steps
        self.done = 0
        self.started = time.monotonic()

    def count(self) -> None:
        """Report one more step."""
        self.done += 1
        progress("fine-tuning the encoder", self.done, self.steps)
        if self.done == _TIMED_STEPS:
            seconds_per_step = (time.monotonic() - self.started) / self.done
            minutes = seconds_per_step * self.steps / 60
            say(f"fine-tuning takes {self.steps:,} steps, about {np.ceil(minutes):.0f} min")


@stored("joint_finetuned", "encoder", "weights", "sure")
class FineTuned:
    """Trains copies of an encoder on the labels, each with a linear head and without one fold.

    Only as many folds are fitted as the layers need. New rows get the mean of their weights.
    """

    encoder: TorchEncoder  #: as it was before any training
    weights: Weights  #: the head's, and those of the encoder that were trained
    sure: float  #: the log odds that count as a margin of 1

    def __init__(self, encoder: TorchEncoder) -> None:
        self.encoder = encoder
        self.sure = _SURE

    def suits(self, data: Training) -> bool:
        """Suit any data, since the user asked for this member."""
        return True

    def fit_held_out(self, data: Training) -> Evidence:
        """Train without each of some folds, and return their rows' margins; NaN for other rows."""
        texts = np.array(self.encoder.readable(data.rows.texts), object)
        lengths = np.array([len(row) for row in self.encoder.tokens(texts.tolist())])
        fold_count = ceil(_HELD_OUT_ROWS * _FOLDS / len(texts))
        folds = data.folds_of(_FOLDS)[:fold_count]
        batches_by_fold = [_batches(lengths, np.flatnonzero(~held), data.seed) for held in folds]
        counter = _StepCounter(steps=sum(map(len, batches_by_fold)))
        fits = []
        odds = np.full(data.Y.shape, np.nan)
        for held, batches in zip(folds, batches_by_fold, strict=True):
            weights = self._train(data, texts, lengths, batches, counter)
            odds[held] = self._log_odds(self._network(weights), texts[held].tolist())
            fits.append(weights)
        self.weights = {name: np.mean([fit[name] for fit in fits], axis=0) for name in fits[0]}
        return Evidence(margins={"finetuned": odds / self.sure})

    def evidence(self, rows: Views) -> Evidence:
        """Return the margins of one network, which has the mean of the folds' weights."""
        odds = self._log_odds(self._tuned, self.encoder.readable(rows.texts))
        return Evidence(margins={"finetuned": odds / self.sure})

    @cached_property
    def _tuned(self) -> "ModuleDict":
        return self._network(self.weights)

    def _network(self, weights: Weights) -> "ModuleDict":
        """Return a copy of the encoder with a head, in which these weights are replaced."""
        import torch

        body = self.encoder.copy_to_train()
        labels, width = weights["head.weight"].shape
        head = torch.nn.Linear(width, labels).to(device())
        network = torch.nn.ModuleDict({"body": body, "head": head})
        # Apple's GPU has no double precision.
        tensors = {name: torch.tensor(values).float() for name, values in weights.items()}
        if unplaced := network.load_state_dict(tensors, strict=False).unexpected_keys:
            raise InputError(
                f"the encoder has no place for the model's weights {unplaced[0]}. Install the "
                "versions of transformers and sentence-transformers that fitted it, or fit again."
            )
        return network.eval()

    def _log_odds(self, network: "ModuleDict", texts: list[str]) -> FloatMatrix:
        head = {name: tensor.cpu().numpy() for name, tensor in network["head"].state_dict().items()}
        vectors = self.encoder.encode_with(network["body"], texts)
        return vectors @ head["weight"].T + head["bias"]

    def _train(
        self,
        data: Training,
        texts: np.ndarray,
        lengths: IntVector,
        batches: list[IntVector],
        counter: _StepCounter,
    ) -> Weights:
        """Train a copy of the encoder, and return the weights that changed, in half precision."""
        import torch
        from torch.nn.functional import binary_cross_entropy_with_logits
        from transformers import get_linear_schedule_with_warmup

        width = self.encoder.encode(["a"]).shape[1]
        prior = logit(shares_of(data.Y))
        network = self._network({"head.weight": np.zeros((len(prior), width)), "head.bias": prior})
        token_vectors = network["body"][0].auto_model.get_input_embeddings()
        # Most tokens are never seen, so their vectors stay as they are.
        token_vectors.requires_grad_(requires_grad=False)
        optimiser = _optimiser(network, width=network["body"][0].get_embedding_dimension())
        schedule = get_linear_schedule_with_warmup(
            optimiser, num_warmup_steps=len(batches) // 10, num_training_steps=len(batches)
        )
        cell_weights = data.weights[:, None] * ~np.isnan(data.Y)
        torch.set_num_threads(effective_n_jobs(None))
        with torch.random.fork_rng():
            torch.manual_seed(data.seed)
            network.train()
            for rows in batches:
                for piece in _pieces(rows, lengths):
                    vectors = self.encoder.forward(network["body"], texts[piece].tolist())
                    odds = network["head"](vectors)
                    truth = odds.new_tensor(data.Y[piece] == 1)
                    weights = odds.new_tensor(cell_weights[piece])
                    loss = binary_cross_entropy_with_logits(odds, truth, weight=weights)
                    (loss * (len(piece) / len(rows))).backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), max_norm=1)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
                counter.count()
        return {
            name: parameter.detach().half().cpu().numpy()
            for name, parameter in network.named_parameters()
            if parameter.requires_grad
        }


def _optimiser(network: "ModuleDict", width: int) -> "Optimizer":
    """Return AdamW, with one rate for an encoder of this width and another for the head."""
    import torch

    body_rate = _RATE * min(1, 384 / width) ** 2
    groups = [
        {"params": network["body"].parameters(), "lr": body_rate},
        {"params": network["head"].parameters(), "lr": _HEAD_RATE},
    ]
    return torch.optim.AdamW(groups, fused=True)


def _pieces(rows: IntVector, lengths: IntVector) -> list[IntVector]:
    """Split a batch of long texts."""
    piece_rows = max(1, _PIECE_TOKENS // max(1, lengths[rows].max()))
    return np.array_split(rows, ceil(len(rows) / piece_rows))


def _batches(lengths: IntVector, rows: IntVector, seed: int) -> list[IntVector]:
    """Return all passes' batches. A batch's texts are about equally long, so little is padded."""
    random = np.random.default_rng(seed)
    batches_per_pass = ceil(len(rows) / _BATCH_ROWS)
    passes = np.clip(ceil(_STEPS / batches_per_pass), _MIN_PASSES, _MAX_PASSES)
    batches = []
    for _ in range(passes):
        jittered_lengths = lengths[rows] * random.uniform(0.9, 1.1, len(rows))
        by_length = np.array_split(rows[np.argsort(jittered_lengths)], batches_per_pass)
        batches += [by_length[number] for number in random.permutation(batches_per_pass)]
    return batches
