"""Bayes decoders: the prediction of least expected loss.

Each takes a `support` (label sets by labels, in lexicographic order) and `probabilities`
(instances by label sets). One rule breaks all ties: of the predictions whose risks agree to
within TIE, the lexicographically smallest wins.
"""

from collections.abc import Callable

import numpy as np

from mlregret import losses
from mlregret.core.errors import InputError
from mlregret.core.label_matrix import all_label_sets

TIE = 1e-12
MAX_SEARCHED_LABELS = 12
_BLOCK_ROWS = 256
_BLOCK_CELLS = 2**18


def marginals(support: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return probabilities @ support


def marginal_modes(support: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return (marginals(support, probabilities) > 0.5 + TIE).astype(int)


def joint_mode(support: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return support[_first_best(probabilities)].astype(int)


def f_measure_maximiser(support: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The exact maximiser of Dembczyński, Waegeman, Cheng and Hüllermeier (NIPS 2011).

    Among predictions of k labels, expected F1 is a sum of one gain per label, so the best is the
    top k. It remains to compare the m + 1 sizes.
    """
    sizes = support.sum(axis=1, dtype=int)
    rows = np.arange(len(probabilities))
    best = np.zeros((len(rows), support.shape[1]), dtype=int)
    best_f = probabilities[:, sizes == 0].sum(axis=1)
    for k in range(1, support.shape[1] + 1):
        gains = probabilities @ (2 * support / (sizes + k)[:, None])
        top = (_ranks(gains) >= support.shape[1] - k).astype(int)
        f = (gains * top).sum(axis=1)
        first_difference = (top != best).argmax(axis=1)
        smaller = top[rows, first_difference] == 0
        wins = (f > best_f + TIE) | ((f >= best_f - TIE) & smaller)
        best[wins], best_f[wins] = top[wins], f[wins]
    return best


def sorted_marginals(support: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Scores from 0 for the least probable label to m - 1 for the most probable."""
    return _ranks(marginals(support, probabilities))


def sorted_weighted_marginals(support: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Normalising rank loss weighs each label set by its pairs, so the marginals must too."""
    sizes = support.sum(axis=1, dtype=int)
    pairs = np.maximum(sizes * (support.shape[1] - sizes), 1)
    return sorted_marginals(support, probabilities / pairs)


_DECODERS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "hamming": marginal_modes,
    "subset": joint_mode,
    "f1": f_measure_maximiser,
    "rank": sorted_marginals,
    "normalized_rank": sorted_weighted_marginals,
    "squared_error": marginals,
}


def decode(
    support: np.ndarray, probabilities: np.ndarray, loss: losses.Loss, search: str = "all"
) -> np.ndarray:
    """The best prediction: among all there are, or (`search="support"`) within the support."""
    if search == "support":
        return _best_candidate(support, probabilities, loss, support)
    if search != "all":
        raise InputError(f"search must be 'all' or 'support', not {search!r}")
    if is_built_in(loss):
        return _DECODERS[loss.name](support, probabilities)
    labels = support.shape[1]
    if labels > MAX_SEARCHED_LABELS:
        raise InputError(
            f"your own loss is minimised over all 2^m label sets, up to m = {MAX_SEARCHED_LABELS}; "
            f"here m = {labels}. Pass search='support' to try only the sets in the support."
        )
    return _best_candidate(support, probabilities, loss, all_label_sets(labels))


def is_built_in(loss: losses.Loss) -> bool:
    return losses.BY_NAME.get(loss.name) is loss


def loss_table(loss: losses.Loss, truths: np.ndarray, predictions: np.ndarray) -> np.ndarray:
    """The loss of every prediction (rows) against every truth (columns)."""
    step = max(1, _BLOCK_CELLS // truths.size)
    blocks = [predictions[start : start + step] for start in range(0, len(predictions), step)]
    pairs = ((np.tile(truths, (len(block), 1)), block.repeat(len(truths), 0)) for block in blocks)
    table = np.concatenate([loss.per_instance(*pair) for pair in pairs]).reshape(-1, len(truths))
    if not np.isfinite(table).all():
        raise InputError(f"{loss.name} loss must be finite for every pair of label sets")
    return table


def _best_candidate(
    support: np.ndarray, probabilities: np.ndarray, loss: losses.Loss, candidates: np.ndarray
) -> np.ndarray:
    table = loss_table(loss, support, candidates)
    blocks = np.array_split(probabilities, len(probabilities) // _BLOCK_ROWS + 1)
    chosen = np.concatenate([_first_best(-block @ table.T) for block in blocks])
    return candidates[chosen].astype(int)


def _first_best(gains: np.ndarray) -> np.ndarray:
    return (gains >= gains.max(axis=1, keepdims=True) - TIE).argmax(axis=1)


def _ranks(values: np.ndarray) -> np.ndarray:
    """0 for each row's smallest value. Of tied values, the earlier gets the lower rank."""
    return np.round(values / TIE).argsort(axis=1, kind="stable").argsort(axis=1)
