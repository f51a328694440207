"""Work on large arrays releases the GIL, so a few frames need no processes to share the cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from skylabeler.jobs.batch import allowed_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 4  # each holds a frame


def map_in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, and nearly as lazy: `items` is read in the caller's thread, a few ahead."""
    threads = min(allowed_cores(), MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) >= threads:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()
