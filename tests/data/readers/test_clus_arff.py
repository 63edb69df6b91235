"""Clus's ARFF, whose `hierarchical` attribute gives the labels."""

import pytest

from mlregret import InputError, load_dataset
from mlregret.core.sparsity import dense
from mlregret.data.loading import load_together
from mlregret.data.new_rows import read_new_rows

HEAD = "@RELATION r\n@ATTRIBUTE a numeric\n@ATTRIBUTE class hierarchical 2,01/3/1,01,01/3\n@DATA\n"


@pytest.mark.parametrize("rows", ["5,01/3/1\n6,2@01\n", "{0 5,1 01/3/1}\n{0 6,1 '2@01'}\n"])
def test_a_node_implies_its_ancestors(tmp_path, rows):
    (train := tmp_path / "train.arff").write_text(HEAD + rows)
    (test := tmp_path / "test.arff").write_text(HEAD + "7,01/3\n")
    data, test_start = load_together([train, test], test)
    assert (data.label_names, test_start) == (["2", "01/3/1", "01", "01/3"], 3)
    assert data.Y.tolist() == [[0, 1, 1, 1], [1, 0, 1, 0], [0, 0, 1, 1], [0, 0, 1, 1]]
    assert dense(data.X).tolist() == [[5], [6], [7], [7]]
    test.write_text(HEAD + "8,?\n")
    assert [dense(X).tolist() for X, _ in read_new_rows(test, data.layout)] == [[[8]]]


@pytest.mark.parametrize("row, message", [("5,2@9", "line 5 has the node '9'"), ("5,?", "line 5")])
def test_an_undeclared_or_missing_node_is_refused(tmp_path, row, message):
    (tmp_path / "d.arff").write_text(HEAD + row)
    with pytest.raises(InputError, match=message):
        load_dataset(tmp_path / "d.arff")
