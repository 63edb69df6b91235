import logging
from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from mlregret.cli.main import main
from mlregret.cli.output import Writer
from mlregret.core.distributions.estimate import Estimate
from mlregret.core.errors import InputError
from mlregret.core.measures import resolve
from mlregret.experiment.evaluation import GivenFold, score_dataset
from mlregret.experiment.outside.label_files import read_probabilities
from mlregret.experiment.outside.scoring import score_files

RANDOM = np.random.default_rng(0)
CHANCES = pd.DataFrame(RANDOM.random((60, 3)), columns=["a", "b", "c"])
TRUTH = 1 * (RANDOM.random((60, 3)) < CHANCES)
GUESSES = pd.DataFrame(RANDOM.integers(2, size=(60, 3)), columns=["a", "b", "c"])
TAGS = [list(TRUTH.columns[row == 1]) for row in TRUTH.values]
TICKETS = pd.DataFrame({"ticket": [f"-t{n}" for n in range(60)], "topics": map("|".join, TAGS)})
SHUFFLE = RANDOM.permutation(60)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TRUTH.to_csv("truth.csv", index_label="id")
    CHANCES[["c", "a", "b"]].to_csv("net.csv", index=False)
    TICKETS.to_csv("tags.csv", index=False)
    GUESSES.to_csv("guess.csv", index_label="id")


def summary(*arguments):
    assert main(["score", *arguments, "--out", "out"]) == 0
    return pd.read_csv("out/summary.csv").set_index(["method", "loss"])


def test_labels_and_probabilities_are_matched_by_name(capsys):
    losses = "hamming,macro_f1,log_loss,average_precision"
    means = summary("truth.csv", "net.csv", "guess.csv", "--losses", losses)["mean"]
    expected = {
        ("net", "hamming"): metrics.hamming_loss(TRUTH, CHANCES > 0.5),
        ("net", "log_loss"): metrics.log_loss(TRUTH.values.ravel(), CHANCES.values.ravel()),
        ("net", "average_precision"): 1
        - metrics.label_ranking_average_precision_score(TRUTH, CHANCES),
        ("guess", "macro_f1"): 1 - metrics.f1_score(TRUTH, GUESSES, average="macro"),
    }
    assert {key: means[key] for key in expected} == pytest.approx(expected)
    errors = [(labels != TRUTH).mean(axis=1) for labels in (CHANCES > 0.5, GUESSES)]
    difference = pd.read_csv("out/differences.csv").iloc[0]
    assert (difference.low, difference.high) == pytest.approx(
        tuple(stats.ttest_rel(*errors).confidence_interval())
    )
    printed, said = capsys.readouterr()
    assert "net.csv holds probabilities" in said
    assert "net − guess" in printed and "Best for Hamming loss: net" in printed
    assert list(pd.read_csv("out/labels.csv").label[:3]) == ["a", "b", "c"]


def test_tags_groups_and_costs():
    TICKETS.assign(author=np.arange(60) // 5).to_csv("tags.csv", index=False)
    prices = {"label": ["c", "b", "a"], "false_positive": 1, "false_negative": 1}
    pd.DataFrame(prices).to_csv("costs.csv", index=False)
    options = "--tags", "topics", "--group", "author", "--costs", "costs.csv"
    cells = summary("tags.csv", "guess.csv", *options).loc["guess"]
    by_author = (TRUTH != GUESSES).values.reshape(12, -1).mean(axis=1)
    assert tuple(cells.loc["hamming"][1:3]) == pytest.approx(
        (by_author.mean(), stats.sem(by_author))
    )
    assert list(cells.index) == ["hamming", "subset", "cost"]


def test_a_measure_from_the_working_folder(tmp_path):
    (tmp_path / "my_measures.py").write_text("def missed(y, h):\n    return float((y > h).sum())\n")
    means = summary("truth.csv", "guess.csv", "--losses", "my_measures.missed")["mean"]
    assert list(means) == pytest.approx([(TRUTH > GUESSES).sum(axis=1).mean()])


@pytest.mark.parametrize(
    "frame, message",
    [
        (GUESSES[:59], "59 rows"),
        (GUESSES[["a", "b"]], "'c'"),
        (GUESSES.set_axis(range(1, 61)), "has '0' in 'id', but its prediction has '1'"),
        (CHANCES * 4 - 2, "outside [0, 1]"),
    ],
)
def test_predictions_that_do_not_fit_are_refused(capsys, frame, message):
    frame.to_csv("bad.csv", index_label="id")
    assert main(["score", "truth.csv", "bad.csv"]) == 1 and message in capsys.readouterr().err


def test_swapped_files_are_refused(capsys):
    assert main(["score", "net.csv", "truth.csv"]) == 1
    assert "The truth comes first" in capsys.readouterr().err


def test_no_file_of_the_users_is_overwritten(tmp_path, capsys):
    assert summary("truth.csv", "net.csv").equals(summary("truth.csv", "net.csv"))
    kept = (tmp_path / "truth.csv").rename("labels.csv").read_bytes()
    assert main(["score", "labels.csv", "net.csv", "--out", "."]) == 1
    assert "overwrite" in capsys.readouterr().err and (tmp_path / "labels.csv").read_bytes() == kept


def test_the_number_of_resamples_is_a_flag():
    arguments = "truth.csv", "net.csv", "--losses", "macro_auc", "--resamples", "20"
    random = np.random.default_rng([1, 1])
    draws = [random.poisson(size=60) for _ in range(20)]
    areas = [metrics.roc_auc_score(TRUTH, CHANCES, sample_weight=weights) for weights in draws]
    assert summary(*arguments).standard_error.item() == pytest.approx(np.std(areas, ddof=1))


def test_progress_is_one_even_task_over_methods_folds_and_measures(caplog):
    estimate = Estimate(GUESSES.values)
    folds = [GivenFold(TRUTH.values, estimate, np.arange(60), fold=n) for n in (1, 2, 3)]
    measures = [resolve(name) for name in ("hamming", "macro_auc", "macro_f1")]
    with caplog.at_level(logging.DEBUG, "mlregret"):
        score_dataset("d", {"a": folds, "b": folds}, measures, resamples=20, fold_count=3)
    assert set(caplog.messages) == {"scoring d"}
    shares = [record.share for record in caplog.records]
    assert shares == sorted(shares)
    assert sorted(set(shares)) == pytest.approx(np.arange(120) / 120)


def loss_of(path, truth="truth.csv", loss="hamming", **options):
    return score_files("", truth, {"m": path}, [loss], None, options).mean("m", loss)


def write_as_predict(path, kept, frame):
    """Write shuffled rows with `predict`'s own writer, and their two most probable sets."""
    estimate = Estimate(marginals=frame.values[SHUFFLE].clip(0.1, 0.9))
    kept = {name: [cells[row] for row in SHUFFLE] for name, cells in kept.items()}
    is_binary = frame.isin([0, 1]).all(axis=None)
    writer = Writer(Namespace(out=path, out_format=None, top=2), list(frame.columns), is_binary)
    writer.write([(kept, frame.values[SHUFFLE], lambda: estimate)])


@pytest.mark.parametrize("suffix", ["csv", "tsv", "jsonl"])
@pytest.mark.parametrize("column", ["topics", "labels"])
def test_what_predict_writes_is_scored_and_not_the_kept_truth(suffix, column):
    tickets = TICKETS.rename(columns={"topics": column})
    path = f"p.{suffix}"
    tickets.to_csv("tags.csv", index=False)
    kept = {"age": [str(20 + n % 7) for n in range(60)], **tickets.to_dict("list")}
    for frame, loss in ((GUESSES, "hamming"), (CHANCES - 3, "coverage"), (CHANCES, "log_loss")):
        write_as_predict(path, kept, frame)
        found = loss_of(path, "tags.csv", loss, tags=column, tag_format="pipe")
        assert found == pytest.approx(resolve(loss)(TRUTH, frame))
    names, probabilities = read_probabilities(path, {})
    assert names == ["a", "b", "c"]
    np.testing.assert_allclose(probabilities, CHANCES.values[SHUFFLE])


@pytest.mark.parametrize("frame, more", [(GUESSES, {}), (CHANCES, {"tags": TAGS})])
def test_kept_columns_with_the_names_of_labels_or_tags_are_not_scored(frame, more):
    write_as_predict("p.jsonl", TRUTH.reset_index(names="id").to_dict("list") | more, frame)
    assert loss_of("p.jsonl") == pytest.approx(metrics.hamming_loss(TRUTH, frame > 0.5))


def test_columns_that_describe_a_prediction_are_no_labels():
    CHANCES.assign(confidence=0.7, decision="auto", why="").to_csv("p.csv", index=False)
    assert read_probabilities("p.csv", {})[0] == ["a", "b", "c"]
    expected = metrics.hamming_loss(TRUTH, CHANCES > 0.5)
    assert loss_of("p.csv", "tags.csv", tags="topics") == pytest.approx(expected)


def test_a_kept_truth_does_not_stand_in_for_labels_that_the_model_lacks():
    TICKETS.join(GUESSES[["a", "b"]]).to_csv("p.csv", index=False)
    with pytest.warns(UserWarning, match="no column for the tag 'c'"):
        found = loss_of("p.csv", "tags.csv", tags="topics")
    assert found == pytest.approx(metrics.hamming_loss(TRUTH, GUESSES.assign(c=0)))
    TICKETS.join(GUESSES.add_prefix("other_")).to_csv("p.csv", index=False)
    with pytest.raises(InputError, match="a copy of the truth"):
        loss_of("p.csv", "tags.csv", tags="topics")


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_a_tag_that_the_truth_never_has_is_a_false_positive(suffix, caplog):
    guesses = GUESSES.assign(d=np.arange(60) % 2, never=0)
    write_as_predict(f"p.{suffix}", {"ticket": TICKETS.ticket}, guesses)
    with pytest.warns(UserWarning, match="never has 'd'"), caplog.at_level("INFO", "mlregret"):
        found = loss_of(f"p.{suffix}", "tags.csv", tags="topics")
    assert found == pytest.approx(((TRUTH != GUESSES).values.sum() + 30) / 240)
    assert "on 4 labels, not the truth's 3" in caplog.text and "by 'ticket'" in caplog.text


def test_a_column_of_labels_counts_wherever_it_stands_unless_it_is_ignored():
    write_as_predict("p.csv", {"ticket": TICKETS.ticket, "vip": ["1", "0"] * 30}, GUESSES)
    errors = (TRUTH != GUESSES).values.sum()
    with pytest.warns(UserWarning, match="never has 'vip'.*`ignore=`"):
        assert loss_of("p.csv", "tags.csv", tags="topics") == pytest.approx((errors + 30) / 240)
    assert loss_of("p.csv", "tags.csv", tags="topics", ignore="vip") == pytest.approx(errors / 180)


def test_labels_may_be_named_as_the_added_columns_are():
    names = ["confidence", "decision", "c"]
    added = {"confidence": [0.9] * 60, "decision": ["auto"] * 60}
    for path in ("p.csv", "p.jsonl"):
        writer = Writer(Namespace(out=path, out_format=None, top=None), names, is_binary=True)
        writer.write_columns([({}, GUESSES.values, added)])
    assert list(pd.read_csv("p.csv")) == [*names, "mlregret_confidence", "mlregret_decision"]
    assert list(pd.read_json("p.jsonl", lines=True)) == ["tags", "confidence", "decision"]
    assert read_probabilities("p.csv", {})[0] == names


def test_a_row_of_tags_is_no_header_and_repeated_columns_are_read_together():
    Path("t.csv").write_text('id,tags,tags,by,by\n1,"a,b",c,,\n2,b,,x,y\n')
    Path("p.csv").write_text("id,tags\n1,a|b|c\n2,a|b|c\n")
    assert loss_of("p.csv", "t.csv", tags="tags", ignore="by") == pytest.approx(2 / 6)


def test_keys_that_disagree_are_refused():
    truth = TRUTH.assign(ticket=TICKETS.ticket, url=[f"u{n}" for n in range(60)])
    truth.to_csv("truth.csv", index=False)
    guesses = GUESSES.assign(ticket=truth.ticket).iloc[SHUFFLE].assign(url=truth.url.values)
    guesses.to_csv("p.csv", index=False)
    with pytest.raises(InputError, match="matched by 'ticket'.* in 'url'"):
        loss_of("p.csv")
    with pytest.warns(UserWarning, match="in 'url'"):
        assert loss_of("p.csv", ignore=["url"]) == pytest.approx((TRUTH != GUESSES).values.mean())
    guesses.drop(columns="url").replace("-t3", "-t4").to_csv("p.csv", index=False)
    with pytest.raises(InputError, match="matched by position"):
        loss_of("p.csv")


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_inverted_multi_hot_lists_are_all_wrong(suffix):
    for name, cells in (("t", TRUTH == 1), ("p", TRUTH == 0)):
        frame = pd.DataFrame({"tags": cells.values.tolist()})
        frame.to_csv(f"{name}.csv", index=False)
        frame.to_json(f"{name}.jsonl", orient="records", lines=True)
    for loss in ("hamming", "f1"):
        assert loss_of(f"p.{suffix}", f"t.{suffix}", loss, tags="tags") == 1


def test_a_truth_with_a_row_for_each_item_and_tag():
    TICKETS.assign(topics=TAGS).explode("topics").to_csv("long.csv", index=False)
    write_as_predict("p.csv", {"ticket": TICKETS.ticket}, GUESSES)
    found = loss_of("p.csv", "long.csv", tags="topics", item="ticket")
    assert found == pytest.approx(metrics.hamming_loss(TRUTH, GUESSES))


def test_a_truth_of_crosses_and_blanks():
    TRUTH.replace({0: "", 1: "x"}).to_csv("marks.csv", index_label="id")
    found = loss_of("guess.csv", "marks.csv", labels=["a", "b", "c"], blank="no")
    assert found == pytest.approx(metrics.hamming_loss(TRUTH, GUESSES))
