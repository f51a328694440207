"""The catalogue stars above a site."""

from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache

import numpy as np

from skylabeler.frames.frame import Site
from skylabeler.paths import RESOURCES
from skylabeler.sky.ephemeris import directions, refracted, to_horizon, unit_vectors

_CATALOGUE_EPOCH = 1991.25
_MAS_PER_DEG = 3.6e6


@dataclass(frozen=True, eq=False)
class Stars:
    """Arrays of one length, brightest first. `stars[mask]` is a selection."""

    number: np.ndarray  # in the Hipparcos catalogue
    mag: np.ndarray
    colour_bv: np.ndarray
    alt_deg: np.ndarray  # apparent
    az_deg: np.ndarray

    def __len__(self) -> int:
        return len(self.number)

    def __getitem__(self, which: np.ndarray | slice) -> "Stars":
        return Stars(*(column[which] for column in vars(self).values()))


def visible_stars(site: Site, time: datetime, max_mag: float, min_alt_deg: float = 0) -> Stars:
    """The catalogue ends at magnitude 6.5."""
    table = _catalogue()
    table = table[: np.searchsorted(table["mag"], max_mag, side="right")]
    vectors = _equatorial_vectors(time.year)[: len(table)]
    alt_deg, az_deg = directions(vectors @ to_horizon(site, time).T)
    number = table["hip"].astype(np.int32)
    stars = Stars(number, table["mag"], table["colour_bv"], refracted(alt_deg, site), az_deg)
    return stars[stars.alt_deg >= min_alt_deg]


@cache
def _catalogue() -> np.ndarray:
    with (RESOURCES / "stars.csv").open(encoding="ascii") as lines:
        columns = [(name, float) for name in next(lines).strip().split(",")]
        return np.loadtxt(lines, delimiter=",", dtype=columns)


@lru_cache(maxsize=16)
def _equatorial_vectors(year: int) -> np.ndarray:
    """(stars, 3), moved by their proper motions to the middle of the year."""
    table = _catalogue()
    deg_per_mas = (year + 0.5 - _CATALOGUE_EPOCH) / _MAS_PER_DEG
    dec_deg = table["dec_deg"] + table["pm_dec_mas"] * deg_per_mas
    ra_deg = table["ra_deg"] + table["pm_ra_mas"] * deg_per_mas / np.cos(np.radians(dec_deg))
    return unit_vectors(dec_deg, ra_deg)
