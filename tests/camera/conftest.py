from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property

import pytest

from skylabeler.simulate.camera import Camera
from skylabeler.simulate.shots import Shot
from skylabeler.simulate.weather import Weather

DARK = datetime(2025, 9, 21, 22, tzinfo=UTC)


@dataclass(frozen=True)
class Rebuilt(Camera):
    changes: tuple = ()

    @cached_property
    def calibration(self):
        return replace(Camera(self.size).calibration, **dict(self.changes))


@cache
def _camera(changes):
    return Rebuilt(size=400, changes=changes)


@pytest.fixture(scope="session")
def shoot():
    """A simulated shot, some hours into a dark night, through a lens with any fields changed."""

    def shoot(hours=0.0, thick=0.0, seed=0, **changes):
        camera = _camera(tuple(changes.items()))
        return Shot(DARK + timedelta(hours=hours), Weather(thick=thick, seed=seed), camera)

    return shoot
