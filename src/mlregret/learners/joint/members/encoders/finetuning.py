"""A pretrained encoder, trained further on the labels, as a member."""

import time
from copy import deepcopy
from functools import cached_property
from math import ceil
from typing import TYPE_CHECKING

import numpy as np
from joblib import effective_n_jobs
from scipy.special import logit

from mlregret.core.arrays import FloatArray, FloatMatrix, IntVector
from mlregret.core.messages import progress, say
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.members.encoders.encoder import Encoder, mean_vectors
from mlregret.learners.joint.training import Training, shares_of
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored

if TYPE_CHECKING:
    from torch.nn import ModuleDict
    from torch.optim import Optimizer

_FOLDS = 7  # each fit leaves out one of so many
_HELD_OUT_ROWS = 900  # the layers need about so many; no further folds are fitted
_BATCH_ROWS = 32  # texts in one step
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

    encoder: Encoder  #: as it was before any training
    weights: Weights  #: the head's, and those of the encoder that were trained
    sure: float  #: the log odds that count as a margin of 1

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.sure = _SURE

    def suits(self, data: Training) -> bool:
        """Suit any data, since the user asked for this member."""
        return True

    def fit_held_out(self, data: Training) -> Evidence:
        """Train without each of some folds, and return their rows' margins; NaN for other rows."""
        texts = np.array(data.rows.texts, object)
        tokens = self.encoder.tokens(data.rows.texts)
        fold_count = ceil(_HELD_OUT_ROWS * _FOLDS / len(texts))
        folds = data.folds_of(_FOLDS)[:fold_count]
        batches_by_fold = [_batches(tokens, np.flatnonzero(~held), data.seed) for held in folds]
        counter = _StepCounter(steps=sum(map(len, batches_by_fold)))
        fits = []
        odds = np.full(data.Y.shape, np.nan)
        for held, batches in zip(folds, batches_by_fold, strict=True):
            weights = self._train(data, tokens, batches, counter)
            odds[held] = self._log_odds(self._network(weights), texts[held].tolist())
            fits.append(weights)
        self.weights = {name: np.mean([fit[name] for fit in fits], axis=0) for name in fits[0]}
        return Evidence(margins={"finetuned": odds / self.sure})

    def evidence(self, rows: Views) -> Evidence:
        """Return the margins of one network, which has the mean of the folds' weights."""
        odds = self._log_odds(self._tuned, rows.texts)
        return Evidence(margins={"finetuned": odds / self.sure})

    @cached_property
    def _tuned(self) -> "ModuleDict":
        return self._network(self.weights)

    def _network(self, weights: Weights) -> "ModuleDict":
        """Return a copy of the encoder with a head, in which these weights are replaced."""
        import torch

        body = deepcopy(self.encoder.pretrained().network)
        device = next(body.parameters()).device
        labels, width = weights["head.weight"].shape
        head = torch.nn.Linear(width, labels).to(device)
        network = torch.nn.ModuleDict({"body": body, "head": head})
        tensors = {name: torch.tensor(values) for name, values in weights.items()}
        network.load_state_dict(tensors, strict=False)
        return network.eval()

    def _log_odds(self, network: "ModuleDict", texts: list[str]) -> FloatMatrix:
        head = {name: tensor.cpu().numpy() for name, tensor in network["head"].state_dict().items()}
        vectors = self.encoder.encode_with(network["body"], texts)
        return vectors @ head["weight"].T + head["bias"]

    def _train(
        self,
        data: Training,
        tokens: list[list[int]],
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
        # Most tokens are never seen, so their vectors stay as they are.
        network["body"].get_input_embeddings().requires_grad_(requires_grad=False)
        optimiser = _optimiser(network, width)
        schedule = get_linear_schedule_with_warmup(
            optimiser, num_warmup_steps=len(batches) // 10, num_training_steps=len(batches)
        )
        cell_weights = data.weights[:, None] * ~np.isnan(data.Y)
        torch.set_num_threads(effective_n_jobs(None))
        with torch.random.fork_rng():
            torch.manual_seed(data.seed)
            network.train()
            for rows in batches:
                vectors = mean_vectors(network["body"], [tokens[row] for row in rows])
                odds = network["head"](vectors)
                truth = odds.new_tensor(data.Y[rows] == 1)
                weights = odds.new_tensor(cell_weights[rows])
                loss = binary_cross_entropy_with_logits(odds, truth, weight=weights)
                loss.backward()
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


def _batches(tokens: list[list[int]], rows: IntVector, seed: int) -> list[IntVector]:
    """Return all passes' batches. A batch's texts are about equally long, so little is padded."""
    random = np.random.default_rng(seed)
    lengths = np.array([len(tokens[row]) for row in rows])
    batches_per_pass = ceil(len(rows) / _BATCH_ROWS)
    passes = np.clip(ceil(_STEPS / batches_per_pass), _MIN_PASSES, _MAX_PASSES)
    batches = []
    for _ in range(passes):
        jittered_lengths = lengths * random.uniform(0.9, 1.1, len(rows))
        by_length = np.array_split(rows[np.argsort(jittered_lengths)], batches_per_pass)
        batches += [by_length[number] for number in random.permutation(batches_per_pass)]
    return batches
