"""How child processes are started, so that none outlives the program or crowds a core."""

import os
import signal
import sys
import threading
from multiprocessing.connection import Connection

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
_NO_LEAK_WARNING = "ignore:resource_tracker:UserWarning"


def child_environment(threads: int) -> dict[str, str]:
    """Get ready to start a child, and return the environment that caps its numerical libraries."""
    # loky's tracker, which starts with the first child and takes these options, frees the
    # semaphores of a process that is killed in a batch. Killing is how we cancel, and no leak.
    if _NO_LEAK_WARNING not in sys.warnoptions:
        sys.warnoptions.append(_NO_LEAK_WARNING)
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
