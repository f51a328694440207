from collections import Counter
from datetime import UTC, date, datetime

import numpy as np
import pytest
from astropy import units
from astropy.coordinates import AltAz, EarthLocation, SkyCoord
from astropy.io import fits
from astropy.time import Time
from astropy.utils import iers

from skylabeler.camera.geometry import Geometry
from skylabeler.camera.grid import cell_of
from skylabeler.simulate.annotators import ANNOTATORS
from skylabeler.simulate.camera import BIAS, Camera
from skylabeler.simulate.nights import demo_plan, plan_night, plan_season, write_shots
from skylabeler.simulate.shots import Shot
from skylabeler.simulate.weather import Weather
from skylabeler.sky.ephemeris import moon
from skylabeler.sky.nights import night_of

CAMERA = Camera(size=360)
DARK = datetime(2023, 9, 15, 22, tzinfo=UTC)
FULL_MOON = datetime(2023, 10, 29, 0, tzinfo=UTC)


def test_the_same_shot_gives_the_same_pixels_and_another_seed_others():
    first, again, other = (Shot(DARK, Weather(0.5, 0.2, seed), CAMERA) for seed in (1, 1, 2))
    assert np.array_equal(first.frame().pixels, again.frame().pixels)
    assert first.truth() != other.truth()


def test_vega_stands_where_astropy_puts_it():
    site = CAMERA.site
    place = EarthLocation.from_geodetic(site.lon_deg, site.lat_deg, site.elevation_m)
    with iers.conf.set_temp("auto_download", False):
        vega = SkyCoord(279.2347, 38.7837, unit=units.deg).transform_to(
            AltAz(obstime=Time(DARK), location=place)
        )
    pixels = Shot(DARK, camera=CAMERA).frame().pixels
    brightest = np.unravel_index(pixels.argmax(), pixels.shape)[::-1]
    assert brightest == pytest.approx(CAMERA.calibration.to_pixel(vega.alt.deg, vega.az.deg), abs=1)


def test_truth_follows_the_weather_and_the_moon():
    body = moon(CAMERA.site, FULL_MOON)
    moon_cell = cell_of(body.alt_deg, body.az_deg)
    assert Counter(Shot(DARK).truth()) == {"clear": 36, "blocked": 1}
    assert Shot(FULL_MOON).truth()[moon_cell] == "moon"
    assert Counter(Shot(FULL_MOON, Weather(thick=1)).truth()) == {"covered": 36, "blocked": 1}


def test_cloud_is_bright_under_the_moon_where_the_truth_says_covered():
    cloudy, clear = Shot(FULL_MOON, Weather(0.6, seed=3), CAMERA), Shot(FULL_MOON, camera=CAMERA)
    cells = Geometry(CAMERA.calibration).cell_map()
    solid = np.isin(cells, np.flatnonzero(cloudy.cloud_share() > 0.9))
    lit, unlit = (np.median(shot.frame().pixels[solid]) - BIAS for shot in (cloudy, clear))
    assert lit > 2 * unlit


def test_files_are_marked_and_carry_time_exposure_and_site(tmp_path):
    shots = plan_night(date(2023, 9, 15), hours=(23, 24), camera=CAMERA)
    paths = write_shots(shots, tmp_path)
    header = fits.getheader(paths[0])
    assert [path.parent.name for path in paths] == ["2023-09-15"] * 2
    assert header["SIMULATE"] is True
    assert (header["DATE-OBS"], header["EXPTIME"]) == ("2023-09-15T23:59:30.000000Z", 60)
    assert (header["SITELAT"], header["SITELONG"]) == (28.76, -17.88)
    assert np.array_equal(fits.getdata(paths[0]), shots[0].frame().pixels)


def test_the_demo_has_five_nights_and_every_class():
    plan = demo_plan()
    assert set(Counter(night_of(shot.time, shot.camera.site) for shot in plan).values()) == {12}
    assert {label for shot in plan for label in shot.truth()} >= {"clear", "moon", "covered"}


def test_a_season_has_clear_broken_and_overcast_spells():
    cover = [shot.cloud_share().mean() for shot in plan_season(date(2023, 1, 1), 20, every_min=180)]
    assert np.histogram(cover, [0, 0.02, 0.8, 1])[0].min() >= 5


@pytest.mark.parametrize("annotator", ANNOTATORS, ids=lambda annotator: annotator.name)
def test_annotators_are_named_as_simulated_and_mostly_right(annotator):
    right = [
        label == truth[cell]
        for shot in demo_plan()[::4]
        for truth in [shot.truth()]
        for cell, label in annotator.votes(shot).items()
    ]
    assert annotator.name.startswith("Simulated")
    assert 0.8 < np.mean(right) < 1
