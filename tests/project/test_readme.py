"""The README's commands, line by line, and the output that it shows."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

from mlregret.core.locations import PROJECT

README = (PROJECT / "README.md").read_text(encoding="utf-8")
PAPER, OWN_FILE = (
    [shlex.split(line, comments=True) for line in block.splitlines()]
    for block in re.findall(r"```sh\n(.*?)```", README, re.S)
)
XOR_TABLE, COMPARED, DOUBTFUL, TAGGED = re.findall(r"```text\n(.*?)```", README, re.S)
[PROGRAM] = re.findall(r"```python\n(.*?)```", README, re.S)


def assert_shows(output, excerpt):
    """Figures with decimals, and ranks, may differ on a smaller copy or another processor."""

    def lines(text):
        masked = re.sub(r"\d+\.\d+|\([\d.]+\)", "#", text)
        return {" ".join(line.split()) for line in masked.splitlines()}

    assert lines(excerpt) <= lines(output)


def test_the_paper_on_a_small_copy(tmp_path):
    small = {
        "datasets": ["xor"],
        "synthetic": {"pairs": 2},
        "theory": {"distributions": 20, "max_labels": 4, "sizes": [20], "samples": 2},
    }
    (tmp_path / "small.json").write_text(json.dumps(small))
    elsewhere = ["--directory", tmp_path, "--configfile", tmp_path / "small.json"]
    assert len(PAPER) == 3
    printed = []
    for line in PAPER:
        command = [sys.executable, "-m", *line, *elsewhere]
        done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True)
        assert not done.returncode, done.stderr
        printed.append(done.stdout)
    assert_shows(printed[0], XOR_TABLE)
    assert "reproduced" in done.stdout and (tmp_path / "results/report.html").exists()


def test_ones_own_file(folder, monkeypatch, capsys):
    (cd, example), *commands = OWN_FILE
    assert cd == "cd"
    # Not the whole folder, in which a reader may have run these commands already.
    for name in ("tickets.csv", "new.csv"):
        shutil.copy(PROJECT / example / name, folder.path)
    compared, *_ = [folder.mlregret(*line[1:]) for line in commands]
    monkeypatch.chdir(folder.path)
    assert_shows(compared, COMPARED)
    worth = pd.read_csv("mlregret-tickets/dependence.csv", index_col="loss")
    assert worth.low["subset"] > 0 and f"to {worth.high['subset']:.2f})" in compared
    worst = Path("doubtful.csv").read_text().splitlines()[:6]
    assert_shows("\n".join(worst), DOUBTFUL)
    assert_shows(Path("tagged.csv").read_text(), TAGGED)
    exec(PROGRAM, {})
    assert capsys.readouterr().out == PROGRAM.partition("# ")[2]
