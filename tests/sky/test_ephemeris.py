from datetime import UTC, datetime, timedelta, timezone

import astropy.units as u
import numpy as np
import pytest
from astropy.coordinates import AltAz, EarthLocation, SkyCoord, get_body
from astropy.time import Time
from astropy.utils import iers

from skylabeler.frames.frame import Site
from skylabeler.sky.ephemeris import moon, refracted, sun, to_altaz, to_radec, unit_vectors
from skylabeler.sky.nights import UNDATED, night_of
from skylabeler.sky.stars import visible_stars

TOLERANCE_DEG = 0.02
MOMENTS = [
    (Site(34.7443, -111.4223, 2360), datetime(2019, 6, 3, 7, 30, tzinfo=UTC)),
    (Site(-29.2594, -70.7329, 2400), datetime(2011, 12, 24, 3, 1, 30, tzinfo=UTC)),
    (Site(78.148, 16.043), datetime(2024, 2, 29, 23, tzinfo=timezone(timedelta(hours=1)))),
]


@pytest.fixture(autouse=True)
def offline():
    with iers.conf.set_temp("auto_download", False), iers.conf.set_temp("auto_max_age", None):
        yield


def astropy_sky(site, time, **air):
    place = EarthLocation(lat=site.lat_deg, lon=site.lon_deg, height=site.elevation_m)
    return AltAz(obstime=Time(time), location=place, **air)


def apart_deg(alt_deg, az_deg, other):
    chord = unit_vectors(alt_deg, az_deg) - unit_vectors(other.alt.deg, other.az.deg)
    return np.degrees(np.linalg.norm(chord, axis=-1))


@pytest.mark.parametrize(("site", "time"), MOMENTS)
def test_fixed_directions_agree_with_astropy_and_come_back(site, time):
    ra_deg, dec_deg = np.random.default_rng(0).uniform([0, -89], [360, 89], (200, 2)).T
    expected = SkyCoord(ra_deg, dec_deg, unit="deg").transform_to(astropy_sky(site, time))
    found = to_altaz(ra_deg, dec_deg, site, time, refraction=False)
    assert apart_deg(*found, expected).max() < TOLERANCE_DEG
    back = to_radec(*to_altaz(ra_deg, dec_deg, site, time), site, time)
    np.testing.assert_allclose(back, [ra_deg, dec_deg], atol=TOLERANCE_DEG)


@pytest.mark.parametrize(("site", "time"), MOMENTS)
@pytest.mark.parametrize("locate", [sun, moon])
def test_sun_and_moon_agree_with_astropy(locate, site, time):
    sky = astropy_sky(site, time)
    expected = get_body(locate.__name__, sky.obstime, sky.location).transform_to(sky)
    body = locate(site, time, refraction=False)
    assert apart_deg(body.alt_deg, body.az_deg, expected) < TOLERANCE_DEG


def test_catalogue_stars_stand_where_astropy_puts_them_through_the_air():
    site, time = Site(31.7, -110.9), datetime(2019, 6, 3, 7, 30, tzinfo=UTC)
    sky = astropy_sky(
        site, time, pressure=1010 * u.hPa, temperature=10 * u.deg_C, obswl=0.55 * u.um
    )
    stars = visible_stars(site, time, max_mag=1.0, min_alt_deg=10)
    assert np.all(np.diff(stars.mag) >= 0)
    for number, place in {91262: (279.2347, 38.7837), 69673: (213.9153, 19.1824)}.items():
        star = stars[stars.number == number]
        expected = SkyCoord(*place, unit="deg").transform_to(sky)
        assert apart_deg(star.alt_deg, star.az_deg, expected).item() < TOLERANCE_DEG


def test_refraction_lifts_the_horizon_and_spares_twilight():
    assert refracted([-6, -0.57, 90], Site(0, 0)) == pytest.approx([-6, 0, 90], abs=0.02)


def test_the_moon_is_full_at_a_lunar_eclipse():
    assert moon(Site(0, 0), datetime(2019, 1, 21, 5, 12, tzinfo=UTC)).phase > 0.999


@pytest.mark.parametrize(
    ("lon_deg", "hour", "night"),
    [
        (-111, 7, "2020-01-31"),
        (-111, 20, "2020-02-01"),
        (249, 7, "2020-01-31"),
        (150, 3, "2020-02-01"),
    ],
)
def test_a_night_runs_from_local_noon_to_noon(lon_deg, hour, night):
    assert night_of(datetime(2020, 2, 1, hour, tzinfo=UTC), Site(30, lon_deg)) == night
    assert night_of(None, None) == UNDATED
