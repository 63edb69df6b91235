"""Pipes, replaced files and kept columns. The commands are called in this process, for speed."""

import csv
import io
import json
import os
import signal
import sys
import tempfile
from pathlib import Path

import pytest

from mlregret.cli.main import main
from mlregret.data import loading, new_rows  # noqa: F401 (imported once, and not by each worker)
from mlregret.experiment import fitting, model_file  # noqa: F401
from mlregret.learners import constant  # noqa: F401
from mlregret.storage.receipts import Receipts

ROWS = "id,x,a,b\n" + "".join(f"r{n},{n},{int(n < 9)},{n % 2}\n" for n in range(12))
FITTING = "--labels", "a,b", "--ignore", "id", "--method", "constant"
PREDICTED = "a,b\n" + "1,0\n" * 12


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tmp_path_factory.mktemp("fitted") / "m.model"


@pytest.fixture(autouse=True)
def mlregret(model, tmp_path, monkeypatch, capfdbinary):
    """Give a function that runs a command, in a folder with rows.csv and its model."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr("mlregret.cli.main.set_up_process", lambda: None)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    Path("tmp").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "tmp"))

    def run(*arguments, stdin=b"", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        found = main(arguments)
        out, errors = capfdbinary.readouterr()
        assert found == status and not any(Path("tmp").iterdir()), errors
        return out, errors.decode()

    Path("rows.csv").write_text(ROWS)
    if not model.exists():
        run("fit", "rows.csv", *FITTING, "--out", str(model))
    Path("m.model").write_bytes(model.read_bytes())
    return run


def pipe_of(text):
    reading, writing = os.pipe()
    os.write(writing, text.encode())
    os.close(writing)
    return f"/dev/fd/{reading}"


def test_pipes_give_what_files_give(mlregret):
    model, _ = mlregret("fit", "-", *FITTING, "--out", "-", stdin=ROWS.encode())
    assert model == Path("m.model").read_bytes()
    out, said = mlregret("predict", "/dev/stdin", pipe_of(ROWS), "--out", "-", stdin=model)
    assert out.decode() == PREDICTED and said.endswith("12 rows: stdout\n")
    table, _ = mlregret("score", "rows.csv", "-", "--labels", "a,b", stdin=out)
    assert b"stdin" in table and b"0.375" in table  # 3 + 6 of 24 cells are wrong
    out, _ = mlregret("decode", "-", "--out", "-", "--out-format", "jsonl", stdin=b"a,b\n.9,.2\n")
    assert json.loads(out) == {"tags": ["a"]} and not Path("-").exists()


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["predict", "m.model", "-", "--out", "-"], "mlregret: stdin: "),
        (["predict", "-", "-", "--out", "-"], "only one file"),
        (["compare", "rows.csv", "--out", "-"], "give a folder"),
        (["predict", "m.model", "rows.csv", "--out", "other.model", "--force"], "is a model"),
        (["fit", "-", *FITTING, "--configfile", "small.yaml", "--out", "-"], "past the limit"),
    ],
)
def test_a_refusal_writes_nothing(mlregret, arguments, message):
    Path("small.yaml").write_text("limits: {file_mb: 0.000005}")
    model = Path("m.model").read_bytes()
    Path("other.model").write_bytes(model)
    out, said = mlregret(*arguments, stdin=b"y,z\n1,2\n", status=1)
    assert message in said and not out and Path("other.model").read_bytes() == model


def test_a_results_folder_takes_no_model_for_a_result():
    assert Receipts("receipts").is_foreign(Path("m.model").rename("summary.csv"))


@pytest.mark.parametrize("has_nameless_files", [True, False])
def test_a_replaced_output_keeps_its_link_and_mode(mlregret, monkeypatch, has_nameless_files):
    if not has_nameless_files:
        monkeypatch.setattr(os, "O_TMPFILE", os.O_DIRECTORY, raising=False)  # which is refused
    Path("private.csv").touch(0o600)
    Path("link.csv").symlink_to("private.csv")
    mlregret("predict", "m.model", "rows.csv", "--out", "link.csv")
    assert Path("link.csv").is_symlink() and Path("private.csv").read_text() == PREDICTED
    assert Path("private.csv").stat().st_mode & 0o777 == 0o600


def test_probabilities_say_that_they_ignore_the_loss(mlregret):
    command = "predict", "m.model", "rows.csv", "--out", "-", "--probabilities"
    assert "ignores --loss" in mlregret(*command, "--loss", "f1")[1]
    assert "ignores" not in mlregret(*command)[1]


def kept(mlregret, file, format):
    command = "predict", "m.model", file, "--keep", "id", "--out", "-", "--out-format", format
    text = mlregret(*command)[0].decode()
    rows = csv.DictReader(io.StringIO(text, newline=""))
    return [row["id"] for row in (rows if format == "csv" else map(json.loads, text.splitlines()))]


def test_kept_text_is_as_written_but_for_formulas(mlregret):
    plain = ["  a ", "007", "-1e-5", "+.5", "-1,5", "", "null"]
    formulas = ["=1", "-1+1", "@a"]
    with Path("new.csv").open("w") as stream:
        csv.writer(stream).writerows([("id", "x"), *((cell, 1) for cell in plain + formulas)])
    assert kept(mlregret, "new.csv", "jsonl") == plain + formulas
    assert kept(mlregret, "new.csv", "csv") == plain + [f"'{cell}" for cell in formulas]


def test_kept_json_values_keep_their_types(mlregret):
    values = [7, None, True, "7", -1.5, 2**60 + 1, ["a"], "a\rb"]
    Path("new.jsonl").write_text("".join(json.dumps({"id": v, "x": 1}) + "\n" for v in values))
    assert repr(kept(mlregret, "new.jsonl", "jsonl")) == repr(values)
    spelt = ["7", "", "true", "7", "-1.5", str(2**60 + 1), '["a"]', "a\rb"]
    assert kept(mlregret, "new.jsonl", "csv") == spelt
