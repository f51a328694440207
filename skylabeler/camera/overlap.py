"""Which cells of two calibrations show the same pixels."""

import numpy as np

from skylabeler.camera.grid import CELL_COUNT, OUTSIDE, cell_of, cell_samples
from skylabeler.camera.lens import Calibration

_ENOUGH = 0.8


def carry_over(old: Calibration, new: Calibration) -> np.ndarray:
    """(37,) for each old cell the new one that its votes now describe, or OUTSIDE if in doubt.

    Each of the two must lie at least four fifths within the other.
    """
    forward, back = _shares(old, new), _shares(new, old)
    same = (forward >= _ENOUGH) & (back.T >= _ENOUGH)
    return np.where(same.any(axis=1), same.argmax(axis=1), OUTSIDE).astype(np.int8)


def _shares(one: Calibration, other: Calibration) -> np.ndarray:
    """(37, 37): the share of each cell of one that lies in each cell of the other."""
    cells = cell_of(*other.to_sky(*one.to_pixel(*cell_samples())))
    return (cells[:, :, None] == np.arange(CELL_COUNT)).mean(axis=1)
