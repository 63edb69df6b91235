"""Clus's `hierarchical` attribute: a tree of labels, each named by its path, such as 4/6/2."""

from dataclasses import replace
from itertools import accumulate

import numpy as np

from mlregret.data.columns.cells import BadCell
from mlregret.data.names import check_distinct
from mlregret.data.table import Column, Table


def with_node_columns(table: Table, name: str, paths: list[str]) -> Table:
    """Replace the attribute `name` by a label column for each node. A row joins its nodes by @."""
    from scipy import sparse

    ancestors = (node for path in paths for node in _lineage(path))
    distinct = dict.fromkeys([*paths, *ancestors])
    nodes = {node: column for column, node in enumerate(distinct)}
    position = table.names.index(name)
    texts, codes = table.cells(position)
    labels = sparse.lil_array((len(texts), len(nodes)))
    with table.locating_bad_cells(position):
        for row, text in enumerate(texts):
            for path in filter(None, text.split("@")):
                if path not in nodes:
                    raise BadCell(text, f"has the node '{path}', which is no path in the header")
                labels[row, [nodes[node] for node in _lineage(path)]] = 1
    labels[-1] = np.nan  # the last text stands for a missing cell
    others = table.only([i for i in range(len(table.columns)) if i != position])
    check_distinct(table.path, [*others.names, *nodes])
    table = others.extended(list(map(Column, nodes)), labels.tocsr()[codes])
    parents = {node: node.rpartition("/")[0] for node in nodes if "/" in node}
    return replace(table, own_labels=lambda: list(nodes), parents=parents)


def _lineage(path: str) -> list[str]:
    """Return a node's ancestors and itself: 4, 4/6 and 4/6/2."""
    return list(accumulate(path.split("/"), "{}/{}".format))
