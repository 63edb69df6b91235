"""Damages each array of a model file in turn, and prints what loading and predicting then do.

It is run as a program, with a CSV file of rows and the models, so that a crash shows.
"""

import io
import json
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from mlregret import InputError, Tagger


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_members(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def with_array(members, name, array):
    stream = io.BytesIO()
    np.save(stream, array)
    return members | {name: stream.getvalue()}


def named_arrays(node, place=""):
    """Yield each array's `class.attribute`, and its name in the archive."""
    match node:
        case ["array", int(number)]:
            yield place, f"{number}.npy"
        case ["object", kind, dict(state)]:
            for key, value in state.items():
                yield from named_arrays(value, f"{kind}.{key}")
        case ["csr_array", *parts]:
            for part, value in zip(("data", "indices", "indptr"), parts, strict=False):
                yield from named_arrays(value, f"{place}.{part}")
        case list():
            for item in node:
                yield from named_arrays(item, place)


def damages(array):
    if array.size == 0:
        return
    yield "short", array[:-1]
    if array.ndim == 2:
        yield "narrow", array[:, :-1]
    if array.dtype.kind in "iu":
        for name, value in ("high", 10**9), ("low", -(10**9)):
            changed = array.astype(np.int64)
            changed.flat[-1] = value
            yield name, changed


def outcome(path, rows):
    try:
        tagger = Tagger.load(path)
    except InputError as error:
        assert "cut short or altered" in str(error)
        return "refused"
    try:
        tagger.predict(rows, auto=0.5 if tagger.about["method"] == "joint" else None)
    except (ValueError, IndexError):
        return "fails"
    return "predicts"


def damage_each_array(model, rows, done):
    assert outcome(model, rows) == "predicts"
    members = members_of(model)
    header = json.loads(members["header.json"])
    for place, name in named_arrays([header["steps"], header.get("parts")]):
        # Of arrays that play the same part, as those of each fold's network do, one is enough.
        if place in done:
            continue
        done.add(place)
        for damage, array in damages(np.load(io.BytesIO(members[name]))):
            print(place, damage, end=" ", flush=True)
            path = write_members(model.with_name("damaged"), with_array(members, name, array))
            print(outcome(path, rows), flush=True)


if __name__ == "__main__":
    done = set()
    for name in sorted(sys.argv[2:]):
        damage_each_array(Path(name), pd.read_csv(sys.argv[1]), done)
