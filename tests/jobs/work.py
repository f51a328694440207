"""Functions for child processes to run."""

import os
import time

from skylabeler.errors import SkyLabelerError
from skylabeler.jobs import batch


def count(to, progress):
    for step in range(to):
        progress("Counting", step, to, half=step / 2)
        time.sleep(0.01)
    return to


def refuse():
    raise SkyLabelerError("No.")


def slow_square(number):
    time.sleep(0.02)
    return number * number, os.getpid()


def die_in_a_batch():
    batch.WORTH_A_POOL_S = 0.01
    batch.limit_cores(2)
    for _, (_, worker) in batch.map_batch(slow_square, range(100)):
        if worker != os.getpid():
            os._exit(1)
