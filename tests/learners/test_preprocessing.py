import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from mlregret import InputError
from mlregret.core.sparsity import dense
from mlregret.learners.preprocessing import Preprocessor
from mlregret.learners.text.features import TextFeatures

NAN = np.nan
CATEGORIES = {2: ("no", "yes"), 3: ("a", "b", "c")}
TRAIN = [[2, 7, 1, 1], [NAN, 7, 1, 1], [6, 7, 0, 0], [4, 7, NAN, NAN]]


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_the_papers_preprocessing(container):
    fitted = Preprocessor(CATEGORIES).fit(container(TRAIN))
    result = fitted.transform(container([[NAN, 9, NAN, NAN], [10, 7, 0, 2]]))
    # Means and modes; no clipping; a constant column and a value unseen in training give 0.
    assert dense(result).tolist() == [[0.5, 0, 1, 0, 1, 0], [2, 0, 0, 0, 0, 0]]
    assert sparse.issparse(result) == (container is not np.array)


def test_encoding_alone_keeps_scales_and_missing_values():
    fitted = Preprocessor(CATEGORIES, scale=False).fit(TRAIN)
    np.testing.assert_equal(fitted.transform(TRAIN)[2:], [[6, 7, 0, 1, 0, 0], [4, 7, *[NAN] * 4]])
    assert list(fitted.get_feature_names_out(list("wxyz"))) == ["w", "x", "y", "z=a", "z=b", "z=c"]


def test_negative_sparse_columns_stay_sparse():
    X = sparse.csr_array([[-1.0], [0], [0], [3]])
    assert Preprocessor().fit_transform(X).data.tolist() == [-0.25, 0.75]


def test_text_follows_the_other_columns_unscaled():
    notes = ["so good", "so bad", None, "good"]
    frame = pd.DataFrame({"note": notes, "size": [2, 4, NAN, 6], "kind": [0, 1, 2, 2]})
    fitted = Preprocessor({2: ("a", "b", "c")}).fit(frame)
    X = fitted.transform(frame)
    assert (X.format, X.dtype, X.indices.dtype) == ("csr", np.float32, np.int32)
    assert dense(X)[:, :4].tolist() == [[0, 1, 0, 0], [0.5, 0, 1, 0], [0.5, 0, 0, 1], [1, 0, 0, 1]]
    words = dense(TextFeatures().fit_transform(notes))
    np.testing.assert_equal(dense(X)[:, 4:], words)
    assert len(fitted.get_feature_names_out()) == X.shape[1]
    assert frame["note"][0] == "so good"
    np.testing.assert_equal(dense(Preprocessor().fit_transform(frame[["note"]])), words)
    with pytest.raises(InputError, match="must be a DataFrame"):
        fitted.transform(np.zeros((1, 3)))


def test_category_columns_are_matched_by_value():
    train = pd.DataFrame({"tree": ["oak", "elm", "ash", "oak"], "plot": [7, 9, 9, 9]})
    test = pd.DataFrame({"tree": ["elm", "yew", None], "plot": [7.0, 8.0, NAN]})
    fitted = Preprocessor().fit(train.astype("category"))
    # An unseen value is missing, and so becomes the mode.
    for frame in (test, test.astype("category")):
        assert fitted.transform(frame).tolist() == [[0, 0, 1, 0], [1, 0, 0, 1], [1, 0, 0, 1]]


def test_numbers_spelt_as_strings_stay_numbers():
    assert Preprocessor().fit_transform(pd.DataFrame({"x": ["1", "3"]})).tolist() == [[0], [1]]


def test_dense_output_is_limited():
    X = sparse.csr_array(np.eye(3))
    assert Preprocessor(dense_cells=9).fit_transform(X).tolist() == np.eye(3).tolist()
    with pytest.raises(InputError, match="past the limit"):
        Preprocessor(dense_cells=8).fit_transform(X)
