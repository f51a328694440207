"""One frame becomes a row of named numbers for each cell."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from skylabeler.camera.geometry import Geometry
from skylabeler.camera.grid import CELL_COUNT, CENTRE_ALT_DEG, CENTRE_AZ_DEG, cell_of
from skylabeler.features import mesh
from skylabeler.features.columns import BODIES, MEASURED, PIXEL, Condition
from skylabeler.features.exposure import NEAR_FULL, DatedExposure
from skylabeler.features.layout import Layout, layout_of
from skylabeler.features.paper import pixel_features
from skylabeler.features.photometry import measure_stars
from skylabeler.features.reference import Reference
from skylabeler.frames.frame import Frame, Site
from skylabeler.sky.ephemeris import unit_vectors

__all__ = ["FEATURE_VERSION", "MEASURED", "Condition", "Instrument", "condition_of", "measure"]

FEATURE_VERSION = 2
DAYLIGHT_SUN_DEG = -6.0


@dataclass(frozen=True, eq=False)
class Instrument:
    """A calibrated camera at its site."""

    geometry: Geometry
    site: Site | None
    reference: Reference | None


def measure(frame: Frame, instrument: Instrument) -> np.ndarray:
    """(37, len(MEASURED)) float32, with NaN for whatever the frame does not allow."""
    layout = layout_of(instrument.geometry)
    image = layout.working_image(frame.pixels)
    columns: dict[str, ArrayLike] = {
        "cell": np.arange(CELL_COUNT),
        "star_camera": instrument.reference is not None,
        "condition": _defect(frame, image, layout) or 0,
    }
    time, site = frame.info.mid_time, instrument.site
    if not columns["condition"]:
        columns |= zip(PIXEL, pixel_features(image, layout).T, strict=True)
        if time is None or site is None:
            columns["condition"] = Condition.NO_TIME if time is None else Condition.NO_SITE
        else:
            columns |= _sky(DatedExposure(frame, layout, image, site, time), instrument.reference)
    measured = np.full((CELL_COUNT, len(MEASURED)), np.nan, np.float32)
    for name, values in columns.items():
        measured[:, MEASURED.index(name)] = values
    return measured


def condition_of(measured: np.ndarray) -> Condition:
    """From one frame's rows of `measure` or of `assemble`."""
    return Condition(int(measured[0, MEASURED.index("condition")]))


def _defect(frame: Frame, image: np.ndarray, layout: Layout) -> Condition | None:
    values = image.take(layout.cell_samples[:, ::16])
    if np.mean(values >= NEAR_FULL * frame.saturation) > 0.9:
        return Condition.SATURATED
    known = values[np.isfinite(values)]
    if not known.size or np.mean(known == np.median(known)) > 0.7:
        return Condition.NOT_SKY
    return None


def _sky(exposure: DatedExposure, reference: Reference | None) -> dict[str, ArrayLike]:
    sun, moon = exposure.sun, exposure.moon
    cosine = unit_vectors(CENTRE_ALT_DEG, CENTRE_AZ_DEG) @ unit_vectors(moon.alt_deg, moon.az_deg)
    columns: dict[str, ArrayLike] = {
        **dict(zip(BODIES, (sun.alt_deg, sun.az_deg, moon.alt_deg, moon.az_deg), strict=True)),
        "moon_phase": moon.phase,
        "moon_distance": np.degrees(np.arccos(cosine.clip(-1, 1))),
        "moon_inside": np.arange(CELL_COUNT) == cell_of(moon.alt_deg, moon.az_deg),
    }
    if sun.alt_deg > DAYLIGHT_SUN_DEG:
        return columns | {"condition": Condition.DAYLIGHT}
    if reference is None:
        return columns | {"condition": Condition.NO_REFERENCE}
    found = measure_stars(exposure)
    model = reference.signal(found.stars)
    if reference.zero_point_per_s and exposure.frame.info.exposure_s:
        model = model * reference.zero_point_per_s * exposure.frame.info.exposure_s
    else:
        model = model * max(
            np.quantile((found.flux / model)[:100], 0.8), np.median(5 * (found.noise / model)[:100])
        )
    nodes = mesh.node_of(found.stars.alt_deg, found.stars.az_deg)
    weights = 1 / (0.09 + (found.noise / model) ** 2)
    total = mesh.cell_sums(mesh.deposit(nodes, weights)) + 1e-6
    received = mesh.cell_sums(mesh.deposit(nodes, weights * np.clip(found.flux / model, -2, 3)))
    return columns | {"transmission": received / total, "transmission_error": total**-0.5}
