"""When a camera moved: the stars of a few frames say so, and bisection finds the frame."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Generic, TypeVar

from skylabeler.project.sampling import spread

Owner = TypeVar("Owner")

PROBES = 4  # spread over the frames, to find a change that was later changed back
TRIES = 12  # frames looked at around one place before giving up on stars there


class Epochs(Generic[Owner]):
    """`owner_of` says which calibration a frame's stars fit, or None if it shows none."""

    def __init__(self, count: int, owner_of: Callable[[int], Owner | None]) -> None:
        self._count = count
        self._owner_of = owner_of
        self._owners: dict[int, Owner | None] = {}

    def find(self, hints: Iterable[int] = ()) -> list[tuple[int, Owner]]:
        """Each epoch's owner, and the first frame whose stars show it."""
        for frame in hints:
            self._look(frame)
        for place in spread(range(self._count), PROBES):
            gap = min((abs(frame - place) for frame, _ in self._evidence()), default=self._count)
            is_end = place in (0, self._count - 1)
            if is_end or gap > self._count / (2 * PROBES):
                nearer = range(max(place - gap + 1, 0), min(place + gap, self._count))
                self._nearest_with_stars(place, nearer)
        for before, after in pairwise(frame for frame, _ in self._evidence()):
            self._bisect(before, after)
        evidence = self._evidence()
        return evidence[:1] + [now for then, now in pairwise(evidence) if now[1] is not then[1]]

    def _look(self, frame: int) -> bool:
        if frame not in self._owners:
            self._owners[frame] = self._owner_of(frame)
        return self._owners[frame] is not None

    def _evidence(self) -> list[tuple[int, Owner]]:
        return sorted((frame, owner) for frame, owner in self._owners.items() if owner is not None)

    def _bisect(self, before: int, after: int) -> None:
        if self._owners[before] is self._owners[after]:
            return
        middle = self._nearest_with_stars((before + after) // 2, range(before + 1, after))
        if middle is not None:
            self._bisect(before, middle)
            self._bisect(middle, after)

    def _nearest_with_stars(self, place: int, within: range) -> int | None:
        candidates = [frame for frame in _widening(place, len(within)) if frame in within]
        return next(filter(self._look, spread(candidates, TRIES)), None)


def _widening(place: int, reach: int) -> Iterator[int]:
    """Doubling steps to either side, since cloud lasts for many frames."""
    yield place
    for power in range(reach.bit_length()):
        yield from (place + 2**power, place - 2**power)
