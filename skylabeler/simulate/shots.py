"""One simulated exposure: its pixels, its file, and the truth about its cells."""

import hashlib
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from PIL import Image

from skylabeler.camera.grid import CELL_COUNT, OUTSIDE, cell_of
from skylabeler.frames.frame import Frame, FrameInfo
from skylabeler.labels.classes import BLOCKED, CLEAR, COVERED, MOON
from skylabeler.simulate.camera import DEFAULT_CAMERA, FULL_WELL, ZERO_POINT, Camera, is_obstructed
from skylabeler.simulate.light import Light, air_transmission
from skylabeler.simulate.weather import Weather
from skylabeler.sky.ephemeris import directions, unit_vectors
from skylabeler.sky.stars import visible_stars

CLOUD_DEPTH = 0.2  # cloud counts from where it takes about a fifth of the starlight
CLOUD_SHARE = 0.1  # and once it lies over this much of a cell
GLARE_RATIO = 4.0  # the sky is washed out where the Moon makes it this much brighter than usual
GLARE_SHARE = 0.5

LONGEST_EXPOSURE_S = 60.0
BRIGHTEST_SKY = 1500.0  # counts; the exposure is halved until the clear sky stays below them


@dataclass(frozen=True)
class Shot:
    """Everything that decides a frame. The same shot always gives the same pixels."""

    time: datetime  # mid-exposure, UTC
    weather: Weather = Weather()  # noqa: RUF009 (frozen)
    camera: Camera = DEFAULT_CAMERA

    @property
    def name(self) -> str:
        return f"simulated_{self.time:%Y%m%d_%H%M%S}.fits"

    def frame(self) -> Frame:
        camera = self.camera
        light = self._light(camera.diffuse_rays)
        px_deg2 = camera.calibration.px_per_deg**-2
        sky = light.through_cloud(self._depth(light.rays), self._moon_depth(light)) * px_deg2
        flux = _enlarged(sky, camera.size)
        camera.add_stars(flux, *self._stars())
        overhead = light.rays[..., 2] > 0.4
        flux = np.where(camera.obstruction, camera.ground_albedo * np.median(sky[overhead]), flux)
        exposure_s = _exposure_s(float(np.median(light.clear_sky[overhead])) * px_deg2)
        rng = np.random.default_rng([self.weather.seed, int(self.time.timestamp())])
        pixels = camera.expose(flux, exposure_s, rng).astype(np.float32)
        return Frame(self._info(exposure_s), pixels, saturation=FULL_WELL)

    def write(self, folder: Path) -> Path:
        """Save the frame as a FITS file whose header says that it is simulated."""
        from astropy.io import fits

        frame, site = self.frame(), self.camera.site
        cards = [
            ("SIMULATE", True, "not a real sky"),
            ("INSTRUME", "SkyLabeler simulated camera"),
            (
                "DATE-OBS",
                f"{frame.info.time_utc:%Y-%m-%dT%H:%M:%S.%f}Z",
                "start of the exposure, UTC",
            ),
            ("EXPTIME", frame.info.exposure_s, "seconds"),
            ("SITELAT", site.lat_deg),
            ("SITELONG", site.lon_deg, "east is positive"),
            ("SITEELEV", site.elevation_m, "metres"),
        ]
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / self.name
        fits.writeto(path, frame.pixels.astype(np.uint16), fits.Header(cards), overwrite=True)
        return path

    def cloud_share(self) -> np.ndarray:
        """(37,) how much of each cell's open sky lies behind cloud."""
        return _open_share(self._depth(_PROBES) > CLOUD_DEPTH)

    def truth(self) -> list[str]:
        """Each cell's class, or `blocked`, from the cloud and light that were put in."""
        light = self._light(_PROBES)
        washed_out = light.moonlit_air + light.glare > GLARE_RATIO * np.median(light.clear_sky)
        moonlit = _open_share(washed_out) > GLARE_SHARE
        moonlit |= np.arange(CELL_COUNT) == cell_of(light.moon.alt_deg, light.moon.az_deg)
        cases = [_BLOCKED_CELLS, self.cloud_share() > CLOUD_SHARE, moonlit]
        return np.select(cases, [BLOCKED, COVERED, MOON], CLEAR).tolist()

    def _light(self, rays: np.ndarray) -> Light:
        return Light(rays, self.camera.site, self.time)

    def _depth(self, rays: np.ndarray) -> np.ndarray:
        return self.weather.optical_depth(rays, self.time)

    def _moon_depth(self, light: Light) -> float:
        return float(self._depth(light.moon_ray[None])[0])

    def _stars(self) -> tuple[np.ndarray, np.ndarray]:
        """Each star's ray, and its flux after air, cloud and the sensor's taste for red."""
        stars = visible_stars(self.camera.site, self.time, max_mag=6.5)
        rays = unit_vectors(stars.alt_deg, stars.az_deg)
        mag = stars.mag - 0.2 * (np.nan_to_num(stars.colour_bv) - 0.6)
        twinkle = np.random.default_rng(int(self.time.timestamp())).lognormal(0, 0.06, len(mag))
        kept = air_transmission(rays[:, 2]) * np.exp(-self._depth(rays))
        return rays, 10 ** (-0.4 * mag) * kept * twinkle

    def _info(self, exposure_s: float) -> FrameInfo:
        return FrameInfo(
            id=hashlib.sha256(repr(self).encode()).hexdigest()[:32],
            path=Path(self.name),
            width=self.camera.size,
            height=self.camera.size,
            time_utc=self.time - timedelta(seconds=exposure_s / 2),
            time_source="simulated",
            exposure_s=exposure_s,
            site=self.camera.site,
        )


def _exposure_s(sky_flux: float) -> float:
    excess = sky_flux * ZERO_POINT * LONGEST_EXPOSURE_S / BRIGHTEST_SKY
    return LONGEST_EXPOSURE_S / 2 ** max(int(np.ceil(np.log2(excess))), 0)


def _enlarged(image: np.ndarray, size: int) -> np.ndarray:
    picture = Image.fromarray(image.astype(np.float32))
    return np.array(picture.resize((size, size), Image.Resampling.BILINEAR))


def _probes(count: int = 12_000) -> np.ndarray:
    """Rays spread evenly over the grid, on a Fibonacci spiral."""
    turn = np.arange(count)
    rays = unit_vectors(np.degrees(np.arcsin(1 - 0.6 * (turn + 0.5) / count)), 137.507764 * turn)
    return rays[cell_of(*directions(rays)) != OUTSIDE].astype(np.float32)


_PROBES = _probes()
_PROBE_CELLS = cell_of(*directions(_PROBES))
_PROBE_OPEN = ~is_obstructed(_PROBES)
_OPEN_PROBES = np.bincount(_PROBE_CELLS, _PROBE_OPEN)
_BLOCKED_CELLS = np.bincount(_PROBE_CELLS) > 2 * _OPEN_PROBES


def _open_share(flags: np.ndarray) -> np.ndarray:
    return np.bincount(_PROBE_CELLS, flags & _PROBE_OPEN) / np.maximum(_OPEN_PROBES, 1)
