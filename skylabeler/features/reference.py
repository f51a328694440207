"""How this camera records stars under a clear sky."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from skylabeler.camera.geometry import Geometry
from skylabeler.features.exposure import Exposure
from skylabeler.features.layout import layout_of
from skylabeler.features.photometry import MAD_TO_SIGMA, Photometry, measure_stars
from skylabeler.frames.frame import Frame, Site
from skylabeler.sky.stars import Stars


@dataclass(frozen=True)
class Reference:
    response: tuple[float, ...]
    scatter: float
    zero_point_per_s: float | None

    def relative_flux(self, stars: Stars) -> np.ndarray:
        return 10 ** (-0.4 * stars.mag) * np.exp(_terms(stars) @ self.response)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return cls(**stored | {"response": tuple(stored["response"])})


def learn_reference(frames: Iterable[Frame], geometry: Geometry, site: Site) -> Reference | None:
    layout, fits = layout_of(geometry), []
    for frame in frames:
        if frame.info.mid_time is None:
            continue
        image = layout.working_image(frame.pixels)
        found = measure_stars(Exposure(frame, layout, image, site, frame.info.mid_time))
        if len(found.flux) > 100 and np.mean(found.flux[:100] > 4 * found.noise[:100]) > 0.6:
            fits.append((*_fit(found), frame.info.exposure_s))
    if not fits:
        return None
    scatter, coefficients, exposure_s = min(fits, key=lambda fit: fit[0])
    zero_point = float(np.exp(coefficients[0]) / exposure_s) if exposure_s else None
    return Reference(tuple(coefficients[1:].tolist()), scatter, zero_point)


def _terms(stars: Stars) -> np.ndarray:
    slant = ((90 - stars.alt_deg) / 65) ** 2
    return np.c_[slant, slant**2, np.nan_to_num(stars.colour_bv - 0.6), stars.mag - 4.5]


def _fit(found: Photometry) -> tuple[float, np.ndarray]:
    good = (found.flux > 4 * found.noise) & ~found.saturated
    terms = np.c_[np.ones(good.sum()), _terms(found.stars[good])]
    zero_points = np.log(found.flux[good] * 10 ** (0.4 * found.stars.mag[good]))
    coefficients = np.linalg.lstsq(terms, zero_points)[0]
    return MAD_TO_SIGMA * float(np.median(np.abs(zero_points - terms @ coefficients))), coefficients
