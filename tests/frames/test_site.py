from contextlib import suppress

import numpy as np
import pytest
from astropy.coordinates import Angle
from astropy.io import fits
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from skylabeler.errors import SkyLabelerError
from skylabeler.frames.reading import read_info
from skylabeler.frames.site import parse_angle


@pytest.mark.parametrize(
    "text",
    [
        *("-29.26", " −29,26 ", "29.26S", "s 29.26", "29.26° south", "-29:15:36", "- 29 15 36"),
        *("29°15′36″S", "29° 15' 36\" S", "-29d15m36s", "29d15m36sS", "29 15.6 S", "-2.926E+01"),
        "S29d15m36s",
    ],
)
def test_latitudes_as_typed(text):
    assert parse_angle(text, "latitude") == pytest.approx(-29.26)


@pytest.mark.parametrize(
    ("text", "degrees"), [("70.5 W", -70.5), ("289.5", -70.5), ("-0:30", -0.5), ("16e", 16)]
)
def test_longitudes_as_typed(text, degrees):
    assert parse_angle(text, "longitude") == degrees


@pytest.mark.parametrize(
    "text", ["", "nan", "inf", "111.4", "29 E", "-29 S", "29 75", "29.5 30", "--29", "29,3, 70,7"]
)
def test_what_is_no_latitude_is_refused(text):
    with pytest.raises(SkyLabelerError, match="latitude"):
        parse_angle(text, "latitude")


@given(st.floats(-90, 90), st.sampled_from([":", " ", "dms", "°′″"]))
def test_astropys_sexagesimal_is_read_back(degrees, separators):
    text = Angle(degrees, "deg").to_string(sep=separators, precision=3)
    assert parse_angle(text, "latitude") == pytest.approx(degrees, abs=1e-6)


@given(st.text("0123456789 .,:+-°'\"dmsNSEWe٣²", max_size=14))
def test_no_text_gives_an_angle_out_of_range(text):
    with suppress(SkyLabelerError):
        assert -180 <= parse_angle(text, "longitude") <= 180


@pytest.mark.parametrize(
    ("cards", "site"),
    [
        (
            {"SITELAT": "-29 15 00", "SITELONG": "-70:45:00", "SITEELEV": 2400},
            (-29.25, -70.75, 2400),
        ),
        ({"OBSLAT": 34.5, "OBSLONG": -111.5, "OBSALT": "unknown"}, (34.5, -111.5, 0)),
        ({"GLAT": 65.0, "GLON": 212.5}, (65, -147.5, 0)),
        ({"SITELAT": "", "SITELONG": "", "OBSGEO-B": 1e-5, "OBSGEO-L": 20}, (1e-5, 20, 0)),
        ({"SITELAT": "", "SITELONG": ""}, None),
        ({"SITELAT": 0.0, "SITELONG": 0.0}, None),
        ({"SITELAT": 134.0, "SITELONG": 10.0}, None),
    ],
)
def test_sites_in_headers(tmp_path, cards, site):
    fits.writeto(tmp_path / "a.fits", np.zeros((4, 4), np.uint8), fits.Header(cards))
    found = read_info(tmp_path / "a.fits").site
    assert (found and (found.lat_deg, found.lon_deg, found.elevation_m)) == site


def test_site_in_exif(tmp_path):
    exif = Image.Exif()
    gps = {1: "S", 2: (29.0, 15.0, 0.0), 3: "W", 4: (70.75, 0.0, 0.0), 6: 2400.0}
    exif.get_ifd(ExifTags.IFD.GPSInfo).update(gps)
    Image.new("L", (8, 8)).save(tmp_path / "a.jpg", exif=exif)
    site = read_info(tmp_path / "a.jpg").site
    assert (site.lat_deg, site.lon_deg, site.elevation_m) == (-29.25, -70.75, 2400)
