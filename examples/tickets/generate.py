"""Writes made-up support tickets: tickets.csv with their topics, and new.csv without.

Eight training tickets get a wrong label on purpose. This prints their row numbers.
"""

from pathlib import Path

import numpy as np
import pandas as pd

ITEMS = ["lamp", "kettle", "monitor", "desk", "blender", "printer", "mirror", "speaker", "camera"]
PHRASES = {
    "billing": [
        "I was charged twice for the {item}",
        "the invoice for order {order} is wrong",
        "my card was declined",
        "you billed me more than the {item} costs",
    ],
    "refund": [
        "please send my money back",
        "I want a refund for the {item}",
        "can you reverse the payment",
        "please refund order {order}",
    ],
    "delivery": [
        "the {item} never came",
        "tracking for order {order} has not moved",
        "the parcel went to the wrong house",
        "the courier was a week late",
    ],
    "damaged": [
        "the box was crushed",
        "the {item} is cracked",
        "the {item} arrived in pieces",
        "there is a dent in the {item}",
    ],
    "login": [
        "my password is rejected",
        "I cannot sign in",
        "the reset link has expired",
        "my account is locked",
    ],
}
VAGUE = [
    "something is wrong with order {order}",
    "I am not happy about the {item}",
    "nobody answered my call about the {item}",
]
OPENINGS = ["Hello,", "Hi there,", "Good morning,", "Dear team,", "Sorry to write again, but"]
CLOSINGS = [
    "Regards,",
    "Thanks.",
    "Please help.",
    "Can you look into it?",
    "I wrote last week too.",
]
NAMES = ["Ana", "Ben", "Chen", "Dev", "Eva", "Femi", "Gus", "Hana", "Ivo", "Jo", "Kim", "Lars"]
# Topics come in a few combinations. In a vague ticket each topic is unlikely, yet one must apply.
CASES = {
    "delivery": 0.28,
    "login": 0.18,
    "billing": 0.10,
    "billing|refund": 0.12,
    "billing|damaged": 0.08,
    "damaged": 0.08,
    "damaged|refund": 0.11,
    "damaged|delivery|refund": 0.05,
}
ROWS = 600
WRONG_ROWS = 8
VAGUE_SHARE = 0.25
random = np.random.default_rng(1)


def body(topics: str) -> str:
    said = [random.choice(PHRASES[topic]) for topic in random.permutation(topics.split("|"))]
    if random.random() < VAGUE_SHARE:
        said = [random.choice(VAGUE)]
    problem = " and ".join(said).format(item=random.choice(ITEMS), order=random.integers(100, 999))
    opening, closing, name = map(random.choice, (OPENINGS, CLOSINGS, NAMES))
    return f"{opening} {problem}. {closing} {name}"


cases = (random.choice(list(CASES), p=list(CASES.values())) for _ in range(ROWS))
tickets = pd.DataFrame({"body": body(topics), "topics": topics} for topics in cases)
new = pd.DataFrame(
    {"id": f"T{number}", "body": body(topics)}
    for number, topics in enumerate(2 * sorted(CASES), start=1601)
)
for row in sorted(random.choice(ROWS, WRONG_ROWS, replace=False)):
    right = tickets.topics[row]
    tickets.loc[row, "topics"] = "|".join(sorted({*right.split("|")} ^ {random.choice([*PHRASES])}))
    print(f"row {row + 1} should have {right}")
tickets.to_csv(Path(__file__).with_name("tickets.csv"), index=False)
new.to_csv(Path(__file__).with_name("new.csv"), index=False)
