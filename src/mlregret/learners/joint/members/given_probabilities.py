"""Another model's probabilities, given as columns beside the features, as a member."""

from collections.abc import Sequence

from scipy.special import logit

from mlregret.core.errors import InputError
from mlregret.core.messages import warn
from mlregret.core.sparsity import dense
from mlregret.learners.joint.evidence import Evidence, ranking_error
from mlregret.learners.joint.training import Training
from mlregret.learners.joint.views import Views
from mlregret.learners.saving.stored import stored

_SURE = 4  # the log odds that count as a margin of 1


def columns_with_prefix(prefix: str, features: Sequence[str], labels: Sequence[str]) -> list[int]:
    """Return the position of the feature `<prefix><label>` for each label."""
    wanted = [f"{prefix}{label}" for label in labels]
    features = list(features)
    if not wanted:
        raise InputError("evidence needs the names of the columns and labels: pass DataFrames")
    if absent := [name for name in wanted if name not in features]:
        raise InputError(f"evidence: there is no column '{absent[0]}'; each label needs one")
    return [features.index(name) for name in wanted]


@stored("joint_given_probabilities", "columns", "sure")
class GivenProbabilities:
    """It fits nothing, so the training rows' probabilities must already be out of fold."""

    def __init__(self, columns: list[int]) -> None:
        self.columns = columns
        self.sure = _SURE

    def suits(self, data: Training) -> bool:
        return True

    def fit_held_out(self, data: Training) -> Evidence:
        held_out = self.evidence(data.rows)
        if held_out.is_complete().sum() < min(len(data.Y), 100):
            raise InputError("evidence: too few training rows have the other model's probabilities")
        own, others = (ranking_error(e.mean_share(), data.Y) for e in (held_out, data.so_far))
        if others > 0.02 and own < others / 8:
            warn(
                "the evidence columns look fitted to these same rows: they misorder "
                f"{own:.1%} of pairs, and our members {others:.1%}. If so, the model will trust "
                "them too much. Give out-of-fold probabilities, as from cross_val_predict"
            )
        return held_out

    def evidence(self, rows: Views) -> Evidence:
        encoder = rows.scaler.preprocessor
        p = dense(encoder.numbers(rows.raw)[:, self.columns])
        if (abs(p - 0.5) > 0.5).any() or {*encoder.texts_, *encoder.one_hot_} & {*self.columns}:
            raise InputError("the evidence columns must hold probabilities, from 0 to 1")
        return Evidence(margins={"given": logit(p.clip(1e-5, 1 - 1e-5)) / self.sure})
