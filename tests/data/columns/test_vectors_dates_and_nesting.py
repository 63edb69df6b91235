"""Vectors, dates, nested fields and the quirks of each format, to fit on and to predict for."""

import gzip
import json
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest

from mlregret import InputError, load_dataset
from mlregret.core.messages import InputWarning
from mlregret.core.sparsity import dense
from mlregret.data import text_file
from mlregret.data.new_rows import read_new_rows

pytestmark = pytest.mark.filterwarnings("error::mlregret.core.messages.InputWarning")


def saved(tmp_path, name, content):
    path = tmp_path / name
    if isinstance(content, str):
        path.write_text(content)
    elif name.endswith(".jsonl"):
        content.to_json(path, orient="records", lines=True, date_format="iso")
    else:
        method = {".csv": "to_csv", ".xlsx": "to_excel", ".parquet": "to_parquet"}[path.suffix]
        getattr(content, method)(path)
    return path


def check(path, expected, labels="y", **options):
    """Check the features both to fit on and, through the stored layout, to predict for."""
    data = load_dataset(path, labels, **options)
    [(X, _)] = read_new_rows(path, json.loads(json.dumps(data.layout)), sheet=options.get("sheet"))
    np.testing.assert_allclose(dense(data.X), expected, rtol=1e-12)
    np.testing.assert_allclose(dense(X), expected, rtol=1e-12)
    return data


@pytest.mark.parametrize(
    "name, form",
    [
        ("d.jsonl", list),
        ("d.parquet", list),
        ("d.csv", tuple),
        ("d.csv", np.array),
        ("d.csv", lambda vector: repr(np.float32(vector))),
        ("d.xlsx", lambda vector: str(list(np.array(vector)))),
    ],
)
def test_a_vector_is_that_many_numbers(tmp_path, name, form):
    table = pd.DataFrame({"v": [form([0.5, -2]), None, form([3, 4])], "y": 1, "a": [7, 8, 9]})
    data = check(saved(tmp_path, name, table), [[0.5, -2, 7], [np.nan, np.nan, 8], [3, 4, 9]])
    assert data.feature_names == ["v[0]", "v[1]", "a"]


@pytest.mark.parametrize(
    "cells, message",
    [
        (["[1 2]", "[1 2 3]"], "line 3 is not a vector of 2"),
        (["[1 2 ... 3]"], "cut short"),
        (["13/01/2024", "01/14/2024"], "line 3 is not a date"),
        (["2024-01-01", "2024-01-02", "today"], "line 4 is not a date"),
    ],
)
def test_a_broken_vector_or_date_is_refused(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        load_dataset(saved(tmp_path, "d.csv", pd.DataFrame({"v": cells, "y": 1})), "y")


TIMES = pd.to_datetime(["2024-03-04 18:00", "2023-12-31 00:00", None])
DAYS = [(day - date(1970, 1, 1)).days for day in (date(2024, 3, 4), date(2023, 12, 31))]
PARTS = np.array([[DAYS[0] + 0.75, 3, 1, 18], [DAYS[1], 12, 7, 0], [np.nan] * 4])


@pytest.mark.parametrize(
    "name, cells",
    [
        *((name, TIMES) for name in ("d.csv", "d.xlsx", "d.parquet", "d.jsonl")),
        *(
            ("d.csv", TIMES.strftime(form))
            for form in ("%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p", "%b %d, %Y %H:%M", "%FT%TZ")
        ),
    ],
)
def test_a_date_is_its_time_month_weekday_and_hour(tmp_path, name, cells):
    path = saved(tmp_path, name, pd.DataFrame({"at": cells, "y": 1}))
    check(path, PARTS)
    assert len(load_dataset(path, "y", nominal="at").categories[0]) == 2


@pytest.mark.parametrize("name", ["d.csv", "d.parquet"])
def test_a_zone_moves_the_time_but_not_the_clock(tmp_path, name):
    table = pd.DataFrame({"at": TIMES.tz_localize("+06:00"), "y": 1})
    check(saved(tmp_path, name, table), PARTS - [0.25, 0, 0, 0])


def test_new_rows_follow_a_known_order_of_day_and_month(tmp_path):
    layout = load_dataset(saved(tmp_path, "d.csv", "at,y\n31/12/2023,1\n"), "y").layout
    path = saved(tmp_path, "new.csv", "at\n04/03/2024 18:00\n")
    [(X, _)] = read_new_rows(path, {"day_first": {"at[time]": True}} | layout)
    assert X.tolist() == PARTS[:1].tolist()


def test_a_column_may_be_named_like_part_of_a_vector(tmp_path):
    check(saved(tmp_path, "d.csv", "v,v[0],y\n1,2,1\n"), [[1, 2]])


@pytest.mark.parametrize("name", ["d.jsonl", "d.parquet"])
def test_nested_fields_have_dotted_names(tmp_path, name):
    users = [{"age": 3, "home": {"at": [1, 2]}}, None]
    table = pd.DataFrame({"user": users, "t": [{"a": 1, "b": 0}, {"a": 0, "b": 1}]})
    data = check(saved(tmp_path, name, table), [[3, 1, 2], [np.nan] * 3], None, tags="t")
    assert data.feature_names == ["user.age", "user.home.at[0]", "user.home.at[1]"]
    assert (data.label_names, data.Y.tolist()) == (["a", "b"], [[1, 0], [0, 1]])


def test_label_studio_gives_only_annotated_data(tmp_path):
    chosen = [{"result": [{"value": {"choices": ["a", "b"]}}]}]
    skipped = [{"result": [], "was_cancelled": True}]
    tasks = [
        {"id": i, "data": {"size": i}, "annotations": annotations, "drafts": []}
        for i, annotations in enumerate([chosen, skipped, [{"result": []}]])
    ]
    path = saved(tmp_path, "d.json", json.dumps(tasks))
    with pytest.warns(InputWarning, match="1 tasks have no annotation"):
        data = load_dataset(path, tags="annotations")
    assert (data.X.tolist(), data.Y.tolist()) == ([[0], [2]], [[1, 1], [0, 0]])
    assert next(read_new_rows(path, data.layout, "id"))[1] == {"id": [0, 1, 2]}


def test_parquet_keeps_codes_apart_and_its_index_out(tmp_path):
    table = pd.DataFrame({"code": ["01", "1"], "y": 1}, pd.Index([5, 9], name="key"))
    data = check(path := saved(tmp_path, "d.parquet", table), [[0], [1]])
    assert next(read_new_rows(path, data.layout, "key"))[1] == {"key": ["5", "9"]}


@pytest.mark.parametrize("cell", ["x" * 1000, ["x" * 1000]], ids=["string", "list"])
def test_parquets_dictionary_counts_as_unpacked(tmp_path, cell):
    path = saved(tmp_path, "d.parquet", pd.DataFrame({"a": [cell] * 100, "y": 0}))
    with pytest.raises(InputError, match="limits.file_mb"):
        load_dataset(path, "y", text="a", limits={"file_mb": 0.09})
    assert len(load_dataset(path, "y", text="a", limits={"file_mb": 0.11}).Y) == 100


def workbook(path, *sheets, merged=None):
    book = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        book.active = sheet = book.create_sheet(f"s{number}")
        for row in [["a", "y"], *rows]:
            sheet.append(row)
    if merged:
        sheet.merge_cells(merged)
    book.save(path)
    return path


def test_excel_reads_the_active_sheet_or_the_named_one(tmp_path):
    path = workbook(tmp_path / "d.xlsx", [[1, 1]], [[2, 1], [None, 0], ["#N/A", 0]], merged="A2:A3")
    check(path, [[2], [2], [np.nan]])
    check(path, [[1]], sheet="s0")
    with pytest.raises(InputError, match="no sheet 'x'; it has 'Sheet', 's0', 's1'"):
        load_dataset(path, "y", sheet="x")


@pytest.mark.parametrize(
    "row, merged, message",
    [
        ([1, "#N/A"], None, "line 2, column 'y'.*#N/A"),
        (["#REF!", "t"], None, "line 2, column 'a'.*#REF!"),
        (["=1+1", "t"], None, "formula in A2"),
        ([1, "t"], "A2:B2", "A2:B2 is merged"),
    ],
)
def test_excel_cells_that_hide_their_value_are_refused(tmp_path, row, merged, message):
    with pytest.raises(InputError, match=message):
        load_dataset(workbook(tmp_path / "d.xlsx", [row], merged=merged), tags="y")


@pytest.mark.parametrize(
    "text",
    [
        '"a" "y"\n"1" 5 1\n"2" 6 0\n',
        "a y\n1 5 1\n2 6 0\n",
        "a y\n5 1\n6 0\n",
        "a\ty\nu\t5\t1\nv\t6\t0\n",
        "a,y\n5,1\n\ufeffa,y\n6,0\n",
    ],
)
def test_rs_tables_and_repeated_headers(tmp_path, text):
    check(saved(tmp_path, "d.txt", text), [[5], [6]])


def test_kept_cells_are_as_written_and_empty_rows_are_named(tmp_path):
    layout = load_dataset(saved(tmp_path, "d.csv", "a,y\n1,1\n"), "y").layout
    path = saved(tmp_path, "new.csv", 'k,a\n  x ,1\n,\n "b, ""c""",2\n')
    with pytest.warns(InputWarning, match="none for line 3"):
        assert [kept for _, kept in read_new_rows(path, layout, "k")] == [{"k": ["  x ", 'b, "c"']}]
    cells = [7, None, True, [1], {"b": 2}, " x"]
    path = saved(tmp_path, "new.jsonl", "\n".join(json.dumps({"a": 1, "k": k}) for k in cells))
    assert next(read_new_rows(path, layout, "k"))[1] == {"k": cells}


@pytest.mark.parametrize(
    "cell", ["x" * 200_000, '"' + "x\n" * 100_000 + '"'], ids=["line", "lines"]
)
def test_a_huge_cell_is_refused_in_new_rows(tmp_path, monkeypatch, cell):
    layout = load_dataset(saved(tmp_path, "d.csv", "a,y\nx,1\n"), "y", text="a").layout
    (path := tmp_path / "new.csv.gz").write_bytes(gzip.compress(f"a\n{cell}\n".encode()))
    monkeypatch.setattr(text_file, "_LONGEST_ROW", 1000)
    with pytest.raises(InputError, match="past the limit of 1,000 characters"):
        list(read_new_rows(path, layout))


@pytest.mark.parametrize("counts", ["", "2 2000000000 2\n"])
def test_libsvm_spends_nothing_on_a_vast_range_of_unused_features(tmp_path, counts):
    check(saved(tmp_path, "d.svm", counts + "0 5:1\n1 2999999:2\n"), [[1, 0], [0, 2]], None)


def test_a_numpy_file_is_told_what_to_become(tmp_path):
    np.save(tmp_path / "d.npy", np.eye(2))
    with pytest.raises(InputError, match="binary format.*CSV or Parquet"):
        load_dataset(tmp_path / "d.npy", "y")
