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
_LEAST_ROWS = 100  # of the training rows must have the probabilities, or else all of them
#: Probabilities are too good to be true if they misorder so many times fewer pairs than the other
#: members, and those misorder over the next share.
_SUSPICIOUS_RATIO = 8
_SMALL_ERROR = 0.02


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
    """Reads another model's probabilities from columns of X, and passes them on as margins.

    It fits nothing, so the training rows' probabilities must already be out of fold.
    """

    columns: list[int]  #: for each label, the position in X of its probabilities
    sure: float  #: the log odds that count as a margin of 1

    def __init__(self, columns: list[int]) -> None:
        self.columns = columns
        self.sure = _SURE

    def suits(self, data: Training) -> bool:
        """Suit any data, since the user asked for this member."""
        return True

    def fit_held_out(self, data: Training) -> Evidence:
        """Return the training rows' margins, and warn if they are too good to be out of fold."""
        held_out = self.evidence(data.rows)
        if held_out.is_complete().sum() < min(len(data.Y), _LEAST_ROWS):
            raise InputError("evidence: too few training rows have the other model's probabilities")
        own = ranking_error(held_out.mean_share(), data.Y)
        others = ranking_error(data.so_far.mean_share(), data.Y)
        if others > _SMALL_ERROR and own < others / _SUSPICIOUS_RATIO:
            warn(
                "the evidence columns look fitted to these same rows: they misorder "
                f"{own:.1%} of pairs, and our members {others:.1%}. If so, the model will trust "
                "them too much. Give out-of-fold probabilities, as from cross_val_predict"
            )
        return held_out

    def evidence(self, rows: Views) -> Evidence:
        """Turn the rows' probabilities into margins. A missing one stays NaN."""
        encoder = rows.scaler.preprocessor
        p = dense(encoder.numbers(rows.raw)[:, self.columns])
        not_numeric = {*encoder.texts_, *encoder.one_hot_}
        is_out_of_range = abs(p - 0.5) > 0.5
        if is_out_of_range.any() or not_numeric.intersection(self.columns):
            raise InputError("the evidence columns must hold probabilities, from 0 to 1")
        odds = logit(p.clip(1e-5, 1 - 1e-5))
        return Evidence(margins={"given": odds / self.sure})
