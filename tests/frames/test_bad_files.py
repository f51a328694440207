import bz2
import gzip
import io
import struct
import tracemalloc
import zlib
from contextlib import suppress

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from skylabeler.frames.frame import FrameError
from skylabeler.frames.reading import read_frame, read_info

SKY = np.random.default_rng(0).integers(0, 256, (48, 60), dtype=np.uint8)


def written(write):
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def picture(kind, **options):
    return written(lambda file: Image.fromarray(SKY).save(file, kind, **options))


def header(**cards):
    return fits.Header({"SIMPLE": True, "BITPIX": 8, "NAXIS": 2} | cards).tostring().encode()


def huge_jpeg(side=60000):
    return picture("JPEG").replace(struct.pack(">HH", 48, 60), struct.pack(">HH", side, side), 1)


def huge_png():
    chunk = b"IHDR" + struct.pack(">II5B", 60000, 60000, 8, 0, 0, 0, 0)
    return picture("PNG")[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + picture("PNG")[33:]


def huge_tiff():
    file = io.BytesIO(picture("TIFF"))
    with tifffile.TiffFile(file) as tiff:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            tiff.pages.first.tags[tag].overwrite(60000)
    return file.getvalue()


FITS = written(fits.PrimaryHDU(SKY).writeto)
WHOLE = {
    "fits": FITS,
    "gz": gzip.compress(FITS),
    "bz2": bz2.compress(FITS),
    "jpeg": picture("JPEG"),
    "jpeg with a thumbnail": picture("JPEG", comment=picture("JPEG", quality=5)),
    "progressive": picture("JPEG", progressive=True),
    "png": picture("PNG"),
    "tiff": picture("TIFF"),
    "lzw": picture("TIFF", compression="tiff_lzw"),
}


@pytest.mark.parametrize("kind", WHOLE)
def test_only_the_whole_file_passes(tmp_path, kind):
    path, content = tmp_path / "frame", WHOLE[kind]
    for length in np.linspace(0, len(content) - 12, 25, dtype=int):
        path.write_bytes(content[:length])
        with pytest.raises(FrameError, match=r"^frame .*\.$"):
            read_info(path)
    path.write_bytes(content)
    assert read_info(path).width == 60


@given(st.sampled_from(sorted(WHOLE)), st.integers(0, 500), st.binary(min_size=1, max_size=4))
def test_a_damaged_file_is_read_or_refused_in_words(tmp_path_factory, kind, place, damage):
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(WHOLE[kind][:place] + damage + WHOLE[kind][place + len(damage) :])
    with suppress(FrameError):
        frame = read_frame(path)
        assert frame.pixels.shape == (frame.info.height, frame.info.width)


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "is empty"),
        (b"<html>404</html>", "is not a FITS, JPEG"),
        (gzip.compress(b"a log"), "is not a FITS, JPEG"),
        (gzip.compress(FITS)[:-8] + bytes(8), "is damaged"),
        (header(NAXIS=0), "holds no image"),
        (header(NAXIS=3, NAXIS1=50, NAXIS2=50, NAXIS3=20), "one frame per file"),
        (header(NAXIS1="wide", NAXIS2=5), "is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_reason_is_named(tmp_path, content, reason):
    (tmp_path / "a.fits").write_bytes(content)
    with pytest.raises(FrameError, match=reason):
        read_info(tmp_path / "a.fits")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FrameError, match=r"gone\.fits cannot be opened: no such file"):
        read_frame(tmp_path / "gone.fits")


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: gzip.compress(header(NAXIS1=60000, NAXIS2=60000) + bytes(10**7)), "megapixels"),
        (lambda: header(BITPIX=-64, NAXIS1=14000, NAXIS2=14000), "1.5 GB"),
        (lambda: header(NAXIS=1, NAXIS1=10**12), "1.5 GB"),
        (lambda: gzip.compress(b"SIMPLE" + b" " * 10**7), "blocks of FITS header"),
        (huge_jpeg, "megapixels"),
        (lambda: huge_jpeg(14200), "megapixels"),
        (huge_png, "megapixels"),
        (huge_tiff, "megapixels"),
    ],
)
def test_past_the_limits_a_file_is_refused_without_taking_the_memory(tmp_path, make, reason):
    (tmp_path / "bomb").write_bytes(make())
    tracemalloc.start()
    with pytest.raises(FrameError, match=reason):
        read_frame(tmp_path / "bomb")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6


@pytest.mark.filterwarnings("error")
def test_a_jpeg_just_within_the_limit_is_accepted(tmp_path):
    (tmp_path / "big.jpg").write_bytes(huge_jpeg(14100))
    assert read_info(tmp_path / "big.jpg").width == 14100


@pytest.mark.filterwarnings("error")
def test_a_hundred_megapixels_are_read(tmp_path):
    Image.new("L", (10000, 10000), 77).save(tmp_path / "big.jpg")
    pixels = read_frame(tmp_path / "big.jpg").pixels
    assert (pixels.shape, pixels[-1, -1]) == ((10000, 10000), 77)
