"""What a member of the joint model is, and the table of members."""

from typing import Protocol, runtime_checkable

from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.members.boosting import Boosting
from mlregret.learners.joint.members.forest import Forest
from mlregret.learners.joint.members.kernel import KernelRidge
from mlregret.learners.joint.members.label_names import LabelNames
from mlregret.learners.joint.members.local_kernel import LocalKernel
from mlregret.learners.joint.members.network import Networks
from mlregret.learners.joint.members.svms import SVMs
from mlregret.learners.joint.training import Training
from mlregret.learners.joint.views import Views


@runtime_checkable
class Member(Protocol):
    """A model whose outputs the layers weigh. It declares what is saved with `@stored`."""

    def suits(self, data: Training) -> bool:
        """Tell whether the member is worth fitting on these data."""

    def fit_held_out(self, data: Training) -> Evidence:
        """Fit, and return each row's outputs from a fit that saw neither it nor its group."""

    def evidence(self, rows: Views) -> Evidence:
        """Return the same outputs for new rows."""


#: Roughly the cheapest first, since of two members that say the same the earlier is kept.
MEMBERS: tuple[type[Member], ...] = (
    SVMs,
    LabelNames,
    Networks,
    KernelRidge,
    LocalKernel,
    Forest,
    Boosting,
)
