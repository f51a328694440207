"""Which frames to read first in search of stars."""

from collections.abc import Sequence
from itertools import chain, zip_longest

import numpy as np

from skylabeler.frames.frame import FrameInfo, Site
from skylabeler.sky.ephemeris import moon, sun

_CONSIDERED = 600
_GOLDEN = (5**0.5 - 1) / 2


def likeliest_first(infos: Sequence[FrameInfo], site: Site) -> list[FrameInfo]:
    """Dated frames: dark and moonless ones early, and any first few spread over the archive.

    Brighter skies are mixed in, never left out: the Moon may have had the only clear nights, and
    under a wrong clock the night passes for day.
    """
    dated = sorted((info for info in infos if info.time_utc), key=lambda info: info.time_utc or 0)
    spread = np.argsort(np.arange(len(dated)) * _GOLDEN % 1)[:_CONSIDERED]
    sample = [dated[index] for index in np.sort(spread)]
    kinds = [_sky_kind(info, site) for info in sample]
    dark, moonlit, twilight, day = (
        _spread([info for info, kind in zip(sample, kinds, strict=True) if kind == wanted])
        for wanted in range(4)
    )
    night = _mixed(dark, moonlit, 3) + twilight
    return night[:6] + _mixed(night[6:], day, 3)


def _sky_kind(info: FrameInfo, site: Site) -> int:
    assert info.mid_time
    sun_deg = sun(site, info.mid_time).alt_deg
    if sun_deg > -12:
        return 2 if sun_deg < -6 else 3
    body = moon(site, info.mid_time)
    return int(body.alt_deg > 0 and body.phase > 0.3)


def _spread(items: list[FrameInfo]) -> list[FrameInfo]:
    """Halves, then quarters, then eighths: each next item lies far from those before."""
    order = sorted(range(len(items)), key=lambda index: f"{index:016b}"[::-1])
    return [items[index] for index in order]


def _mixed(many: list[FrameInfo], few: list[FrameInfo], ratio: int) -> list[FrameInfo]:
    rounds = zip_longest(*[iter(many)] * ratio, few)
    return [info for info in chain.from_iterable(rounds) if info]
