"""The README's first screen, line by line."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pandas as pd

from mlregret.core.locations import PROJECT

BLOCKS = re.findall(r"```sh\n(.*?)```", (PROJECT / "README.md").read_text(encoding="utf-8"), re.S)
PAPER, OWN_FILE = ([shlex.split(line) for line in block.splitlines()] for block in BLOCKS[:2])


def test_the_paper_on_a_small_copy(tmp_path):
    small = {
        "datasets": ["xor"],
        "synthetic": {"pairs": 2},
        "theory": {"distributions": 20, "max_labels": 4, "sizes": [20], "samples": 2},
    }
    (tmp_path / "small.json").write_text(json.dumps(small))
    elsewhere = ["--directory", tmp_path, "--configfile", tmp_path / "small.json"]
    assert len(PAPER) == 3
    for line in PAPER:
        command = [sys.executable, "-m", *line, *elsewhere]
        done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True)
        assert not done.returncode, done.stderr
    assert "reproduced" in done.stdout and (tmp_path / "results/report.html").exists()


def test_ones_own_file(folder):
    shutil.copytree(PROJECT / "examples/tickets", folder.path, dirs_exist_ok=True)
    compared, _, _ = (folder.mlregret(*line[1:]) for line in OWN_FILE)
    worth = pd.read_csv(folder.path / "mlregret-tickets/dependence.csv", index_col="loss")
    lead = compared.strip().splitlines()[0]
    assert "dependence" in lead and f"{worth.high['subset']:.3f}" in lead
    tagged = pd.read_csv(folder.path / "tagged.csv", index_col="id")
    assert list(tagged.columns[tagged.loc["T1403"] == 1]) == ["billing", "refund"]
