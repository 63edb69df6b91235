"""The paper's empirical claims, each as differences that must lie in a range."""

import math
from typing import NamedTuple

BENCHMARKS = ("image", "scene", "emotions", "reuters", "yeast", "genbase", "slashdot", "medical")
REUTERS_LEAKS = (
    "reuters leaks: the paper's folds put rows of one document on both sides, so its cells reward "
    "memorising and mean little. reuters_grouped keeps each document in one fold."
)
#: Two losses this near count as equal.
EQUAL_WITHIN = 0.01
#: Subset 0/1 loss above Bayes at which XOR counts as failed, and as nearly solved.
XOR_FAILED = 0.25
XOR_SOLVED = 0.05


class Condition(NamedTuple):
    """A test that the mean loss of `first`, less that of `second`, lies in (low, high)."""

    datasets: tuple[str, ...]  #: over which the difference is averaged
    loss: str
    first: tuple[str, ...]  #: methods
    second: tuple[str, ...]  #: methods
    low: float = -math.inf
    high: float = 0.0

    @property
    def weights(self) -> dict[str, float]:
        """Return the weight of each method's loss in the difference."""
        first = dict.fromkeys(self.first, 1 / len(self.first))
        return first | dict.fromkeys(self.second, -1 / len(self.second))


class Claim(NamedTuple):
    """Something that the paper says of its results, which holds if all its conditions do."""

    where: str  #: in the paper
    statement: str  #: in our words
    conditions: list[Condition]


def _pair(dataset: str, loss: str, first: str, second: str, **bounds: float) -> Condition:
    return Condition((dataset,), loss, (first,), (second,), **bounds)


_BR = ("br_svm", "br_mlrules")
_LP = ("lp_plus", "lp_psvm", "lp_svm")

CLAIMS = [
    Claim(
        "Section 4.2, Table 1",
        "On independent data, BR and LP do equally well under both losses.",
        [
            _pair("independent", loss, "br_svm", "lp_svm", low=-EQUAL_WITHIN, high=EQUAL_WITHIN)
            for loss in ("hamming", "subset")
        ],
    ),
    Claim(
        "Section 4.2, Table 1",
        "On dependent data, BR wins on Hamming loss and LP on subset 0/1.",
        [
            _pair("dependent", "hamming", "br_svm", "lp_svm"),
            _pair("dependent", "subset", "lp_svm", "br_svm"),
        ],
    ),
    Claim(
        "Section 4.2, Table 1",
        "LP+ adapts to both losses.",
        [
            _pair("dependent", "hamming", "lp_plus", "lp_svm"),
            _pair("dependent", "subset", "lp_plus", "br_svm"),
            _pair("dependent", "hamming", "lp_plus", "br_svm", high=EQUAL_WITHIN),
            _pair("dependent", "subset", "lp_plus", "lp_svm", high=EQUAL_WITHIN),
        ],
    ),
    Claim(
        "Section 4.2, Figure 1",
        "On XOR, linear BR fails, while LP and BR with rules nearly solve it.",
        [
            _pair("xor", "subset", "br_svm", "bayes", low=XOR_FAILED, high=math.inf),
            _pair("xor", "subset", "lp_svm", "bayes", high=XOR_SOLVED),
            _pair("xor", "subset", "br_mlrules", "bayes", high=XOR_SOLVED),
        ],
    ),
    Claim(
        "Section 4.3, Table 4",
        "On the benchmarks, LP is better on subset 0/1 loss.",
        [Condition(BENCHMARKS, "subset", _LP, _BR)],
    ),
    Claim(
        "Section 4.3, Table 3",
        "On the benchmarks, BR is better on average on Hamming loss.",
        [Condition(BENCHMARKS, "hamming", _BR, _LP)],
    ),
    Claim(
        "Section 4.3, Table 3",
        "On scene, LP SVM beats BR SVM on Hamming loss, and BR MLRules beats both.",
        [
            _pair("scene", "hamming", "lp_svm", "br_svm"),
            _pair("scene", "hamming", "br_mlrules", "br_svm"),
            _pair("scene", "hamming", "br_mlrules", "lp_svm"),
        ],
    ),
    Claim(
        "Section 4.3, Table 3",
        "LP+ beats LP pSVM on Hamming loss on all eight benchmarks.",
        [_pair(dataset, "hamming", "lp_plus", "lp_psvm") for dataset in BENCHMARKS],
    ),
    Claim(
        "Section 4.3, Table 4",
        "Shrinking improves subset 0/1 loss.",
        [Condition(BENCHMARKS, "subset", ("lp_plus",), ("lp_psvm",))],
    ),
    Claim(
        "Section 4.3, Table 4",
        "The probabilistic SVM is worse than the plain one on subset 0/1 loss.",
        [Condition(BENCHMARKS, "subset", ("lp_svm",), ("lp_psvm",))],
    ),
]
