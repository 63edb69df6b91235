"""A pretrained encoder, trained further on the labels, as a member."""

import time
from copy import deepcopy
from functools import cached_property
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

_FOLDS = 7
_HELD_OUT_ROWS = 900
_BATCH_ROWS = 32
#: Passes over the rows: enough for so many steps, within these bounds.
_STEPS = 500
_PASSES = (2, 12)
#: Peak learning rates. The encoder's is for 384 dimensions, and falls as their square.
_RATE = 2e-4
_HEAD_RATE = 3e-3
_SURE = 4  # the log odds that count as a margin of 1
Weights = dict[str, FloatArray]


@stored("joint_finetuned", "encoder", "weights", "sure")
class FineTuned:
    """Only as many folds are fitted as the layers need. New rows get the mean of their weights."""

    def __init__(self, encoder: Encoder) -> None:
        self.encoder = encoder
        self.sure = _SURE

    def suits(self, data: Training) -> bool:
        return True

    def fit_held_out(self, data: Training) -> Evidence:
        texts = np.array(data.rows.texts, object)
        fits = []
        folds = data.folds_of(_FOLDS)[: -(-_HELD_OUT_ROWS * _FOLDS // len(texts))]
        tokens = self.encoder.tokens(data.rows.texts)
        odds = np.full(data.Y.shape, np.nan)
        batches = [_batches(tokens, np.flatnonzero(~held), data.seed) for held in folds]
        self._done = 0
        self._steps = sum(map(len, batches))
        self._started = time.monotonic()
        for held, own in zip(folds, batches, strict=True):
            fits.append(self._train(data, tokens, own))
            odds[held] = self._log_odds(self._network(fits[-1]), texts[held].tolist())
        self.weights = {key: np.mean([fit[key] for fit in fits], axis=0) for key in fits[0]}
        return Evidence(margins={"finetuned": odds / self.sure})

    def evidence(self, rows: Views) -> Evidence:
        return Evidence(margins={"finetuned": self._log_odds(self._tuned, rows.texts) / self.sure})

    @cached_property
    def _tuned(self) -> "ModuleDict":
        return self._network(self.weights)

    def _network(self, weights: Weights) -> "ModuleDict":
        """Return a copy of the encoder with a head, in which these weights are replaced."""
        import torch

        body = deepcopy(self.encoder.pretrained().network)
        head = torch.nn.Linear(*weights["head.weight"].shape[::-1])
        network = torch.nn.ModuleDict(
            {"body": body, "head": head.to(next(body.parameters()).device)}
        )
        network.load_state_dict({k: torch.tensor(v) for k, v in weights.items()}, strict=False)
        return network.eval()

    def _log_odds(self, network: "ModuleDict", texts: list[str]) -> FloatMatrix:
        head = {k: v.cpu().numpy() for k, v in network["head"].state_dict().items()}
        return self.encoder.encode_with(network["body"], texts) @ head["weight"].T + head["bias"]

    def _train(self, data: Training, tokens: list[list[int]], batches: list[IntVector]) -> Weights:
        """Train a copy of the encoder, and return the weights that changed, in half precision."""
        import torch
        from transformers import get_linear_schedule_with_warmup

        width = self.encoder.encode(["a"]).shape[1]
        prior = logit(shares_of(data.Y))
        network = self._network({"head.weight": np.zeros((len(prior), width)), "head.bias": prior})
        cell_weights = data.weights[:, None] * ~np.isnan(data.Y)
        body = network["body"]
        head = network["head"]
        body.get_input_embeddings().requires_grad_(False)  # most tokens are never seen
        rates = (body, _RATE * min(1, 384 / width) ** 2), (head, _HEAD_RATE)
        groups = [{"params": part.parameters(), "lr": rate} for part, rate in rates]
        optimiser = torch.optim.AdamW(groups, fused=True)
        schedule = get_linear_schedule_with_warmup(optimiser, len(batches) // 10, len(batches))
        torch.set_num_threads(effective_n_jobs(None))
        with torch.random.fork_rng():
            torch.manual_seed(data.seed)
            network.train()
            for rows in batches:
                odds = head(mean_vectors(body, [tokens[row] for row in rows]))
                truth = odds.new_tensor(data.Y[rows] == 1)
                weights = odds.new_tensor(cell_weights[rows])
                torch.nn.functional.binary_cross_entropy_with_logits(
                    odds, truth, weights
                ).backward()
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
                optimiser.step()
                schedule.step()
                optimiser.zero_grad()
                self._count_step()
        trained = ((key, w) for key, w in network.named_parameters() if w.requires_grad)
        return {key: weights.detach().half().cpu().numpy() for key, weights in trained}

    def _count_step(self) -> None:
        self._done += 1
        progress("fine-tuning the encoder", self._done, self._steps)
        if self._done == 5:
            minutes = (time.monotonic() - self._started) / self._done * self._steps / 60
            say(f"fine-tuning takes {self._steps:,} steps, about {np.ceil(minutes):.0f} min")


def _batches(tokens: list[list[int]], rows: IntVector, seed: int) -> list[IntVector]:
    """Return all passes' batches. A batch's texts are about equally long, so little is padded."""
    random = np.random.default_rng(seed)
    lengths = np.array([len(tokens[row]) for row in rows])
    count = -(-len(rows) // _BATCH_ROWS)
    batches = []
    for _ in range(int(np.clip(np.ceil(_STEPS / count), *_PASSES))):
        order = np.argsort(lengths * random.uniform(0.9, 1.1, len(rows)))
        parts = np.array_split(rows[order], count)
        batches += [parts[number] for number in random.permutation(count)]
    return batches
