"""The check that the parts of a loaded joint model belong together. Each has checked itself."""

from typing import Any

from mlregret.core.array_checks import check_indices, check_shape
from mlregret.learners.joint.members import Forest, KernelRidge, LocalKernel, Networks, SVMs


def check_parts(model: Any) -> None:
    """Raise ValueError unless a `JointModel`'s parts count the same columns, labels and sets."""
    sets, labels = model.label_sets_.shape
    check_shape(model.commonest_, sets)
    check_indices(model.commonest_, sets)
    check_indices(model.scarce_, labels)
    check_shape(model.label_layer_.prior, labels)
    check_shape(model.label_layer_.weights[:, 0], labels)
    check_shape(model.set_layer_.sets, sets, labels)
    if model.copy_layer_:
        check_shape(model.copy_layer_.counts, len(model.copy_layer_.keys), sets)

    columns = model.scaler_.columns_made_of(model.n_features_in_)
    for member in model.members_:
        if isinstance(member, SVMs | Networks | Forest | LocalKernel):
            check_indices(member.columns, columns)
        if isinstance(member, Forest | LocalKernel):
            check_shape(member.sets, sets, labels)
        if isinstance(member, KernelRidge):
            check_shape(member.centres, len(member.coefficients), columns)
