"""Bad files are refused with their name, the place and the cause."""

import gzip

import pytest

from mlregret import InputError, load_dataset
from mlregret.core.limits import Limits
from mlregret.data.description import check_dataset
from mlregret.models.config import load_config
from mlregret.models.methods import Method

HEAD = "@relation r\n@attribute a numeric\n@attribute y {0,1}\n@data\n"


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("d.csv", "", "empty"),
        ("d.csv", "\n\n", "empty"),
        ("d.csv", "a,y\n", "no rows"),
        ("d.csv", "a,y\n1,0\n2", "line 3.*ragged"),
        ("d.csv", "a,y\n1,5,0\n", "line 2.*ragged"),
        ("d.csv", "a,y\n1,0\n" + "1," * 257 + "0\n", "line 3.*ragged"),
        ("d.csv", 'a,y\n1,0\n"cut', "line 3.*cut off"),
        ("d.csv", "a,y\n1,0\n-inf,1", "line 3, column 'a'.*infinite"),
        ("d.csv", "a,y\n1e999,1", "line 2, column 'a'.*infinite"),
        ("d.csv", "a,y\n1,2", "line 2, column 'y'.*not binary"),
        ("d.csv", "a,y\n1,", "line 2, column 'y'.*missing"),
        ("d.csv", "a,b\n1,0", "no header with the labels y"),
        ("d.csv", "a,a,y\n1,1,0", "duplicate.*'a'"),
        ("d.csv", "1,1,y\n1,1,0", "duplicate.*'1'.*`header=False`"),
        pytest.param("d.csv", "a," * 200_000 + "y\n1", "more than 200,000 columns", id="wide"),
        ("d.csv", "a,,y\n1,1,0", "column 2 has values but no name"),
        ("d.csv", "y\n1\n0", "no features"),
        ("d.csv", "a;y\n1,234;0", "'1,234' on line 2.*`decimal="),
        ("d.csv", "a;y\n1.234;0", "'1.234' on line 2.*`decimal="),
        ("d.csv", "a;y\n1,5;0\n2.5;1", "'2.5' on line 3"),
        ("d.csv", "a,y\n1,0\nabout 2,1", "column 'a': 'about 2' on line 3"),
        ("d.csv", "a,y\n12%,0\n5%,1", "'12%' on line 2"),
        ("d.csv", "a,y\n01/03/2020,0", "line 2.*day or the month first.*2024-12-31"),
        ("d.csv", "a,y\nclay,0\nClay,1", "'Clay' on line 3.*case"),
        ("d.csv", "a,y\nforêt,0".encode("cp1252"), "`encoding=`"),
        ("d.csv.gz", gzip.compress(b"a,y\n1,0\n" * 99, mtime=0)[:-9], "cut off"),
        ("d.csv", "a,y\nclay,0\nclay.,1", "'clay.' on line 3"),
        ("d.xlsx", "PK", "cannot be read as an Excel workbook"),
        ("d.csv", "a,y\n1,-1\n2,0\n3,1", "line 2, column 'y'.*-1 beside 0"),
        ("d.xls", b"\xd0\xcf\x11\xe0", "save it as plain .xlsx"),
        ("d.parquet", "PAR1", "cannot be read as Parquet"),
        ("d.mat", "MATLAB 7.3 MAT-file", "-v7"),
        ("d.jsonl", '{"a": 1, "y": 0}\n{"a": 2,', "line 2.*cut off"),
        ("d.jsonl", '{"a": ["x"], "y": 0}', "'a'.*holds lists"),
        ("d.svm", "1 1:1\n1 2:x", "line 2.*number:value"),
        ("d.svm", "3 2 2\n1 1:1", "counts 3 rows, but 1 follow"),
        ("d.svm", "1 3000000:1", "feature numbers pass"),
        ("d.arff", HEAD[:32], "no @data"),
        ("d.arff", HEAD, "no rows"),
        ("d.arff", HEAD + "1,0\n2,", "line 6.*ragged"),
        ("d.arff", HEAD + "{0 1,1", "line 5.*cut off"),
        ("d.arff", HEAD + "{2 1}", "line 5"),
        ("d.arff", HEAD + "{0 1,0 2}", "line 5.*twice"),
        ("d.arff", HEAD + "{0 1},{3}", "line 5.*weights"),
        ("d.arff", HEAD + "{}\n{0 Infinity}", "line 6, column 'a'.*infinite"),
        ("d.arff", HEAD + "x,0", "line 5.*'x' is not a number of 'a'"),
        ("d.arff", HEAD + "1,2", "line 5.*'y'"),
        ("d.arff", HEAD + "1,?", "line 5, column 'y'.*missing"),
        ("d.arff", HEAD.replace(" a ", " y ") + "1,0", "duplicate.*'y'"),
        ("d.arff", HEAD.replace("numeric", "string") + "x,0", "'a'.*`ignore=`"),
        ("d.arff", HEAD.replace(" y ", " yy ") + "1,0", "no column 'y'.*did you mean 'yy'"),
    ],
)
def test_refusal(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError) as refusal:
        load_dataset(tmp_path / name, ["y"])
    assert str(refusal.value).startswith(str(tmp_path / name))
    refusal.match(f"{name}.*{message}")


@pytest.mark.parametrize(
    "name, content",
    [
        ("d.csv", "a,y\n1,0"),
        ("d.arff", HEAD + "1,0"),
        (
            "d.arff",
            HEAD.replace(" r\n", " 'r: -C 1-weka.filters.unsupervised.attribute.Remove-R1'\n")
            + "1,0",
        ),
        (
            "d.arff",
            HEAD.replace(
                " r\n", " 'r: -C -1-weka.filters.unsupervised.attribute.StringToWordVector-R1'\n"
            )
            + "1,0",
        ),
    ],
)
def test_labels_are_never_guessed(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match="`labels="):
        load_dataset(tmp_path / name)


def test_label_xml_expands_no_entities(tmp_path):
    (tmp_path / "d.arff").write_text(HEAD + "1,0")
    (tmp_path / "d.xml").write_text(
        '<!DOCTYPE l [<!ENTITY e "y">]><labels><label name="&e;"/></labels>'
    )
    with pytest.raises(InputError, match="entities"):
        load_dataset(tmp_path / "d.arff")


@pytest.mark.parametrize("name, head", [("d.csv.gz", "a,y\n"), ("d.arff.gz", HEAD)])
@pytest.mark.parametrize(
    "limit, enough", [("file_mb", 0.005), ("dense_cells", 2000), ("rows", 1000)]
)
def test_limits_refuse_and_can_be_raised(tmp_path, name, head, limit, enough):
    (tmp_path / name).write_bytes(gzip.compress((head + "1,0\n" * 1000).encode()))
    with pytest.raises(InputError, match=f"raise limits.{limit}"):
        load_dataset(tmp_path / name, "y", limits={limit: enough / 2})
    assert len(load_dataset(tmp_path / name, "y", limits={limit: enough}).Y) == 1000


def test_only_different_texts_count_towards_their_limit(tmp_path):
    (tmp_path / "d.csv").write_text("id,soil,y\n" + "".join(f"k{i},clay,1\n" for i in range(99)))
    with pytest.raises(InputError, match="`ignore=`, or raise limits.text_cells"):
        load_dataset(tmp_path / "d.csv", "y", limits={"text_cells": 50})
    assert len(load_dataset(tmp_path / "d.csv", "y", ignore="id", limits={"text_cells": 1}).Y) == 99


def test_one_json_value_may_have_a_fifth_of_the_size(tmp_path):
    (tmp_path / "d.json").write_text("[" + ",".join(['{"a":1,"y":0}'] * 100) + "]")
    with pytest.raises(InputError, match="JSON Lines, or raise limits.file_mb"):
        load_dataset(tmp_path / "d.json", "y", limits={"file_mb": 0.007})
    assert len(load_dataset(tmp_path / "d.json", "y", limits={"file_mb": 0.0071}).Y) == 100


def test_checks_before_fitting(tmp_path):
    (tmp_path / "d.csv").write_text("id,y,z\nu,0,0\nv,0,1\nw,1,0")
    data = load_dataset(tmp_path / "d.csv", "y,z")
    with pytest.raises(InputError, match=r"d.csv: fewer rows \(3\) than folds \(4\)"):
        check_dataset(data, "d.csv", 4, Limits())
    with pytest.raises(InputError, match="'id' with `ignore=`"):
        check_dataset(data, "d.csv", 3, Limits(dense_cells=8))
    check_dataset(data, "d.csv", 3, Limits(dense_cells=9, label_sets=1))


def test_the_limits_on_label_sets_bind_only_the_label_powerset():
    definitions = load_config()["method_definitions"]

    def check(name, **limits):
        model = Method.from_config(definitions[name], 1.0).model
        model.check_size(5000, 1000, Limits(**limits), "d.csv")

    with pytest.raises(InputError, match="5,000 distinct label sets.*limits.label_sets"):
        check("lp_svm")
    with pytest.raises(InputError, match="LP's probabilities.*limits.dense_cells"):
        check("lp_svm", label_sets=5000, dense_cells=5000 * 1000 - 1)
    check("lp_svm", label_sets=5000, dense_cells=5000 * 1000)
    for name in ("joint", "joint_independent", "br_linear", "br_svm"):
        check(name, label_sets=1, dense_cells=1)


def test_the_config_has_the_librarys_limits():
    assert Limits(**load_config()["limits"]) == Limits()
