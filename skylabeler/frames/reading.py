"""A file becomes a Frame. Its first bytes, not its name, say which format it is in."""

import bz2
import gzip
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from xxhash import xxh3_128_hexdigest

from skylabeler.frames.clock import date_frame
from skylabeler.frames.exposure_time import exposure_s
from skylabeler.frames.fits import SIGNATURE, FitsSource
from skylabeler.frames.frame import Frame, FrameError, FrameInfo, ReadOptions
from skylabeler.frames.header_time import recorded_stamps
from skylabeler.frames.limits import check_bytes
from skylabeler.frames.options import checked
from skylabeler.frames.pictures import JpegSource, PngSource, TiffSource
from skylabeler.frames.pixels import bayer_pattern, shrink, to_frame
from skylabeler.frames.site import recorded_site
from skylabeler.frames.source import CutOff, Raster, Source

_DEFAULTS = ReadOptions()
_PACKED: dict[bytes, Callable] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open}
_PICTURES: dict[tuple[bytes, ...], Callable[[bytes], Source]] = {
    (b"\xff\xd8\xff",): JpegSource,
    (b"\x89PNG",): PngSource,
    (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"): TiffSource,
}


def read_info(path: Path | str, options: ReadOptions = _DEFAULTS) -> FrameInfo:
    """All but the pixels. Only a whole file passes."""
    options = checked(options)
    with _opened(Path(path)) as source:
        return _describe(Path(path), source, options)


def read_frame(
    path: Path | str, options: ReadOptions = _DEFAULTS, info: FrameInfo | None = None
) -> Frame:
    """The frame with its pixels. Given its `info`, the file is not hashed and dated again."""
    options = checked(options)
    with _opened(Path(path)) as source:
        if info and (info.width, info.height) != (source.width, source.height):
            raise FrameError("has changed since it was indexed; add it again")
        info = info or _describe(Path(path), source, options)
        return _frame(source, source.decode(), info, options)


def read_header(path: Path | str) -> list[tuple[str, str]]:
    """The FITS cards or EXIF tags, as names and values."""
    with _opened(Path(path)) as source:
        return list(source.cards.items())


def read_preview(
    path: Path | str, max_side: int, options: ReadOptions = _DEFAULTS
) -> tuple[np.ndarray, float]:
    """A picture of at most `max_side` pixels, and the number of file pixels across one of them.

    It is (height, width, 3) uint8 for a colour frame, else (height, width) float32.
    """
    options = checked(options)
    with _opened(Path(path)) as source:
        if isinstance(source, JpegSource):
            source.draft(_power_of_two(max(source.width, source.height) / max_side))
        raster = source.decode()
        if raster.values.ndim == 3 and raster.values.dtype == np.uint8:
            picture = raster.values
        else:
            info = FrameInfo("", Path(path), source.width, source.height)
            frame = _frame(source, raster, info, options)
            picture = frame.pixels if frame.colour is None else frame.colour
    step = math.ceil(max(picture.shape[:2]) / max_side)
    return shrink(picture, step), float(step * round(source.width / picture.shape[1]))


def _power_of_two(at_least: float) -> int:
    return 2 ** max(0, math.ceil(math.log2(at_least)))


def _frame(source: Source, raster: Raster, info: FrameInfo, options: ReadOptions) -> Frame:
    return to_frame(raster, info, bayer_pattern(source.cards, source.height, options.bayer))


def _describe(path: Path, source: Source, options: ReadOptions) -> FrameInfo:
    stamps = recorded_stamps(source.cards)
    dating = date_frame(path.name, stamps, options)
    return FrameInfo(
        id=xxh3_128_hexdigest(source.content),
        path=path,
        width=source.width,
        height=source.height,
        time_utc=dating.time_utc,
        time_source=dating.source,
        exposure_s=exposure_s(source.cards),
        site=recorded_site(source.cards),
        note=dating.note,
        zone_unstated=dating.zone_unstated,
        stamps=stamps,
    )


@contextmanager
def _opened(path: Path) -> Iterator[Source]:
    """The open file. Whatever goes wrong with it becomes one sentence that names it."""
    try:
        yield _open(path.expanduser())
    except FrameError as error:
        raise type(error)(f"{path.name} {error}.") from None
    except EOFError:
        raise CutOff(f"{path.name} {CutOff()}.") from None
    except MemoryError:
        raise FrameError(f"{path.name} does not fit in memory; bin or crop it.") from None
    except Exception as error:  # each decoder has its own errors for damaged files
        if isinstance(error, OSError) and error.strerror:
            raise FrameError(f"{path.name} cannot be opened: {error.strerror.lower()}.") from error
        raise FrameError(f"{path.name} is damaged or cut off; copy it again.") from error


def _open(path: Path) -> Source:
    with path.open("rb") as file:
        start = file.peek(len(SIGNATURE))
        if not start:
            raise CutOff("is empty")
        if start.startswith(SIGNATURE):
            return FitsSource(file)
        for signature, unpack in _PACKED.items():
            if start.startswith(signature):
                with unpack(file) as stream:
                    if stream.peek(len(SIGNATURE)).startswith(SIGNATURE):
                        return FitsSource(stream)
        for signatures, picture in _PICTURES.items():
            if start.startswith(signatures):
                check_bytes(path.stat().st_size)
                return picture(file.read())
    raise FrameError("is not a FITS, JPEG, PNG or TIFF image")
