"""Functions for child processes to run."""

import os
import time

from skylabeler.errors import SkyLabelerError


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
