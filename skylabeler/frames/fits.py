"""The first image of a FITS file.

Plain images are read here, as a stream: sizes are known before anything is unpacked, and
reading a frame costs less than importing astropy would. Tiled images go to astropy.
"""

import io
import math
import re
import warnings
from gzip import BadGzipFile

import numpy as np

from skylabeler.frames.frame import FrameError
from skylabeler.frames.limits import check_bytes, check_pixels
from skylabeler.frames.source import Cards, CutOff, Raster, number

SIGNATURE = b"SIMPLE"
BLOCK = 2880
CARD = 80
MAX_HEADER_BLOCKS = 1000  # in all, up to the image: 36,000 cards

_DTYPES = {8: "u1", 16: ">i2", 32: ">i4", 64: ">i8", -32: ">f4", -64: ">f8"}
_CARD = re.compile(r"(?:HIERARCH )?([^=\s][^=]*?) *= *(?:'((?:[^']|'')*)'|([^/]*))")


class FitsSource:
    def __init__(self, stream: io.BufferedIOBase) -> None:
        self._stream = stream
        self._blocks_left = MAX_HEADER_BLOCKS
        self._head = bytearray()  # all that precedes the image's data
        primary = own = self._read_header()
        while not _is_image(own):
            self._head += self._read(math.ceil(_data_bytes(own) / BLOCK) * BLOCK)
            own = self._read_header()
        self.cards: Cards = primary | own
        self._own = own
        self._shape = tuple(n for n in _shape(own, _prefix(own)) if n != 1)
        self.height, self.width = _plane(self._shape)
        check_pixels(self.width, self.height)
        check_bytes(math.prod(self._shape) * abs(int(own[_prefix(own) + "BITPIX"])) // 8)
        self.content = self._read_content(_data_bytes(own))

    def decode(self) -> Raster:
        stored = self._unpack_tiles() if _prefix(self._own) else self._stored()
        stored = stored.reshape(self._shape)
        if stored.ndim == 3:
            stored = np.moveaxis(stored, _colour_axis(self._shape), -1)[..., :3]
        return _scaled(stored, self._own)

    def _stored(self) -> np.ndarray:
        return np.frombuffer(self.content[len(self._head) :], _DTYPES[int(self._own["BITPIX"])])

    def _unpack_tiles(self) -> np.ndarray:
        from astropy.io import fits

        padded = bytes(self.content) + bytes(-len(self.content) % BLOCK)
        with warnings.catch_warnings(action="ignore"):
            hdus = fits.open(io.BytesIO(padded), do_not_scale_image_data=True)
            return hdus[-1].data

    def _read_header(self) -> dict[str, str]:
        cards: dict[str, str] = {}
        while self._blocks_left:
            self._blocks_left -= 1
            block = self._stream.read(BLOCK)
            if len(block) < BLOCK:
                raise CutOff("holds no image; if it was cut off, copy it again")
            self._head += block
            if _parse_block(block.decode("latin-1"), cards):
                return cards
        raise FrameError(f"has no image within {MAX_HEADER_BLOCKS} blocks of FITS header")

    def _read(self, count: int) -> bytes:
        check_bytes(len(self._head) + count)
        chunk = self._stream.read(count)
        if len(chunk) < count:
            raise CutOff
        return chunk

    def _read_content(self, count: int) -> memoryview:
        """Headers and data without the final padding, which some cameras leave out."""
        start = len(self._head)
        check_bytes(start + count)
        content = np.empty(start + count, np.uint8).data
        content[:start] = self._head
        if self._stream.readinto(content[start:]) < count:
            raise CutOff
        self._reach_checksum()
        return content

    def _reach_checksum(self) -> None:
        """Some cameras get gzip's length field wrong; the checksum before it is what counts."""
        try:
            self._stream.read(BLOCK)
        except BadGzipFile as error:
            if "CRC" in str(error):
                raise


def _parse_block(text: str, cards: dict[str, str]) -> bool:
    """Add a block's cards, and say whether the header ends in it."""
    for start in range(0, BLOCK, CARD):
        card = text[start : start + CARD]
        if card[:8].rstrip(" \0") == "END":
            return True
        if not card.startswith(("COMMENT", "HISTORY")) and (match := _CARD.match(card)):
            name, quoted, bare = match.groups()
            cards.setdefault(name.upper(), (bare or quoted or "").replace("''", "'").strip())
    return False


def _prefix(cards: Cards) -> str:
    """A tiled image is stored as a table, and describes itself in cards that begin with Z."""
    return "Z" if cards.get("ZIMAGE") == "T" else ""


def _shape(cards: Cards, prefix: str = "") -> tuple[int, ...]:
    axes = range(int(cards[prefix + "NAXIS"]), 0, -1)
    return tuple(max(0, int(cards[f"{prefix}NAXIS{axis}"])) for axis in axes)


def _is_image(cards: Cards) -> bool:
    shape = _shape(cards, _prefix(cards))
    is_array = bool(_prefix(cards)) or cards.get("XTENSION", "IMAGE") == "IMAGE"
    return is_array and len(shape) >= 2 and all(shape)


def _data_bytes(cards: Cards) -> int:
    count = math.prod(_shape(cards) or (0,)) + max(0, int(cards.get("PCOUNT", 0)))
    return count * np.dtype(_DTYPES[int(cards["BITPIX"])]).itemsize


def _colour_axis(shape: tuple[int, ...]) -> int:
    return 0 if shape[0] in (3, 4) else 2


def _plane(shape: tuple[int, ...]) -> tuple[int, ...]:
    if len(shape) == 2:
        return shape
    if len(shape) == 3 and shape[axis := _colour_axis(shape)] in (3, 4):
        return shape[:axis] + shape[axis + 1 :]
    size = "×".join(map(str, shape[::-1])) or "1"
    raise FrameError(f"holds an array of {size}, not one image; save one frame per file")


def _scaled(stored: np.ndarray, cards: Cards) -> Raster:
    scale, zero = number(cards, "BSCALE", 1), number(cards, "BZERO", 0)
    # Wide integers are offset by billions, where float32 would lose the counts.
    wide = stored.dtype.kind != "f" and stored.itemsize > 2
    with np.errstate(over="ignore", invalid="ignore"):
        values: np.ndarray = stored.astype(np.float64 if wide else np.float32)
        if scale != 1:
            values *= scale
        if zero:
            values += zero
    if stored.dtype.kind == "f":
        return Raster(values, linear=True, saturation=np.inf)
    if cards.get("BLANK"):
        values[stored == number(cards, "BLANK", 0)] = np.nan
    limits = np.iinfo(stored.dtype)
    return Raster(values, True, max(limits.min * scale, limits.max * scale) + zero)
