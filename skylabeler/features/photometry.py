"""Forced photometry: the light at each catalogue star's place, whether or not it shows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from skylabeler.features import mesh
from skylabeler.features.exposure import DatedExposure, Exposure
from skylabeler.sky.stars import Stars, visible_stars

FAINTEST_MAG = 6.5
REACH_PX = 4
APERTURE_SIGMA_PX = 1.2
GUIDE_STARS = 120
MAD_TO_SIGMA = 1.4826

_STEPS = np.arange(-REACH_PX, REACH_PX + 1)
_RIM = np.flatnonzero(np.maximum(np.abs(_STEPS[:, None]), np.abs(_STEPS)) == REACH_PX)


@dataclass(frozen=True, eq=False)
class Photometry:
    """Arrays with one entry per star, brightest first."""

    stars: Stars
    x: np.ndarray  # in the frame's pixels
    y: np.ndarray
    flux: np.ndarray  # under a Gaussian aperture
    noise: np.ndarray
    total: np.ndarray  # the plain sum, which is noisier but comparable with the sky's light
    saturated: np.ndarray

    @cached_property
    def nodes(self) -> np.ndarray:
        return mesh.node_of(self.stars.alt_deg, self.stars.az_deg)


def measure_stars(exposure: DatedExposure) -> Photometry:
    layout = exposure.layout
    stars = visible_stars(exposure.site, exposure.time, FAINTEST_MAG, mesh.LOWEST_ALT_DEG)
    x, y = layout.geometry.calibration.to_pixel(stars.alt_deg, stars.az_deg)
    shown = ~layout.geometry.obstructed(x, y)
    stars, x, y = stars[shown], x[shown], y[shown]
    shift_x, shift_y = layout.binning * _drift(exposure, *layout.to_working(x, y))
    x, y = x + shift_x, y + shift_y
    stamps = _Stamps(exposure, *layout.to_working(x, y))
    noise = stamps.roughness * _noise_per_roughness(exposure, stamps)
    good = stamps.whole & (noise > 0)
    columns = x, y, stamps.flux(), noise, stamps.excess.sum(axis=(1, 2)), _saturated(exposure, x, y)
    return Photometry(stars[good], *(column[good] for column in columns))


class _Stamps:
    """The square of pixels around each point, less the median of its rim."""

    def __init__(self, exposure: Exposure, x: np.ndarray, y: np.ndarray) -> None:
        self.x, self.y = x, y
        pixels, self.dx, self.dy = _squares(exposure.image, x, y, REACH_PX)
        light = exposure.light(pixels)
        rim = np.sort(light.reshape(len(x), len(_STEPS) ** 2)[:, _RIM], axis=1)
        self.excess = light - rim[:, 10:-10].mean(axis=1)[:, None, None]
        self.roughness = (rim[:, -8:-3].mean(axis=1) - rim[:, 3:8].mean(axis=1)) / 2
        self.whole = np.isfinite(self.excess.sum(axis=(1, 2)))
        self.whole &= np.maximum(np.abs(self.dx), np.abs(self.dy)) <= 0.5
        if self.whole.any():  # a rim of 32 pixels, perhaps of 8 bits, can be smooth by chance
            self.roughness = np.maximum(self.roughness, np.median(self.roughness[self.whole]) * 0.8)

    def flux(self) -> np.ndarray:
        return self._weighted(_aperture(self.dx), _aperture(self.dy))

    def centroids(self) -> np.ndarray:
        """(2, stars) how far the light lies from each point, in x and y."""
        across, down = _aperture(self.dx, 1.5), _aperture(self.dy, 1.5)
        total = np.maximum(self._weighted(across, down), 1e-20)
        along_x = self._weighted(across * (_STEPS - self.dx[:, None]), down)
        along_y = self._weighted(across, down * (_STEPS - self.dy[:, None]))
        return 1.3 * np.array([along_x, along_y]) / total  # the window pulls towards its centre

    def _weighted(self, across: np.ndarray, down: np.ndarray) -> np.ndarray:
        return np.einsum("nr,nr->n", np.einsum("nrc,nc->nr", self.excess, across), down)


def _aperture(offset: np.ndarray, widening: float = 1) -> np.ndarray:
    distance = (_STEPS - offset[:, None]).astype(np.float32)
    return np.exp(-0.5 * (distance / (APERTURE_SIGMA_PX * widening)) ** 2)


def _squares(
    image: np.ndarray, x: np.ndarray, y: np.ndarray, reach: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(points, side, side) pixels, kept inside the image, and each point's offset in its square."""
    windows = sliding_window_view(image, (2 * reach + 1,) * 2)
    top = np.clip(np.rint(y).astype(np.intp) - reach, 0, windows.shape[0] - 1)
    left = np.clip(np.rint(x).astype(np.intp) - reach, 0, windows.shape[1] - 1)
    return windows[top, left], x - left - reach, y - top - reach


def _drift(exposure: Exposure, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(2, stars) a pixel or two of clock error and flexure, as an affine fit to bright stars."""
    terms = np.c_[np.ones_like(x), x / exposure.image.shape[1] - 0.5, y / len(exposure.image) - 0.5]
    drift = np.zeros((2, len(x)))
    for tolerance_px in (1.5, 0.7):
        guides = _Stamps(exposure, *(np.array([x, y]) + drift)[:, :GUIDE_STARS])
        seen = np.flatnonzero(guides.whole & (guides.flux() > 12 * guides.roughness))
        if len(seen) < 8:
            break
        offsets, known = guides.centroids()[:, seen].T, terms[seen]
        weights = 1 / (1 + np.sum((offsets - np.median(offsets, 0)) ** 2, 1) / tolerance_px**2) ** 2
        normal = (known.T * weights) @ known + np.diag([1, 0.3, 0.3])
        drift += (terms @ np.linalg.solve(normal, (known.T * weights) @ offsets)).T
    return drift


def _noise_per_roughness(exposure: Exposure, stamps: _Stamps) -> float:
    """From apertures on empty sky, so that JPEG blur and unresolved stars count as noise."""
    blanks = _Stamps(exposure, stamps.x[::4] + 2 * REACH_PX, stamps.y[::4] + REACH_PX)
    good = blanks.whole & (blanks.roughness > 0)
    if not good.any():
        return np.nan
    return MAD_TO_SIGMA * float(np.median(np.abs(blanks.flux()[good] / blanks.roughness[good])))


def _saturated(exposure: Exposure, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Judged on the frame's own pixels, since binning hides it."""
    cores, _, _ = _squares(exposure.frame.pixels, x, y, exposure.layout.binning)
    return cores.max(axis=(1, 2), initial=-np.inf) >= exposure.ceiling
