"""One function over many items, on every core that the program may use."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import contextmanager
from itertools import islice
from multiprocessing import Pipe
from statistics import median_low
from typing import TypeVar

from skylabeler.errors import SkyLabelerError
from skylabeler.jobs.processes import child_environment, follow_parent

Item = TypeVar("Item")
Result = TypeVar("Result")

WORTH_A_POOL_S = 3.0  # shorter work is done before the workers would have started
CLUSTER_BACKLOG = 512

_core_limit: int | None = None


def limit_cores(cores: int) -> None:
    """Cap this process's batches, as a background job must so that the window keeps a core."""
    global _core_limit
    _core_limit = cores


def allowed_cores() -> int:
    from loky import cpu_count

    return _core_limit or cpu_count()


def map_batch(
    function: Callable[[Item], Result], items: Sequence[Item], executor: Executor | None = None
) -> Generator[tuple[Item, Result], None, None]:
    """Yield each item with its result, as they finish. Only a few results are held at a time."""
    if executor:
        yield from _stream(function, iter(items), executor, CLUSTER_BACKLOG)
        return
    times_s: deque[float] = deque(maxlen=5)
    for done, item in enumerate(items):
        left = len(items) - done
        usual_s = median_low(times_s or [0.0])
        if left > 1 and usual_s * left > WORTH_A_POOL_S and allowed_cores() > 1:
            workers = min(allowed_cores(), left)
            with _pool(workers) as pool:
                yield from _stream(function, iter(items[done:]), pool, 4 * workers)
            return
        started = time.perf_counter()
        result = function(item)
        taken_s = time.perf_counter() - started
        if done or taken_s > WORTH_A_POOL_S:  # the first item also pays for imports and caches
            times_s.append(taken_s)
        yield item, result


@contextmanager
def _pool(workers: int) -> Iterator[Executor]:
    # loky, unlike multiprocessing, does not run the caller's script again in each worker.
    from loky import ProcessPoolExecutor

    lifeline, held = Pipe(duplex=False)
    pool = ProcessPoolExecutor(
        workers, initializer=follow_parent, initargs=(lifeline,), env=child_environment(1)
    )
    try:
        yield pool
    except BrokenExecutor as error:
        raise SkyLabelerError(
            "A worker process died, perhaps for lack of memory; run this again to go on from there."
        ) from error
    finally:
        pool.shutdown(kill_workers=True)
        held.close()


def _stream(
    function: Callable[[Item], Result], items: Iterator[Item], executor: Executor, backlog: int
) -> Iterator[tuple[Item, Result]]:
    pending: dict[Future[Result], Item] = {}
    while True:
        for item in islice(items, backlog - len(pending)):
            pending[executor.submit(function, item)] = item
        if not pending:
            return
        for future in wait(pending, return_when=FIRST_COMPLETED).done:
            yield pending.pop(future), future.result()
