"""Looking at a few of a project's frames in place of all."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TypeVar

import numpy as np

from skylabeler.frames.frame import Frame, FrameError, FrameInfo, Site
from skylabeler.project.core import Project
from skylabeler.sky.ephemeris import STARLIT_SUN_DEG, sun
from skylabeler.store.records import FrameRecord

Item = TypeVar("Item")

HELD_BYTES = 400_000_000


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """Up to `count` items at even steps, the first and the last among them."""
    places = np.linspace(0, len(items) - 1, min(count, len(items)))
    return [items[place] for place in places.round().astype(int)]


def after_dusk(record: FrameRecord, site: Site | None) -> bool:
    time = record.time_utc
    return bool(site and time and sun(site, time).alt_deg <= STARLIT_SUN_DEG)


class Reader:
    """Reads a project's frames, and holds the latest, since calibrating looks at each often."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._held: OrderedDict[str, Frame] = OrderedDict()

    def __call__(self, wanted: FrameRecord | FrameInfo) -> Frame:
        if wanted.id not in self._held:
            self._held[wanted.id] = self._project.read(self._project.frame(wanted.id))
        self._held.move_to_end(wanted.id)
        while len(self._held) > 1 and sum(map(_size, self._held.values())) > HELD_BYTES:
            self._held.popitem(last=False)
        return self._held[wanted.id]

    def each(self, records: Iterable[FrameRecord]) -> Iterator[Frame]:
        """Those that can still be read."""
        for record in records:
            with suppress(FrameError):
                yield self(record)


def _size(frame: Frame) -> int:
    return frame.pixels.nbytes + (0 if frame.colour is None else frame.colour.nbytes)
