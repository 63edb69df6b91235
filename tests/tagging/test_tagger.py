import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from made_up_rows import CUES, GERMAN, orders, tickets

from mlregret import Dataset, InputError, Tagger, load_dataset, load_model, losses
from mlregret.cli.main import main
from mlregret.core.distributions.estimate import Estimate
from mlregret.models.model_file import save_model
from mlregret.tagging.memory_rows import read_rows
from mlregret.tagging.promises.familiar import Familiar
from mlregret.tagging.promises.reference import Reference, packed_sample


@pytest.fixture(scope="module")
def tagger():
    return Tagger.fit(tickets(300, 0))


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tagger):
    folder = tmp_path_factory.mktemp("tagger")
    tagger.save(folder / "tickets.model")
    orders(60).to_csv(folder / "orders.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def order_data(folder):
    return load_dataset(folder / "orders.csv", "big,online", text="title,body", nominal="code")


def test_every_form_of_rows_gives_names(tagger):
    text = "why was my order crushed invoice"
    tags = ["billing", "damaged"]
    row = {"id": 7, "Body": text}
    assert tagger.tag(text) == tagger.tag(row) == tags
    assert tagger.tag([text]) == tagger.tag([row]) == tagger.tag(pd.DataFrame([row])) == [tags]
    assert tagger.tag([]) == []
    table = tagger.probabilities(pd.Series([text, None], index=["a", "b"]))
    assert list(table.index) == ["a", "b"] and list(table) == list(CUES)
    assert np.allclose(tagger.distribution(text).marginals(), table[:1])
    with pytest.raises(InputError, match="row 1 has no column 'body'"):
        tagger.tag({"subject": text})


def test_values_are_read_as_a_files_cells(order_data, tmp_path):
    tagger = Tagger.fit(order_data, "br_logistic")
    frame = orders(60)
    tagger.save(tmp_path / "model")
    expected = load_model(tmp_path / "model").predict_proba(order_data.X)
    as_texts = frame.astype(str).where(frame.notna(), "")
    typed = frame.convert_dtypes().assign(
        vector=frame.vector.map(np.array), code=[*map(int, frame.code)]
    )
    for rows in frame.iloc[:, ::-1], frame.to_dict("records"), as_texts, typed, order_data:
        assert np.allclose(tagger.probabilities(rows), expected)
    assert np.allclose(tagger.probabilities(frame.iloc[3].to_dict()), expected[3])
    with pytest.raises(InputError, match="needs more than a text"):
        tagger.tag("a text")
    with pytest.raises(InputError, match="br_logistic lacks.*fitted again"):
        tagger.predict(frame, auto=0.9)


def test_a_sparse_models_absent_columns_are_zero(tmp_path):
    (tmp_path / "rows.svm").write_text("0 1:1\n1 2:1\n" * 20)
    data = load_dataset(tmp_path / "rows.svm", format="libsvm")
    tagger = Tagger.fit(data, "br_logistic")
    assert tagger.tag([{name: 1} for name in data.feature_names[-2:]]) == [["0"], ["1"]]
    assert tagger.tag({data.feature_names[-1]: 1, "id": "a"}) == ["1"]


def test_plain_numbers_are_matched_by_name():
    X = np.random.default_rng(0).normal(size=(40, 2))
    tagger = Tagger.fit(Dataset(X, (X > 0) * 1, ["p", "q"], ["a", "b"]), "br_logistic")
    assert tagger.tag({"b": 3, "a": -3.0}) == tagger.tag({"b": "3", "a": "-3"}) == ["q"]
    with pytest.raises(InputError, match="infinite"):
        tagger.tag({"a": np.inf, "b": 0})


def test_categories_beside_plain_numbers_are_matched_by_name():
    X = pd.DataFrame({"shop": pd.Categorical(["2", "1", "0"] * 20, ["2", "0", "1"]), "n": 1.0})
    data = Dataset(X, pd.get_dummies(X.shop).to_numpy(int), ["two", "zero", "one"], list(X))
    tagger = Tagger.fit(data, "br_logistic")
    assert [tagger.tag({"shop": shop, "n": 1}) for shop in ("2", 2, 2.0, " 2")] == [["two"]] * 4


def test_given_labels_rules_and_costs(tagger):
    text = "my password was crushed"
    assert tagger.tag({"body": text, "login": 0, "billing": 1}, given=True) == [
        "billing",
        "damaged",
    ]
    obedient = tagger.with_rules({"implies": {"damaged": ["billing"]}})
    assert tagger.tag(text) == ["damaged", "login"] != obedient.tag(text)
    assert tagger.tag(text, losses.costs(0, 1)) == list(CUES)
    exclusive = tagger.with_rules({"at_most_one": [list(CUES)]})
    table = exclusive.predict(tickets(50, 1), recall=0.9)
    assert table[list(CUES)].sum(axis=1).max() == 1


@pytest.mark.parametrize("loss", ["hamming", "f1", "micro_f1"])
def test_auto_rows_are_right_under_each_loss(tagger, loss):
    test = tickets(500, 1)
    table = tagger.predict(test, loss, auto=0.9)
    is_auto = table.decision == "auto"
    labels = table[list(CUES)].to_numpy()
    assert is_auto.mean() > 0.5 and (labels == test.Y).all(axis=1)[is_auto].mean() >= 0.9
    assert np.allclose(table.confidence, tagger.distribution(test).probability_of(labels))


def test_precision_and_recall_hold(tagger):
    test = tickets(500, 1)
    precise, full = (tagger.predict(test, **{name: 0.9}) for name in ("precision", "recall"))
    assert test.Y[precise[list(CUES)] == 1].mean() >= 0.9
    assert 0.9 <= full[list(CUES)].to_numpy()[test.Y == 1].mean() < 1


def test_a_level_that_cannot_be_certified_names_one_that_can(tagger):
    test = tickets(50, 1)
    with pytest.warns(UserWarning, match="highest level that can be") as warned:
        assert set(tagger.predict(test, auto=0.999).decision) == {"review"}
    level = float(str(warned[0].message).split()[-1])
    assert "auto" in set(tagger.predict(test, auto=level).decision)


def test_a_german_question_goes_to_review_though_the_model_is_sure(tagger):
    with pytest.warns(UserWarning, match="1 of 2 rows are unlike"):
        table = tagger.predict([GERMAN, "where is my invoice, sir"], auto=0.6)
    assert table.confidence[0] > 0.5 and list(table.decision) == ["review", "auto"]


@pytest.mark.filterwarnings("ignore:rows")
def test_far_out_values_and_unseen_categories_are_unlike(order_data):
    row = orders(60).iloc[0].to_dict()
    changes = {}, {"shop": None}, {"amount": 3.0}, {"amount": 50.0}, {"shop": "moon"}, {"code": ""}
    (block,) = read_rows([row | change for change in changes], order_data.layout, [])
    found = Familiar.of(order_data).oddities(block.X, block.unseen, order_data.feature_names)
    assert {how: np.flatnonzero(rows).tolist() for how, rows in found.items()} == {
        "'amount' is out of range": [3],
        "'shop' has a new category": [4],
        "'code' is missing": [5],
    }


@pytest.mark.parametrize(("blocks", "most"), [(1, 0.85e6), (5, 1.85e6)])
def test_the_held_out_rows_take_little_room(tagger, tmp_path, blocks, most):
    rows = np.arange(2000)
    truth = np.random.default_rng(0).random((2000, 300)) < 0.02
    estimate = Estimate(
        label_sets=truth * 1,
        probabilities=np.full(2000, 0.5),
        indices=rows,
        indptr=np.arange(2001),
        rest_marginals=truth / 2,
        truth=truth * 1,
    )
    kept = Reference(packed_sample([(rows, estimate)] * blocks))
    for name, parts in ("with", {"reference": kept}), ("without", {}):
        save_model(tmp_path / name, tagger._pipeline, {}, parts)
    assert (
        most / 2 < (tmp_path / "with").stat().st_size - (tmp_path / "without").stat().st_size < most
    )


def test_threads_get_what_one_caller_gets(folder):
    def ask(tagger, number):
        loss = ("micro_f1", "subset")[number % 2]
        return tagger.predict(tickets(3, number).X, loss, auto=0.8).to_dict()

    shared, alone = (Tagger.load(folder / "tickets.model") for _ in range(2))
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(ask, [shared] * 16, range(16)))
    assert answers == [ask(alone, number) for number in range(16)]


def test_the_command_writes_what_python_returns(tagger, folder):
    rows = pd.DataFrame({"body": ["where is my invoice", "maybe it was crushed"]})
    rows.to_csv(folder / "new.csv", index=False)
    files = [str(folder / name) for name in ("tickets.model", "new.csv", "out.csv")]
    flags = ["--auto", "0.9", "--explain", "--top", "1"]
    assert main(["predict", *files[:2], "--out", files[2], *flags]) == 0
    written = pd.read_csv(files[2])
    table = tagger.predict(rows, auto=0.9, explain=True, top=1)
    added = ["confidence", "decision", "set_1", "probability_1", "why"]
    assert list(written) == list(table) == [*CUES, *added]
    pd.testing.assert_frame_equal(written.iloc[:, :5], table.iloc[:, :5])
    assert table.why[0]["billing"][0] == "invoice"
    assert written.why[0].startswith('{"billing": ["invoice"')


def test_an_encoder_that_has_moved_is_found(tmp_path):
    from synonyms import NEW, TEXTS, Y
    from tiny_encoder import make_encoder

    data = Dataset(TEXTS, Y, ["a", "b"], ["text"])
    fitted = Tagger.fit(data, encoder=make_encoder(tmp_path / "old", 0))
    fitted.save(tmp_path / "model")
    moved = Tagger.load(tmp_path / "model", encoder=(tmp_path / "old").rename(tmp_path / "new"))
    assert moved.tag(NEW) == fitted.tag(NEW)
    other = Tagger.load(tmp_path / "model", encoder=make_encoder(tmp_path / "other", 1))
    with pytest.raises(InputError, match="not the one that this model was fitted with"):
        other.tag(NEW)


def test_tagging_imports_no_heavy_library(folder):
    script = (
        "import sys; from mlregret import Tagger\n"
        "assert Tagger.load(sys.argv[1]).tag('my invoice') == ['billing']\n"
        "assert not {'snakemake', 'matplotlib', 'torch'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, folder / "tickets.model"], check=True)


def test_a_label_may_be_named_decision():
    x = np.linspace(-1, 1, 60)
    frame = pd.DataFrame({"x": x, "decision": x > 0, "other": x > 0.5})
    table = Tagger.fit(frame, labels=["decision", "other"]).predict({"x": 0.9}, auto=0.5)
    assert list(table) == ["decision", "other", "mlregret_confidence", "mlregret_decision"]
    assert table["decision"].tolist() == [1]
