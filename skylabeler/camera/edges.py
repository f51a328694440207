"""The outlines and the lettering that pictures of one camera have in common."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

_NOISE_SIGMAS = 5.0
_FAINTEST_STEP = 0.05  # of the sky's brightness, in many pictures
_FAINTEST_LONE_STEP = 0.12  # in one or two, where cloud has not been averaged away
_STEP_PER_SLOPE = 4.0  # a sharp step is this many times its slope after the blurs below
_GLARE = 4.0  # times the sky's brightness


def lasting_edges(pictures: Sequence[np.ndarray], sky: np.ndarray) -> np.ndarray:
    """Where most pictures have a sharp step in the same direction. `sky` is mostly open sky."""
    slopes = [_sharp_slopes(picture, sky) for picture in pictures]
    # An even count gets an abstention, so that of two pictures both must agree.
    slopes += [np.zeros_like(slopes[0])] * (len(slopes) % 2 == 0)
    steps = _STEP_PER_SLOPE * np.hypot(*np.median(slopes, axis=0))
    faintest = _FAINTEST_STEP if len(pictures) > 2 else _FAINTEST_LONE_STEP
    limit = max(faintest, _NOISE_SIGMAS / 1.18 * float(np.median(steps[sky])))
    # A faint stretch of an outline counts where it continues a strong one.
    parts, _ = ndimage.label(steps > 0.6 * limit, np.ones((3, 3)))
    return np.isin(parts, parts[steps > limit])


def lettering(pictures: Sequence[np.ndarray], sky: np.ndarray) -> np.ndarray:
    """Boxes around rows of thin bright strokes."""
    light = np.median([_relative(picture, sky) for picture in pictures], axis=0)
    relief = ndimage.white_tophat(light, 5)
    strokes = relief > max(0.3 * (light.max() - 1), 8 * float(np.median(relief[sky])), 0.1)
    words, _ = ndimage.label(ndimage.binary_closing(strokes, np.ones((1, 5))))
    text = np.zeros(light.shape, bool)
    for box in ndimage.find_objects(words):
        height, width = strokes[box].shape
        if height >= 3 and width >= max(12, 2 * height) and strokes[box].mean() > 0.25:
            text[box] = True
    return ndimage.binary_dilation(text, np.ones((5, 9)))


def _relative(picture: np.ndarray, sky: np.ndarray) -> np.ndarray:
    """0 for the darkest part and for no data, 1 for the typical sky."""
    known = np.isfinite(picture)
    if not (known & sky).any():
        return np.zeros_like(picture)
    dark, top = np.percentile(picture[known], [1, 90])
    # To a thermal camera the sky is the darkest thing in view.
    level = max(np.median(picture[known & sky]) - dark, 0.25 * (top - dark))
    return np.where(known, picture - dark, 0) / (level or 1)


def _sharp_slopes(picture: np.ndarray, sky: np.ndarray) -> np.ndarray:
    """(2, rows, columns) change of brightness relative to itself, less its broad trend."""
    starless = ndimage.grey_opening(ndimage.uniform_filter(_relative(picture, sky), 2), 5)
    light = ndimage.gaussian_filter(np.log(np.maximum(starless, 0) + 0.5) * 1.5, 1)
    fine = np.array(np.gradient(light))
    broad = ndimage.uniform_filter(fine, (1, 13, 13))
    sharp = np.hypot(*fine) > 1.6 * np.hypot(*broad)
    return np.where(sharp & (starless < _GLARE), fine, fine - broad)
