"""Small squares of pixels around many points at once, and the light in their middles."""

import numpy as np

from skylabeler.features.exposure import Exposure

REACH_PX = 4
APERTURE_SIGMA_PX = 1.2

_STEPS = np.arange(-REACH_PX, REACH_PX + 1)
_RIM = np.flatnonzero(np.maximum(np.abs(_STEPS[:, None]), np.abs(_STEPS)) == REACH_PX)


class Stamps:
    """The square of pixels around each point, less the median of its rim."""

    def __init__(self, exposure: Exposure, x: np.ndarray, y: np.ndarray) -> None:
        self.x, self.y = x, y
        pixels, self.dx, self.dy = squares(exposure.image, x, y, REACH_PX)
        light = exposure.light(pixels)
        self.grey_level = exposure.light(pixels[:, 0, 0] + 1) - light[:, 0, 0]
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


def squares(
    image: np.ndarray, x: np.ndarray, y: np.ndarray, reach: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(points, side, side) pixels, kept inside the image, and each point's offset in its square."""
    (height, width), steps = image.shape, np.arange(-reach, reach + 1)
    row = np.rint(y).astype(np.intp).clip(reach, height - reach - 1)
    column = np.rint(x).astype(np.intp).clip(reach, width - reach - 1)
    square = (width * steps[:, None] + steps).ravel()
    pixels = image.take((row * width + column)[:, None] + square, mode="clip")
    return pixels.reshape(-1, len(steps), len(steps)), x - column, y - row
