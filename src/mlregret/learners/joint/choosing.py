"""Which members a fit runs, and which of them it keeps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mlregret.core.messages import say
from mlregret.learners.joint.earning import earners
from mlregret.learners.joint.evidence import Evidence
from mlregret.learners.joint.members import MEMBERS, Member
from mlregret.learners.joint.members.encoders.encoded_text import EncodedText
from mlregret.learners.joint.members.encoders.finetuning import FineTuned
from mlregret.learners.joint.training import Training

#: Past so many rows, the default members are first tried on a sample.
_REHEARSED_PAST = 80_000
_LEAST_SAMPLE = 20_000
_SAMPLE_SHARE = 0.04


def fit_members(data: Training, asked_for: Sequence[Member]) -> tuple[list[Member], Evidence]:
    """Fit the default members and these. Return those that stay, and their held-out outputs."""
    has_rehearsed = len(data.Y) > _REHEARSED_PAST
    kinds = _kinds_that_earn_on_a_sample(data) if has_rehearsed else MEMBERS
    members: list[Member] = []
    outputs = []
    for member in [*(kind() for kind in kinds), *asked_for]:
        if (has_rehearsed and type(member) in kinds) or member.suits(data):
            members.append(member)
            outputs.append(member.fit_held_out(data))
            data = replace(data, so_far=Evidence.pooled(outputs))
    # The layers lean on the first member, and a model that names an encoder must use it.
    optional = [
        place
        for place, member in enumerate(members)
        if place and not isinstance(member, EncodedText | FineTuned)
    ]
    kept = earners(outputs, data, optional)
    for place, member in enumerate(members):
        if place not in kept and type(member) not in MEMBERS:
            [name, *_] = [*outputs[place].margins, *outputs[place].shares, type(member).__name__]
            say(f"joint leaves out the member '{name}', which adds nothing on held-out rows")
    return [members[place] for place in kept], Evidence.pooled(outputs[place] for place in kept)


def _kinds_that_earn_on_a_sample(data: Training) -> Sequence[type[Member]]:
    size = int(np.clip(_SAMPLE_SHARE * len(data.Y), _LEAST_SAMPLE, _REHEARSED_PAST))
    rows = np.sort(np.random.default_rng([data.seed, 0, 4]).permutation(len(data.Y))[:size])
    members, _ = fit_members(data.take(rows), asked_for=())
    return [type(member) for member in members]
