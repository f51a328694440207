"""How child processes are started, so that none outlives the program or crowds a core."""

import os
import signal
import threading
from multiprocessing.connection import Connection

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")


def thread_limits(threads: int) -> dict[str, str]:
    """The environment that caps a child's numerical libraries."""
    return dict.fromkeys(_THREAD_LIMITS, str(threads))


def follow_parent(lifeline: Connection) -> None:
    """In a child: leave Ctrl+C to the parent, and exit when its end of `lifeline` closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_on_close, args=(lifeline,), daemon=True).start()


def _exit_on_close(lifeline: Connection) -> None:
    try:
        lifeline.recv()
    finally:
        os._exit(1)
