"""The 37 cells: a zenith cap and four rings of nine sectors."""

import numpy as np
from numpy.typing import ArrayLike

RING_DEG = 13.0
SECTOR_DEG = 40.0
SECTORS = 9
RINGS = 5
CELL_COUNT = 1 + (RINGS - 1) * SECTORS
LOWEST_ALT_DEG = 90 - RINGS * RING_DEG
OUTSIDE = -1

CELL_RING = np.repeat(np.arange(RINGS), [1] + [SECTORS] * (RINGS - 1))
CELL_SECTOR = np.r_[0, np.tile(np.arange(SECTORS), RINGS - 1)]
CENTRE_ALT_DEG = np.where(CELL_RING == 0, 90.0, 90 - (CELL_RING + 0.5) * RING_DEG)
CENTRE_AZ_DEG = np.where(CELL_RING == 0, 0.0, (CELL_SECTOR + 0.5) * SECTOR_DEG)


def cell_of(alt_deg: ArrayLike, az_deg: ArrayLike) -> np.ndarray:
    """The cell of each direction, or OUTSIDE below the grid and for NaN."""
    ring = np.minimum(np.floor((90 - np.asarray(alt_deg)) / RING_DEG), RINGS - 1)
    sector = np.floor(np.asarray(az_deg) / SECTOR_DEG) % SECTORS
    cell = np.where(ring <= 0, 0, 1 + SECTORS * (ring - 1) + sector)
    inside = (np.asarray(alt_deg) >= LOWEST_ALT_DEG) & np.isfinite(cell)
    return np.where(inside, cell, OUTSIDE).astype(np.int8)


def outline(cell: int, steps: int = 12) -> tuple[np.ndarray, np.ndarray]:
    """Altitudes and azimuths along a cell's closed border."""
    if cell == 0:
        az_deg = np.linspace(0, 360, SECTORS * steps + 1)
        return np.full_like(az_deg, 90 - RING_DEG), az_deg
    arc = (CELL_SECTOR[cell] + np.linspace(0, 1, steps + 1)) * SECTOR_DEG
    top = 90 - CELL_RING[cell] * RING_DEG
    alt_deg = np.r_[np.full_like(arc, top), np.full_like(arc, top - RING_DEG), top]
    return alt_deg, np.r_[arc, arc[::-1], arc[0]]


def cell_samples(side: int = 24) -> tuple[np.ndarray, np.ndarray]:
    """(37, side²) altitudes and azimuths, each standing for an equal share of its cell's sky."""
    down, around = (np.mgrid[:side, :side].reshape(2, 1, -1) + 0.5) / side
    ring, sector = CELL_RING[:, None], CELL_SECTOR[:, None]
    top, bottom = (np.cos(np.radians(edge * RING_DEG)) for edge in (ring, ring + 1))
    alt_deg = np.degrees(np.arcsin(top + (bottom - top) * down))
    return alt_deg, np.where(ring == 0, 360 * around, (sector + around) * SECTOR_DEG)


def _adjacency() -> np.ndarray:
    rings_apart = np.abs(CELL_RING[:, None] - CELL_RING)
    sectors_apart = (CELL_SECTOR[:, None] - CELL_SECTOR) % SECTORS
    cap = (CELL_RING[:, None] == 0) | (CELL_RING == 0)
    beside = (rings_apart == 0) & np.isin(sectors_apart, (1, SECTORS - 1))
    return beside | ((rings_apart == 1) & (cap | (sectors_apart == 0)))


NEIGHBOURS = _adjacency()  # (37, 37) bool: the cells share an edge
