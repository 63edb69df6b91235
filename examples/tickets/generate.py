"""Writes made-up support tickets: tickets.csv with their topics, and new.csv without."""

from pathlib import Path

import numpy as np
import pandas as pd

PHRASES = {
    "billing": ["I was charged twice", "the invoice is wrong", "my card was declined"],
    "refund": ["please send my money back", "I want a refund", "can you reverse the payment"],
    "delivery": ["the parcel never came", "tracking has not moved", "it went to the wrong house"],
    "damaged": ["the box was crushed", "the screen is cracked", "it arrived in pieces"],
    "login": ["my password is rejected", "I cannot sign in", "the reset link has expired"],
}
VAGUE = ["something is wrong with my order", "this is the second time", "please look into it"]
OPENINGS = ["Hello,", "Hi there,", "Good morning,", "Sorry to write again, but"]
# Topics come in a few combinations, so a vague ticket leaves them dependent.
CASES = [
    ["billing"],
    ["billing", "refund"],
    ["delivery"],
    ["damaged", "delivery", "refund"],
    ["login"],
    ["billing", "login"],
]
random = np.random.default_rng(1)


def ticket(number: int) -> dict[str, str]:
    topics = CASES[random.integers(len(CASES))]
    said = [random.choice(PHRASES[topic] if random.random() < 0.6 else VAGUE) for topic in topics]
    said = said[: random.integers(1, 3)]
    body = f"{random.choice(OPENINGS)} {' and '.join(said)}."
    return {"id": f"T{number}", "body": body, "topics": "|".join(topics)}


tickets = pd.DataFrame(map(ticket, range(1001, 1411)))
tickets[:400].drop(columns="id").to_csv(Path(__file__).with_name("tickets.csv"), index=False)
tickets[400:].drop(columns="topics").to_csv(Path(__file__).with_name("new.csv"), index=False)
