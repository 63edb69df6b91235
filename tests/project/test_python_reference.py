"""The docstrings from which the manual's Python reference is generated."""

import inspect
import re
import runpy
from pkgutil import resolve_name

import pytest

from mlregret import losses
from mlregret.core.locations import PROJECT

REFERENCE = runpy.run_path(PROJECT / "docs/site/python_reference.py")


def callables():
    for name in REFERENCE["NAMES"]:
        thing = resolve_name(name)
        if name not in REFERENCE["NOT_CONSTRUCTED"] and not isinstance(thing, losses.Loss):
            yield name
        if inspect.isclass(thing):
            for member in REFERENCE["members"](thing):
                if not isinstance(getattr(thing, member), property):
                    yield f"{name}.{member}"


def described(docstring, heading):
    """The names before the colons in one section of a docstring in NumPy's style."""
    _, _, section = docstring.partition(f"{heading}\n{'-' * len(heading)}\n")
    entries = re.findall(r"^[\w*][\w*, ]*", section.partition("\n\n")[0], re.M)
    return set(re.findall(r"\w+", " ".join(entries)))


@pytest.mark.parametrize("name", list(callables()))
def test_a_docstring_gives_its_parameters_and_no_others(name):
    thing = resolve_name(name)
    parameters = inspect.signature(thing).parameters.keys() - {"self"}
    public = {parameter for parameter in parameters if not parameter.startswith("_")}
    heading = "Attributes" if name == "mlregret.Dataset" else "Parameters"
    assert described(inspect.getdoc(thing), heading) == public
