"""Arrays in less room than they take in memory, with nothing lost."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

_WHOLE_TYPES = (np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32)
_LEAST_PACKED = 10_000  # fewer values are not worth packing several to a byte


def narrowed(array: NDArray) -> tuple[NDArray, dict[str, Any] | None]:
    """Return the array in its narrowest form, and what `restored` needs to undo that."""
    if array.dtype.kind not in "biuf":
        return array, None
    note: dict[str, Any] = {"type": array.dtype.str}
    is_large = array.size >= _LEAST_PACKED
    if is_large and ((array == 0) | (array == 1)).all():
        return np.packbits(array == 1), note | {"bits": 1, "shape": array.shape}
    if is_large and array.dtype == np.int8 and array.min() >= -8 and array.max() < 8:
        halves = np.pad(array.ravel() + 8, (0, array.size % 2)).astype(np.uint8)
        return halves[::2] << 4 | halves[1::2], note | {"bits": 4, "shape": array.shape}
    for kind in [np.float16] if array.dtype.kind == "f" else _WHOLE_TYPES:
        with np.errstate(over="ignore"):
            narrow = array.astype(kind)
        if narrow.itemsize < array.itemsize and np.array_equal(narrow, array, equal_nan=True):
            return narrow, note
    return array, None


def restored(array: NDArray, note: dict[str, Any] | None) -> NDArray:
    """Return an array from `narrowed` as it was. Raise ValueError if the note cannot be its own."""
    if note is None:
        return array
    original = np.dtype(note["type"])
    if original.kind not in "biuf":
        raise ValueError("only numbers are narrowed")
    if "bits" not in note:
        return array.astype(original)
    values: NDArray
    if note["bits"] == 1:
        values = np.unpackbits(array)
    else:
        values = np.column_stack([array >> 4, array & 15]).ravel().astype(np.int8) - 8
    return values[: math.prod(note["shape"])].reshape(note["shape"]).astype(original)
