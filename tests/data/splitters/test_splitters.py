import numpy as np
import pytest

from mlregret import Dataset, InputError
from mlregret.data.splitters import SPLITTERS
from mlregret.data.splitters.mulan_folds import JavaRandom, cross_validation

# Printed by OpenJDK 17. The large bounds reach the rejection loop.
BOUNDS = [10, 16, 1000, 2**30, 1500000000, 1500000000, 1500000000, 7]
JAVA = {
    1: [5, 1, 847, 437485156, 446064254, 77814904, 714504434, 1],
    42: [0, 0, 248, 51474442, 662969970, 595021505, 1429255519, 3],
    -7: [2, 14, 590, 1015593853, 1119890478, 314447087, 677675436, 0],
}


@pytest.mark.parametrize("seed", JAVA)
def test_random_numbers_are_javas(seed):
    random = JavaRandom(seed)
    assert [random.next_int(bound) for bound in BOUNDS] == JAVA[seed]


def test_folds_are_wekas():
    # Printed by WEKA 3.6.14's randomize and testCV on 11 rows.
    expected = [[0, 7, 9, 2], [5, 10, 6, 3], [1, 8, 4]]
    folds = cross_validation(11, 3, seed=1)
    assert [test.tolist() for _, test in folds] == expected
    assert folds[1][0].tolist() == expected[0] + expected[2]


def test_a_group_stays_in_one_fold():
    groups = np.random.default_rng(0).integers(20, size=200)
    folds = cross_validation(200, 3, 1, groups)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(200))
    for train, test in folds:
        assert len(train) + len(test) == 200
        assert not set(groups[train]) & set(groups[test])


def sample(**fields):
    Y = np.random.default_rng(0).random((300, 5)) < [0.5, 0.3, 0.1, 0.03, 0.02]
    return Dataset(np.zeros((300, 1)), Y.astype(np.int8), list("abcde"), ["x"], **fields)


def test_stratified_folds_spread_the_labels_and_follow_the_seed():
    data = sample()
    first, again, other = (SPLITTERS["stratified"].split(data, 3, seed) for seed in (1, 1, -2))
    assert sorted(np.concatenate([test for _, test in first])) == list(range(300))
    assert np.ptp([data.Y[test].sum(axis=0) for _, test in first], axis=0).max() <= 1
    assert first[0][1].tolist() == again[0][1].tolist() != other[0][1].tolist()


@pytest.mark.parametrize("name", ["random", "stratified"])
def test_splitters_keep_groups_together(name):
    groups = np.arange(300) % 40
    for train, test in SPLITTERS[name].split(sample(groups=groups), 3, 1):
        assert len(train) + len(test) == 300
        assert not set(groups[train]) & set(groups[test])


def test_folds_from_a_column():
    folds = SPLITTERS["column"].split(sample(folds=np.arange(300) % 2), 3, 1)
    assert [test.tolist() for _, test in folds] == [list(range(i, 300, 2)) for i in (0, 1)]
    assert folds[0][0].tolist() == folds[1][1].tolist()


@pytest.mark.parametrize(
    "name, fields, message",
    [
        ("column", {}, "`fold_column=`"),
        ("column", {"folds": np.zeros(300)}, "one value"),
        ("stratified", {"groups": np.arange(300) % 2}, "2 groups are too few"),
    ],
)
def test_impossible_folds(name, fields, message):
    with pytest.raises(InputError, match=message):
        SPLITTERS[name].split(sample(**fields), 3, 1)
