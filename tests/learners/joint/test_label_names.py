"""A label's name in a text is evidence, in any script."""

import numpy as np
import pandas as pd
import pytest

from mlregret import JointModel, Tagger
from mlregret.learners.joint.members import svms
from mlregret.learners.joint.members.label_names import LabelNames

SCRIPTS = {
    "Latin": ("abcdefghijklmnopqrstuvwxyz", 6, " "),
    "Cyrillic": ("абвгдежзиклмнопрстуфхцчшэюя", 6, " "),
    "Devanagari": ("कखगचजटडतदनपबमयरलवसहािीुे", 6, " "),
    "Chinese": ("".join(map(chr, range(0x4E00, 0x5000))), 2, ""),
}


def named_in_texts(script, rows=150, labels=40):
    """Make texts that name their label. No row has the last label."""
    letters, length, space = SCRIPTS[script]
    random = np.random.default_rng(0)
    words = ["".join(word) for word in random.choice(list(letters), (labels + 200, length))]
    names = words[:labels]
    fillers = words[labels:]
    chosen = random.integers(labels - 1, size=rows)
    texts = [space.join([*random.choice(fillers, 4), names[label]]) for label in chosen]
    Y = pd.DataFrame(np.eye(labels, dtype=int)[chosen], columns=names)
    return texts, Y, space.join([*fillers[:4], names[-1]])


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_label_without_a_training_row_is_found_by_its_name(script):
    texts, Y, new = named_in_texts(script)
    p = JointModel().fit(texts, Y).predict_proba([new])
    assert p.to_numpy().argmax() == Y.shape[1] - 1


def test_names_that_are_codes_change_nothing():
    texts, Y, _ = named_in_texts("Latin")
    coded = JointModel().fit(texts, Y.set_axis([f"K{number:03}" for number in range(40)], axis=1))
    assert not any(isinstance(member, LabelNames) for member in coded.members_)
    nameless = JointModel().fit(texts, Y.to_numpy())
    np.testing.assert_array_equal(coded.predict_proba(texts), nameless.predict_proba(texts))


def test_a_model_with_names_and_pruned_weights_is_saved_whole(tmp_path, monkeypatch):
    texts, Y, new = named_in_texts("Latin")
    frame = Y.assign(text=texts)
    whole = Tagger.fit(frame, text="text", labels=list(Y))
    monkeypatch.setattr(svms, "_MAX_DENSE", 0)
    pruned = Tagger.fit(frame, text="text", labels=list(Y))
    pruned.save(tmp_path / "model")
    p = Tagger.load(tmp_path / "model").probabilities([new, *texts])
    np.testing.assert_array_equal(p, pruned.probabilities([new, *texts]))
    assert 0 < abs(p - whole.probabilities([new, *texts])).to_numpy().mean() < 0.001
