"""A configured data set whose first rows train."""

import pytest

from mlregret import InputError
from mlregret.experiment.datasets import Reading
from mlregret.models.config import load_config


@pytest.fixture
def definition(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("x,a,b\n" + "".join(f"{n}.5,{n % 2},{n % 3 % 2}\n" for n in range(10)))
    return {"path": str(path), "labels": ["a", "b"]}


def test_the_test_starts_after_them(definition):
    data, test_start = Reading.from_config(definition | {"training_rows": 7}).read()
    assert (len(data.Y), test_start) == (10, 7)


def test_some_rows_must_be_left(definition):
    with pytest.raises(InputError, match="no test row"):
        Reading.from_config(definition | {"training_rows": 10}).read()


def test_a_second_way_to_split_is_refused(definition):
    both = definition | {"training_rows": 7, "fold_column": "x"}
    with pytest.raises(InputError, match="training_rows excludes"):
        load_config({"dataset_definitions": {"mine": both}})
