"""Files as users save them give the right data."""

import csv
import gzip
import inspect
import json
from xml.sax.saxutils import quoteattr

import arff
import numpy as np
import pytest
from folders import FIXTURES
from scipy import sparse

from mlregret import InputError, load_dataset
from mlregret.core.sparsity import dense
from mlregret.data.loading import load_together
from mlregret.data.options import OPTIONS, ReadingOptions
from mlregret.data.readers.delimited import rows as delimited_rows
from mlregret.models.config import load_config

CASES = sorted(path for path in (FIXTURES / "inputs").iterdir() if path.is_dir())


def values(data):
    def value(column, x):
        return (
            None
            if np.isnan(x)
            else data.categories[column][int(x)]
            if column in data.categories
            else x
        )

    return [[value(column, x) for column, x in enumerate(row)] for row in dense(data.X)]


def load(tmp_path, text, name="d.csv", labels="y", **options):
    (tmp_path / name).write_bytes(text.encode(options.get("encoding", "utf-8")))
    return load_dataset(tmp_path / name, labels, **options)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_stored_cases(case):
    expected = json.loads((case / "expected.json").read_text())
    is_csv = (case / "data.csv").exists()
    path = case / expected.get("file", "data.csv" if is_csv else "data.arff")
    options = expected.get("options", {"labels": expected["labels"]} if is_csv else {})
    if "error" in expected:
        with pytest.raises(InputError) as refusal:
            load_dataset(path, **options)
        assert expected["error"] in str(refusal.value).replace(str(case), "")
        return
    try:
        data = load_dataset(path, **options)
    except InputError as refusal:
        cause = str(refusal).replace(str(path), "")
        if expected.get("may_refuse") and any(word in cause for word in case.name.split("-")):
            return
        raise
    found = {
        "labels": data.label_names,
        "Y": np.where(np.isnan(data.Y), None, data.Y).tolist(),
        "instances": data.X.shape[0],
        "attributes": data.X.shape[1],
        "features": data.feature_names,
    }
    for key in found.keys() & expected.keys():
        assert found[key] == expected[key], key
    if "X" in expected:
        np.testing.assert_allclose(dense(data.X), expected["X"], rtol=1e-6)
    if "options" in expected:
        return
    assert values(data) == json.loads((case / "expected_X.json").read_text())
    assert sparse.issparse(data.X) == ("sparse" in case.name)


@pytest.mark.parametrize(
    "text",
    [
        "a\tb\ty\n1234.5\tx\t1\n-2\tz\t0\n",
        "a|b|y\n1234.5|x|TRUE\n-2|z|FALSE",
        "\ufeffa;b;Y\r\n1.234,5;x;Yes\r\n-2;z;no\r\n",
        'a,b,y\n"1234,5",x,1.0\n-2,z,0.0\n',
        'a, b, y\n"1,234.5", x, 1\n−2, z, 0\n',
        "sep=;\nPlots, 2020;;\n\na;b;y;\n;;;\n1 234,5;x;1;\n\n-2;z;0;\n",
        '"","a","b","y"\r"1",1.2345E3,"x",T\r"2",-2,"z",F\r',
    ],
)
def test_spreadsheet_forms(tmp_path, text):
    data = load(tmp_path, text)
    assert (values(data), data.Y.tolist()) == ([[1234.5, "x"], [-2, "z"]], [[1], [0]])
    assert data.feature_names == ["a", "b"]


@pytest.mark.parametrize(
    "text, options, expected",
    [
        ("a;y\n1,234;1\n2;0", {"decimal": ","}, [1.234, 2]),
        ("a;y\n1,234;1\n2;0", {"decimal": "."}, [1234, 2]),
        ("a;y\n1,234;1\n0,5;0", {}, [1.234, 0.5]),
        ("a,y\n1.234,1\n2,0", {}, [1.234, 2]),
        ("a,y\nNA,1\n2,0\n#N/A,0\n,1", {}, [None, 2, None, None]),
        ("a,y\nNA,1\nclay,0", {}, [None, "clay"]),
        ("a,y\nNA,1\nEU,0", {}, ["NA", "EU"]),
        ("a,y\n\u00e9,1\ne\u0301,0", {}, ["\u00e9", "\u00e9"]),
        ("a,y\n3rd,1\ncrew,0", {}, ["3rd", "crew"]),
        ("a,y\nTrue,1\nFALSE,0", {}, [1, 0]),
        ("a,y\n10-19,1\n7,0", {"nominal": ["a"]}, ["10-19", "7"]),
        ("d,a,y\n2020-01-02,1,1\n2020-01-03,2,0", {"ignore": "d"}, [1, 2]),
        ("a,y\nforêt,1\nlac,0", {"encoding": "cp1252"}, ["forêt", "lac"]),
        ("a\ty\n1\t1\n2\t0", {"encoding": "utf-16"}, [1, 2]),
    ],
)
def test_a_columns_meaning(tmp_path, text, options, expected):
    assert values(load(tmp_path, text, **options)) == [[value] for value in expected]


@pytest.mark.parametrize(
    "rows",
    [
        "1.5,'5% off',1\n0,b,0",
        "1.5\t'5% off'\t1\n0 , b , 0 , % it's b",
        "{0 1.5 , 1 '5% off', 2 1,}\n{ }",
    ],
)
def test_arff_forms(tmp_path, rows):
    header = "@RELATION\tr\n@Attribute\ta\tINTEGER\n@attribute b{b, '5% off'} % it's {odd}\n"
    header += "@attribute y real\n"
    data = load(tmp_path, f"{header}@DATA % rows\n{rows}", "d.ARFF")
    assert (values(data), data.Y.tolist()) == ([[1.5, "5% off"], [0, "b"]], [[1], [0]])


BAGS = """@relation r
@attribute id {p,q}
@attribute bag relational
  @attribute f numeric
  @attribute g numeric
@end bag
@attribute y {0,1}
@data
p,"1,2\\n3,4",1
q,"5,6\\n7,8",0
"""


def test_bags(tmp_path):
    flat = load(tmp_path, BAGS, "d.arff", bags="flatten", ignore="id")
    assert (values(flat), flat.groups) == ([[1, 2, 3, 4], [5, 6, 7, 8]], None)
    rows = load(tmp_path, BAGS, "d.arff", bags="rows", ignore="id")
    assert values(rows) == [[1, 2], [3, 4], [5, 6], [7, 8]]
    assert (rows.Y.ravel().tolist(), rows.groups.tolist()) == ([1, 1, 0, 0], [0, 0, 1, 1])
    with pytest.raises(InputError, match="`bags="):
        load(tmp_path, BAGS, "d.arff")


def test_load_dataset_takes_each_reading_option_with_its_default():
    parameters = dict(inspect.signature(load_dataset).parameters)
    assert list(parameters)[:2] == ["path", "labels"]
    assert parameters.keys() == {"path", "limits", *OPTIONS}
    for name in OPTIONS:
        assert (parameters[name].default or None) == (getattr(ReadingOptions(), name) or None)
        assert name in load_dataset.__doc__


@pytest.mark.parametrize("name", OPTIONS)
def test_the_config_knows_each_reading_option(name):
    with pytest.raises(InputError, match=f"^config key dataset_definitions.mine.{name}[.:]"):
        load_config({"dataset_definitions": {"mine": {"path": "d.csv", name: [[-1]]}}})


def test_a_quote_in_tsv_is_text_unless_it_encloses_a_cell(tmp_path):
    (tmp_path / "d.tsv").write_text('t\ty\n"open\t1\n "a ""b""" \t0\n6"\t"1"\n')
    data = load_dataset(tmp_path / "d.tsv", "y", text="t")
    assert (data.X["t"].tolist(), data.Y.tolist()) == (['"open', 'a "b"', '6"'], [[1], [0], [1]])


def test_libsvm_rows_may_lack_labels_or_features(tmp_path):
    data = load(tmp_path, "4 2 2\n0, 1 0:2\n\t\n1,\n 1:3\n", "d.svm", labels=None)
    assert values(data) == [[2, 0], [0, 0], [0, 0], [0, 3]]
    assert data.Y.tolist() == [[1, 1], [0, 0], [0, 1], [0, 0]]


def test_a_group_column_is_no_feature(tmp_path):
    data = load(tmp_path, "doc,a,y\nd7,1,1\nd2,2,0\nd7,3,0", group="doc")
    assert (data.feature_names, data.groups.tolist()) == (["a"], [1, 0, 1])


def test_joined_files_agree_on_their_categories(tmp_path):
    train = tmp_path / "train.csv"
    test = tmp_path / "test.csv"
    train.write_text("a,y\nsand,1\nclay,0")
    test.write_text("Y;A\n1;Sand\n0;loam\n0;")
    data, start = load_together(train, test, labels="y")
    assert (values(data), start) == ([["sand"], ["clay"], ["sand"], ["loam"], [None]], 2)
    test.write_text("b,y\nsand,1")
    with pytest.raises(InputError, match="test.csv: no column 'a'"):
        load_together(train, test, labels="y")


WORDS = ["clay", "it's", "a b", "50% x", 'say "hi"', "p,q", "é|<", "=sum", "{set}", "back\\slash"]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("form", ["mulan", "sparse", "meka", "gzip", "csv", "tsv", "semicolon"])
def test_random_data_survive_every_format(tmp_path, form, seed):
    random = np.random.default_rng(seed)
    n = random.integers(3, 12)
    d = random.integers(1, 4)
    m = random.integers(1, 4)
    numbers = (
        random.normal(size=(n, d))
        * 10.0 ** random.integers(-9, 9, d)
        * (random.random((n, d)) < 0.7)
    )
    words = [word for word in WORDS if form in ("csv", "tsv", "semicolon") or word != "{set}"]
    X = [
        [None if random.random() < 0.1 else x for x in row] + [str(random.choice(words))]
        for row in numbers.tolist()
    ]
    Y = random.integers(2, size=(n, m)).tolist()
    labels = [f"{word} {i}" for i, word in enumerate(random.choice(WORDS[:4] + WORDS[5:8], m))]
    names = [f"x{i}" for i in range(d + 1)] + labels
    rows = [x + y for x, y in zip(X, Y, strict=True)]

    if form in ("csv", "tsv", "semicolon"):
        path = tmp_path / "d.csv"
        if form == "semicolon":
            rows = [
                [str(x).replace(".", ",") if isinstance(x, float) else x for x in row]
                for row in rows
            ]
        with path.open("w", newline="", encoding="utf-8") as stream:
            delimiter = {"csv": ",", "tsv": "\t", "semicolon": ";"}[form]
            csv.writer(stream, delimiter=delimiter).writerows([names, *rows])
        data = load_dataset(path, labels[::-1])
    else:
        kinds = ["NUMERIC"] * d + [words] + [["0", "1"]] * m
        if form == "sparse":
            rows = [{i: x for i, x in enumerate(row) if x not in (0, words[0])} for row in rows]
        relation = f"r: -C -{m}" if form == "meka" else "r"
        text = arff.dumps(
            {"relation": relation, "attributes": list(zip(names, kinds, strict=True)), "data": rows}
        )
        path = tmp_path / ("d.arff.gz" if form == "gzip" else "d.arff")
        path.write_bytes(gzip.compress(text.encode()) if form == "gzip" else text.encode())
        if form != "meka":
            elements = "".join(f"<label name={quoteattr(label)}/>" for label in labels)
            (tmp_path / "d.xml").write_text(f"<labels>{elements}</labels>", encoding="utf-8")
        data = load_dataset(path)
    assert (values(data), data.Y.tolist(), data.label_names) == (X, Y, labels)


@pytest.mark.parametrize("seed", range(24))
def test_the_edges_of_blocks_change_nothing(tmp_path, monkeypatch, seed):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(delimited_rows, "BLOCK_BYTES", int(random.integers(1, 200)))
    pieces = ["a", "b c", '"', ",", "\t", ";", "\n", "\n\n", "é" if seed % 2 else "e"]
    texts = ["x" + "".join(random.choice(pieces, random.integers(4))) + "x" for _ in range(30)]
    # Whole numbers come first, so that a later block has to settle the decimal mark.
    numbers = [*range(15), *random.normal(size=15).tolist()]
    kinds = random.choice(["clay", "sand", "loam"], 30).tolist()
    Y = random.integers(2, size=30).tolist()
    with (tmp_path / "d.csv").open("w", newline="", encoding="utf-8") as stream:
        ending = "\n" if seed % 4 < 2 else "\r\n"
        writer = csv.writer(stream, delimiter=",;\t"[seed % 3], lineterminator=ending)
        writer.writerow(["t", "n", "k", "y"])
        for row in zip(texts, numbers, kinds, Y, strict=True):
            writer.writerows([row, *[[""] * 4] * (random.random() < 0.1)])
    data = load_dataset(tmp_path / "d.csv", "y", text="t")
    assert (data.X["t"].tolist(), data.X["n"].tolist()) == (texts, numbers)
    assert [data.categories[2][int(code)] for code in data.X["k"]] == kinds
    assert data.Y.ravel().tolist() == Y
