"""Jobs that run one after another in a child process, under a thread that owns it."""

import inspect
import os
import pickle
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from skylabeler.errors import Cancelled, SkyLabelerError
from skylabeler.jobs.batch import allowed_cores, limit_cores
from skylabeler.jobs.processes import child_environment, follow_parent
from skylabeler.progress import Progress, quiet

Result = TypeVar("Result")

CANCEL_GRACE_S = 1.5  # then the process is killed; all that it writes is atomic
POLL_S = 0.05
BACKGROUND_NICENESS = 10


@dataclass(frozen=True, eq=False)
class Job:
    future: Future[Any]  # raises Cancelled after `cancel`
    _stop: threading.Event

    def cancel(self) -> None:
        self._stop.set()


class Lane:
    """The process starts with the first job and stays warm. A dead one is replaced."""

    def __init__(self, name: str, threads: int = 1, low_priority: bool = False) -> None:
        self._name = name
        self._threads = threads
        self._low_priority = low_priority
        self._owner = ThreadPoolExecutor(1, thread_name_prefix=name)
        self._closed = threading.Event()
        self._worker: _Worker | None = None

    def submit(
        self,
        function: Callable[..., Any],
        /,
        *args: Any,
        on_progress: Progress | None = None,
        **kwargs: Any,
    ) -> Job:
        """`function` is handed a `progress` callback if it takes one."""
        stop = threading.Event()
        call = (function, args, kwargs)
        return Job(self._owner.submit(self._run, call, on_progress or quiet, stop), stop)

    def close(self) -> None:
        """Cancel every job, and return once the process is gone."""
        self._closed.set()
        self._owner.shutdown()
        self._retire_worker()

    def _run(self, call: tuple[Any, ...], on_progress: Progress, stop: threading.Event) -> Any:
        if stop.is_set() or self._closed.is_set():
            raise Cancelled
        if self._worker and not self._worker.process.is_alive():
            self._retire_worker()
        self._worker = self._worker or _Worker(self._threads, self._low_priority)
        try:
            self._worker.pipe.send(call)
            outcome, value = self._await(self._worker.pipe, on_progress, stop)
        except (EOFError, ConnectionError) as error:
            self._retire_worker()
            raise SkyLabelerError(
                f"The {self._name} worker stopped unexpectedly and has been replaced; try again."
            ) from error
        except BaseException:
            self._retire_worker()
            raise
        if outcome == "error":
            raise value
        return value

    def _await(
        self, pipe: Connection, on_progress: Progress, stop: threading.Event
    ) -> tuple[str, Any]:
        deadline = float("inf")
        while time.monotonic() < deadline and not self._closed.is_set():
            if stop.is_set() and deadline == float("inf"):
                pipe.send(None)
                deadline = time.monotonic() + CANCEL_GRACE_S
            if pipe.poll(POLL_S):
                outcome, value = pipe.recv()
                if outcome != "progress":
                    return outcome, value
                on_progress(*value[0], **value[1])
        raise Cancelled

    def _retire_worker(self) -> None:
        if self._worker:
            self._worker.kill()
            self._worker = None


def run_apart(
    function: Callable[..., Result], /, *args: Any, progress: Progress = quiet, **kwargs: Any
) -> Result:
    """Call `function` in a fresh process and wait. torch and xgboost must not share one."""
    with closing(Lane("model", threads=allowed_cores())) as lane:
        return lane.submit(function, *args, on_progress=progress, **kwargs).future.result()


class _Worker:
    def __init__(self, threads: int, low_priority: bool) -> None:
        from loky.backend.process import LokyProcess

        self.pipe, theirs = Pipe()
        lifeline, self._held = Pipe(duplex=False)
        self.process = LokyProcess(
            target=_serve,
            args=(theirs, lifeline, threads, low_priority),
            env=child_environment(threads),
        )
        self.process.start()
        theirs.close()
        lifeline.close()

    def kill(self) -> None:
        self.process.terminate()
        self.process.join()
        self.pipe.close()
        self._held.close()


def _serve(pipe: Connection, lifeline: Connection, threads: int, low_priority: bool) -> None:
    follow_parent(lifeline)
    limit_cores(threads)
    if low_priority and hasattr(os, "nice"):
        os.nice(BACKGROUND_NICENESS)
    with suppress(EOFError, ConnectionError):
        while True:
            message = pipe.recv_bytes()  # loaded below, since that opens projects and can fail
            try:
                # None is a cancellation that came after its job had finished.
                if call := pickle.loads(message):
                    pipe.send(("result", _call(pipe, *call)))
            except Exception as error:
                error.add_note(f"In the worker:\n{traceback.format_exc()}")
                pipe.send(("error", error))


def _call(pipe: Connection, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
    def progress(stage: str, done: int, total: int, /, **curves: float) -> None:
        if pipe.poll():
            raise Cancelled
        pipe.send(("progress", ((stage, done, total), curves)))

    if "progress" in inspect.signature(function).parameters:
        kwargs["progress"] = progress
    return function(*args, **kwargs)
