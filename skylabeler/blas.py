"""On small matrices BLAS threads gain nothing, and on a busy machine they wait for each other."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np  # noqa: F401 (the controller finds only libraries that are loaded)
from threadpoolctl import ThreadpoolController

_CONTROLLER = ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    with _CONTROLLER.limit(limits=1, user_api="blas"):
        yield
