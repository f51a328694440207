import bz2
import gzip

import imagecodecs
import numpy as np
import pytest
import tifffile
from astropy.io import fits
from PIL import Image

from skylabeler.frames.frame import FrameError, ReadOptions
from skylabeler.frames.reading import read_frame, read_header, read_info, read_preview

RNG = np.random.default_rng(0)
SKY = RNG.integers(0, 65536, (30, 44), dtype=np.uint16)
RGB = RNG.integers(0, 65536, (30, 44, 3), dtype=np.uint16)
LUMA = [0.299, 0.587, 0.114]


def write_fits(path, data, **cards):
    hdu = fits.PrimaryHDU(data)
    hdu.header.update(cards)
    hdu.writeto(path, overwrite=True)
    return path


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("a.FIT", bytes),
        ("a.fts", lambda content: content[: 2880 + SKY.nbytes]),
        ("a.Fits.GZ", gzip.compress),
        ("a.fits.gz", lambda content: gzip.compress(content)[:-4] + b"\1\2\3\4"),
        ("a.fits.bz2", bz2.compress),
        ("misnamed.jpg", bytes),
    ],
)
def test_every_wrapping_of_a_fits_file_is_the_same_frame(tmp_path, name, pack):
    plain = write_fits(tmp_path / "plain.fits", SKY)
    (tmp_path / name).write_bytes(pack(plain.read_bytes()))
    frame = read_frame(tmp_path / name)
    assert frame.info.id == read_info(plain).id
    assert frame.saturation == 65535
    np.testing.assert_array_equal(frame.pixels, SKY)


@pytest.mark.parametrize("extension", [fits.ImageHDU, fits.CompImageHDU])
def test_an_image_in_an_extension_takes_the_primary_headers_time(tmp_path, extension):
    primary = fits.PrimaryHDU(header=fits.Header({"DATE-OBS": "2020-01-02T03:04:05"}))
    table = fits.BinTableHDU.from_columns([fits.Column("x", "E", array=np.arange(999.0))])
    fits.HDUList([primary, table, extension(SKY)]).writeto(tmp_path / "a.fits.fz")
    frame = read_frame(tmp_path / "a.fits.fz")
    assert frame.info.time_utc.isoformat() == "2020-01-02T03:04:05+00:00"
    np.testing.assert_array_equal(frame.pixels, SKY)


@pytest.mark.parametrize("dtype", ["u1", "i1", "i2", "u2", "i4", "u4", "i8", "f4", "f8"])
def test_every_number_type_reads_as_astropy_reads_it(tmp_path, dtype):
    path = write_fits(tmp_path / "a.fits", (SKY % 100).astype(dtype) - (dtype[0] != "u") * 50)
    pixels = read_frame(path).pixels
    assert pixels.dtype == np.float32
    assert pixels.flags.writeable
    np.testing.assert_array_equal(pixels, fits.getdata(path))


def test_scale_zero_and_blank_are_applied_once(tmp_path):
    stored = np.array([[-32768, 0], [5, 32767]], np.int16)
    path = write_fits(tmp_path / "a.fits", stored, BZERO=32767.0, BSCALE=2.0, BLANK=5)
    np.testing.assert_array_equal(read_frame(path).pixels, [[-32769, 32767], [np.nan, 98301]])


def test_nan_and_infinity_are_no_data(tmp_path):
    path = write_fits(tmp_path / "a.fits", np.array([[np.nan, -3], [np.inf, 1e300]]))
    np.testing.assert_array_equal(read_frame(path).pixels, [[np.nan, -3], [np.nan, np.nan]])


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("last.fits", lambda path: write_fits(path, RGB)),
        ("first.fits", lambda path: write_fits(path, np.moveaxis(RGB, -1, 0))),
        ("deep.png", lambda path: path.write_bytes(imagecodecs.png_encode(RGB))),
        ("lzw.tif", lambda path: tifffile.imwrite(path, RGB, compression="lzw")),
        ("float.tif", lambda path: tifffile.imwrite(path, RGB.astype("f4"), photometric="rgb")),
        (
            "planes.tif",
            lambda path: tifffile.imwrite(path, np.moveaxis(RGB, -1, 0), photometric="rgb"),
        ),
    ],
)
def test_deep_colour_keeps_all_its_bits(tmp_path, name, write):
    write(tmp_path / name)
    frame = read_frame(tmp_path / name)
    np.testing.assert_allclose(frame.pixels, RGB @ LUMA, atol=0.02)
    assert (frame.colour.shape, frame.colour.dtype, frame.linear) == (RGB.shape, np.uint8, True)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA", "I;16"])
def test_grey_pictures_keep_their_values_in_any_mode(tmp_path, suffix, mode):
    values = SKY if mode == "I;16" else (SKY >> 8).astype(np.uint8)
    Image.fromarray(values).convert(mode).save(tmp_path / f"a.{suffix}")
    frame = read_frame(tmp_path / f"a.{suffix}")
    np.testing.assert_array_equal(frame.pixels, values)
    assert frame.linear == (mode == "I;16")


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_exif_orientation_is_ignored_by_frame_and_preview(tmp_path, suffix):
    picture = np.zeros((40, 80, 3), np.uint8)
    picture[:16, :16] = 255
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(picture).save(path := tmp_path / f"a.{suffix}", exif=exif)
    frame, (preview, scale) = read_frame(path), read_preview(path, 20)
    assert (frame.info.width, frame.info.height, preview.shape, scale) == (80, 40, (10, 20, 3), 4)
    assert frame.pixels[4, 4] > 250
    assert preview[1, 1].min() > 250
    assert ("Orientation", "6") in read_header(path)


@pytest.mark.parametrize(
    ("stored", "cards", "override"),
    [
        ("RGGB", {"BAYERPAT": "RGGB"}, None),
        ("GRBG", {"BAYERPAT": "RGGB", "XBAYROFF": 1}, None),
        ("BGGR", {"BAYERPAT": "RGGB", "XBAYROFF": 1, "YBAYROFF": 1}, None),
        ("GBRG", {"BAYERPAT": "RGGB", "ROWORDER": "BOTTOM-UP"}, None),
        ("RGGB", {"BAYERPAT": "RGGB", "ROWORDER": "TOP-DOWN"}, None),
        ("GBRG", {"BAYERPAT": "RGGB"}, "gbrg"),
        ("BGGR", {}, "BGGR"),
    ],
)
def test_a_mosaic_gives_the_mean_of_its_two_greens(tmp_path, stored, cards, override):
    levels = {"R": [9000], "G": [100, 120], "B": [3000]}
    mosaic = np.tile(np.reshape([levels[c].pop() for c in stored], (2, 2)), (5, 6))
    path = write_fits(tmp_path / "a.fits", mosaic.astype(np.uint16), **cards)
    frame = read_frame(path, ReadOptions(bayer=override))
    np.testing.assert_array_equal(frame.pixels, np.full((10, 12), 110))
    np.testing.assert_array_equal(read_frame(path, ReadOptions(bayer="none")).pixels, mosaic)


def test_a_star_in_a_mosaic_stays_where_it_is(tmp_path):
    y, x = np.indices((40, 40))
    star = np.exp(-((x - 20.3) ** 2 + (y - 17.6) ** 2) / 6)
    pixels = read_frame(write_fits(tmp_path / "a.fits", star, BAYERPAT="RGGB")).pixels
    centre = [np.average(x, weights=pixels), np.average(y, weights=pixels)]
    assert centre == pytest.approx([20.3, 17.6], abs=0.01)


def test_one_changed_pixel_is_another_frame(tmp_path):
    other = SKY.copy()
    other[17, 3] ^= 1
    first, second = write_fits(tmp_path / "a.fits", SKY), write_fits(tmp_path / "b.fits", other)
    assert read_info(first).id != read_info(second).id


def test_a_file_replaced_by_one_of_another_size_is_refused(tmp_path):
    info = read_info(write_fits(tmp_path / "a.fits", SKY))
    with pytest.raises(FrameError, match="has changed"):
        read_frame(write_fits(tmp_path / "a.fits", SKY.T), info=info)
