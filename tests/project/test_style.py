"""What the linter cannot hold."""

import ast

from mlregret.core.locations import PACKAGE


def nodes(kind):
    for path in sorted(PACKAGE.rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, kind):
                yield f"{path.relative_to(PACKAGE)}:{node.lineno}", node


def test_private_classes_have_docstrings_too():
    assert [place for place, node in nodes(ast.ClassDef) if not ast.get_docstring(node)] == []


def test_only_a_step_that_reads_its_own_targets_packs_values():
    def names(tree):
        return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}

    packed = [
        place
        for place, node in nodes(ast.Assign)
        if isinstance(node.targets[0], ast.Tuple) and isinstance(node.value, ast.Tuple)
        if not names(node.targets[0]) & names(node.value)
    ]
    assert packed == []
