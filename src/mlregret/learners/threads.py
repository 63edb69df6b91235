"""Independent pieces of work, on as many threads as `joblib.parallel_config` allows."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from sklearn.utils.parallel import Parallel, delayed

from mlregret.core.messages import progress

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_threads(
    task: str, work: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result]:
    """Yield each item's result in the order of `items`, and report the task's progress."""
    if len(items) == 1:  # one row's prediction should not pay for a pool
        yield work(items[0])
        return
    threads = Parallel(require="sharedmem", return_as="generator")
    results = threads(map(delayed(work), items))
    for done, result in enumerate(results, start=1):
        progress(task, done, len(items))
        yield result
