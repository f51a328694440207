"""When it is dark, for years of nights at once."""

from datetime import UTC, date, datetime, timedelta

import ephem
import numpy as np

from skylabeler.frames.frame import Site

DAY_S = 86_400
_STEP_S = 300  # between samples of the Sun's altitude; crossings come out within seconds
_EPOCH = date(1970, 1, 1)


def night_numbers(times_s: np.ndarray, site: Site) -> np.ndarray:
    """For Unix times, the days from 1970 to the evening of their night."""
    return np.floor((times_s - noon_s(0, site)) / DAY_S).astype(int)


def night_name(number: int) -> str:
    return (_EPOCH + timedelta(days=int(number))).isoformat()


def noon_s(number: int | np.ndarray, site: Site) -> np.ndarray:
    """The Unix time of the mean noon at which a night begins."""
    lon_deg = 180 - (180 - site.lon_deg) % 360
    return (np.asarray(number) + 0.5 - lon_deg / 360) * DAY_S


def dark_spells(site: Site, start_s: float, end_s: float, sun_deg: float) -> np.ndarray:
    """(spells, 2) Unix times between which the Sun's centre is below `sun_deg`, unrefracted."""
    times_s = np.linspace(start_s, end_s, round((end_s - start_s) / _STEP_S) + 1)
    above_deg = _sun_alt_deg(site, times_s) - sun_deg
    dark = above_deg < 0
    before = np.flatnonzero(dark[:-1] != dark[1:])
    share = above_deg[before] / (above_deg[before] - above_deg[before + 1])
    crossings_s = times_s[before] + share * (times_s[before + 1] - times_s[before])
    return np.r_[times_s[:1][dark[:1]], crossings_s, times_s[-1:][dark[-1:]]].reshape(-1, 2)


def _sun_alt_deg(site: Site, times_s: np.ndarray) -> np.ndarray:
    """The Sun's place is computed once a day; it moves evenly enough in between."""
    midnights_s = np.arange(times_s[0] // DAY_S, times_s[-1] // DAY_S + 2) * DAY_S
    daily = np.array([_place_at_greenwich(time_s) for time_s in midnights_s]).T
    dec, at_midnight = (np.interp(times_s, midnights_s, values) for values in daily)
    hour_angle = at_midnight + 2 * np.pi * (times_s % DAY_S / DAY_S + site.lon_deg / 360)
    lat = np.radians(site.lat_deg)
    sine = np.sin(lat) * np.sin(dec) + np.cos(lat) * np.cos(dec) * np.cos(hour_angle)
    return np.degrees(np.arcsin(sine.clip(-1, 1)))


def _place_at_greenwich(time_s: float) -> tuple[float, float]:
    """The Sun's declination and hour angle, in radians."""
    observer = ephem.Observer()
    observer.date = datetime.fromtimestamp(time_s, UTC).replace(tzinfo=None)
    sun = ephem.Sun(observer.date)
    return sun.g_dec, (observer.sidereal_time() - sun.g_ra) % (2 * np.pi)
