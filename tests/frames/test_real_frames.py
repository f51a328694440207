import ephem
import numpy as np
import pytest
from astropy.io import fits

from skylabeler.frames.discovery import find_frames
from skylabeler.frames.frame import ReadOptions
from skylabeler.frames.reading import read_frame, read_header, read_info


@pytest.mark.parametrize(
    ("folder", "count", "dated"),
    [
        ("ali", 1, 1),
        ("apache-point-ir", 106, 106),
        ("indi-allsky", 8, 3),
        ("lasilla", 47, 33),
        ("mmt", 17, 14),
        ("odd", 5, 5),
        ("poker-flat", 4, 4),
        ("svalbard", 13, 4),
        ("swimcat", 784, 0),
        ("umd", 4, 4),
    ],
)
def test_every_frame_opens(data, folder, count, dated):
    infos = [read_frame(path).info for path in find_frames([data / folder])]
    assert (len(infos), sum(info.time_utc is not None for info in infos)) == (count, dated)


@pytest.mark.parametrize(
    ("name", "timezone", "time_utc", "exposure_s"),
    [
        ("lowell/frames/000.fits.bz2", None, "2018-07-29 04:08:29", 60),
        ("umd/IMG01320.FIT", "America/New_York", "2015-11-08 10:07:48", 25),
        ("ali/t2020-10-19_05-14-37.jpg", "Asia/Shanghai", "2020-10-18 21:14:37", 32),
        ("indi-allsky/latest.jpg", None, "2026-08-15 12:11:42", 0.000400998),
        ("odd/20170125T025454_10.000.fits", None, "2017-01-25 02:54:54", 10),
        ("svalbard/fullsize/LYR-Sony-111220_200933.jpg", None, "2020-12-11 20:09:33", 4),
    ],
)
def test_times_and_exposures(data, name, timezone, time_utc, exposure_s):
    info = read_info(data / name, ReadOptions(timezone=timezone))
    assert f"{info.time_utc:%Y-%m-%d %H:%M:%S}" == time_utc
    assert info.exposure_s == pytest.approx(exposure_s)


def test_mmt_times_agree_with_the_telescopes_sidereal_clock(data):
    observer = ephem.Observer()
    observer.lon = "-110.8846"
    for info in map(read_info, find_frames([data / "mmt"])):
        if info.time_utc:
            observer.date = info.time_utc
            recorded = ephem.hours(dict(read_header(info.path))["LST"])
            assert abs(observer.sidereal_time() - recorded) < ephem.hours("0:01:00")


@pytest.mark.parametrize("name", ["umd/IMG01320.FIT", "mmt/2011/data_0000935.fits.gz"])
def test_pixels_equal_astropys(data, name):
    np.testing.assert_array_equal(read_frame(data / name).pixels, fits.getdata(data / name))
