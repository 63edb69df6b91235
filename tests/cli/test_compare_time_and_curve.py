"""`compare --time`, `--test` and `--learning-curve`, from the command to the report."""

import html

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mlregret import Tagger, load_dataset
from mlregret.experiment.predictions import read_predictions

READING = "rows.csv", "--tags", "tags", "--time", "day", "--cores", "1"
NEW = "<i>new"


@pytest.fixture
def rows(folder):
    """360 days in random order. The last 120 have a tag that no earlier one has, and lack one."""
    random = np.random.default_rng(0)
    days = random.permutation(360)
    X = random.normal(size=(360, 2))
    Y = X + random.normal(size=X.shape) > 0
    has_tag = {"a": Y[:, 0], "b": Y[:, 1], NEW: days >= 330, "old": days < 30}
    table = pd.DataFrame(X, columns=["u", "v"])
    table["day"] = np.datetime64("2020-01-01") + days
    table["tags"] = ["|".join(tag for tag in has_tag if has_tag[tag][row]) for row in range(360)]
    table.to_csv(folder.path / "rows.csv", index=False)
    return table


def assert_is_honest_about_unseen_tags(out):
    page = (out / "report.html").read_text()
    assert NEW not in page and "No label has too few rows" not in page
    page = html.unescape(page)
    assert f"so not learned: '{NEW}'" in page and "so not judged: 'old'" in page
    assert page.index("Use ") < page.index("Labels that fail") < page.index("Paired differences")


def test_earlier_rows_train_and_later_ones_test(folder, rows):
    flags = "--methods", "br_linear", "--learning-curve"
    printed = folder.mlregret("compare", *READING, *flags)
    out = folder.path / "mlregret-rows"
    [fold] = read_predictions(out.glob("predictions/rows/*linear*/*.npz"))
    in_order = rows.sort_values("day")
    assert fold.rows.tolist() == in_order.index[240:].tolist()
    earlier = load_dataset(in_order, tags="tags", ignore="day").take(np.arange(240))
    by_hand = Tagger.fit(earlier, method="br_linear").predict(in_order[240:])
    assert (fold.estimate.predicted == by_hand.to_numpy()).all()

    by_block = (fold.estimate.predicted != fold.truth).reshape(12, -1).mean(axis=1)
    summary = pd.read_csv(out / "summary.csv", index_col=["method", "loss"])
    assert summary.standard_error["br_linear", "hamming"] == pytest.approx(stats.sem(by_block))

    curve = pd.read_csv(out / "learning_curve/rows.csv", index_col=["loss", "rows"]).loc["hamming"]
    assert curve.index.tolist() == [30, 60, 120, 240]
    assert curve["mean"][240] == pytest.approx(by_block.mean()) and curve["mean"].nunique() > 1
    for text in printed, (out / "report.html").read_text():
        assert "the earliest 240 rows train, and 120 later ones test" in text
        assert "going from 120 to 240 training rows" in text
    assert_is_honest_about_unseen_tags(out)


def test_with_a_test_file_the_time_is_only_no_feature(folder, rows):
    in_order = rows.sort_values("day")
    in_order[:200].to_csv(folder.path / "rows.csv", index=False)
    in_order[200:].to_csv(folder.path / "test.csv", index=False)
    printed = folder.mlregret("compare", *READING, "--test", "test.csv", "--methods", "br_linear")
    out = folder.path / "mlregret-rows"
    [fold] = read_predictions(out.glob("predictions/rows/*linear*/*.npz"))
    assert fold.rows.tolist() == [*range(200, 360)] and "by time" not in printed
    assert (out / "tables/table2.csv").read_text().splitlines()[1].startswith("rows,360,2,4,")
    assert not (out / "learning_curve").exists()
    assert_is_honest_about_unseen_tags(out)


@pytest.mark.parametrize("flags", [["--folds", "4"], ["--stratify"], ["--fold-column", "u"]])
def test_other_ways_to_split_are_refused(folder, rows, flags):
    [line] = folder.mlregret("compare", *READING, *flags, fails=True).splitlines()
    assert f"{flags[0]} does not go with --time" in line


def test_a_config_cannot_ask_for_two_ways_either(folder):
    folder.dataset |= {"time": "age", "splitter": "stratified"}
    assert "give time or splitter, not both" in folder.run(fails=True)
