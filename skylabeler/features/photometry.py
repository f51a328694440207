"""Forced photometry: the light at each catalogue star's place, whether or not it shows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from skylabeler.features import mesh
from skylabeler.features.exposure import DatedExposure, Exposure
from skylabeler.sky.stars import Stars, visible_stars

FAINTEST_MAG = 6.5
REACH_PX = 4
APERTURE_SIGMA_PX = 1.2
STAR_SIGMA_PX = 0.8
CODEC_LEVELS = 12.0  # grey levels, summed over the aperture
GUIDE_STARS = 200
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
    erased: np.ndarray  # JPEG wipes out stars fainter than this along with the noise
    saturated: np.ndarray

    @cached_property
    def nodes(self) -> np.ndarray:
        return mesh.node_of(self.stars.alt_deg, self.stars.az_deg)

    def trust(self, expected: np.ndarray) -> np.ndarray:
        """From 0 to 1: whether the flux would show if the star were as bright as expected."""
        return ~self.saturated / (1 + (self.erased / expected) ** 4)

    def gathered(self, expected: np.ndarray, scatter: float) -> tuple[np.ndarray, np.ndarray]:
        """Two (SIDE, SIDE) maps: the weighted sum of flux over expectation, and of the weights.

        The ratios are held within reason, so that a hot pixel or a planet outvotes nothing.
        """
        errors = self.noise / expected
        weights = self.trust(expected) / (errors**2 + scatter**2 + 0.01)
        ratios = np.clip(self.flux / expected, -3 * errors, 1.25 + 2 * errors)
        return mesh.deposit(self.nodes, weights * ratios), mesh.deposit(self.nodes, weights)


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
    level = exposure.light(stamps.corner + 1) - exposure.light(stamps.corner)
    erased = (0 if exposure.frame.linear else CODEC_LEVELS / layout.binning) * level
    noise = np.maximum(noise, erased / 3)
    good = stamps.whole & (noise > 0)
    own = _own_share(stamps.x, stamps.y, stars.mag)
    total = stamps.excess.sum(axis=(1, 2))
    columns = (
        x,
        y,
        own * stamps.flux(),
        own * noise,
        own * total,
        own * erased,
        _saturated(exposure, x, y),
    )
    return Photometry(stars[good], *(column[good] for column in columns))


class _Stamps:
    """The square of pixels around each point, less the median of its rim."""

    def __init__(self, exposure: Exposure, x: np.ndarray, y: np.ndarray) -> None:
        self.x, self.y = x, y
        pixels, self.dx, self.dy = _squares(exposure.image, x, y, REACH_PX)
        light = exposure.light(pixels)
        self.corner = pixels[:, 0, 0]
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
    (height, width), steps = image.shape, np.arange(-reach, reach + 1)
    row = np.rint(y).astype(np.intp).clip(reach, height - reach - 1)
    column = np.rint(x).astype(np.intp).clip(reach, width - reach - 1)
    square = (width * steps[:, None] + steps).ravel()
    pixels = image.take((row * width + column)[:, None] + square, mode="clip")
    return pixels.reshape(-1, len(steps), len(steps)), x - column, y - row


def _drift(exposure: Exposure, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """(2, stars) a pixel or two of clock error and flexure, as a smooth fit to bright stars."""
    across, down = x / exposure.image.shape[1] - 0.5, y / len(exposure.image) - 0.5
    bulge = 4 * (across**2 + down**2)
    terms = np.c_[np.ones_like(x), across, down, across * bulge, down * bulge]
    drift = np.zeros((2, len(x)))
    for tolerance_px in (1.5, 0.7):
        guides = _Stamps(exposure, *(np.array([x, y]) + drift)[:, :GUIDE_STARS])
        seen = np.flatnonzero(guides.whole & (guides.flux() > 12 * guides.roughness))
        if len(seen) < 8:
            break
        offsets, known = guides.centroids()[:, seen].T, terms[seen]
        weights = 1 / (1 + np.sum((offsets - np.median(offsets, 0)) ** 2, 1) / tolerance_px**2) ** 2
        normal = (known.T * weights) @ known + 0.3 * np.eye(terms.shape[1])
        drift += (terms @ np.linalg.solve(normal, (known.T * weights) @ offsets)).T
    return drift


def _own_share(x: np.ndarray, y: np.ndarray, mag: np.ndarray) -> np.ndarray:
    """How much of the light in each aperture is the star's own, and not its neighbours'."""
    order = np.argsort(x)
    x, y, light = x[order], y[order], 10 ** (-0.4 * mag[order])
    blended = light.copy()
    for gap in range(1, len(x)):
        near = np.flatnonzero(x[gap:] - x[:-gap] < REACH_PX)
        if not near.size:
            break
        near = near[np.abs(y[near + gap] - y[near]) < REACH_PX]
        apart2 = (x[near + gap] - x[near]) ** 2 + (y[near + gap] - y[near]) ** 2
        overlap = np.exp(-0.5 * apart2 / (APERTURE_SIGMA_PX**2 + STAR_SIGMA_PX**2))
        blended[near] += overlap * light[near + gap]
        blended[near + gap] += overlap * light[near]
    return (light / blended)[np.argsort(order)]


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
    return (cores >= exposure.ceiling).any(axis=(1, 2))
