"""What the Python reference shows: each public name, and the methods that users call."""

import inspect
from itertools import groupby
from pkgutil import resolve_name

import mlregret
from mlregret import losses

CHECK = "mlregret.tagging.checking.result.Check"  # what `Tagger.check` returns
NAMES = [
    *(f"mlregret.{name}" for name in mlregret.__all__ if name != "losses"),
    CHECK,
    *(f"mlregret.losses.{name}" for name in losses.__all__),
]
#: Users get these from other calls, so their constructors are not shown.
NOT_CONSTRUCTED = {"mlregret.Tagger", "mlregret.InputError", "mlregret.losses.Loss", CHECK}
#: Methods that only the package's own modules call.
INTERNAL = {
    "adjusted_for",
    "alpha_for",
    "answers",
    "as_read",
    "best",
    "check_stored",
    "decode",
    "estimate",
    "evidence_columns",
    "fit_held_out",
    "marginals_of",
    "obey",
    "predict_with_proba",
    "of",
    "rules_to_obey",
    "usable_rows",
}


def members(public_class: type) -> list[str]:
    """Return the methods and properties that users call, without scikit-learn's own."""
    if public_class is losses.Loss:
        return ["__call__", "per_instance"]
    names = []
    for name, member in inspect.getmembers(public_class):
        function = member.fget if isinstance(member, property) else member
        module = getattr(function, "__module__", None) or ""
        is_ours = inspect.isroutine(function) and module.startswith("mlregret")
        if is_ours and not name.startswith("_") and name not in INTERNAL:
            names.append(name)
    return names


def directives() -> str:
    """Return the reference as MyST, with a section for each name."""
    sections = []
    for is_loss, names in groupby(NAMES, lambda name: name.startswith("mlregret.losses.")):
        sections.append("## mlregret.losses\n" if is_loss else "## mlregret\n")
        for name in names:
            heading = name.rpartition(".")[2]
            sections.append(f"### {heading}\n\n```{{eval-rst}}\n{_directive(name)}\n```\n")
    return "\n".join(sections)


def _directive(name: str) -> str:
    thing = resolve_name(name)
    if isinstance(thing, losses.Loss):
        return f".. py:function:: {name}(truth, prediction)\n\n   {_described(thing)}"
    if not inspect.isclass(thing):
        return f".. autofunction:: {name}"
    lines = [f".. autoclass:: {name}{'()' if name in NOT_CONSTRUCTED else ''}"]
    if shown := members(thing):
        lines.append(f"   :members: {', '.join(shown)}")
    return "\n".join(lines)


def _described(loss: losses.Loss) -> str:
    """Describe a built-in measure, which is an object and so has no docstring of its own."""
    value = f"1 minus the {loss.title}" if loss.is_gain else loss.title
    return (
        f"A :class:`~mlregret.losses.Loss` that gives {value}, as :doc:`measures` defines it. "
        f"The prediction holds {loss.takes}."
    )
