"""Seeds derived from names, so that adding a method or a data set moves no other number."""

import hashlib


def derive_seed(*names: str | int) -> int:
    """Return a 32-bit seed that depends on these names and on nothing else."""
    digest = hashlib.sha256("/".join(map(str, names)).encode()).digest()
    return int.from_bytes(digest[:4], "big")


def repeat_seed(seed: int, repeat: int) -> int:
    """Return repeat r's seed: it is the experiment that a single run makes at seed + r - 1."""
    return seed + repeat - 1


def whole_file_seed(seed: int) -> int:
    """Return the learner's seed for a fit on all of a file's rows, given the config's seed."""
    return derive_seed(seed, 1)
