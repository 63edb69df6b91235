"""Generated tickets and orders, whose labels follow known rules."""

import numpy as np
import pandas as pd

from mlregret import Dataset

CUES = {"billing": "invoice", "damaged": "crushed", "login": "password"}
FILLER = "where is my the order please help today thanks again why was it so late now in".split()  # noqa: SIM905
GERMAN = "Wo ist meine invoice, und warum kommt sie in der Nacht?"


def tickets(rows, seed):
    """Each tag follows its word, except where the text says "maybe"."""
    random = np.random.default_rng(seed)
    has = random.random((rows, 3)) < 0.4
    is_vague = random.random(rows) < 0.3
    words = np.array([*CUES.values(), "maybe"])
    texts = [" ".join([*random.choice(FILLER, 8), *words[r]]) for r in np.c_[has, is_vague]]
    Y = np.where(is_vague[:, None], random.random((rows, 3)) < 0.4, has).astype(int)
    return Dataset(texts, Y, list(CUES), ["body"])


def orders(rows):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "amount": random.normal(size=rows).round(3),
            "shop": random.choice(["north", "south", "web", None], rows),
            "code": random.choice(["01", "02"], rows),
            "opened": pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(rows), "D"),
            "vector": random.random((rows, 2)).round(2).tolist(),
            "title": random.choice(FILLER, rows),
            "body": tickets(rows, 0).X,
        }
    )
    frame["big"], frame["online"] = (frame.amount > 0) * 1, (frame.shop == "web") * 1
    frame.loc[3, ["amount", "opened", "title"]] = None
    return frame


def ticket_frame(rows, seed):
    """The same tickets as a DataFrame, with a list of topics for each."""
    data = tickets(rows, seed)
    topics = [[name for name, has in zip(CUES, row, strict=True) if has] for row in data.Y]
    return pd.DataFrame({"body": data.X, "topics": topics})
