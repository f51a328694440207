"""What always stands between the camera and the sky: ground, trees, domes, burnt-in text.

An obstruction has a sharp outline that stays in place, and it reaches the ground. Cloud has no
outline that lasts, and glare and vignetting have no sharp one. So the sky is what can be reached
from high above without crossing a lasting edge, and the rest is obstructed.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from scipy import ndimage

from skylabeler.camera.edges import lasting_edges, lettering
from skylabeler.camera.geometry import mask_shape, mask_step
from skylabeler.camera.lens import Calibration
from skylabeler.camera.matching import Field, StarMatches
from skylabeler.camera.sources import Sources, find_sources
from skylabeler.frames.frame import Frame, FrameInfo, Site
from skylabeler.frames.pixels import shrink

_CLOUD_HAS_MOVED = timedelta(minutes=15)
_ENOUGH_VIEWS = 3
_ENOUGH_UNDATED_VIEWS = 5
_MOST_VIEWS = 16
_CLEAR_SHARE = 0.5  # of the bright stars
_HIGH_ALT_DEG = 45.0
_GAP_DEG = 1.5  # the sky does not leak through a gap in an outline narrower than twice this


@dataclass(frozen=True, eq=False)
class View:
    """The little that is kept of a frame."""

    info: FrameInfo
    picture: np.ndarray  # at the mask's size
    sources: Sources | None  # None without a time or a site


def view_of(frame: Frame, site: Site | None) -> View:
    picture = shrink(frame.pixels, mask_step(frame.info.width, frame.info.height))
    return View(frame.info, picture, find_sources(frame) if site and frame.info.mid_time else None)


def find_obstructions(
    frames: Iterable[Frame], calibration: Calibration, site: Site | None
) -> np.ndarray:
    """`mask_shape` bool, True where obstructed. One clear frame will do, or three of any weather."""
    return obstructions_in([view_of(frame, site) for frame in frames], calibration, site)


def obstructions_in(
    views: Sequence[View], calibration: Calibration, site: Site | None
) -> np.ndarray:
    step = mask_step(calibration.width, calibration.height)
    rows, columns = np.indices(mask_shape(calibration.width, calibration.height))
    alt_deg = calibration.to_sky((columns + 0.5) * step - 0.5, (rows + 0.5) * step - 0.5)[0]
    ground = ~(alt_deg > 0)
    if not views:
        return ground
    ground |= np.all([np.isnan(view.picture) for view in views], axis=0)
    sky = alt_deg > _HIGH_ALT_DEG
    stars = {view: _stars(view, calibration, site) for view in views}
    witnesses = _witnesses(views, stars)
    text = lettering([view.picture for view in witnesses or views[:_MOST_VIEWS]], sky)
    if not witnesses:
        return ground | text
    edges = lasting_edges([view.picture for view in witnesses], sky)
    gap = _GAP_DEG * calibration.px_per_deg / step
    hidden = ~_open_sky(edges | ground, sky, gap, list(stars.values()), step)
    return _reaching(hidden, ground) | text


def _stars(view: View, calibration: Calibration, site: Site | None) -> StarMatches:
    if view.sources and site and (field := Field(view.sources, site)).proves(calibration):
        return field.match(calibration)
    return StarMatches.none()


def _witnesses(views: Sequence[View], stars: dict[View, StarMatches]) -> list[View]:
    """Views whose common edges cannot be cloud: enough of them apart in time, or clear ones."""
    clearness = {view: stars[view].found[:100].sum() / 100 for view in views}
    apart: list[View] = []
    for view in sorted(views, key=lambda view: -clearness[view]):
        if not any(_simultaneous(view.info, other.info) for other in apart):
            apart.append(view)
    dated = all(view.info.time_utc for view in apart)
    if len(apart) >= (_ENOUGH_VIEWS if dated else _ENOUGH_UNDATED_VIEWS):
        return apart[:_MOST_VIEWS]
    return [view for view in apart if clearness[view] > _CLEAR_SHARE]


def _simultaneous(one: FrameInfo, other: FrameInfo) -> bool:
    if one.time_utc is None or other.time_utc is None:
        return False
    return abs(one.time_utc - other.time_utc) < _CLOUD_HAS_MOVED


def _open_sky(
    walls: np.ndarray, high: np.ndarray, gap: float, stars: list[StarMatches], step: int
) -> np.ndarray:
    """The rooms between the walls that hold stars, or without stars a good part of the high sky."""
    rooms, count = ndimage.label(ndimage.distance_transform_edt(~walls) > gap)
    places = np.concatenate([np.c_[match.y, match.x] for match in stars])
    found = np.concatenate([match.found for match in stars])
    room_of_star = rooms[tuple(np.rint(places).astype(int).T // step)]
    expected, seen = (np.bincount(room_of_star, w, count + 1) for w in (None, found))
    large = np.bincount(rooms[high], minlength=count + 1) > 0.04 * high.sum()
    starry = (seen >= 2) & (seen > 0.3 * expected * found.sum() / max(len(found), 1))
    is_sky = np.where(expected >= 20, starry, starry | large)
    is_sky[0] = False
    if not is_sky.any():
        return high | ~walls
    return ndimage.distance_transform_edt(~is_sky[rooms]) <= gap


def _reaching(hidden: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """What floats in the sky is dust, a reflection or the Moon. The frame's edge counts as ground."""
    parts, _ = ndimage.label(np.pad(hidden | ground, 1, constant_values=True), np.ones((3, 3)))
    return np.isin(parts, parts[np.pad(ground, 1, constant_values=True)])[1:-1, 1:-1]
