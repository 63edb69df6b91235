"""No module imports itself through others, not even in a function or under TYPE_CHECKING."""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph("mlregret", cache_dir=None)


def test_there_is_no_circle(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        pytest.fail("each is imported by the next: " + ", ".join(error.args[1]))


def test_the_arithmetic_knows_nothing_of_measures(graph):
    imported = graph.find_upstream_modules("mlregret.core.distributions.estimate")
    assert "mlregret.core.distributions.arithmetic" in imported
    assert not [module for module in imported if module.startswith("mlregret.core.measures")]
