"""The cell paper's seven pixel features: sky background, star density and residual."""

import numpy as np
import sep

from skylabeler.camera.grid import CELL_COUNT, OUTSIDE
from skylabeler.features.layout import Layout

BOX_PX = 64  # SExtractor's background mesh, in pixels of the working image
THINNED_FROM_PX = 400_000  # a larger image needs only every second row and column for it
STAR_SIGMAS = 3.0
WING_SIGMAS = 1.0


def pixel_features(image: np.ndarray, layout: Layout) -> np.ndarray:
    """(37, 7) in the order of PIXEL_COLUMNS, from the working image; NaN for a hidden cell."""
    background, rms = _background(image, layout)
    residual = image - background
    stars = np.bincount(_star_cells(residual, rms, layout.cell_map), minlength=CELL_COUNT)
    features = np.full((CELL_COUNT, 7), np.nan)
    for cell, members in enumerate(layout.cell_pixels):
        rest = residual.take(members)
        if np.isnan(rest.sum()):
            rest = rest[np.isfinite(rest)]
        if rest.size:
            density = stars[cell] / (rest.size * layout.binning**2)
            features[cell] = *_moments(background.take(members[::7])), density, *_moments(rest)
    return features


def _background(image: np.ndarray, layout: Layout) -> tuple[np.ndarray, float]:
    step = 1 if image.size < THINNED_FROM_PX else 2
    thinned = np.ascontiguousarray(image[::step, ::step])
    hidden = (layout.cell_map[::step, ::step] == OUTSIDE) | np.isnan(thinned)
    model = sep.Background(thinned, mask=hidden, bw=BOX_PX // step, bh=BOX_PX // step)
    full = model.back().repeat(step, axis=1).repeat(step, axis=0)
    return np.ascontiguousarray(full[: image.shape[0], : image.shape[1]]), model.globalrms


def _star_cells(residual: np.ndarray, rms: float, cell_map: np.ndarray) -> np.ndarray:
    """The cell of each local maximum with wings, unlike a hot pixel, that end, unlike cloud."""
    width = residual.shape[1]
    peaks = width + np.flatnonzero(residual[1:-1] > STAR_SIGMAS * rms)
    peaks = peaks[cell_map.take(peaks) != OUTSIDE]
    for step in (1, width, width - 1, width + 1):
        before, here, after = (residual.take(peaks + k * step, mode="clip") for k in (-1, 0, 1))
        peaks = peaks[(here > before) & (here >= after)]
    cross = np.array([[-width], [-1], [1], [width]])
    wings = residual.take(peaks + cross).mean(axis=0)
    around = residual.take(peaks + 3 * cross, mode="clip").max(axis=0)
    return cell_map.take(peaks[wings - np.maximum(around, 0) > WING_SIGMAS * rms])


def _moments(values: np.ndarray) -> tuple[float, float, float]:
    """The median, of a few thousand of the values, and the mean and standard deviation of all."""
    some = np.sort(values[:: len(values) // 3000 + 1])
    mean = values.sum() / len(values)
    centred = values - mean
    return some[len(some) // 2], mean, (centred @ centred / len(values)) ** 0.5
