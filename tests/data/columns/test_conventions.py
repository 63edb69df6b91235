"""A cell that can be read in two ways is read as in training, whatever rows come with it."""

import json
import logging
from datetime import date

import numpy as np
import pandas as pd
import pytest

from mlregret import InputError, load_dataset
from mlregret.data.checked_rows import read_checked
from mlregret.data.loading import load_together
from mlregret.data.new_rows import read_new_rows
from mlregret.data.readers.delimited import rows as delimited_rows

POINTS = "at,x,y\n25/12/2023,1.5,1\n"
COMMAS = "at;x;y\n25.12.2023;1,5;1\n"
DOUBTFUL = ("03/09/2024", "1.250")
SEPTEMBER_3 = date(2024, 9, 3)
MARCH_9 = date(2024, 3, 9)
CHRISTMAS = date(2024, 12, 25)


@pytest.fixture(params=[16, 2**22], ids=["many blocks", "one block"])
def read(tmp_path, monkeypatch, request):
    """Return each new row's date and number, as read for a model of the `training` file."""
    monkeypatch.setattr(delimited_rows, "BLOCK_BYTES", request.param)

    def read(training, rows, name="new.csv", columns=("at", "x"), **options):
        (tmp_path / "old.csv").write_text(training)
        layout = json.loads(json.dumps(load_dataset(tmp_path / "old.csv", "y").layout))
        path = tmp_path / name
        frame = pd.DataFrame(rows, columns=columns)
        if name == "new.jsonl":
            frame.to_json(path, orient="records", lines=True)
        elif name == "new.xlsx":
            frame.to_excel(path, index=False)
        else:
            frame.to_csv(
                path, index=False, sep={"new.tsv": "\t", "semicolons.csv": ";"}.get(name, ",")
            )
        X = np.vstack([X for X, _ in read_new_rows(path, layout, **options)])
        assert (read_checked(path, layout, ["y"], options).block.X == X).all()
        return [(pd.Timestamp(row[0], unit="D").date(), row[-1]) for row in X]

    return read


FILES = pytest.mark.parametrize(
    "name", ["new.csv", "new.tsv", "semicolons.csv", "new.jsonl", "new.xlsx"]
)


@FILES
def test_a_doubtful_cell_is_read_as_in_training(read, name):
    rows = [("03/09/2024", "3.500"), ("03/09/2024", "3,500")]
    assert read(POINTS, rows, name) == [(SEPTEMBER_3, 3.5), (SEPTEMBER_3, 3500)]
    assert read(COMMAS, rows, name) == [(SEPTEMBER_3, 3500), (SEPTEMBER_3, 3.5)]
    assert read("at,x,y\n12/25/2023,1.250,1\n", rows, name) == [(MARCH_9, 3.5), (MARCH_9, 3500)]


@FILES
@pytest.mark.parametrize("odd", [("12/25/2024", "1.250"), ("03/09/2024", "1,5")])
@pytest.mark.parametrize("before, after", [(1, 0), (0, 1), (110, 3)])
def test_one_odd_row_decides_for_no_other(read, name, odd, before, after):
    [cell] = set(odd) - set(DOUBTFUL)
    line = before + (1 if name == "new.jsonl" else 2)
    with pytest.raises(InputError, match=f"'{cell}' on line {line} .*Too few rows"):
        read(POINTS, [DOUBTFUL] * before + [odd] + [DOUBTFUL] * after, name)


@pytest.mark.parametrize(
    "usual, odd",
    [
        (("25/12/2024", "1"), ("12/25/2024", "1")),
        (("12/25/2024", "1"), ("25/12/2024", "1")),
        (("2024-12-25", "2.5"), ("2024-12-25", "1,5")),
        (("2024-12-25", "2,5"), ("2024-12-25", "1.5")),
    ],
)
@pytest.mark.parametrize("before", [2, 1100])
def test_a_mixed_file_is_refused_at_the_odd_line(read, monkeypatch, usual, odd, before):
    monkeypatch.setattr(delimited_rows, "BLOCK_BYTES", max(delimited_rows.BLOCK_BYTES, before))
    with pytest.raises(InputError, match=f"on line {before + 2} is not a .* like the others"):
        read(POINTS, [usual] * before + [odd])


@FILES
def test_a_file_that_is_plainly_written_the_other_way_is_read_so_throughout(read, name, caplog):
    rows = [DOUBTFUL] * 8 + [("12/25/2024", "1,5")] * 3
    with caplog.at_level(logging.INFO, "mlregret"):
        assert read(POINTS, rows, name) == [(MARCH_9, 1250)] * 8 + [(CHRISTMAS, 1.5)] * 3
    assert "whole file is read with the month first" in caplog.text
    assert "whole file is read with a decimal comma" in caplog.text
    assert read(POINTS, rows[-1:], name) == [(CHRISTMAS, 1.5)]


def test_numbers_that_pandas_parsed_count_too(read):
    with pytest.raises(InputError, match="'1,5' on line 2 .*Too few rows.*'1,250' on line 3"):
        read(POINTS, [("2024-12-25", "1,5"), ("2024-12-25", "1,250")])


@pytest.mark.parametrize("name", ["new.jsonl", "new.xlsx"])
def test_a_typed_number_stays_itself_when_its_column_is_kept(read, name):
    rows = [("03/09/2024", cell) for cell in (3.125, "3.125,5", 2.5)]
    assert [x for _, x in read(COMMAS, rows, name, keep="x")] == [3.125, 3125.5, 2.5]


def test_a_test_file_is_held_to_the_training_files_mark(tmp_path):
    (tmp_path / "old.csv").write_text("x,y\n1.5,1\n2,0\n")
    (tmp_path / "new.csv").write_text('x,y\n1.250,1\n"1,5",0\n')
    with pytest.raises(InputError, match="'1,5' on line 3 .*Too few rows"):
        load_together(tmp_path / "old.csv", tmp_path / "new.csv", labels="y")


def test_a_given_mark_overrules_training(read):
    assert read(POINTS, [DOUBTFUL], decimal=",") == [(SEPTEMBER_3, 1250)]


def test_what_training_did_not_show_the_file_must(read):
    training = "at,x,y\n2023-12-25,1,1\n"
    assert read(training, [DOUBTFUL] * 9 + [("12/25/2024", "1")])[0] == (MARCH_9, 1.25)
    with pytest.raises(InputError, match="day or the month first"):
        read(training, [DOUBTFUL])


def test_one_column_of_dates_shows_the_order_of_another(read):
    training = "at,due,x,y\n25/12/2023,26/12/2023,1,1\n"
    rows = [("03/09/2024", "03/19/2024", "1")]
    assert read(training, rows, columns=("at", "due", "x")) == [(MARCH_9, 1)]


def test_looking_ahead_repeats_no_message(tmp_path, caplog):
    (tmp_path / "old.csv").write_text(POINTS)
    layout = load_dataset(tmp_path / "old.csv", "y").layout
    (tmp_path / "new.csv").write_text("at,x\n03/09/2024,1\nat,x\n03/09/2024,1\n")
    with caplog.at_level(logging.INFO, "mlregret"):
        list(read_new_rows(tmp_path / "new.csv", layout))
    assert caplog.text.count("header is repeated") == 1
    assert caplog.text.count("can be read in two ways") == 1
