"""Simulated cells, measured once for all the tests of the models."""

from functools import cache

import numpy as np

from benchmarks.cell_tables import broken_nights, simulated_cells, simulated_instrument
from skylabeler.simulate.camera import Camera


@cache
def _measured():
    camera = Camera(size=480)
    shots = broken_nights(camera, nights=9, frames=3)
    return simulated_cells(shots, simulated_instrument(camera, shots))


def sky_samples(nights=range(9)):
    """A fresh copy of these nights."""
    samples = _measured()
    return samples.take(np.isin(samples.groups, np.unique(samples.groups)[list(nights)]))
