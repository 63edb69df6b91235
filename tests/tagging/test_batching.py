"""A tagger's answer for a row is the same alone as among any other rows."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from mlregret import InputError, Tagger
from mlregret.core.messages import InputWarning
from mlregret.tagging.memory_rows import read_rows

#: For each column, cells that are doubtful, plain in either way, typed or missing.
CELLS = {
    "at": ["03/09/2024", "12/25/2024", "25/12/2024", "1-Mar-24", pd.Timestamp("2024-05-06"), None],
    "x": [
        "1.250",
        "1,250",
        "1,5",
        "2.5",
        "1.234,5",
        "7",
        1.125,
        Decimal("2.125"),
        3,
        None,
        "NA",
        np.nan,
    ],
    "code": ["EU", "None", "NA", "ZZ", "eu", "1", 1, 1.0, None, np.nan],
}


def fitted(columns, mark):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "at": pd.date_range("2024-01-01", periods=60, freq="6D").strftime("%d/%m/%Y"),
            "x": [f"{value:.1f}".replace(".", mark) for value in random.uniform(0, 2000, 60)],
            "code": ["EU", "None", "1"] * 20,
        }
    )
    labels = pd.DataFrame(random.integers(2, size=(60, 2)), columns=["a", "b"])
    return Tagger.fit(frame[columns].join(labels), "br_logistic", labels="a,b", nominal="code")


@pytest.mark.filterwarnings("ignore::mlregret.core.messages.InputWarning")
@pytest.mark.parametrize("columns", [["at", "x", "code"], ["x", "code"]], ids=["dates", "no dates"])
@pytest.mark.parametrize("mark", ".,")
def test_batching_never_changes_an_answer(columns, mark):
    tagger = fitted(columns, mark)
    random = np.random.default_rng(1)
    rows = [
        {name: CELLS[name][random.integers(len(CELLS[name]))] for name in columns}
        for _ in range(60)
    ]

    def answers(batch):
        """Return the probabilities, and whether a category is new, which `auto` goes by."""
        [block] = read_rows(batch, tagger.layout, [])
        is_new = block.unseen.get(len(tagger.layout["features"]) - 1, np.zeros(len(block.X)))
        return np.column_stack([tagger.probabilities(batch), is_new])

    alone = np.vstack([answers(row) for row in rows])
    for size in random.integers(1, 8, size=25):
        chosen = random.choice(len(rows), size)
        batch = [rows[i] for i in chosen]
        for form in (batch, pd.DataFrame(batch)):
            np.testing.assert_allclose(answers(form), alone[chosen], atol=1e-9)


@pytest.mark.parametrize("mark, meant", [(".", 3.5), (",", 3500)])
def test_a_doubtful_cell_is_read_as_in_training_and_an_odd_one_gets_a_warning(mark, meant):
    tagger = fitted(["at", "x", "code"], mark)
    written = pd.DataFrame({"at": ["03/09/2024", "12/25/2024"], "x": "3.500", "code": "EU"})
    typed = written.assign(at=pd.to_datetime(["2024-09-03", "2024-12-25"]), x=meant)
    with pytest.warns(InputWarning, match="some dates have the month first"):
        pd.testing.assert_frame_equal(tagger.probabilities(written), tagger.probabilities(typed))


def test_other_rows_do_not_show_an_order_that_training_did_not():
    frame = pd.DataFrame({"at": pd.date_range("2024-01-01", periods=20), "a": [0, 1] * 10})
    tagger = Tagger.fit(frame, "constant", labels="a")
    with pytest.raises(InputError, match="'03/09/2024' on line 1 .*day or the month first"):
        tagger.tag([{"at": "03/09/2024"}, {"at": "12/25/2024"}])
