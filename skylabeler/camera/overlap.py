"""Which cells of two calibrations show the same pixels."""

import numpy as np

from skylabeler.camera.geometry import Geometry
from skylabeler.camera.grid import CELL_COUNT, cell_of, cell_samples
from skylabeler.camera.lens import Calibration


def carry_over(old: Calibration, new: Calibration) -> np.ndarray:
    """(37, 37): the share of each new cell (row), on the sensor, that lay in each old cell."""
    x, y = new.to_pixel(*cell_samples())
    shown = ~Geometry(new).obstructed(x, y)
    within = cell_of(*old.to_sky(x, y))[:, :, None] == np.arange(CELL_COUNT)
    return (within & shown[:, :, None]).sum(axis=1) / np.maximum(shown.sum(axis=1), 1)[:, None]
