"""JPEG, PNG and TIFF files, as they are stored: EXIF rotation is ignored."""

import io
import warnings

import numpy as np
from PIL import ExifTags, Image, JpegImagePlugin, PngImagePlugin

from skylabeler.frames.frame import FrameError
from skylabeler.frames.limits import MAX_PIXELS, PAST_THE_LIMIT, check_bytes, check_pixels
from skylabeler.frames.source import Cards, CutOff, Raster

_JPEG_END = b"\xff\xd9"
_PNG_END = b"IEND\xaeB`\x82"
_PNG_DEPTH_AT = 24

# Pillow warns from this size and refuses from twice it, which by default is under our own limit.
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS // 2)


class JpegSource:
    def __init__(self, content: bytes) -> None:
        stream = io.BytesIO(content)
        try:
            with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
                self._image = JpegImagePlugin.JpegImageFile(stream)
        except Image.DecompressionBombError:
            raise FrameError(f"is {PAST_THE_LIMIT}") from None
        self.width, self.height = self._image.size
        check_pixels(self.width, self.height)
        # The search starts behind the headers, where a thumbnail has an end of its own.
        if content.rfind(_JPEG_END, stream.tell()) < 0:
            raise CutOff
        self.content = memoryview(content)
        self.cards = _exif_cards(self._image.info.get("exif"))

    def draft(self, step: int) -> None:
        """Let `decode` shrink the picture by up to `step`, which saves most of its work."""
        self._image.draft(None, (max(1, self.width // step), max(1, self.height // step)))

    def decode(self) -> Raster:
        return _raster(_eight_bit(self._image))


class PngSource:
    def __init__(self, content: bytes) -> None:
        self._image = PngImagePlugin.PngImageFile(io.BytesIO(content))
        self.width, self.height = self._image.size
        check_pixels(self.width, self.height)
        if content.rfind(_PNG_END) < 0:
            raise CutOff
        self.content = memoryview(content)
        self.cards = _exif_cards(self._image.info.get("exif"))

    def decode(self) -> Raster:
        if self.content[_PNG_DEPTH_AT] <= 8:
            return _raster(_eight_bit(self._image))
        from imagecodecs import png_decode  # Pillow would drop the low byte of a colour

        return _raster(png_decode(bytes(self.content)))


class TiffSource:
    def __init__(self, content: bytes) -> None:
        from tifffile import TiffFile

        self._page = page = TiffFile(io.BytesIO(content)).pages.first
        self.width, self.height = page.imagewidth, page.imagelength
        check_pixels(self.width, self.height)
        check_bytes(page.nbytes)
        if page.axes not in ("YX", "YXS", "SYX"):
            raise FrameError("holds a volume, not one image; save one frame per file")
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > len(content):
            raise CutOff
        self.content = memoryview(content)
        self.cards = _exif_cards(content)

    def decode(self) -> Raster:
        values = self._page.asarray(maxworkers=1)
        if self._page.axes == "SYX":
            values = np.moveaxis(values, 0, -1)
        if self._page.photometric == 3 and self._page.colormap is not None:  # palette
            values = (self._page.colormap.T >> 8).astype(np.uint8)[values]
        elif self._page.photometric == 0 and values.dtype.kind == "u":  # zero is white
            values = np.invert(values)
        return _raster(values.astype(np.uint8) * 255 if values.dtype == bool else values)


def _eight_bit(image: Image.Image) -> np.ndarray:
    if image.mode not in ("L", "RGB"):
        image = image.convert("L" if image.mode in ("1", "LA") else "RGBA")
    return np.asarray(image)


def _raster(values: np.ndarray) -> Raster:
    if values.ndim == 3:  # without the alpha channel
        values = values[..., :3] if values.shape[2] >= 3 else values[..., 0]
    top = np.inf if values.dtype.kind == "f" else float(np.iinfo(values.dtype).max)
    return Raster(values, linear=values.itemsize > 1, saturation=top)


def _exif_cards(block: bytes | None) -> Cards:
    if not block:
        return {}
    exif = Image.Exif()
    try:
        with warnings.catch_warnings(action="ignore"):
            exif.load(block)
            tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
            gps = exif.get_ifd(ExifTags.IFD.GPSInfo)
    except Exception:  # damaged EXIF is no reason to lose the picture
        return {}
    named = {ExifTags.TAGS.get(tag, str(tag)): value for tag, value in tags.items()}
    named |= {ExifTags.GPSTAGS.get(tag, str(tag)): value for tag, value in gps.items()}
    return {name: _as_text(value) for name, value in named.items()}


def _as_text(value: object) -> str:
    if isinstance(value, tuple | bytes):
        return " ".join(map(str, value[:16]))
    return str(value).strip(" \0")
