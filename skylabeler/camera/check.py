"""Does a calibration still hold for a frame? Only stars that stand elsewhere say no."""

from dataclasses import replace
from enum import Enum

import numpy as np

from skylabeler.blas import one_thread
from skylabeler.camera.fitting import FINE, ROUGH, refine
from skylabeler.camera.identify import identify_at_a_glance
from skylabeler.camera.lens import Calibration
from skylabeler.camera.matching import Field, StarMatches
from skylabeler.camera.search import Search
from skylabeler.camera.sources import Sources, find_sources
from skylabeler.frames.frame import Frame, Site
from skylabeler.sky.ephemeris import to_altaz, to_radec
from skylabeler.sky.stars import Stars, visible_stars

_MOVED_DEG = 0.45
_CLOCK_SLACK_DEG = 0.75  # three minutes


class Fit(Enum):
    FITS = "fits"
    MOVED = "moved"
    NO_STARS = "no stars"


@one_thread()
def check_fit(frame: Frame, calibration: Calibration, site: Site) -> Fit:
    if (frame.info.width, frame.info.height) != (calibration.width, calibration.height):
        return Fit.MOVED
    if frame.info.mid_time is None:
        return Fit.NO_STARS
    return check_sources(find_sources(frame), calibration, site)


def match_stars(frame: Frame, calibration: Calibration, site: Site) -> StarMatches:
    """The bright stars that the frame should show, and where it does; none without a time."""
    if frame.info.mid_time is None:
        return StarMatches.none()
    return Field(find_sources(frame), site).match(calibration, depth=200)


def check_sources(sources: Sources, calibration: Calibration, site: Site) -> Fit:
    field = Field(sources, site)
    if field.proves(calibration) and _median_error_deg(field, calibration) < _MOVED_DEG / 2.5:
        return Fit.FITS
    own = refine(calibration, [field], [*ROUGH, *FINE])
    if not field.proves(own):
        if sighting := identify_at_a_glance(sources, site):
            own = sighting.calibration
        else:
            return Fit.MOVED if _fits_another_hour(sources, calibration, site) else Fit.NO_STARS
    return Fit.MOVED if _has_moved(field, own, calibration) else Fit.FITS


def _has_moved(field: Field, own: Calibration, calibration: Calibration) -> bool:
    """Whether the frame's own fit differs by more than a slightly wrong clock explains."""
    matches = field.match(own)
    turns_deg = np.linspace(-_CLOCK_SLACK_DEG, _CLOCK_SLACK_DEG, 15)
    x, y = calibration.to_pixel(*_turned(matches.stars, field, turns_deg))
    shifts_px = np.hypot(x - matches.x, y - matches.y)[:, matches.found]
    allowed_px = max(_MOVED_DEG * calibration.px_per_deg, field.sources.binning)
    return bool(np.percentile(shifts_px, 75, axis=1).min() > allowed_px)


def _turned(stars: Stars, field: Field, turns_deg: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(turns, stars) altitudes and azimuths, once the sky has turned further by each angle."""
    site, time = field.site, field.sources.time
    ra_deg, dec_deg = to_radec(stars.alt_deg, stars.az_deg, site, time)
    return to_altaz(ra_deg - turns_deg[:, None], dec_deg, site, time)


def _median_error_deg(field: Field, calibration: Calibration) -> float:
    """Within a wide radius, since a small turn leaves the stars near its pivot in place."""
    return float(np.median(field.match(calibration, depth=100, radius_deg=2).errors_deg))


def _fits_another_hour(sources: Sources, calibration: Calibration, site: Site) -> bool:
    """Whether the camera stands as it did and its clock has jumped."""
    search = Search(sources)
    if not search.possible:
        return False
    stars = visible_stars(site, sources.time, max_mag=2.7, min_alt_deg=-90)
    shifts_deg = np.arange(360.0)
    alt_deg, az_deg = _turned(stars, Field(sources, site), shifts_deg)
    x, y = calibration.to_pixel(np.maximum(alt_deg, 0), az_deg)
    pixels = np.where(alt_deg > 25, x + 1j * y, -1)
    scores = search.score(pixels, np.full(len(pixels), calibration.px_per_deg))
    field = Field(sources, replace(site, lon_deg=site.lon_deg + shifts_deg[scores.argmax()]))
    return field.proves(refine(calibration, [field], ROUGH[3:]))
