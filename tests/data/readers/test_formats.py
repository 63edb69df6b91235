"""Every format gives what another library wrote, to fit on and to predict for."""

import logging

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from mlregret import InputError, load_dataset
from mlregret.core.messages import InputWarning
from mlregret.core.sparsity import dense
from mlregret.data.loading import load_together
from mlregret.data.new_rows import read_new_rows
from mlregret.experiment.outside.label_files import read_costs, read_label_matrix

pytestmark = pytest.mark.filterwarnings("error::mlregret.core.messages.InputWarning")

TABLE = pd.DataFrame(
    {
        "id": [f"00{i}" for i in range(6)],
        "body": ['A "café", at last', "two\nlines", "", "a;b", "NA", "plain"],
        "size": [1234.5, -0.25, np.nan, 3, 1e-3, 7],
        "soil": ["sand", "clay", "forêt"] * 2,
        "paid": [True, False] * 3,
        "tags": ["a|b", "b", "", "a", "a|b", "b"],
    }
)
Y = [[1, 1], [0, 1], [0, 0], [1, 0], [1, 1], [0, 1]]
OPTIONS = {"tags": "tags", "text": "body", "ignore": "id"}


def with_title(table, path):
    path.write_text(f"Export, June\n\n{table.to_csv(index=False)},,,,,\n\n", encoding="utf-8")


def on_a_later_sheet(table, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame(["Notes"]).to_excel(book, sheet_name="About")
        table.to_excel(book, sheet_name="Rows", index=False, startrow=3, startcol=2)


SAVERS = {
    "d.csv": lambda t, path: t.to_csv(path),
    "excel.csv": lambda t, path: t.to_csv(
        path, sep=";", decimal=",", index=False, encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "upper.tsv.gz": lambda t, path: t.rename(columns=str.upper).to_csv(path, sep="\t", index=False),
    "title.txt": with_title,
    "d.jsonl": lambda t, path: t.to_json(path, orient="records", lines=True),
    "lines.txt": lambda t, path: t.to_json(path, orient="records", lines=True),
    **{
        f"{orient}.json": lambda t, path, orient=orient: t.to_json(path, orient=orient, indent=1)
        for orient in ("records", "columns", "split", "index")
    },
    "d.parquet": lambda t, path: t.to_parquet(path),
    "parquet.data": lambda t, path: t.to_parquet(path),
    "d.xlsx": lambda t, path: t.to_excel(path),
    "later.xlsx": on_a_later_sheet,
}


def check_features(X):
    assert X["body"].tolist() == TABLE["body"].tolist()
    expected = np.column_stack([TABLE["size"], [2, 0, 1] * 2, TABLE["paid"]])
    np.testing.assert_array_equal(X[["size", "soil", "paid"]], expected)


def new_rows(path, layout, keep=(), **options):
    [block] = read_new_rows(path, layout, keep, **options)
    return block


@pytest.fixture
def layout(tmp_path):
    TABLE.to_csv(tmp_path / "train.csv", index=False)
    return load_dataset(tmp_path / "train.csv", **OPTIONS).layout


@pytest.mark.parametrize("name", SAVERS)
class TestATableSavedAnyWay:
    def test_is_the_same_to_fit_on(self, tmp_path, name):
        SAVERS[name](TABLE, tmp_path / name)
        data = load_dataset(tmp_path / name, **OPTIONS)
        check_features(data.X.rename(columns=str.lower))
        assert (data.Y.tolist(), data.categories) == (Y, {2: ("clay", "forêt", "sand")})

    def test_is_the_same_to_predict_for(self, tmp_path, layout, name):
        SAVERS[name](TABLE[["paid", "soil", "id", "size", "body"]], tmp_path / name)
        X, kept = new_rows(tmp_path / name, layout, ["id"])
        check_features(X)
        assert kept == {"id": TABLE["id"].tolist()}


@pytest.mark.parametrize("name", ["d.csv", "d.jsonl", "d.parquet", "d.xlsx"])
def test_reading_reports_progress_and_keeps_to_the_limit_of_rows(tmp_path, caplog, name):
    SAVERS[name](TABLE, tmp_path / name)
    with caplog.at_level(logging.DEBUG, "mlregret"):
        load_dataset(tmp_path / name, **OPTIONS, limits={"rows": 6})
    assert [r.share for r in caplog.records if r.msg == f"Reading {name}"][-1] == pytest.approx(1)
    with pytest.raises(InputError, match="limits.rows"):
        load_dataset(tmp_path / name, **OPTIONS, limits={"rows": 5})


@pytest.mark.parametrize("name", ["d.csv", "d.xlsx"])
def test_a_row_of_totals_gets_a_warning(tmp_path, layout, name):
    total = pd.DataFrame({"id": ["Summe"], "size": [TABLE["size"].sum()]})
    SAVERS[name](pd.concat([TABLE, total]), tmp_path / name)
    with pytest.warns(InputWarning, match="a row of totals"):
        load_dataset(tmp_path / name, **OPTIONS)
    with pytest.warns(InputWarning, match="a row of totals"):
        new_rows(tmp_path / name, layout)


def test_new_rows_are_told_what_they_lack_and_what_is_new(tmp_path, layout):
    path = tmp_path / "new.csv"
    TABLE.drop(columns=["size", "paid"]).to_csv(path)
    with pytest.raises(InputError, match="no column 'size', 'paid'"):
        new_rows(path, layout)
    TABLE.assign(soil=["SAND"] * 5 + ["peat"]).to_csv(path)
    np.testing.assert_array_equal(new_rows(path, layout)[0]["soil"], [2] * 5 + [np.nan])
    TABLE.assign(soil="peat").to_csv(path)
    with pytest.warns(InputWarning, match="6 of 6 values were not seen in training"):
        new_rows(path, layout)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_encoding_is_named_or_inherited_and_never_guessed(tmp_path, layout, encoding):
    TABLE.to_csv(path := tmp_path / "other.csv", encoding=encoding)
    with pytest.raises(InputError, match="`encoding=`"):
        new_rows(path, layout)
    check_features(new_rows(path, layout, encoding=encoding)[0])
    own = load_dataset(path, **OPTIONS, encoding=encoding).layout
    with pytest.warns(InputWarning, match=f"read as {encoding}, like the training file"):
        check_features(new_rows(path, own)[0])
    check_features(new_rows(tmp_path / "train.csv", own, encoding="utf-8")[0])


def test_a_table_with_no_header(tmp_path):
    texts = ["Yes, at last", '"Never" again', "one, two, three"]
    (tmp_path / "d.tsv").write_text("".join(f"{text}\t0,{i}\n" for i, text in enumerate(texts)))
    data = load_dataset(tmp_path / "d.tsv", tags=2, text="1", header=False)
    assert (data.X["1"].tolist(), data.Y.tolist()) == (texts, [[1, 0, 0], [1, 1, 0], [1, 0, 1]])
    (new := tmp_path / "new.tsv").write_text("\n".join(texts))
    assert new_rows(new, data.layout)[0]["1"].tolist() == texts
    new.write_text("first;0\nsecond;1\nthird;2\n")
    with pytest.warns(InputWarning, match="if ';' divides it, give `format='csv'`"):
        new_rows(new, data.layout)
    assert new_rows(new, data.layout, format="csv")[0]["1"].tolist() == ["first", "second", "third"]
    new.write_text('"first\nsecond"\nthird\n')
    with pytest.warns(InputWarning, match="line 1: a quote joins it"):
        new_rows(new, data.layout)


def test_an_absent_key_is_no_tags(tmp_path):
    (tmp_path / "d.jsonl").write_text('{"x": 1}\n{"x": 2, "t": ["a, b"]}\n{"x": 3, "t": null}')
    data = load_dataset(tmp_path / "d.jsonl", tags="t")
    assert (data.label_names, data.Y.tolist()) == (["a, b"], [[0], [1], [0]])


def test_fasttext(tmp_path):
    (tmp_path / "d.txt").write_text("__label__b __label__a one, two\n\nthree __label__b\nfour\n")
    data = load_dataset(tmp_path / "d.txt")
    assert data.X["text"].tolist() == ["one, two", "three", "four"]
    assert (data.label_names, data.Y.tolist()) == (["a", "b"], [[1, 1], [0, 1], [0, 0]])
    (tmp_path / "new.txt").write_text("five, six\n\nseven")
    X, _ = new_rows(tmp_path / "new.txt", data.layout)
    assert X["text"].tolist() == ["five, six", "", "seven"]


MATRIX = np.array([[0.5, 0, 2], [0, 0, 0], [0, -1, 0], [3, 0, 0], [0, 0, 1], [1, 1, 0]])


@pytest.mark.parametrize("zero_based", [True, False])
@pytest.mark.parametrize("counts", [b"", b"6 3 2\n"])
def test_libsvm(tmp_path, zero_based, counts):
    with (tmp_path / "d.txt").open("wb") as stream:
        stream.write(counts)
        dump_svmlight_file(MATRIX, np.array(Y), stream, zero_based=zero_based, multilabel=True)
    data = load_dataset(tmp_path / "d.txt")
    assert (dense(data.X).tolist(), data.Y.tolist()) == (MATRIX.tolist(), Y)


def test_libsvm_files_share_their_feature_numbers(tmp_path):
    (train := tmp_path / "train.svm").write_text("7 1:1 2:2\n")
    (test := tmp_path / "test.svm").write_text("10 0:5 2:6 3:7\n")
    data, _ = load_together(train, test)
    assert (dense(data.X).tolist(), data.label_names) == ([[0, 1, 2, 0], [5, 0, 6, 7]], ["7", "10"])
    with pytest.warns(InputWarning, match="numbered from 0, and the model's from 1"):
        assert dense(new_rows(test, load_dataset(train).layout)[0]).tolist() == [[0, 6]]


@pytest.mark.parametrize("kind", [np.array, sparse.csc_array])
def test_matlab(tmp_path, kind):
    savemat(tmp_path / "d.mat", {"data": kind(MATRIX), "target": 2 * np.array(Y).T - 1})
    data = load_dataset(tmp_path / "d.mat")
    assert (dense(data.X).tolist(), data.Y.tolist()) == (MATRIX.tolist(), Y)


def test_a_named_format_wins_over_the_suffix(tmp_path):
    (tmp_path / "d.csv").write_text("1 1:0.5\n")
    assert dense(load_dataset(tmp_path / "d.csv", format="libsvm").X).tolist() == [[0.5]]


def test_arff_with_a_lower_case_c_escapes_and_text(tmp_path):
    (tmp_path / "d.arff").write_text(
        "@relation 'r: -c 1'\n@attribute 'caf\\u00e9' {0,1}\n@attribute body string\n@data\n"
        "1,'na\\357ve \\ud83d\\ude00'\n0,'it\\'s'\n"
    )
    data = load_dataset(tmp_path / "d.arff", text="body")
    assert (data.label_names, data.X["body"].tolist()) == (["café"], ["naïve 😀", "it's"])


@pytest.mark.parametrize("name", ["Corel5k-sparse.arff", "Corel5k-train-sparse.arff"])
def test_a_sparse_file_finds_its_xml(tmp_path, name):
    (tmp_path / name).write_text("@relation r\n@attribute y {0,1}\n@attribute a real\n@data\n{0 1}")
    (tmp_path / "Corel5k.xml").write_text('<labels><label name="y"/></labels>')
    assert load_dataset(tmp_path / name).label_names == ["y"]


@pytest.mark.parametrize("text", ["id,B,a\nu,1,0\nv,1,1", "id;tags\nu;b\nv;a|b"])
def test_another_programs_labels_are_matched_by_name(tmp_path, text):
    (tmp_path / "d.csv").write_text(text)
    assert read_label_matrix(tmp_path / "d.csv", ["a", "b"])[1].tolist() == [[0, 1], [1, 1]]


def test_costs_are_matched_by_name(tmp_path):
    (path := tmp_path / "d.csv").write_text("False_Negative;label;false_positive\n2,5;b;1\n4;a;3")
    np.testing.assert_array_equal(read_costs(path, ["a", "b"]), [[3, 1], [4, 2.5]])
    with pytest.raises(InputError, match="no costs for 'c'"):
        read_costs(path, ["a", "c"])
