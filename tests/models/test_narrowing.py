"""Narrowing saves room, and loses nothing."""

import json

import numpy as np
import pytest

from mlregret.models.narrowing import narrowed, restored

RANDOM = np.random.default_rng(0)
SHAPE = 101, 103  # an odd number of values, so that the last byte is part empty


@pytest.mark.parametrize(
    ("array", "bytes_per_value"),
    [
        (RANDOM.integers(2, size=SHAPE).astype(float), 1 / 8),
        (RANDOM.random(SHAPE).T < 0.5, 1 / 8),
        (RANDOM.integers(-8, 8, SHAPE, np.int8), 1 / 2),
        (RANDOM.integers(-8, 9, SHAPE, np.int8), 1),
        (RANDOM.integers(-1, 256, SHAPE), 2),
        (np.array([0, 2**64 - 1], np.uint64), 8),
        (np.array([0, 1, np.nan, 0.5], np.float32), 2),
        (np.array([0.1, 1e9], np.float32), 4),
        (np.zeros((0, 3)), 0),
    ],
)
def test_an_array_comes_back_as_it_was(array, bytes_per_value):
    narrow, note = narrowed(array)
    assert narrow.nbytes == np.ceil(array.size * bytes_per_value)
    back = restored(narrow, json.loads(json.dumps(note)))
    np.testing.assert_array_equal(back, array, strict=True)


def test_the_order_of_bits_in_saved_files_never_changes():
    stored = np.array([0x1F, 0xA0], np.uint8)
    halves = restored(stored, {"type": "|i1", "bits": 4, "shape": [3]})
    bits = restored(stored, {"type": "|i1", "bits": 1, "shape": [2, 5]})
    assert halves.tolist() == [-7, 7, 2]
    assert bits.tolist() == [[0, 0, 0, 1, 1], [1, 1, 1, 1, 0]]
