"""Plans for simulated nights: which shots are taken, and in what weather."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import numpy as np

from skylabeler.progress import Progress, quiet
from skylabeler.simulate.camera import DEFAULT_CAMERA, Camera
from skylabeler.simulate.shots import Shot
from skylabeler.simulate.weather import Weather
from skylabeler.sky.ephemeris import sun
from skylabeler.sky.nights import night_of

DUSK_DEG = -10.0


def plan_night(
    evening: date,
    *,
    thick: Sequence[float] = (0,),
    thin: Sequence[float] = (0,),
    seed: int = 0,
    every_min: float = 30,
    hours: tuple[float, float] = (12, 36),
    camera: Camera = DEFAULT_CAMERA,
) -> list[Shot]:
    """Shots from dusk to dawn, or within `hours` of the evening's day in the nearest zone.

    `thick` and `thin` are cloud covers, 0 to 1, spread evenly from the first shot to the last.
    """
    midnight = datetime.combine(evening, time(), UTC) - timedelta(
        hours=round(camera.site.lon_deg / 15)
    )
    moments = (midnight + timedelta(hours=hour) for hour in np.arange(*hours, every_min / 60))
    times = [moment for moment in moments if sun(camera.site, moment).alt_deg < DUSK_DEG]
    covers = zip(times, _course(thick, len(times)), _course(thin, len(times)), strict=True)
    return [Shot(moment, Weather(low, high, seed), camera) for moment, low, high in covers]


def plan_season(
    first: date,
    nights: int,
    *,
    seed: int = 0,
    every_min: float = 30,
    camera: Camera = DEFAULT_CAMERA,
) -> list[Shot]:
    """Consecutive nights of random weather: clear, thin, broken and overcast spells."""
    rng = np.random.default_rng(seed)
    return [
        shot
        for day in range(nights)
        for shot in plan_night(
            first + timedelta(days=day),
            thick=np.clip(rng.normal(-0.1, 0.6) + rng.normal(0, 0.3, 4), 0, 1).tolist(),
            thin=np.clip(rng.normal(-0.3, 0.4) + rng.normal(0, 0.2, 4), 0, 1).tolist(),
            seed=int(rng.integers(2**30)),
            every_min=every_min,
            camera=camera,
        )
    ]


def demo_plan(camera: Camera = DEFAULT_CAMERA) -> list[Shot]:
    """Five nights of twelve shots, from a dark clear sky to broken cloud under the Moon."""
    nights = [  # evening, first hour, thick, thin
        (date(2025, 9, 21), 19.0, (0, 0, 0, 0.2, 0.5), (0,)),
        (date(2025, 9, 26), 20.0, (0, 0, 0.4, 1, 1), (0.3, 0.5, 0.3)),
        (date(2025, 10, 3), 19.5, (0.5, 0.3, 0.1, 0, 0), (0,)),
        (date(2025, 10, 7), 21.5, (0,), (0, 0, 0.3, 0.6)),
        (date(2025, 10, 13), 22.5, (0, 0.15, 0.3, 0.35), (0, 0, 0.1)),
    ]
    return [
        shot
        for seed, (evening, hour, thick, thin) in enumerate(nights, start=1)
        for shot in plan_night(
            evening, thick=thick, thin=thin, seed=seed, hours=(hour, hour + 6), camera=camera
        )
    ]


def write_shots(shots: Sequence[Shot], folder: Path, progress: Progress = quiet) -> list[Path]:
    """Save the shots as FITS files, one subfolder per night."""
    paths: list[Path] = []
    for shot in shots:
        progress("Simulating frames", len(paths), len(shots))
        paths.append(shot.write(folder / night_of(shot.time, shot.camera.site)))
    return paths


def _course(covers: Sequence[float], count: int) -> list[float]:
    return np.interp(np.linspace(0, len(covers) - 1, count), range(len(covers)), covers).tolist()
