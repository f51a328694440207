"""Where the sky ends in the picture, as a witness for or against a camera's tilt."""

from dataclasses import replace
from enum import Enum, auto

import numpy as np
from scipy import ndimage

from skylabeler.camera.geometry import mask_step
from skylabeler.camera.lens import Calibration

_STEP_DEG = 0.5
_OFF_AXIS_DEG = np.arange(50, 104, _STEP_DEG)
_DOWNHILL_DEG = np.arange(-85, 86, 2.5)
_SHARP_DROP = 0.04  # of the sky's brightness, per step


class Horizon(Enum):
    LEVEL = auto()  # on the side that the camera leans to, the sky ends at altitude 0
    SKY_BELOW = auto()  # there it goes on below what the tilt calls the horizon
    UNSEEN = auto()


def judge_horizon(picture: np.ndarray, calibration: Calibration) -> Horizon:
    """`picture` is a frame at the mask's size."""
    if not 0 < calibration.tilt_deg < 35:
        return Horizon.UNSEEN
    off_axis_deg, alt_deg = _skyline(picture, calibration)
    level = max(np.sum(np.abs(alt_deg - height) < 1) for height in np.arange(-1, 3, _STEP_DEG))
    concentric = max(np.sum(np.abs(off_axis_deg - angle) < 1) for angle in _OFF_AXIS_DEG)
    if level > max(0.55 * len(_DOWNHILL_DEG), 1.3 * concentric):
        return Horizon.LEVEL
    return Horizon.SKY_BELOW if np.sum(alt_deg < -2.5) > len(_DOWNHILL_DEG) / 2 else Horizon.UNSEEN


def _skyline(picture: np.ndarray, calibration: Calibration) -> tuple[np.ndarray, np.ndarray]:
    """Angle from the axis, and altitude, of the sharpest drop along each downhill ray."""
    lean_deg = np.degrees(np.arctan2(calibration.tilt_east_deg, calibration.tilt_north_deg))
    upright = replace(calibration, tilt_north_deg=0.0, tilt_east_deg=0.0)
    x, y = upright.to_pixel(90 - _OFF_AXIS_DEG, lean_deg + _DOWNHILL_DEG[:, None])
    places = (np.array([y, x]) + 0.5) / mask_step(calibration.width, calibration.height) - 0.5
    light = np.nan_to_num(picture - np.nanpercentile(picture, 2))
    rays = ndimage.map_coordinates(ndimage.median_filter(light, 3), places, order=1, cval=np.nan)
    drops = np.nan_to_num(-np.gradient(rays, axis=1))
    ray, edge = np.arange(len(rays)), drops.argmax(axis=1)
    sharp = drops[ray, edge] > _SHARP_DROP * rays[:, :20].mean(axis=1)
    ray, edge = ray[sharp], edge[sharp]
    return _OFF_AXIS_DEG[edge], calibration.to_sky(x[ray, edge], y[ray, edge])[0]
