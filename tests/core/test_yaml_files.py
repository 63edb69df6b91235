"""A key that is written twice is refused in every YAML file, and merging still works."""

import subprocess
import sys

import pytest
import yaml

from mlregret import InputError
from mlregret.core.locations import PROJECT
from mlregret.data.labels.rule_files import read_rules
from mlregret.models.config import read_overlay

MERGING = """
one: &one {a: [x], b: [y]}
two: &two {<<: *one, b: [z]}
three: {<<: [*two, *one], a: [w]}
same: *two
"""


@pytest.mark.parametrize("read", [read_rules, read_overlay])
@pytest.mark.parametrize(
    "text, message",
    [
        ("implies: {a: [b]}\n\nimplies: {c: [d]}", "line 3: the key 'implies' .* from line 1"),
        ("implies:\n  a: [b]\n  'a': [c]", "line 3: the key 'a' .* from line 2"),
        ("x: [{a: 1, a: 2}]", "line 1: the key 'a'"),
        ('{"seed": 1,\n"seed": 2}', "line 2: the key 'seed'"),
    ],
)
def test_a_repeated_key_is_refused(tmp_path, read, text, message):
    (tmp_path / "f.yaml").write_text(text)
    with pytest.raises(InputError, match=f"f.yaml, {message}"):
        read(tmp_path / "f.yaml")


@pytest.mark.parametrize("read", [read_rules, read_overlay])
def test_anchors_and_merge_keys_work(tmp_path, read):
    (tmp_path / "f.yaml").write_text(MERGING)
    assert read(tmp_path / "f.yaml") == yaml.safe_load(MERGING)


def test_plain_snakemake_refuses_too(tmp_path):
    (tmp_path / "c.yaml").write_text("seed: 1\nseed: 2\n")
    flags = ["--snakefile", PROJECT / "Snakefile", "--dry-run", "--configfile", "c.yaml"]
    done = subprocess.run(
        [sys.executable, "-m", "snakemake", *flags], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 1
    assert "c.yaml, line 2: the key 'seed' is repeated" in done.stdout + done.stderr
