"""A DataFrame gives the data set that its CSV or Parquet file gives."""

import numpy as np
import pandas as pd
import pytest

from mlregret import InputError, load_dataset


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    rows = 30
    table = pd.DataFrame(
        {
            "amount": random.normal(size=rows),
            "count": pd.array([None, *random.integers(5, size=rows - 1)], "Int64"),
            "paid": random.random(rows) < 0.5,
            "shop": pd.Categorical(random.choice(["north", "south", "web", None], rows)),
            "opened": pd.Timestamp("2024-01-01 10:00") + pd.to_timedelta(np.arange(rows), "D"),
            "vector": list(random.random((rows, 2)).round(3)),
            "body": [f"word{row % 7} and more" if row else None for row in range(rows)],
            "topics": [["a", "b, c"][: row % 3] for row in range(rows)],
            "customer": np.arange(rows) // 3,
        }
    )
    return table.set_axis(random.permutation(rows) + 100)


def assert_same(found, expected):
    pd.testing.assert_frame_equal(pd.DataFrame(found.X), pd.DataFrame(expected.X))
    for name in ("Y", "groups", "folds"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name))
    for name in ("label_names", "feature_names", "categories"):
        assert getattr(found, name) == getattr(expected, name)


@pytest.mark.parametrize(
    "options",
    [
        {"tags": "topics", "text": "body"},
        {"tags": "topics", "text": "body", "group": "customer", "min_count": 15},
        {"labels": "paid", "ignore": "topics,body", "nominal": "count", "fold_column": "customer"},
    ],
)
def test_a_frame_is_read_as_its_files_are(frame, tmp_path, options):
    before = frame.copy()
    found = load_dataset(frame, **options)
    pd.testing.assert_frame_equal(frame, before)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    frame.to_parquet(tmp_path / "rows.parquet")
    for name in ("rows.csv", "rows.parquet"):
        assert_same(found, load_dataset(tmp_path / name, **options))


@pytest.mark.parametrize("form", [list, tuple, set, np.array, "|".join])
def test_tags_may_be_any_collection(frame, form):
    data = load_dataset(frame.assign(topics=frame.topics.map(form)), tags="topics", text="body")
    assert data.label_names == ["a", "b, c"]
    assert data.Y[:3].tolist() == [[0, 0], [1, 0], [1, 1]]


def test_the_index_is_a_column_only_if_an_option_names_it(frame):
    indexed = frame.set_index("customer")
    assert "customer" not in load_dataset(indexed, tags="topics", text="body").feature_names
    grouped = load_dataset(indexed, tags="topics", text="body", group="customer")
    assert len(set(grouped.groups)) == 10


def test_objects_are_taken_apart_as_in_a_file(tmp_path):
    users = [{"age": 30, "home": {"town": "a"}}, {"age": 40, "home": {"town": "b"}}, None]
    frame = pd.DataFrame({"user": users, "topics": [{"x": 1}, {"y": 1}, {"x": 1, "y": 1}]})
    frame.to_json(tmp_path / "rows.jsonl", orient="records", lines=True)
    found = load_dataset(frame, tags="topics")
    assert found.feature_names == ["user.age", "user.home.town"]
    assert_same(found, load_dataset(tmp_path / "rows.jsonl", tags="topics"))


def test_numbered_columns_and_unknown_labels():
    frame = pd.DataFrame([[0.5, 1], [1.5, np.nan], [2.5, 0]])
    data = load_dataset(frame, labels=[1], blank="unknown")
    np.testing.assert_array_equal(data.Y, [[1], [np.nan], [0]])


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (pd.DataFrame({"a": [1], "y": [1]}), {}, "nothing says which columns are labels"),
        (pd.DataFrame({"a": [], "y": []}), {"labels": "y"}, "empty"),
        (pd.DataFrame([[1, 2, 1]], columns=["a", "a", "y"]), {"labels": "y"}, "duplicate"),
        (pd.DataFrame({("a", "b"): [1], ("y", "z"): [1]}), {"labels": "y"}, "several levels"),
        (pd.DataFrame({"a": [1, 2], "y": [1, None]}), {"labels": "y"}, "2, column 'y'.*`blank="),
        ([{"a": 1, "y": 1}], {"labels": "y"}, "a pandas DataFrame, not list"),
    ],
)
def test_refusals_name_the_cause(rows, options, message):
    with pytest.raises(InputError, match=message):
        load_dataset(rows, **options)
