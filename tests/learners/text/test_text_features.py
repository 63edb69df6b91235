import pickle
import re
import unicodedata

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from mlregret import InputError
from mlregret.learners.text import features as text
from mlregret.learners.text import terms as text_terms
from mlregret.learners.text import words
from mlregret.learners.text.features import TextFeatures

WORDS = ["a", "I", "so", "Good", "bad,", "don't", "naïve", "ПРИВЕТ", "我喜欢猫", "猫很好", "😀"]
WORDS += ["👍😀", "!!!", "x_1", "ＡＢＣ", "(see)", "internationally"]
GAPS = [" ", " ", "  ", "\n", "\t ", "\u00a0"]


def corpus(seed, rows):
    random = np.random.default_rng(seed)
    texts = [
        "".join(random.choice(WORDS) + random.choice(GAPS) for _ in range(random.integers(8)))
        for _ in range(rows)
    ]
    return [t.strip() if random.random() < 0.5 else t for t in texts]


def by_scikit_learn(train, test):
    shared = {
        "preprocessor": lambda t: unicodedata.normalize("NFKC", t).lower(),
        "min_df": 2,
        "sublinear_tf": True,
    }
    tokens = re.compile(r"[^\W\u4e00-\u9fff]+|\S").findall
    parts = [
        TfidfVectorizer(tokenizer=tokens, token_pattern=None, ngram_range=(1, 2), **shared),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared),
    ]
    return normalize(sparse.hstack([part.fit(train).transform(test) for part in parts])).toarray()


@pytest.mark.parametrize("block", [60, 2**17])
def test_equals_scikit_learn_up_to_the_order_of_columns(block, monkeypatch):
    monkeypatch.setattr(text_terms, "_BLOCK_CHARACTERS", block)
    train = corpus(0, 80)
    test = [*corpus(1, 40), "unheard goodness", "zzz"]
    X = TextFeatures().fit(train).transform(test)
    assert (X.format, X.dtype, X.indices.dtype) == ("csr", np.float32, np.int32)
    ours = X.toarray()
    theirs = by_scikit_learn(train, test)
    np.testing.assert_allclose(np.sort(ours), np.sort(theirs), atol=1e-6)
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-5)


def test_a_row_does_not_depend_on_the_others():
    texts = corpus(2, 30)
    features = pickle.loads(pickle.dumps(TextFeatures().fit(texts)))
    alone = sparse.vstack([features.transform([one]) for one in texts])
    assert (alone != features.transform(texts)).nnz == 0


def test_empty_missing_and_broken_text():
    features = TextFeatures().fit(["", None, np.nan, " "])
    assert features.transform(["new", None, "\ud83d\0"]).toarray().tolist() == [[0]] * 3
    assert features.transform([]).shape == (0, 1)
    many = TextFeatures().fit(["ok"] * 2).transform([""] * 70_000 + ["ok"])
    assert set(many.nonzero()[0]) == {70_000}
    with pytest.raises(InputError, match="one text per row"):
        features.transform("a text")


def test_vowel_marks_stay_in_their_word():
    terms = TextFeatures(min_rows=1).fit(["हिन्दी"]).terms_
    assert (terms < text_terms.FIRST_CHARACTER_TERM).sum() == 1


def test_a_book_is_counted_in_pieces(monkeypatch):
    texts = corpus(3, 50)
    features = TextFeatures().fit(texts)
    book = [" ".join(texts * 60)]
    whole = features.transform(book)
    monkeypatch.setattr(text_terms, "_PIECE_CHARACTERS", 10_000)
    assert (whole * features.transform(book)).sum() == pytest.approx(1, abs=1e-3)


def test_the_commonest_terms_are_kept(monkeypatch):
    texts = corpus(4, 200)
    expected = np.sort(TextFeatures().fit(texts).idf_)[:20]
    monkeypatch.setattr(text, "_MAX_COUNTED_TERMS", 150)
    monkeypatch.setattr(text_terms, "_BLOCK_CHARACTERS", 1000)
    assert np.sort(TextFeatures(max_terms=20).fit(texts).idf_).tolist() == expected.tolist()


def test_terms_keep_their_words():
    texts = corpus(5, 60)
    features = TextFeatures().fit(texts)
    lowered = [" ".join(t.lower().split()) for t in texts]
    names = features.get_feature_names_out(["body"])
    columns = dict(zip(names, features.transform(texts).toarray().T > 0, strict=True))
    assert len(columns) == len(features.terms_)
    for name, term in [("body:good", "good"), ("body:猫", "猫")]:
        assert columns[name].tolist() == [term in text for text in lowered]
    assert columns["body:don'"].tolist() == ["don't" in text for text in lowered]
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2)
    characters.fit([unicodedata.normalize("NFKC", text) for text in texts])
    assert {name[5:] for name in names if name[4] == "~"} == set(characters.vocabulary_)


def test_the_hashes_of_saved_models_do_not_move():
    stored = [16176624909357, 103990143723739, 125591274875052, 272616789501335]
    assert TextFeatures(min_rows=1).fit(["a b"]).terms_[[0, 1, 2, -1]].tolist() == stored


@pytest.mark.parametrize(
    "sample", ["मेरा पैसा कहाँ है", "Order_7 isn't HERE ❤️", "退款 not yet", "నా డబ్బు"]
)
def test_the_features_words_are_those_of_the_one_definition(sample):
    names = TextFeatures(min_rows=1).fit([sample]).get_feature_names_out([""])
    lower = words.normalised(sample)
    found = [lower[start:end] for start, end in words.word_spans(lower)]
    pairs = sum(name.startswith(":") for name in names) - len(set(found))
    assert {f":{word}" for word in found} <= set(names) and pairs == len(found) - 1


def test_ascii_texts_have_the_same_words_as_any_other():
    random = np.random.default_rng(0)
    for codes in random.choice([*range(128), *[95, 32, 97] * 20], size=(300, 30)):
        line = "".join(map(chr, codes))
        assert [*words.words_of(line), "é"] == words.words_of(f"{line} é")


def test_where_terms_of_one_row_are_kept_a_new_word_weighs_as_they_do():
    features = TextFeatures(min_rows=1).fit(["so abc", "so def", "so ghi"])
    shared = features.get_feature_names_out().index("text:so")
    of_training, of_new = features.transform(["so abc", "so xyz"]).toarray()[:, shared]
    assert of_new == pytest.approx(of_training)
