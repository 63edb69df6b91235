import pandas as pd
import pytest

from mlregret.paper.findings import _record, _spread
from mlregret.paper.wording import claims_sentence

CLEAR = {"verdict": "holds", "true_in_our_run": "yes"}
NARROWLY_TRUE = {"verdict": "not distinguishable", "true_in_our_run": "yes"}
NARROWLY_FALSE = {"verdict": "not distinguishable", "true_in_our_run": "no"}
REFUTED = {"verdict": "refuted", "true_in_our_run": "no"}
NOT_RUN = {"verdict": "not run", "true_in_our_run": ""}


@pytest.mark.parametrize(
    ("claims", "ending"),
    [
        ([CLEAR, CLEAR], "2 claims, our run finds that 2 are clearly true."),
        ([NARROWLY_TRUE, CLEAR], "1 is clearly true, and 1 is true but within noise."),
        (
            [NOT_RUN, REFUTED, NARROWLY_FALSE],
            "1 is false but within noise, 1 is clearly false, and 1 could not be tested.",
        ),
    ],
)
def test_claims_are_counted_by_outcome(claims, ending):
    assert claims_sentence(claims).endswith(ending)


def test_a_difference_whose_interval_includes_zero_is_a_tie():
    intervals = pd.DataFrame({"low": [-3, -3, 0, 1], "high": [-1, 1, 0, 3]})
    assert _record(intervals) == "wins on 1 of 4 data sets, ties on 2 and loses on 1"


def test_the_audit_tabulates_a_loss_that_the_paper_lacks():
    cell = {"dataset": "d", "method": "m", "loss": "f1", "mean": 0.25, "sd": 0.01}
    spread = pd.DataFrame([cell | {"paper": float("nan"), "within": False}])
    ((title, table),) = _spread(spread, {"m": "M"})["tables"].items()
    assert title.startswith("f1 as a loss") and table.rows == [["d", "0.2500 ± 0.0100"]]
