"""Independent pieces of work, on as many threads as `joblib.parallel_config` allows."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from sklearn.utils.parallel import Parallel, delayed

from mlregret.core.messages import progress

Result = TypeVar("Result")


def each(task: str, function: Callable[[Any], Result], items: Sequence[Any]) -> Iterator[Result]:
    """The results in the order of `items`, so that they do not depend on the number of threads."""
    calls = map(delayed(function), items)
    for done, result in enumerate(Parallel(require="sharedmem", return_as="generator")(calls), 1):
        progress(task, done, len(items))
        yield result
