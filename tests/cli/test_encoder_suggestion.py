"""Which encoder `fit` suggests."""

import pandas as pd
import pytest
from synonyms import TEXTS, Y

from mlregret.cli.main import main


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("the room was cold 🥶", "Xenova/all-MiniLM-L6-v2"),
        ("房间很冷", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"),
    ],
)
def test_it_suits_the_language(tmp_path, capfd, words, expected):
    texts = [None, *(f"{words} {text}" for text in TEXTS[1:])]
    rows = pd.DataFrame({"body": texts, "a": Y[:, 0], "b": Y[:, 1]})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    reading = ["--text", "body", "--labels", "a,b"]
    assert main(["fit", str(tmp_path / "rows.csv"), *reading, "--out", str(tmp_path / "m")]) == 0
    assert f"--encoder {expected}" in capfd.readouterr().err
