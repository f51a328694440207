"""From a file's values to one intensity image for features, and colour for the eye."""

import numpy as np
from PIL import Image

from skylabeler.frames.fits import number
from skylabeler.frames.frame import Frame, FrameInfo
from skylabeler.frames.source import Cards, Raster

BAYER_PATTERNS = ("RGGB", "BGGR", "GRBG", "GBRG")
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def to_frame(raster: Raster, info: FrameInfo, pattern: str | None) -> Frame:
    values, colour = raster.values, None
    if values.dtype.kind == "f" and not np.isfinite(raster.saturation):
        with np.errstate(over="ignore"):
            values = values.astype(np.float32)
        values[np.isinf(values)] = np.nan
    if values.ndim == 3:
        pixels, colour = _intensity(values), _for_the_eye(values, raster.saturation)
    elif pattern:
        planes = _demosaic(values, pattern)
        pixels, colour = planes[1], _for_the_eye(np.moveaxis(planes, 0, -1), raster.saturation)
    else:
        pixels = values
    pixels = np.require(pixels, np.float32, ["C", "W"])
    return Frame(info, pixels, colour, raster.linear, raster.saturation)


def bayer_pattern(cards: Cards, height: int, override: str | None) -> str | None:
    """The colours of the first 2×2 pixels as the file stores them, or None if it is no mosaic."""
    pattern = (override or cards.get("BAYERPAT") or cards.get("COLORTYP", "")).upper()
    if pattern not in BAYER_PATTERNS:
        return None
    if override:
        return pattern
    # BAYERPAT describes the top of the picture, which a bottom-up file stores last.
    flip = height - 1 if cards.get("ROWORDER", "").upper() == "BOTTOM-UP" else 0
    shift = (int(number(cards, "YBAYROFF", 0)) + flip, int(number(cards, "XBAYROFF", 0)))
    return "".join(np.roll(np.reshape(list(pattern), (2, 2)), shift, axis=(0, 1)).flat)


def _demosaic(mosaic: np.ndarray, pattern: str) -> np.ndarray:
    """(3, height, width). Each green value draws equally on both greens, so no grid remains."""
    planes = np.zeros((3, *mosaic.shape), np.float32)
    for place, colour in enumerate(pattern):
        sites = np.s_[place // 2 :: 2, place % 2 :: 2]
        planes["RGB".index(colour)][sites] = mosaic[sites]
    for plane, weight in zip(planes, (4, 8, 4), strict=True):
        padded = np.pad(plane, 1, mode="reflect")
        rows = padded[:-2] + 2 * padded[1:-1] + padded[2:]
        plane[:] = (rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]) / weight
    return planes


def _intensity(rgb: np.ndarray) -> np.ndarray:
    if rgb.dtype == np.uint8:
        return np.array(Image.fromarray(rgb).convert("F"))
    # Differences from green, so that grey and saturated pixels keep their exact value.
    red, green, blue = (rgb[..., channel].astype(np.float32) for channel in range(3))
    return green + _LUMA[0] * (red - green) + _LUMA[2] * (blue - green)


def _for_the_eye(rgb: np.ndarray, saturation: float) -> np.ndarray:
    """(height, width, 3) uint8. Deep images get a square-root stretch of their own range."""
    if rgb.dtype == np.uint8:
        return np.ascontiguousarray(rgb)
    if saturation == 255:
        return np.nan_to_num(rgb).clip(0, 255).astype(np.uint8, order="C")
    step = max(1, min(rgb.shape[:2]) // 200)
    sample = rgb[::step, ::step]
    sample = sample[np.isfinite(sample)]
    low, high = np.percentile(sample, (0.5, 99.8)) if sample.size else (0, 1)
    shown = np.empty(rgb.shape, np.uint8)
    for channel in range(3):
        level = (rgb[..., channel] - np.float32(low)) / np.float32(high - low or 1)
        shown[..., channel] = 255 * np.sqrt(np.fmin(np.fmax(level, 0), 1))
    return shown


def shrink(picture: np.ndarray, step: int) -> np.ndarray:
    """Means over blocks of `step` × `step` pixels."""
    return np.array(Image.fromarray(picture).reduce(step)) if step > 1 else picture
