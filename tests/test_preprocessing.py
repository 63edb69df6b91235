import numpy as np
import pytest
from scipy import sparse

from mlregret.core.sparsity import dense
from mlregret.learners.preprocessing import Preprocessor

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
